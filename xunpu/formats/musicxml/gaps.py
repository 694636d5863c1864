"""A gap in a voice, written as unseen rests that are read as a gap again.

MusicXML has <forward> for this, but Verovio mismeasures one in a tuplet, and loses one at a clef.
"""

from collections.abc import Iterator
from fractions import Fraction

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.durations import Ticks, as_text
from xunpu.formats.musicxml.marks import notations_of
from xunpu.formats.musicxml.notes import write_note
from xunpu.score import Note, Value
from xunpu.xml import Element, add, whole_number

_LABEL = "gap"
_BASES = sorted(names.TYPE_OF_BASE)


def write_gap(ticks: Ticks, follower: Element, divisions: int) -> Iterator[Element]:
    """In the voice and on the staff of the note that follows."""
    voice, staff = (whole_number(follower.findtext(tag), 1) for tag in ("voice", "staff"))
    for value in _values(Fraction(ticks, divisions)):
        rest = Note("", Fraction(0), Fraction(0), None, value, 0, staff, voice, printed=False)
        element = write_note(rest, divisions)
        for duration in element.iterchildren("duration"):
            duration.text = as_text(value.quarters * divisions)
        for side in ("start", "stop") if value.tuplet else ():
            add(notations_of(element), "tuplet", type=side, bracket="no", show_number="none")
        add(notations_of(element), "other-notation", _LABEL, type="single", print_object="no")
        yield element


def _values(quarters: Fraction) -> Iterator[Value]:
    """Plain values, and for what they cannot make up, one tuplet."""
    while quarters:
        fitting = [base for base in _BASES if base <= quarters]
        if fitting and (quarters.denominator.bit_count() == 1 or quarters > _BASES[-1]):
            value = Value(fitting[-1])
        else:
            base = _BASES[len(fitting)]
            ratio = base / quarters
            value = Value(base, tuplet=(ratio.numerator, ratio.denominator))
        yield value
        quarters -= value.quarters


def is_gap(note: Element) -> bool:
    return note.get("print-object") == "no" and note.findtext(".//other-notation") == _LABEL
