"""Images that a browser draws by itself, known by their content and never by their name."""

import base64
import re

_SIGNATURES = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb".{0,1000}<svg[\s>]": "image/svg+xml",
}


def image_type(data: bytes) -> str | None:
    """The media type, or None for anything else."""
    found = (kind for mark, kind in _SIGNATURES.items() if re.match(mark, data, re.DOTALL))
    return next(found, None)


def data_address(data: bytes) -> str | None:
    """An address that holds the image itself, for a page that must be one file."""
    kind = image_type(data)
    return f"data:{kind};base64,{base64.b64encode(data).decode()}" if kind else None
