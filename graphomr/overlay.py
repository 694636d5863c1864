"""The pages with what was read drawn over them."""

import cv2
import numpy as np

from graphomr.graph import Node, Relation
from graphomr.recognition import Recognition
from xunpu.inference import Array

ZOOM = 1.6
# Colours are blue, green, red.
_COLOURS = {
    "head": (190, 90, 0),
    "rest": (60, 150, 0),
    "accidental": (0, 120, 230),
    "dot": (0, 120, 230),
    "clef": (160, 0, 160),
    "metre": (160, 0, 160),
    "mark": (140, 140, 0),
    "dynamic": (140, 140, 0),
}
_LINKS = {
    Relation.ACCIDENTAL_OF: (0, 120, 230),
    Relation.DOT_OF: (0, 120, 230),
    Relation.TIED_TO: (160, 0, 160),
}
_DOUBT, _NUMBER = (40, 40, 220), (90, 90, 90)
_INK = 0.6  # of black, so that colours show on it
_FAINTEST = 0.3


def _point(x: float, y: float) -> tuple[int, int]:
    return round(x * ZOOM), round(y * ZOOM)


def _tip(stem: Node) -> tuple[int, int]:
    return _point(stem.centre[0], stem.box[1 if stem.best("direction") == "up" else 3])


def _write(
    image: Array, text: str, x: float, y: float, colour: tuple[int, int, int], size: float
) -> None:
    cv2.putText(image, text, _point(x, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def draw_overlay(recognition: Recognition) -> list[bytes]:
    """One PNG a page: symbols boxed, relations drawn, bars numbered and doubtful ones tinted."""
    return [_page(recognition, page) for page in range(1, len(recognition.sheets) + 1)]


def _page(recognition: Recognition, page: int) -> bytes:
    ink = cv2.imdecode(np.frombuffer(recognition.sheets[page - 1], np.uint8), cv2.IMREAD_COLOR)
    assert ink is not None
    image = cv2.resize(
        255 - (ink * _INK).astype(np.uint8), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC
    )
    bars = {node.id for node in recognition.graph.nodes("measure") if node.page == page}
    measures = recognition.score.measures
    doubts = [d for d in recognition.doubts if measures[d.measure - 1].id.split("+")[0] in bars]
    for doubt in (doubt for doubt in doubts if any(doubt.box)):
        (x0, y0), (x1, y1) = _point(*doubt.box[:2]), _point(*doubt.box[2:])
        area = image[max(y0 - 20, 0) : y1 + 20, max(x0, 0) + 2 : x1 - 2]
        area[:] = area * np.array([0.86, 0.88, 1.0])
    numbers = {measure.id: measure.number for measure in recognition.score.measures}
    sounded = {note.id for measure in recognition.score.measures for note in measure.notes}
    for node in (node for node in recognition.graph.nodes() if node.page == page):
        left, top, right, bottom = node.box
        if node.type == "measure":
            cv2.rectangle(image, _point(left, top), _point(right, bottom), _NUMBER, 1)
            _write(image, numbers[node.id], left + 2, top - 16, _NUMBER, 0.7)
        elif node.type == "stem":
            cv2.line(image, _point(left + 1, top), _point(left + 1, bottom), _COLOURS["head"], 1)
        elif node.id in sounded or (
            node.type in _COLOURS.keys() - {"head", "rest"}
            and node.strength > _FAINTEST
            and (node.type != "mark" or recognition.graph.targets(node, Relation.MARK_OF))
        ):
            cv2.rectangle(image, _point(left, top), _point(right, bottom), _COLOURS[node.type], 2)
    for source, relation, target in recognition.graph.edges():
        if source.page == page == target.page and relation == Relation.BEAMED_WITH:
            cv2.line(image, _tip(source), _tip(target), _COLOURS["head"], 2, cv2.LINE_AA)
        elif source.page == page and relation in _LINKS and source.column < target.column + 4:
            cv2.line(
                image,
                _point(*source.centre),
                _point(*target.centre),
                _LINKS[relation],
                2,
                cv2.LINE_AA,
            )
    legend = np.full((30 * len(doubts) + 20, image.shape[1], 3), 255, np.uint8)
    for line, doubt in enumerate(doubts, 1):
        _write(legend, f"bar {doubt.bar}: {doubt.reason}", 20, 30 * line / ZOOM, _DOUBT, 0.7)
    return cv2.imencode(".png", np.vstack([image, legend]))[1].tobytes()
