"""Chord symbols, to and from <harmony>."""

import re
from contextlib import suppress
from dataclasses import replace

from xunpu.errors import OptionError
from xunpu.score import Chord
from xunpu.score.pitch import LETTERS, fifths_of, name_of
from xunpu.xml import Element, add, whole_number

_KIND_OF_QUALITY = {
    "": "major", "m": "minor", "dim": "diminished", "aug": "augmented", "5": "power",
    "sus2": "suspended-second", "sus4": "suspended-fourth", "6": "major-sixth",
    "m6": "minor-sixth", "7": "dominant", "maj7": "major-seventh", "m7": "minor-seventh",
    "mmaj7": "major-minor", "dim7": "diminished-seventh", "m7b5": "half-diminished",
    "aug7": "augmented-seventh", "9": "dominant-ninth", "maj9": "major-ninth",
    "m9": "minor-ninth", "11": "dominant-11th", "maj11": "major-11th", "m11": "minor-11th",
    "13": "dominant-13th", "maj13": "major-13th", "m13": "minor-13th",
}  # fmt: skip
# With three names that are not in the schema, but that notation programs have written.
_QUALITY_OF_KIND = {kind: quality for quality, kind in _KIND_OF_QUALITY.items()} | {
    "dominant-seventh": "7",
    "augmented-ninth": "aug7",
    "minor-major": "mmaj7",
}
_SPELLING = ("text", "use-symbols")

Spellings = dict[str, list[tuple[str, str]]]  # by quality, the attributes of its <kind>


def read_chord(harmony: Element) -> Chord | None:
    """None for "N.C.", and for a numeral or a function, which have no root."""
    root, kind = read_note(harmony.find("root")), (harmony.findtext("kind") or "").strip()
    if root is None or kind == "none":
        return None
    chord = Chord(root, _QUALITY_OF_KIND.get(kind, ""))
    for degree in harmony.iterfind("degree"):
        number = whole_number(degree.findtext("degree-value"))
        alter = {-1: "b", 1: "#"}.get(whole_number(degree.findtext("degree-alter")), "")
        if (degree.findtext("degree-type") or "").strip() == "subtract":
            chord = replace(chord, changes=(*chord.changes, f"no{number}"))
        elif number == 7 and chord.quality in ("sus4", "aug", "m", ""):
            # An added seventh is the dominant's, by the schema.
            seventh = "7sus4" if chord.quality == "sus4" else f"{chord.quality}7"
            chord = replace(chord, quality=seventh)
        elif number in (2, 3, 4, 5, 6, 9, 11, 13):
            chord = replace(chord, changes=(*chord.changes, f"{alter or 'add'}{number}"))
    bass = read_note(harmony.find("bass"))
    return chord if bass is None else chord.over(bass)


def read_note(note: Element | None) -> int | None:
    """A <root> or a <bass>, on the line of fifths."""
    if note is None:
        return None
    letter = (note.findtext(f"{note.tag}-step") or "").strip().upper()
    if len(letter) != 1 or letter not in LETTERS:
        return None
    alter = whole_number(note.findtext(f"{note.tag}-alter"))
    return fifths_of(letter) + 7 * min(max(alter, -2), 2)


def spellings_in(part: Element) -> Spellings:
    """How a part first prints each quality, such as "Maj7" or "-7"."""
    spellings: Spellings = {}
    for kind in part.iterfind("measure/harmony[root]/kind"):
        quality, text = _QUALITY_OF_KIND.get((kind.text or "").strip()), kind.get("text")
        if quality is None or quality in spellings:
            continue
        # The text may say more than its kind does, as "7b5" for a dominant.
        with suppress(OptionError):
            if text is None or Chord.parse(f"C{text}") == Chord(0, quality):
                spellings[quality] = [(n, kind.get(n, "")) for n in _SPELLING if n in kind.attrib]
    return spellings


def write_chord(harmony: Element, chord: Chord | None, spellings: Spellings) -> None:
    if chord is None:
        add(add(harmony, "root"), "root-step", "C").set("text", "")  # the schema wants a root
        add(harmony, "kind", "none").set("text", "N.C.")
        return
    is_suspended_seventh = chord.quality == "7sus4"
    _write_note(harmony, "root", chord.root)
    kind = _KIND_OF_QUALITY["sus4" if is_suspended_seventh else chord.quality]
    add(harmony, "kind", kind).attrib.update(
        spellings.get(chord.quality, [("text", chord.quality)])
    )
    if chord.bass is not None:
        _write_note(harmony, "bass", chord.bass)
    for change in ("add7",) * is_suspended_seventh + chord.changes:
        number = int(re.sub(r"\D", "", change))
        how = "subtract" if change.startswith("no") else "alter" if number == 5 else "add"
        degree = add(harmony, "degree", print_object="no" if change == "add7" else None)
        add(degree, "degree-value", number)
        add(degree, "degree-alter", change.count("#") - change.count("b"))
        add(degree, "degree-type", how)


def _write_note(harmony: Element, role: str, fifths: int) -> None:
    element, name = add(harmony, role), name_of(fifths)
    add(element, f"{role}-step", name[0])
    if name[1:]:
        add(element, f"{role}-alter", name.count("#") - name.count("b"))
