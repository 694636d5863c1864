"""Synthetic training pages: real music, laid out by Verovio and redrawn in varied styles."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import verovio
from lxml import etree

from graphomr.symbols import FAMILIES, STAFF_SPACE
from graphomr.training.labels import COLUMN, symbol_row
from graphomr.training.synthetic.engraver import FULL_SIZE, PIXELS_PER_UNIT, Engraver
from graphomr.training.synthetic.glyphs import MEANINGS, SMUFL_FONTS
from graphomr.training.synthetic.meanings import Label, Meanings, groups, staff_lines
from graphomr.training.synthetic.plate import MARGIN, Plate
from xunpu.errors import InputError
from xunpu.training.corpus import Arrays

WIDTH, HEIGHT = 1408, 1984
_WORDS = (
    *("Allegro con brio", "cresc.", "dim.", "dolce", "poco rit.", "a tempo", "SONATE", "Op. 28"),
    *(
        "sempre legato",
        "Edition 8604",
        "Andante",
        "(35)",
        "Trio",
        "Fine",
        "Bb7",
        "F#m",
        "Violoncello",
    ),
)
_STRAY_GLYPHS = [code for code, (family, _) in MEANINGS.items() if family in ("mark", "sign")]


def engrave_page(job: tuple[Path, Sequence[Path], int]) -> Arrays:
    """One labelled page of a score file, given extra font files and a seed."""
    path, fonts, seed = job
    random = np.random.default_rng([zlib.crc32(path.name.encode()), seed])
    font = str(random.choice(SMUFL_FONTS, p=[0.35, 0.25, 0.15, 0.22, 0.03]))
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(_house_style(random) | {"font": font, "xmlIdSeed": 1})
    if not toolkit.loadFile(str(path)) or not toolkit.getPageCount():
        raise InputError("Verovio cannot read it")
    number = 1 if random.random() < 0.3 else int(random.integers(toolkit.getPageCount())) + 1
    parser = etree.XMLParser(recover=True, remove_comments=True, collect_ids=False)
    page = next(
        groups(etree.fromstring(toolkit.renderToSVG(number).encode(), parser), "page-margin")
    )
    engraver = Engraver(Plate(WIDTH, HEIGHT), font, fonts, random)
    engraver.draw(page)
    mei = etree.fromstring(toolkit.getMEI().encode(), parser)
    labels = Meanings(mei).labels(page, engraver.stamps)
    if len(labels) < 100:
        raise InputError("the page is nearly empty")
    for lines in map(staff_lines, groups(page, "staff")):
        if len(lines) == 5:
            band = np.concatenate([lines[2] - (0, 2), lines[2][::-1] + (0, 2)])
            engraver.plate.mark([band], "middle_line")
    labels += _clutter(engraver, np.array(labels), random)
    symbols = np.array(labels, np.float32)
    symbols[:, :2] += MARGIN
    return {"ink": engraver.plate.ink(), "masks": engraver.plate.mask_bits(), "symbols": symbols}


def _house_style(random: np.random.Generator) -> dict[str, object]:
    return {
        "pageWidth": int(WIDTH / PIXELS_PER_UNIT / 10) - 140,
        "pageHeight": int(HEIGHT / PIXELS_PER_UNIT / 10) - 200,
        **dict.fromkeys(("pageMarginLeft", "pageMarginTop", "pageMarginRight"), 0),
        "breaks": "auto",
        "footer": "none",
        "spacingLinear": random.uniform(0.13, 0.3),
        "spacingNonLinear": random.uniform(0.45, 0.62),
        "spacingStaff": int(random.integers(6, 15)),
        "spacingSystem": int(random.integers(2, 10)),
        "staffLineWidth": random.uniform(0.11, 0.3),
        "stemWidth": random.uniform(0.12, 0.32),
        "barLineWidth": random.uniform(0.15, 0.5),
        "thickBarlineThickness": random.uniform(0.9, 1.6),
        "barLineSeparation": random.uniform(0.5, 1.0),
        "beamMaxSlope": int(random.integers(5, 21)),
        "slurMidpointThickness": random.uniform(0.25, 0.7),
        "tieMidpointThickness": random.uniform(0.25, 0.7),
        "graceFactor": random.uniform(0.58, 0.76),
        "ledgerLineExtension": random.uniform(0.35, 0.8),
        "tupletNumHead": bool(random.random() < 0.4),
        "useBraceGlyph": bool(random.random() < 0.7),
    }


def _clutter(engraver: Engraver, labels: np.ndarray, random: np.random.Generator) -> list[Label]:
    """Fingerings, words and signs, which old editions are full of and the encodings lack."""
    places = labels[:, :2]
    is_note = labels[:, COLUMN["family"]] <= list(FAMILIES).index("tip")
    added = []
    font, size = engraver.text_font(), STAFF_SPACE * random.uniform(1.3, 1.9)
    fingered = random.choice([0, 0.15, 0.4])
    for note in random.permutation(places[is_note])[: int(is_note.sum() * (fingered + 0.06))]:
        x, y = note + (0, random.choice([-1, 1]) * random.uniform(1.3, 3) * STAFF_SPACE)
        if np.abs(places - (x, y)).max(1).min() < 1.25 * STAFF_SPACE:
            continue
        places = np.vstack([places, (x, y)])
        if random.random() < fingered / (fingered + 0.06):
            engraver.plate.write(str(random.integers(1, 6)), x, y, size, font, "mm")
            added.append(symbol_row(x, y, "numeral", "fingering"))
        elif random.random() < 0.25:
            word, scale = str(random.choice(_WORDS)), random.choice([1.2, 1.5, 2])
            engraver.plate.write(word, x, y, size * scale, engraver.text_font(), "lm")
        else:
            code = int(random.choice(_STRAY_GLYPHS))
            x, y = engraver.stamp(code, np.array([x - 5, y]), np.full(2, FULL_SIZE))
            added.append(symbol_row(x, y, *MEANINGS[code]))
    title_size = STAFF_SPACE * random.uniform(3, 7)
    title = str(random.choice(_WORDS))
    engraver.plate.write(
        title, WIDTH / 2, HEIGHT - MARGIN - 25, title_size, engraver.text_font(), "ms"
    )
    return added
