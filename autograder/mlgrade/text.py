"""Text files as people save them."""

import re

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
