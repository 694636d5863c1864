"""A page laid out by Verovio, with the proportions of some imaginary publisher."""

import verovio
from lxml import etree

from graphomr.training.synthetic.chance import Random, one_of
from graphomr.training.synthetic.habits import add_habits
from graphomr.training.synthetic.svg import PIXELS_PER_UNIT, groups
from xunpu.engraving.preparing import for_verovio
from xunpu.errors import InputError
from xunpu.score import Score
from xunpu.xml import Element

_PARSER = etree.XMLParser(recover=True, remove_comments=True, collect_ids=False)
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
# Its option -> the share of pages that have it.
_SWITCHES = {
    "tupletNumHead": 0.4,
    "tupletAngledOnBeams": 0.5,
    "useBraceGlyph": 0.7,
    "beamFrenchStyle": 0.2,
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
    add_habits(mei, random)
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
        **{name: bool(random.random() < share) for name, share in _SWITCHES.items()},
        "multiRestStyle": one_of(("block", "block", "symbols"), random),
    }
