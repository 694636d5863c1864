"""Synthetic training pages: real music, laid out by Verovio and redrawn in varied styles."""

import zlib
from pathlib import Path

import numpy as np

from graphomr.training.synthetic.chance import Random, habit
from graphomr.training.synthetic.clutter import Clutter
from graphomr.training.synthetic.engraver import Engraver
from graphomr.training.synthetic.excerpts import music_for_a_page
from graphomr.training.synthetic.fonts import VEROVIO_FONTS, Fonts
from graphomr.training.synthetic.layout import laid_out
from graphomr.training.synthetic.ledgers import with_wide_ledgers
from graphomr.training.synthetic.meanings import Meanings
from graphomr.training.synthetic.plate import MARGIN, Plate
from graphomr.training.synthetic.svg import groups, staff_lines
from xunpu.errors import InputError
from xunpu.reading import read
from xunpu.score import Score
from xunpu.training.corpus import Arrays, stored_together

WIDTH, HEIGHT = 1408, 992  # half a page, for twice as many styles in the same time
_LAYOUT_SHARES = (0.35, 0.25, 0.15, 0.22, 0.03)  # of Verovio's fonts
_FEWEST_SYMBOLS = 60
# The share of pages on which wet ink has crept, by how many pixels, and how much it gains.
_WET, _CREEP, _INK_GAIN = 0.45, (0.25, 0.6), (0.04, 0.22)
_WIDEST_LEDGERS = 0.3  # how much further apart than the lines of the staff


def engrave_pages(job: tuple[Path, int, Fonts]) -> Arrays:
    """So many labelled pages of a score file, less those that come out nearly empty."""
    path, count, fonts = job
    random, score = np.random.default_rng(zlib.crc32(path.name.encode())), read(path)
    pages = [page for _ in range(count) if (page := engrave_page(score, fonts, random))]
    if not pages:
        raise InputError("its pages are nearly empty")
    return stored_together(pages)


def engrave_page(score: Score, fonts: Fonts, random: Random) -> Arrays:
    font = str(random.choice(VEROVIO_FONTS, p=_LAYOUT_SHARES))
    size = WIDTH - 2 * MARGIN, 1.3 * HEIGHT  # the last system may run off the plate
    page, mei = laid_out(music_for_a_page(score, random), font, size, random)
    engraver = Engraver(plate := Plate(WIDTH, HEIGHT), font, fonts, random)
    engraver.draw(page)
    labels = Meanings(mei).labels(page, engraver.stamps)
    if len(labels) < _FEWEST_SYMBOLS or not list(groups(page, "notehead")):
        return {}
    all_lines = [lines for lines in map(staff_lines, groups(page, "staff")) if len(lines) == 5]
    for lines in all_lines:
        band = np.concatenate([lines[2] - (0, 2), lines[2][::-1] + (0, 2)])
        plate.mark([band], "middle_line")
    clutter = Clutter(engraver, np.array(labels), random)
    clutter.add()
    symbols = np.array(labels + clutter.labels, np.float32)
    symbols[:, :2] += MARGIN
    spread = random.uniform(*_CREEP) * (random.random() < _WET)
    ink = plate.ink(spread, gain=random.uniform(*_INK_GAIN))
    arrays = {"ink": ink, "masks": plate.mask_bits(), "symbols": symbols}
    if stretch := habit(random, share_of_pages=0.25, most=_WIDEST_LEDGERS):
        staves = [(lines[0][0, 1] + MARGIN, lines[4][0, 1] + MARGIN) for lines in all_lines]
        arrays = with_wide_ledgers(arrays, staves, stretch)
    is_on_page = (arrays["symbols"][:, :2] < (WIDTH, HEIGHT)).all(1)
    return arrays | {"symbols": arrays["symbols"][is_on_page]}
