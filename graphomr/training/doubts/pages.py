"""Real pages as symbol graphs, each with the bars of its transcription."""

import json

import cv2
import numpy as np

from graphomr.decode.layout import read_layout
from graphomr.evaluation.accuracy import heard_in
from graphomr.graph.storage import to_json
from graphomr.training.scanned.alignment import bars_on_page
from graphomr.training.scanned.editions import Scan
from graphomr.training.scanned.reading import graph_of
from xunpu.inference import Array
from xunpu.training.corpus import Arrays

_SPOILT = 0.5  # the share of pages from editions that the symbol network has learned


def read_page(job: tuple[Scan, int]) -> Arrays:
    """From a page and a seed. `truth` has a list of notes for each bar, as JSON."""
    scan, seed = job
    grey, random = scan.picture(), np.random.default_rng(seed)
    is_spoilt = not scan.is_for_validation and random.random() < _SPOILT
    graph = graph_of(_worn(grey, random) if is_spoilt else grey).graph
    volume = scan.written()
    shown = [bar for _, bar in bars_on_page(read_layout(graph)[1], volume)]
    written = volume[volume.index(shown[0]) : volume.index(shown[-1]) + 1]
    truth = json.dumps([list(heard_in(bar.measure)) for bar in written], default=str)
    return {"graph": np.frombuffer(to_json(graph), np.uint8), "truth": np.array(truth)}


def _worn(grey: Array, random: np.random.Generator) -> Array:
    blurred = cv2.GaussianBlur(grey, (0, 0), random.uniform(1.0, 2.2)).astype(np.float32)
    for size, strength in (3, 16), (9, 14), (60, 12):
        noise = random.normal(0, strength * random.uniform(0.4, 1.3), np.array(grey.shape) // size)
        blurred += cv2.resize(noise.astype(np.float32), grey.shape[::-1])
    return np.where(blurred < random.uniform(145, 210), 0, 255).astype(np.uint8)
