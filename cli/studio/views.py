"""What the page is told of a piece, a stretch of its score, its analysis and a take."""

from dataclasses import asdict
from threading import Lock

from cli.studio.database import Json, MissingError
from cli.studio.takes import Applied
from cli.studio.workbench import Piece
from structure import last_boundary
from structure.report import summary
from xunpu import Score, annotate
from xunpu.editing import misfit
from xunpu.engraving import engrave
from xunpu.formats.musicxml.names import TYPE_OF_BASE
from xunpu.performance.timeline import timeline_of
from xunpu.score import Note
from xunpu.score.excerpts import excerpt, played_from

STRETCH = 24  # measures engraved at once, so that a correction redraws little
BARS_BEFORE_A_TAKE = 2
engraver = Lock()  # Verovio keeps state that its toolkits share


def _drawn(score: Score) -> str:
    with engraver:
        return engrave(score, for_screen=True)[0]


def piece_view(piece: Piece) -> Json:
    score, state, measures = piece.score, piece.state, []
    for position, measure in enumerate(score.measures, 1):
        scan = piece.scan_of(position)
        doubt = "" if position in state.checked else scan.get("doubt", "")
        view = {
            "id": measure.id,
            "number": measure.number,
            "problem": misfit(score, position),
            "doubt": doubt,
        }
        measures.append(
            view
            | {
                "page": scan.get("page"),
                "box": scan.get("box"),
                "sharps": measure.signatures[-1],
                "metre": str(measure.metre),
            }
        )
    return {
        **{
            name: getattr(piece, name)
            for name in ("id", "title", "revision", "can_undo", "can_redo")
        },
        "added": state.added,
        "notices": list(dict.fromkeys([*piece.reading["notices"], *score.notices])),
        "measures": measures,
        "stretch": STRETCH,
        # A stretch is fetched again only when its stamp changes.
        "stamps": [
            str(hash(excerpt(score, first, first + STRETCH).measures))
            for first in range(0, len(measures), STRETCH)
        ],
    }


def stretch_view(piece: Piece, index: int, is_analysed: bool) -> Json:
    score, first = piece.score, index * STRETCH
    if not 0 <= first < len(score.measures):
        raise MissingError("The piece is not that long.")
    shown = excerpt(
        annotate(score, piece.analysis()) if is_analysed else score, first, first + STRETCH
    )
    notes = [
        _note_view(note, position, piece.scan_of(position).get("notes", []))
        for position, measure in enumerate(shown.measures, first + 1)
        for note in sorted(
            measure.notes,
            key=lambda n: (n.part, n.staff, n.onset, not n.grace, n.pitch.midi if n.pitch else 0),
        )
        if note.printed
    ]
    return {"svg": _drawn(shown), "notes": notes}


def _note_view(note: Note, measure: int, scanned: list[Json]) -> Json:
    def distance(symbol: Json) -> float:
        apart = abs((symbol["line"] or 0) - (note.pitch.diatonic if note.pitch else 0))
        return 6 * abs(symbol["onset"] - float(note.onset)) + apart

    symbol = min(
        (s for s in scanned if (s["part"], s["staff"]) == (note.part, note.staff)),
        key=distance,
        default=None,
    )
    value = note.value
    words = [
        str(note.pitch or "rest"),
        "dotted" * bool(value and value.dots),
        TYPE_OF_BASE[value.base] if value else "whole bar",
    ]
    return {
        **{name: getattr(note, name) for name in ("id", "part", "staff", "voice")},
        "measure": measure,
        "name": " ".join(filter(None, words)),
        "dots": value.dots if value else 0,
        "triplet": bool(value and value.tuplet),
        "box": symbol["box"] if symbol else None,
    }


def analysis_view(piece: Piece) -> Json:
    analysis = piece.analysis()
    return {
        "summary": summary(piece.score, analysis),
        "sections": list(map(asdict, analysis.sections)),
        "boundaries": list(map(asdict, analysis.boundaries)),
        "last_boundary": last_boundary(piece.score, analysis).after,
        "harmony": [
            {
                "measure": h.measure,
                "onset": str(h.onset),
                "key": h.key.in_words,
                "numeral": h.numeral,
            }
            for h in analysis.harmony
        ],
    }


def audible_part(take: Applied) -> Score:
    return played_from(
        take.score.until(take.first + take.added), max(0, take.first - BARS_BEFORE_A_TAKE)
    )


def take_view(take: Applied) -> Json:
    """Its notation, and in seconds its bars and the notes of its piano roll."""
    shown = audible_part(take)
    timeline = timeline_of(shown)
    spans = timeline.seconds(
        [(float(tone.onset), float(tone.end)) for tone in timeline.tones]
    ).round(3)
    return {
        "svg": _drawn(shown),
        "bars": timeline.seconds(timeline.starts).round(3).tolist(),
        "join": min(take.first, BARS_BEFORE_A_TAKE),
        "later": take.later,
        "notes": [
            (*span, tone.midi) for span, tone in zip(spans.tolist(), timeline.tones, strict=True)
        ],
    }
