"""A page laid out by Verovio, with the proportions and habits of some imaginary publisher."""

from collections.abc import Iterator

import verovio
from lxml import etree

from graphomr.training.synthetic.chance import Random, habit, one_of
from graphomr.training.synthetic.svg import PIXELS_PER_UNIT, groups
from xunpu.engraving.preparing import for_verovio
from xunpu.errors import InputError
from xunpu.score import Score
from xunpu.xml import Element

_MEI = "{http://www.music-encoding.org/ns/mei}"
_PARSER = etree.XMLParser(recover=True, remove_comments=True, collect_ids=False)
_BARLINES = ("dbl", "end", "rptend", "rptend", "rptstart", "rptboth")
_METRES = ((2, 4), (3, 4), (4, 4), (6, 8), (3, 8), (2, 2), (3, 2), (9, 8), (12, 8), (5, 4), (6, 16))
# Verovio's option -> its range, in half staff spaces where it is a length.
_PROPORTIONS = {
    "spacingLinear": (0.1, 0.3),
    "spacingNonLinear": (0.42, 0.62),
    "staffLineWidth": (0.11, 0.3),
    "stemWidth": (0.12, 0.32),
    "barLineWidth": (0.15, 0.55),
    "thickBarlineThickness": (0.8, 1.7),
    "barLineSeparation": (0.5, 1.0),
    "slurMidpointThickness": (0.25, 0.8),
    "slurCurveFactor": (0.7, 1.6),
    "tieMidpointThickness": (0.25, 0.8),
    "tieMinLength": (0.8, 2.5),
    "graceFactor": (0.56, 0.78),
    "ledgerLineExtension": (0.38, 0.9),
    "hairpinSize": (1.8, 3.6),
    "hairpinThickness": (0.12, 0.3),
    "lyricSize": (3.2, 5.2),
    "lyricTopMinMargin": (0.3, 3.0),
    "multiRestThickness": (1.0, 2.4),
    **dict.fromkeys(("leftMarginNote", "leftMarginChord", "leftMarginRest"), (0.2, 1.1)),
    **dict.fromkeys(("leftMarginKeySig", "rightMarginKeySig", "rightMarginClef"), (0.0, 1.2)),
    **dict.fromkeys(("leftMarginAccid", "rightMarginAccid"), (0.05, 0.9)),
}


def laid_out(
    music: Score, font: str, size: tuple[float, float], random: Random
) -> tuple[Element, Element]:
    """The first page's SVG, of that many pixels, and the MEI that says what it means."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "xmlIdSeed": 1})
    if not toolkit.loadData(for_verovio(music)):
        raise InputError("Verovio cannot read it")
    mei = etree.fromstring(toolkit.getMEI().encode(), _PARSER)
    for change in _shrink, _abbreviate, _mark_tuplets, _add_signs:
        change(mei, random)
    width, height = (int(side / PIXELS_PER_UNIT / 10) for side in size)
    toolkit.setOptions(
        _house_style(random) | {"font": font, "pageWidth": width, "pageHeight": height}
    )
    toolkit.loadData(etree.tostring(mei, encoding="unicode"))
    svg = etree.fromstring(toolkit.renderToSVG(1).encode(), _PARSER)
    return next(groups(svg, "page-margin")), mei


def _house_style(random: Random) -> dict[str, object]:
    return {
        **{name: random.uniform(*limits) for name, limits in _PROPORTIONS.items()},
        **{f"pageMargin{side}": 0 for side in ("Left", "Top", "Right", "Bottom")},
        "breaks": "auto",
        "header": "none",
        "footer": "none",
        "spacingStaff": int(random.integers(5, 15)),
        "spacingBraceGroup": int(random.integers(6, 15)),
        "spacingSystem": int(random.integers(0, 8)),
        "beamMaxSlope": int(random.integers(5, 21)),
        "tupletNumHead": bool(random.random() < 0.4),
        "tupletAngledOnBeams": bool(random.random() < 0.5),
        "useBraceGlyph": bool(random.random() < 0.7),
        "multiRestStyle": one_of(("block", "block", "symbols"), random),
    }


def _some(mei: Element, tag: str, share: float, random: Random) -> Iterator[Element]:
    return (element for element in list(mei.iter(_MEI + tag)) if random.random() < share)


def _shrink(mei: Element, random: Random) -> None:
    """A soloist's staff over the piano's, and cue notes."""
    staves = list(mei.iter(_MEI + "staffDef"))
    if len(staves) > 2 and random.random() < 0.2:
        staves[0].set("scale", f"{random.integers(62, 86)}%")
    for layer in _some(mei, "layer", habit(random, 0.08, 0.25), random):
        for event in layer.iter(*(_MEI + tag for tag in ("note", "chord", "rest"))):
            event.set("cue", "true")


def _abbreviate(mei: Element, random: Random) -> None:
    """Bar repeats, and the long rests of a part."""
    is_part = len(mei.findall(f".//{_MEI}staffDef")) == 1
    repeats, rests = habit(random, 0.1, 0.25), is_part * habit(random, 0.6, 0.15)
    for staff in _some(mei, "staff", repeats + rests, random):
        staff[:] = []
        layer = etree.SubElement(staff, _MEI + "layer", n="1")
        if random.random() < rests / (repeats + rests):
            etree.SubElement(layer, _MEI + "multiRest", num=str(2 + int(random.exponential(7))))
        else:
            etree.SubElement(layer, _MEI + "mRpt").set("num.visible", "false")


def _mark_tuplets(mei: Element, random: Random) -> None:
    bracketed = one_of([0.0, 0.0, 0.5, 1.0], random)
    numbered = one_of([0.3, 1.0, 1.0], random)
    for tuplet in mei.iter(_MEI + "tuplet"):
        is_numbered = random.random() < numbered
        needs_bracket = tuplet.find(_MEI + "beam") is None or random.random() < bracketed
        tuplet.set("num.visible", str(is_numbered).lower())
        tuplet.set("bracket.visible", str(is_numbered and needs_bracket).lower())


def _add_signs(mei: Element, random: Random) -> None:
    """Barlines, metres and keys. The music takes no notice of them, but then nor do the labels."""
    for measure in _some(mei, "measure", habit(random, 0.5, 0.2), random):
        measure.set("right", one_of(_BARLINES, random))
    for measure in _some(mei, "measure", habit(random, 0.5, 0.2), random):
        signs = etree.Element(_MEI + "scoreDef")
        if random.random() < 0.35:
            sharps = int(random.integers(-7, 8))
            signs.set("keysig", f"{abs(sharps)}{'sf'[sharps < 0]}" if sharps else "0")
        elif random.random() < 0.35:
            signs.set("meter.sym", one_of(("common", "cut"), random))
        else:
            count, unit = one_of(_METRES, random)
            signs.attrib.update({"meter.count": str(count), "meter.unit": str(unit)})
        measure.addprevious(signs)
