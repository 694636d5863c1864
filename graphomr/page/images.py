"""The pages of an image or PDF file, as grey arrays."""

import io
import warnings
from collections.abc import Callable, Container, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from xunpu import limits
from xunpu.errors import InputError
from xunpu.files import read_input
from xunpu.inference import Array

_PDF_PIXELS = 9_000_000  # A4 at 300 dpi, whatever size the page claims to be


def load_pages(
    path: Path, wanted: Container[int] | None = None, first: int = 1
) -> Iterator[tuple[int, Array | None]]:
    """Every page's number, counted from `first`, with its pixels if it is wanted."""
    data, is_pdf = read_input(path), path.suffix.lower() == ".pdf"
    try:
        for number, draw in enumerate(
            _pdf_pages(data) if is_pdf else _image_pages(path, data), first
        ):
            yield number, draw() if wanted is None or number in wanted else None
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {limits.PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        kind = "PDF, or a locked," if is_pdf else "supported image, or a"
        raise InputError(f"cannot read {path}: not a {kind} damaged or cut-off one") from error


def _pdf_pages(data: bytes) -> Iterator[Callable[[], Array]]:
    import pypdfium2

    def draw(page: pypdfium2.PdfPage) -> Array:
        width, height = page.get_size()
        scale = (_PDF_PIXELS / max(width * height, 1)) ** 0.5
        return np.array(page.render(scale=scale, grayscale=True).to_pil())

    with pypdfium2.PdfDocument(data) as document:
        limits.check(len(document), limits.PAGES, "pages")
        for page in document:
            yield partial(draw, page)
            page.close()


def _image_pages(path: Path, data: bytes) -> Iterator[Callable[[], Array]]:
    if path.suffix.lower() in (".heic", ".heif"):
        import pillow_heif

        pillow_heif.register_heif_opener()
    with warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(data))
    limits.check(getattr(image, "n_frames", 1), limits.PAGES, "pages")
    # A camera's further frames are previews and depth maps, but a TIFF's are pages.
    for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
        if frame.width * frame.height > limits.PIXELS:
            raise Image.DecompressionBombError
        yield partial(_grey, frame)


def _grey(image: Image.Image) -> Array:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep pixels, not scale them
        deep = np.asarray(image, np.float32)
        return (deep * (255 / max(deep.max(), 1e-9))).astype(np.uint8)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("L"))
