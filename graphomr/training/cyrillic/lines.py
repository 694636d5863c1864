"""Lines of type as a scan shows them, with what they say."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from graphomr.detect.characters import with_margin
from graphomr.detect.cyrillic import ALPHABET, HEIGHT
from graphomr.training.cyrillic.words import some_words
from graphomr.training.synthetic.chance import Random, one_of
from graphomr.training.synthetic.fonts import has_glyphs
from xunpu.inference import Array
from xunpu.training.corpus import Arrays

WIDTH, LONGEST = 224, 26  # in pixels and in letters
_TYPE_SIZE = 40


def set_lines(job: tuple[Sequence[Path], int, int]) -> Arrays:
    """From fonts, a count and a seed. `letters` are places in the alphabet, padded with 0."""
    fonts, count, seed = job
    random, faces = (
        np.random.default_rng(seed),
        {f: ImageFont.truetype(f, _TYPE_SIZE) for f in fonts},
    )
    ink, letters = np.zeros((count, HEIGHT, WIDTH), np.uint8), np.zeros((count, LONGEST), np.uint8)
    for row in range(count):
        words = some_words(random)
        while not (able := [font for font in fonts if has_glyphs(font, "".join(words))]):
            words = some_words(random)
        text, line = _fitting_line(words, faces[one_of(able, random)], random)
        ink[row, :, : line.shape[1]] = line
        letters[row, : len(text)] = list(map(_place_of, text))
    return {"ink": ink, "letters": letters}


def _place_of(letter: str) -> int:
    plain = unicodedata.normalize("NFKD", letter)[0].lower()
    return ALPHABET.index(letter if letter in ALPHABET else plain)


def _fitting_line(
    words: list[str], face: ImageFont.FreeTypeFont, random: Random
) -> tuple[str, Array]:
    spacing, word_gap = max(random.normal(0, 4), -1), random.uniform(9, 26)
    stretch, text = random.uniform(0.8, 1.25), " ".join(words[: random.integers(1, 5)])[:LONGEST]
    picture, ends, x = Image.new("L", (1600, 2 * _TYPE_SIZE)), [], 10.0
    for letter in text:
        ImageDraw.Draw(picture).text((x, 1.3 * _TYPE_SIZE), letter, 255, face, anchor="ls")
        x += word_gap + 2 * spacing if letter == " " else face.getlength(letter) + spacing
        ends.append(round(x))
    for count in range(len(text), 0, -1):
        ink = np.asarray(picture)[:, : ends[count - 1] + 6 * (count == len(text))]
        left, top, width, height = cv2.boundingRect(ink)
        if width * stretch < 0.9 * (WIDTH / HEIGHT * 1.5 - 0.5) * height:
            break
    line = _scanned(ink[top : top + height, left : left + width], stretch, random)
    return text[:count].strip(), with_margin(line, HEIGHT)[:, :WIDTH]


def _scanned(ink: Array, stretch: float, random: Random) -> Array:
    """Other words of its line may reach higher or lower, so there may be room around it."""
    above, below = (int(len(ink) * max(random.normal(0, 0.15), 0)) for _ in range(2))
    grey: Array = np.pad(ink, ((above + 2, below + 2), (2, 2))).astype(np.float32) / 255
    grey = cv2.GaussianBlur(grey, (0, 0), random.uniform(0.3, 1.3))
    if random.random() < 0.65:
        noise = random.normal(0, random.uniform(0, 0.1), np.array(grey.shape) // 2)
        rough = grey + cv2.resize(noise, grey.shape[::-1]) * np.sqrt(grey + 0.05)
        grey = (rough > random.uniform(0.15, 0.5)).astype(np.float32)
    scale = random.uniform(0.35, 1)
    small = cv2.resize(grey, None, fx=scale * stretch, fy=scale, interpolation=cv2.INTER_AREA)
    return (small / max(small.max(), 0.1) * random.uniform(170, 255)).astype(np.uint8)
