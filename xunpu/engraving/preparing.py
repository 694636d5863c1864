"""A MusicXML document as Verovio needs it, where it would lose or misprint something."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from xunpu.formats.musicxml.document import dump
from xunpu.formats.musicxml.durations import number_in
from xunpu.formats.musicxml.labels import is_numeral, read_label
from xunpu.formats.musicxml.layout import closing_of
from xunpu.formats.musicxml.marks import remove_mark
from xunpu.formats.musicxml.signs import put_sign, remove_sign
from xunpu.formats.musicxml.writer import tree_of
from xunpu.notation.accidentals import with_accidentals
from xunpu.score import Part, Score
from xunpu.xml import Element, add, remove, whole_number

_ALTERATION, _SIGNS = re.compile(r"[b#](?=\d)"), {"b": "♭", "#": "♯"}  # as in "m7b5"


def for_verovio(score: Score, with_ids: bool = False) -> str:
    # It prints only the accidentals that are spelled out, and some programs spell none.
    spelled = (replace(m, notes=with_accidentals(m.notes, m.signatures)) for m in score.measures)
    root = tree_of(replace(score, measures=tuple(spelled)), with_ids)
    _prepare(root, score.parts)
    return dump(root).decode()


def _prepare(root: Element, parts: Sequence[Part]) -> None:
    for element, part in zip(root.iterfind("part"), parts, strict=False):
        _state_staves(element, part.staves)
        _put_long_rests_last(element)
        _end_words(element)
        _articulate_chords_once(element)
        _slur_voices_outwards(element)
        _make_numerals_harmony(element)
    for credit in root.iterfind("credit"):
        _place_further_lines(credit)
    for alter in list(root.iter("root-alter", "bass-alter")):
        if not number_in(alter.text):  # which would be printed as a natural sign
            remove(alter)
    for kind in root.iterfind("part/measure/harmony/kind[@text]"):
        kind.set("text", _ALTERATION.sub(lambda sign: _SIGNS[sign[0]], kind.get("text", "")))


def _state_staves(part: Element, count: int) -> None:
    """Unless it is told of a second staff, it sets both hands on the first."""
    first = part.find("measure")
    if first is not None and count > 1 and part.find("measure/attributes/staves") is None:
        put_sign(first, add(first, "staves", count))


def _put_long_rests_last(part: Element) -> None:
    """It reads a measure only up to such a rest, and skips the rest's other measures.

    So it would lose a new key, a tempo, a rehearsal mark, and the repeat sign at the rest's end.
    """
    measures = part.findall("measure")
    for index, measure in enumerate(measures):
        for style in measure.findall("attributes/measure-style[multiple-rest]"):
            count = max(whole_number(style.findtext("multiple-rest")), 1)
            remove_sign(style)
            for child in list(measure.iterchildren("note", "backup", "forward")):
                remove(child)
            measure.extend(closing_of(measures[index : index + count][-1]))
            add(measure, "attributes").append(style)


def _end_words(part: Element) -> None:
    """It draws the hyphen of a word that never ends to the end of the piece.

    A word in the last measure is left, since an excerpt may stop in the middle of one.
    """
    last: dict[tuple[str | None, ...], tuple[Element, Element]] = {}
    measures = part.findall("measure")
    for measure in measures:
        for note in measure.iterfind("note"):
            for lyric in note.iterfind("lyric[syllabic]"):
                line = note.findtext("staff"), note.findtext("voice"), lyric.get("number")
                last[line] = measure, lyric.findall("syllabic")[-1]
    for measure, syllabic in last.values():
        if measure is not measures[-1]:
            syllabic.text = "end" if syllabic.text in ("middle", "end") else "single"


def _articulate_chords_once(part: Element) -> None:
    """Some files dot each note of a staccato chord, and it would print a stack of dots."""
    printed: dict[str, Element] = {}
    for note in part.iterfind("measure/note"):
        if note.find("chord") is None:
            printed = {}
        for mark in note.findall("notations/articulations/*"):
            if printed.setdefault(mark.tag, mark) is not mark:
                remove_mark(mark)


def _slur_voices_outwards(part: Element) -> None:
    """Where the other voice is silent for a moment, it would draw a slur across that voice."""
    for measure in part.iterfind("measure"):
        slurs = measure.findall("note/notations/slur[@type='start']")
        voices: dict[str | None, set[int]] = defaultdict(set)
        for note in measure.iterfind("note[pitch][duration]") if slurs else ():
            voices[note.findtext("staff")].add(whole_number(note.findtext("voice")))
        for slur in slurs:
            note = next(slur.iterancestors("note"))
            own = voices[note.findtext("staff")]
            is_free = not {"placement", "orientation"} & set(slur.keys())
            if is_free and len(own) > 1 and note.find("grace") is None:
                is_first = whole_number(note.findtext("voice")) == min(own)
                stem = note.findtext("stem", "up" if is_first else "down")
                slur.set("placement", "above" if stem == "up" else "below")


def _make_numerals_harmony(part: Element) -> None:
    """It makes room for a <harmony>, but stacks words that would collide."""
    for element in filter(is_numeral, part.findall("measure/direction")):
        text, placing = read_label(element)[1], list(element.iterchildren("offset", "staff"))
        element.tag, element[:] = "harmony", []
        add(add(element, "numeral"), "numeral-root", 1).set("text", text)
        add(element, "kind", "other").set("text", "")
        element.extend(placing)


def _place_further_lines(credit: Element) -> None:
    """It takes a title's second line, which states no place of its own, for a footer."""
    for before, words in pairwise(credit.iterfind("credit-words")):
        if words.get("default-y") is None:
            words.attrib.update({**dict(before.items()), **dict(words.items())})
