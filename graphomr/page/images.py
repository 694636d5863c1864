"""The pages of an image or PDF file, as grey arrays, with any text that a PDF holds."""

import io
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from graphomr.page.lost_lines import with_lost_lines
from graphomr.page.text_layer import Letter, letters_of
from xunpu import limits
from xunpu.errors import InputError
from xunpu.files import pdfium_lock, read_input
from xunpu.inference import Array

_PDF_PIXELS = 9_000_000  # A4 at 300 dpi, whatever size the page claims to be
_PDF_HEADER_WITHIN = 1024  # bytes
_MOST_STRETCH = 4.5  # of a pixel's one side to its other; fax machines go up to 4
_PREVIEW_OR_MASK = 0b101  # bits of TIFF's NewSubfileType
_PREVIEW = 2  # the same in its older SubfileType


class Page(NamedTuple):
    grey: Array
    letters: Sequence[Letter] = ()


def load_pages(
    path: Path, wanted: Container[int] | None = None, first: int = 1
) -> Iterator[tuple[int, Page | None]]:
    """Every page's number, counted from `first`, with its pixels if it is wanted."""
    data = read_input(path)
    is_pdf = b"%PDF-" in data[:_PDF_HEADER_WITHIN]  # a file's name may be wrong about its kind
    try:
        for number, draw in enumerate(_pdf_pages(data) if is_pdf else _image_pages(data), first):
            yield number, draw() if wanted is None or number in wanted else None
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {limits.PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        kind = (
            "PDF, or a locked,"
            if is_pdf or path.suffix.lower() == ".pdf"
            else "supported image, or a"
        )
        raise InputError(f"cannot read {path}: not a {kind} damaged or cut-off one") from error


def _pdf_pages(data: bytes) -> Iterator[Callable[[], Page]]:
    import pypdfium2

    def draw(index: int) -> Page:
        # All is closed under the lock, or the garbage collector would do it from any thread.
        with pdfium_lock, closing(document[index]) as page:
            width, height = page.get_size()
            scale = (_PDF_PIXELS / max(width * height, 1)) ** 0.5
            with closing(page.render(scale=scale, grayscale=True)) as bitmap:
                return Page(
                    np.array(bitmap.to_pil()), letters_of(page, bitmap.width, bitmap.height)
                )

    with pdfium_lock:
        document = pypdfium2.PdfDocument(data)
        count = len(document)
    try:
        limits.check(count, limits.PAGES, "pages")
        yield from (partial(draw, index) for index in range(count))
    finally:
        with pdfium_lock:
            document.close()


def _image_pages(data: bytes) -> Iterator[Callable[[], Page]]:
    if data[4:8] == b"ftyp":  # a phone's HEIC, whose library is slow to load
        import pillow_heif

        pillow_heif.register_heif_opener()
    with warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(data))
    # A camera's further frames are previews and depth maps, but most of a TIFF's are pages.
    for index in _tiff_pages(image) if image.format == "TIFF" else [image.tell()]:
        image.seek(index)
        if image.width * image.height > limits.PIXELS:
            raise Image.DecompressionBombError
        yield lambda: Page(_upright(image))


def _tiff_pages(image: Image.Image) -> list[int]:
    """The frames that are no smaller copy of another."""
    limits.check(getattr(image, "n_frames", 1), limits.PAGES, "pages")
    pages = []
    for frame in ImageSequence.Iterator(image):
        tags = frame.getexif()
        is_marked = tags.get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK
        if not is_marked and tags.get(ExifTags.Base.SubfileType) != _PREVIEW:
            pages.append(frame.tell())
    return pages or [0]


def _upright(image: Image.Image) -> Array:
    """Turned as the camera was held, and with square pixels."""
    tallness = _pixel_tallness(image)
    grey = _grey(ImageOps.exif_transpose(image))
    if tallness == 1:
        return grey
    wider, taller = max(1, 1 / tallness), max(1, tallness)
    square = cv2.resize(grey, None, fx=wider, fy=taller, interpolation=cv2.INTER_LINEAR)
    return with_lost_lines(square) if image.mode == "1" else square


def _pixel_tallness(image: Image.Image) -> float:
    """Its height over its width once the image is upright; 1 where the file says nothing sane."""
    stated = (image.info.get(name) for name in ("dpi", "resolution", "aspect", "jfif_density"))
    across, down = map(float, next(filter(None, stated), (1, 1)))
    if not (down > 0 and 1 / _MOST_STRETCH < across / down < _MOST_STRETCH):
        return 1
    is_sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return round(down / across if is_sideways else across / down, 2)


def _grey(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep pixels, not scale them
        deep = np.asarray(image, np.float32)
        return (deep * (255 / max(deep.max(), 1e-9))).astype(np.uint8)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("L"))
