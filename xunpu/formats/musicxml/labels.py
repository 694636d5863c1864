"""An analysis's labels, to and from MusicXML.

Numerals are written as words under the staff. MuseScore 3 drops a <numeral> or a <function>, and
music21 fails on them.
"""

from xunpu.formats.musicxml import names
from xunpu.score import Direction
from xunpu.xml import Element, add

_SMALL = "small"
_STYLES = {
    "numeral": {"font_style": "normal"},
    "label": {"font_style": "normal", "font_weight": "bold"},
    "legend": {"font_style": "italic", "font_size": _SMALL},
}


def is_label(element: Element) -> bool:
    return element.get("id", "").startswith(names.LABEL_ID)


def is_numeral(element: Element) -> bool:
    return is_label(element) and element.get("placement") == "below"


def read_label(element: Element) -> tuple[str, str]:
    """Its kind and its text."""
    if (root := element.find("numeral/numeral-root")) is not None:
        return "numeral", root.get("text", "")
    if (section := element.findtext("direction-type/rehearsal")) is not None:
        return "section", section
    is_small = element.find(f"direction-type/words[@font-size='{_SMALL}']") is not None
    kind = "numeral" if is_numeral(element) else "legend" if is_small else "label"
    return kind, element.findtext("direction-type/words") or ""


def write_label(direction: Element, label: Direction) -> None:
    direction.set("placement", "below" if label.kind == "numeral" else "above")
    tag = "rehearsal" if label.kind == "section" else "words"
    add(add(direction, "direction-type"), tag, label.text, **_STYLES.get(label.kind, {}))
    add(direction, "staff", label.staff)
