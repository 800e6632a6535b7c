"""From a path or bytes to a square of pixels, as a person would see the picture."""

import io
import re
from base64 import b64decode
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from userkind.plugin import ANY_DATA_URL, WEB_ADDRESS, Unusable, UserkindError, is_default_picture

MAX_BYTES = 20 << 20
MAX_PIXELS = 52_000_000  # a phone's largest usual photograph has 50 million
MAX_SIDE = 2048  # of the square, which a model's state gives
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")

_BROKEN = "is broken, or is not a picture"
_TOO_LARGE = f"is over {MAX_BYTES >> 20} MiB or {MAX_PIXELS // 10**6} megapixels"


def content(picture: object) -> bytes:
    """The file that a path names, or that a data URL or some bytes hold."""
    if isinstance(picture, str) and (opening := ANY_DATA_URL.match(picture)):
        picture = _decoded(picture[opening.end() :])
    elif isinstance(picture, str | Path):
        if is_default_picture(str(picture)):
            raise Unusable("is a platform's default picture")
        if re.match(WEB_ADDRESS, str(picture)):
            raise Unusable("is a web address, which `userkind fetch-avatars` can download")
        picture = _read(Path(picture))
    if not isinstance(picture, bytes):
        raise UserkindError(f"A picture is a path or a file's bytes, not {type(picture).__name__}.")
    if len(picture) > MAX_BYTES:
        raise Unusable(_TOO_LARGE)
    return picture


def _decoded(text: str) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        raise Unusable(_BROKEN) from None


def _read(path: Path) -> bytes:
    try:
        if path.is_file():  # a pipe or a device might never end
            if path.stat().st_size > MAX_BYTES:
                raise Unusable(_TOO_LARGE)
            return path.read_bytes()
    except (OSError, ValueError):
        pass
    raise Unusable("names no file that can be read")


def pixels(source: bytes, size: int, share: float, interpolation: str) -> np.ndarray:
    """The central square, `share` of the shorter side across, as `size` by `size` by RGB bytes."""
    if size > MAX_SIDE:
        raise UserkindError(f"The model asks for pictures of over {MAX_SIDE} pixels a side.")
    try:
        with Image.open(io.BytesIO(source), formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Unusable(_TOO_LARGE)
            picture.draft(None, (2 * size, 2 * size))  # a large JPEG decodes at a smaller scale
            ImageOps.exif_transpose(picture, in_place=True)
            shown = _on_white(picture)
            x, y, reach = shown.width / 2, shown.height / 2, min(shown.size) * share / 2
            box = x - reach, y - reach, x + reach, y + reach
            square = shown.resize((size, size), Image.Resampling[interpolation.upper()], box, 3)
    except Unusable:
        raise
    except Image.DecompressionBombError:
        raise Unusable(_TOO_LARGE) from None
    except Exception:  # each of Pillow's decoders fails in its own way
        raise Unusable(_BROKEN) from None
    values = np.asarray(square)
    if all(high - low <= 4 for low, high in square.getextrema()):  # type: ignore[misc]
        raise Unusable("is of one flat colour")
    return values


def _on_white(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):  # converting would clip all but the darkest to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture if picture.mode == "RGB" else picture.convert("RGB")
    page, layer = Image.new("RGB", picture.size, "white"), picture.convert("RGBA")
    page.paste(layer, mask=layer)
    return page
