"""PDFs and photos as pictures that any browser shows.

A student's file may crash or hang the library that reads it, so that runs in other processes.
"""

import atexit
import io
import multiprocessing
import signal
import threading
from collections.abc import Callable
from multiprocessing.pool import Pool
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from PIL import Image

T = TypeVar("T")
_SIZE = 1800  # pixels along the longer side
_SECONDS = 20
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "HEIF", "AVIF")

_pools: list[Pool] = []
_starting = threading.Lock()


def is_pdf(data: bytes) -> bool:
    """By its content, since a name may say otherwise."""
    return b"%PDF-" in data[:1024]


def count_pages(data: bytes) -> int:
    """0 for a file that cannot be drawn."""
    return _apart(_count, data) or 0


def draw(data: bytes, page: int, turns: int) -> bytes | None:
    """A page, counted from 1, as a JPEG after so many quarter turns clockwise."""
    return _apart(_draw, data, page, turns)


def _apart(function: Callable[..., T], *arguments: object) -> T | None:
    with _starting:
        if not _pools:
            context = multiprocessing.get_context("spawn")  # the server has threads
            _pools.append(context.Pool(2, signal.signal, (signal.SIGINT, signal.SIG_IGN)))
            atexit.register(_pools[0].terminate)
        pool = _pools[0]
        result = pool.apply_async(function, arguments)
    try:
        return result.get(_SECONDS)
    except multiprocessing.TimeoutError:
        with _starting:
            if pool in _pools:
                _pools.pop().terminate()
    except Exception:  # each library has errors of its own for a damaged or locked file
        pass
    return None


def _count(data: bytes) -> int:
    if is_pdf(data):
        import pypdfium2

        return len(pypdfium2.PdfDocument(data))
    return int(getattr(_open_image(data), "n_frames", 1))


def _draw(data: bytes, number: int, turns: int) -> bytes:
    from PIL import Image, ImageOps

    if is_pdf(data):
        import pypdfium2

        document = pypdfium2.PdfDocument(data)
        document.init_forms()  # or what was typed into a form's fields is not drawn
        page = document[number - 1]
        image = page.render(scale=_SIZE / max(page.get_size())).to_pil()
    else:
        image = _open_image(data)
        image.seek(number - 1)
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):  # a scanner's greys, which converting would clip to white
            image = image.convert("I").point(lambda grey: grey / 257).convert("L")
        image.thumbnail((_SIZE, _SIZE))
    # A tablet exports black ink on nothing, and a JPEG would make the nothing black too.
    paper = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    with io.BytesIO() as buffer:
        paper.convert("RGB").rotate(-90 * turns, expand=True).save(buffer, "JPEG", quality=88)
        return buffer.getvalue()


def _open_image(data: bytes) -> "Image.Image":
    from pi_heif.as_plugin import register_heif_opener
    from PIL import Image

    register_heif_opener()  # what an iPhone takes
    Image.init()
    return Image.open(io.BytesIO(data), formats=[kind for kind in _FORMATS if kind in Image.OPEN])
