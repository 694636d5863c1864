"""Pages in, score out."""

import os
from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import cv2

from graphomr.decode.assemble import decode
from graphomr.decode.doubts import Doubt
from graphomr.decode.openings import Opening
from graphomr.detect.network import FAINTEST, Detected, detect, symbol_network
from graphomr.detect.reader import line_network
from graphomr.detect.systems import System, find_systems
from graphomr.detect.text import Word, read_words
from graphomr.graph import SymbolGraph
from graphomr.graph.build import add_sheet
from graphomr.graph.ties import tie_all
from graphomr.page.glance import staves_at_a_glance
from graphomr.page.images import Page, load_pages
from graphomr.page.staves import Staff, trace_staves
from graphomr.page.straighten import NoStavesError, Sheet, straighten
from graphomr.symbols import STAFF_SPACE
from xunpu.errors import InputError, OptionError
from xunpu.inference import Array
from xunpu.parallel import in_parallel
from xunpu.score import Score
from xunpu.score.hints import NO_HINTS, Hints
from xunpu.score.tempo import at_tempo

_USUAL_PRINT = 0.78  # on any legible print, most noteheads are seen more strongly
_MOSTLY_UNREAD = 3  # staves that a page seems to have, for each one that was found
_MOST_STAVES = 30  # that a page can seem to have
_MOST_HAVE_CLEFS = 0.5  # a lower share of the staves suggests that the page is upside down
_FAINT_CLEF, _CLEF_WITHIN = 0.25, 6 * STAFF_SPACE  # its strength; from the staff's start
_PAGES_AT_ONCE = 4  # each needs a quarter of a gigabyte


@dataclass(frozen=True)
class Recognition:
    score: Score
    doubts: tuple[Doubt, ...]
    graph: SymbolGraph
    openings: tuple[Opening, ...]  # of further pieces or movements
    sheets: tuple[bytes, ...] = ()  # each page that was read, straightened, as PNG


@dataclass(frozen=True)
class _Seen:
    sheet: Sheet
    systems: list[System]
    detected: Detected
    words: list[Word]
    picture: bytes  # of the sheet, as PNG


@dataclass(frozen=True)
class _Skipped:
    reason: str
    is_music: bool

    @property
    def notice(self) -> str:
        return f"Skipped {self.reason}." + " It seems to hold music." * self.is_music


def recognize(
    *paths: str | os.PathLike[str],
    hints: Hints = NO_HINTS,
    pages: Container[int] | None = None,
    progress: Callable[[str], None] = lambda page: None,
) -> Recognition:
    """Read the pages of one score from images and PDFs. `pages` picks among them all, from 1.

    A page without staves is skipped with a notice, and is a doubt too if it looks like music.
    Raises `InputError` if a file cannot be read, or if no page holds notes.
    """
    symbol_network(), line_network()  # which load while the first page is straightened
    graph, skipped, names = SymbolGraph(), [], []
    sheets: list[bytes] = []
    has_tablature = False
    named = _named_pages([Path(path) for path in paths], pages, progress)
    for number, name, glanced, seen in in_parallel(_look_at, named, _PAGES_AT_ONCE):
        names.append(name)
        if isinstance(seen, NoStavesError):
            # A cover may have one broad rule, and a last page no more than one staff.
            is_music = glanced >= (1 if sheets else 2)
            graph.unread_pages += [number] * is_music
            skipped.append(_Skipped(f"{name}: {seen}", is_music))
            continue
        if glanced >= _MOSTLY_UNREAD * sum(len(system.staves) for system in seen.systems):
            graph.unread_pages.append(number)
        sheets.append(seen.picture)
        graph.pages.append(seen.sheet.from_image.round(5).tolist())
        graph.page_numbers.append(number)
        has_tablature |= seen.sheet.has_tablature
        add_sheet(graph, len(sheets), seen.systems, seen.detected, seen.words)
    if not names:
        raise OptionError("none of the pages asked for exists")
    if not sheets:
        raise InputError(
            skipped[0].reason + (", nor on any other page" if len(skipped) > 1 else "")
        )
    tie_all(graph)
    try:
        result = decode_graph(graph, hints)
    except InputError as error:
        raise InputError(f"{names[0]}: {error}") from error
    score = result.score.noting(*(page.notice for page in skipped))
    if has_tablature and not any("tablature" in notice for notice in score.notices):
        score = score.noting("The staves of tablature were left out.")
    return replace(result, score=score, sheets=tuple(sheets))


def decode_graph(graph: SymbolGraph, hints: Hints = NO_HINTS) -> Recognition:
    """The score that a graph stands for, without running any network. It has no `sheets`."""
    score, doubts, openings, _ = decode(graph, hints)
    if all(measure.is_silent for measure in score.measures):
        raise InputError("no notes found on the staves")
    if median(head.strength for head in graph.nodes("head")) < _USUAL_PRINT:
        score = score.noting(
            "The notes look unlike print. Handwriting cannot be read, nor a badly blurred page."
        )
    return Recognition(
        at_tempo(score, hints.tempo) if hints.tempo else score, doubts, graph, openings
    )


def _named_pages(
    paths: list[Path], wanted: Container[int] | None, progress: Callable[[str], None]
) -> Iterator[tuple[int, str, Page]]:
    number = 0
    for path in paths:
        before = number
        for number, page in load_pages(path, wanted, before + 1):
            if page is not None:
                is_paged = number > before + 1 or path.suffix.lower() == ".pdf"
                progress(name := f"{path}, page {number - before}" if is_paged else str(path))
                yield number, name, page


def _look_at(named: tuple[int, str, Page]) -> tuple[int, str, int, _Seen | NoStavesError]:
    """All that needs no other page: after its number and name, its staves at a glance."""
    number, name, (grey, letters) = named
    try:
        sheet, systems, detected = survey(grey)
    except NoStavesError as error:
        return number, name, staves_at_a_glance(grey), error
    staves = [staff for system in systems for staff in system.staves]
    is_full = _MOSTLY_UNREAD * len(staves) >= _MOST_STAVES
    with ThreadPoolExecutor(1) as aside:
        picture = aside.submit(cv2.imencode, ".png", sheet.ink)
        glanced = len(staves) if is_full else staves_at_a_glance(grey)
        layer = [letter.moved(sheet.from_image) for letter in letters if sheet.is_upright]
        words = read_words(detected, staves, layer)
    seen = _Seen(sheet, systems, detected, words, picture.result()[1].tobytes())
    return number, name, glanced, seen


def survey(grey: Array, faintest: float = FAINTEST) -> tuple[Sheet, list[System], Detected]:
    """One page, the right way up, with its systems and everything that the network saw."""
    sheet = straighten(grey)
    detected = detect(sheet.ink, faintest)
    staves = trace_staves(sheet.ink, detected.masks["middle_line"])
    if not staves:
        raise NoStavesError("no staves found")
    if (opened := _share_with_clef(staves, detected)) < _MOST_HAVE_CLEFS:
        turned = sheet.upside_down()
        seen = detect(turned.ink, faintest)
        traced = trace_staves(turned.ink, seen.masks["middle_line"])
        if traced and _share_with_clef(traced, seen) > opened:
            sheet, detected, staves = turned, seen, traced
    is_sure = any(d.family == "head" and d.strength > _USUAL_PRINT for d in detected.detections)
    if not (is_sure or _share_with_clef(staves, detected) or staves_at_a_glance(grey)):
        raise NoStavesError("no staves found")  # but the dotted lines of a table of contents, say
    return sheet, find_systems(staves, detected), detected


def _share_with_clef(staves: list[Staff], detected: Detected) -> float:
    clefs = [d for d in detected.detections if d.family == "clef" and d.strength > _FAINT_CLEF]
    has_clef = [
        any(abs(c.x - staff.left) < _CLEF_WITHIN and 0 < staff.step(c.x, c.y) < 8 for c in clefs)
        for staff in staves
    ]
    return sum(has_clef) / len(staves)
