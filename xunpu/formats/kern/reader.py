"""A kern file as a whole: its reference records, its lines, and the order of its sections."""

import html
import re
from dataclasses import replace
from fractions import Fraction

from xunpu import limits
from xunpu.errors import InputError
from xunpu.formats.bars import notice_of, with_worded_jumps
from xunpu.formats.expansion import played_in, section_bars
from xunpu.formats.kern.layout import lay_out
from xunpu.formats.kern.lines import LineReader
from xunpu.formats.verses import with_words_joined
from xunpu.score import Direction, Measure, Score
from xunpu.score.model import PICKUP_NUMBER, numbered

_MOST_SPINES = 500
_RECORD = re.compile(r"^!!!(\w+)[^:\n]*:(.*)", re.MULTILINE)
_TEXT_COMMENT = "!LO:TX"


def read_kern(text: str) -> Score:
    limits.check(text.count("\n="), limits.MEASURES, "measures")
    limits.check(text.count("\n"), 2 * limits.NOTES, "lines")
    lines = (line.strip() for line in text.split("\n"))
    rows = [_cells(x) for x in lines if x and (x[0] != "!" or _TEXT_COMMENT in x)]
    music = [row for row in rows if row[0][0] != "!"]
    if not music or "**kern" not in music[0]:
        raise InputError("not kern data: it has no **kern spine")
    limits.check(len(music[0]), _MOST_SPINES, "spines")
    parts, places = lay_out(music)
    reader = LineReader(music[0], len(parts), places)
    unread = reader.read(rows[rows.index(music[0]) + 1 :])
    records = {key: html.unescape(said.strip()) for key, said in reversed(_RECORD.findall(text))}
    measures = _numbered(with_words_joined(with_worded_jumps(reader.measures)))
    if measures and (pace := _opening_record("OMD", text)):
        directions = (Direction(Fraction(0), "words", pace), *measures[0].directions)
        measures[0] = replace(measures[0], directions=tuple(dict.fromkeys(directions)))
    score = Score(tuple(parts), tuple(measures), records.get("OTL", ""), records.get("COM", ""))
    score = score.noting(*notice_of("Left out", reader.left_out))
    if reader.has_untimed_notes:
        score = score.noting("Notes that state no length were taken for quarter notes.")
    if any("**kern" in row for row in unread):
        score = score.noting("The file holds several pieces, and only the first was read.")
    return _expanded(score, reader.sections, reader.expansion) if reader.expansion else score


def _cells(line: str) -> list[str]:
    return [cell for cell in line.split("\t") if cell]


def _opening_record(key: str, text: str) -> str:
    """One that stands before the music; later ones belong to later places."""
    found = re.search(rf"^!!!{key}:(.*)", text.partition("\n=")[0], re.MULTILINE)
    return " ".join(html.unescape(found[1]).replace("\\n", " ").split()) if found else ""


def _numbered(measures: list[Measure]) -> list[Measure]:
    """Barlines need not have numbers, and a first bar that is full often has no barline."""
    if all(measure.number.startswith(PICKUP_NUMBER) for measure in measures):
        return list(numbered(measures))
    if measures[0].number == PICKUP_NUMBER and measures[1].number == "2":
        measures[0] = replace(measures[0], number="1")
    return measures


def _expanded(score: Score, starts: dict[int, str], expansion: list[str]) -> Score:
    bars = section_bars(starts, len(score.measures))
    if missing := [name for name in expansion if name not in bars]:
        return score.noting(*notice_of("It is played as written, for it lacks sections", missing))
    limits.check(sum(len(bars[name]) for name in expansion), limits.MEASURES, "measures to play")
    return played_in(score, [index for name in ("", *expansion) for index in bars[name]])
