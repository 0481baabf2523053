"""Text files as people save them."""

import io
import re
import sys

# Any bytes are valid Latin-1, so the library never gets as far as guessing from letter frequencies,
# which would depend on what else is installed.
_ENCODINGS = ("utf-8", "cp1252", "latin-1")


def decode(data: bytes) -> str:
    """The text of a file, without a byte-order mark and with LF line ends. Never raises.

    A byte-order mark decides the encoding. A file without one is UTF-8, or else Windows-1252.
    """
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # it takes an empty file for a damaged one
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    return re.sub(r"\r\r\n|\r\n?", "\n", text).lstrip("\ufeff")


def print_any_character() -> None:
    """Keep `print` from failing on a character that the terminal's encoding lacks."""
    # A console on Windows takes UTF-8, but a pipe or a file there would get an old code page.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
