"""Real pages as symbol graphs."""

from pathlib import Path

import cv2
import numpy as np

from graphomr.graph import SymbolGraph
from graphomr.graph.build import add_sheet
from graphomr.graph.storage import to_json
from graphomr.graph.ties import tie_all
from graphomr.page.images import load_pages
from graphomr.recognition import survey
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.training.corpus import Arrays


def read_page(job: tuple[Path, int, int, int, int]) -> Arrays:
    """From a PDF, a page number, that page's first and last measure, and a seed."""
    pdf, number, first, last, seed = job
    grey = next(page.grey for _, page in load_pages(pdf, [number]) if page is not None)
    _, systems, sighting = survey(_worn(grey, np.random.default_rng(seed)))
    add_sheet(graph := SymbolGraph(), 1, systems, sighting)
    tie_all(graph)
    if not graph.nodes("measure"):
        raise InputError("no measures found")
    graph.pages.append([[1, 0, 0], [0, 1, 0]])
    source = np.array([str(pdf.with_suffix(".krn").resolve()), str(first), str(last)])
    return {"graph": np.frombuffer(to_json(graph), np.uint8), "source": source}


def _worn(grey: Array, random: np.random.Generator) -> Array:
    """The symbol network knows these editions, so most pages are spoilt until it errs on them."""
    if random.random() < 0.35:
        return grey
    blurred = cv2.GaussianBlur(grey, (0, 0), random.uniform(1.0, 2.2)).astype(np.float32)
    for size, strength in (3, 16), (9, 14), (60, 12):
        noise = random.normal(0, strength * random.uniform(0.4, 1.3), np.array(grey.shape) // size)
        blurred += cv2.resize(noise.astype(np.float32), grey.shape[::-1])
    return np.where(blurred < random.uniform(145, 210), 0, 255).astype(np.uint8)
