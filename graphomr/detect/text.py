"""The words on a sheet: from a PDF's own text where it can be trusted, or else from the ink."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from graphomr.detect.characters import Character
from graphomr.detect.cyrillic import read_either_script
from graphomr.detect.lettering import Blots, LetterRun, find_lines
from graphomr.detect.metronome import find_metronome_marks
from graphomr.detect.network import Detected
from graphomr.detect.reader import read_box
from graphomr.page.staves import Staff
from graphomr.page.text_layer import Letter
from graphomr.symbols import Box
from xunpu.inference import Array
from xunpu.parallel import in_parallel

_LEAST_CHANCE = 0.6
_RUNS_APART = 0.55  # when read together, in heights of the line
_LONGEST_LINE = 30  # that is read at once, likewise
_SPACE = 0.17  # the least gap between a PDF's words, in their font's size
_NARROWEST_SPACE, _FAINTEST_SPACE = 0.13, 0.003  # in heights of the line; as a chance
_OFF_THE_STAVES = 0.6  # the share of a text font that is; of a music font, far less
_SAMPLE = 12  # letters of a font that are compared with the ink
_CAPITALS_APART, _CLEARLY_WIDER = 1.7, 1.5  # than the usual gap: times, and pixels
_SLIM, _FLAT_HEIGHT = 1.2, 0.45  # a flat's height: times its width, and times its letter's
_SPECK = 0.3  # of a letter's height


@dataclass(frozen=True)
class Word:
    text: str
    chance: float
    box: Box  # as tall as the run of letters that it is part of


def read_words(
    detected: Detected, staves: Sequence[Staff], layer: Sequence[Letter] = ()
) -> list[Word]:
    """`layer` is the page's own text, if it has any, placed on the sheet."""
    ink, blots = detected.ink, Blots(detected, staves)
    words = [Word(text, 1.0, box) for text, box in find_metronome_marks(ink, blots)]
    for mark in words:
        blots.is_free[blots.within(*mark.box)] = False
    stated = _stated_letters(ink, blots, layer)
    blots.textness[list(stated)] = 1
    blots.is_sign[list(stated)] = False
    for own in in_parallel(partial(_words_of_line, ink, blots, stated), find_lines(blots)):
        words += own
    return [word for word in words if word.chance > _LEAST_CHANCE]


def _words_of_line(
    ink: Array, blots: Blots, stated: dict[int, list[Letter]], line: list[LetterRun]
) -> list[Word]:
    known = [run for run in line if _is_stated(run, blots, stated)]
    words = [word for run in known for word in _words(run, blots, _characters(run, blots, stated))]
    for batch in _batches([run for run in line if run not in known]):
        for run, characters in zip(batch, _read_together(ink, blots, batch), strict=True):
            words += _words(run, blots, _spaced(run, blots, _flattened(run, blots, characters)))
    return words


def _batches(line: list[LetterRun]) -> Iterator[list[LetterRun]]:
    lengths = np.cumsum([run.right - run.left for run in line])
    longest = _LONGEST_LINE * max((run.height for run in line), default=0)
    for _, batch in groupby(zip(line, lengths, strict=True), lambda pair: pair[1] // longest):
        yield [run for run, _ in batch]


def _read_together(ink: Array, blots: Blots, runs: list[LetterRun]) -> list[list[Character]]:
    """Moved up close, they are read faster than apart, and a lone "o" is seen to be small."""
    top, bottom = min(run.top for run in runs), max(run.bottom for run in runs)
    gap = round(_RUNS_APART * (bottom - top))
    pictures = [
        np.pad(blots.picture(ink, r.blots, np.s_[top:bottom, r.left : r.right]), ((0, 0), (0, gap)))
        for r in runs
    ]
    starts = np.cumsum([0, *(picture.shape[1] for picture in pictures)])
    found: list[list[Character]] = [[] for _ in runs]
    for character in read_either_script(np.hstack(pictures)[:, :-gap]):
        index = int(np.searchsorted(starts[1:-1] - gap / 2, character.x))
        found[index].append(character._replace(x=character.x - starts[index] + runs[index].left))
    return found


def _spaced(run: LetterRun, blots: Blots, characters: list[Character]) -> list[Character]:
    """With spaces where the ink has them: verses are set tight, and a title's capitals wide."""
    own = np.array(sorted(run.blots, key=lambda blot: blots.left[blot]))
    ends = np.maximum.accumulate(blots.right[own])[:-1]
    widths = blots.left[own][1:] - ends
    if len(widths) < 3:
        return characters
    usual, middles = float(np.median(widths)), ends + widths / 2
    letters = [character for character in characters if not _is_space(character)]
    after_space = {after for before, after in pairwise(characters) if _is_space(before)}
    spaced = letters[:1]
    for before, after in pairwise(letters):
        gap = widths[(before.x < middles) & (middles < after.x)].max(initial=0)
        if (before.text + after.text).isupper() and before.text.isalpha() and after.text.isalpha():
            is_apart = after in after_space and gap > _CAPITALS_APART * usual
        else:
            is_half_seen = after.gap_chance > _FAINTEST_SPACE and before.text not in "-'’_"
            is_wide = gap >= max(usual + _CLEARLY_WIDER, _NARROWEST_SPACE * run.height)
            is_apart = after in after_space or (is_half_seen and is_wide and after.text.isalpha())
        spaced += [Character(" ", (before.x + after.x) / 2, 1.0)] * bool(is_apart) + [after]
    return spaced


def _flattened(run: LetterRun, blots: Blots, characters: list[Character]) -> list[Character]:
    """With a chord symbol's raised flat, which the reader skips: a slim blot too many."""
    letters = [character for character in characters if not _is_space(character)]
    text = "".join(letter.text for letter in letters)
    if not re.fullmatch(r"[A-G]([Mm]aj\d|m?\d?\+?)", text) or len(run.blots) <= len(text):
        return characters
    root, second, *others = sorted(run.blots, key=lambda blot: blots.left[blot])
    least_height = max(_SLIM * blots.width[second], _FLAT_HEIGHT * blots.height[root])
    is_slim = blots.height[second] > least_height
    is_raised = blots.bottom[second] < blots.bottom[root] - 1
    tall = sum(blots.height[blot] > _SPECK * blots.height[root] for blot in others)
    if not (is_slim and is_raised and tall == len(text) - 1):
        return characters
    return [letters[0], Character("b", blots.x[second], 1.0), *letters[1:]]


def _words(run: LetterRun, blots: Blots, characters: list[Character]) -> list[Word]:
    spelled = [list(group) for is_space, group in groupby(characters, _is_space) if not is_space]
    if not spelled:
        return []
    own = np.array(run.blots)
    cuts = [(left[-1].x + right[0].x) / 2 for left, right in pairwise(spelled)]
    owners = np.searchsorted(cuts, blots.x[own])
    words = []
    for index, letters in enumerate(spelled):
        inked = own[owners == index]
        left = blots.left[inked].min() if len(inked) else letters[0].x - 1
        right = blots.right[inked].max() if len(inked) else letters[-1].x + 1
        text = unicodedata.normalize("NFKC", "".join(letter.text for letter in letters))
        chance = fmean(letter.chance for letter in letters)
        words.append(Word(text, chance, (left, run.top, right, run.bottom)))
    if run.has_hyphen and words[-1].text[-1].isalpha():
        words[-1] = replace(words[-1], text=words[-1].text + "-")
    return words


def _is_space(character: Character) -> bool:
    return character.text.isspace()


def _stated_letters(ink: Array, blots: Blots, layer: Sequence[Letter]) -> dict[int, list[Letter]]:
    """The letters that each blot is part of, in fonts whose codes mean what they show."""
    fonts: dict[str, list[tuple[Letter, Array]]] = defaultdict(list)
    for letter in layer:
        left, top, right, bottom = (max(round(side), 0) for side in letter.box)
        labels = np.unique(blots.labels[top : bottom + 1, left : right + 1])
        is_level = (top - 2 < blots.y[labels]) & (blots.y[labels] < bottom + 2)
        fonts[letter.font].append((letter, labels[blots.is_free[labels] & is_level]))
    stated: dict[int, list[Letter]] = defaultdict(list)
    for letters in fonts.values():
        free = [letter for letter, own in letters if len(own)]
        if len(free) > _OFF_THE_STAVES * len(letters) and _is_honest(ink, free):
            for letter, own in letters:
                for blot in own.tolist():
                    stated[blot].append(letter)
    return dict(stated)


def _is_honest(ink: Array, letters: list[Letter]) -> bool:
    """Music fonts give their signs the codes of letters, and some PDFs scramble all codes."""
    lines = [list(line) for _, line in groupby(letters, key=lambda letter: round(letter.baseline))]
    sample = max(lines, key=lambda line: sum(c.text.isalpha() for c in line), default=[])[:_SAMPLE]
    said = "".join(letter.text for letter in sample)
    if not any(letter.isalpha() and letter not in "pfmsz" for letter in said):  # or dynamics
        return False
    if any(unicodedata.name(letter, "").startswith(("CYRILLIC", "GREEK")) for letter in said):
        return True  # which no font's codes are by chance
    lefts, tops, rights, bottoms = zip(*(letter.box for letter in sample), strict=True)
    right = min(max(rights), min(lefts) + _SAMPLE * (max(bottoms) - min(tops)))
    said = "".join(letter.text for letter in sample if letter.box[2] <= right)
    seen = read_box(ink, min(lefts) - 1, min(tops) - 1, right + 1, max(bottoms) + 1)
    return SequenceMatcher(None, said.lower(), seen.lower()).ratio() > 0.5


def _is_stated(run: LetterRun, blots: Blots, stated: dict[int, list[Letter]]) -> bool:
    """Not if part of it is in another font, as the flat of a chord symbol may be."""
    return all(blot in stated or blots.height[blot] < _SPECK * run.height for blot in run.blots)


def _characters(run: LetterRun, blots: Blots, stated: dict[int, list[Letter]]) -> list[Character]:
    letters = {letter for blot in run.blots for letter in stated.get(blot, ())}
    # A hyphen between syllables is often drawn as a line.
    hyphens = [blots.x[blot] for blot in run.blots if blots.is_dash[blot] and blot not in stated]
    characters: list[Character] = []
    end = order = np.inf
    for letter in sorted(letters, key=lambda letter: (letter.start, letter.order)):
        if letter.start - end > _SPACE * letter.size or (characters and letter.order != order + 1):
            characters += [Character("-", x, 1.0) for x in hyphens if end < x < letter.start][:1]
            characters.append(Character(" ", letter.start, 1.0))
        characters.append(Character(letter.text, (letter.box[0] + letter.box[2]) / 2, 1.0))
        end, order = letter.end, letter.order
    return characters + [Character("-", x, 1.0) for x in hyphens if end < x][:1]
