"""Text files as people save them."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING_LINE = re.compile(rb"(?:[^\r\n]*(?:\r\n?|\n))??[ \t]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
# Under "surrogateescape" a byte that is not UTF-8 becomes U+DC00 plus its value.
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def decode(data: bytes) -> str:
    """The text of a file, without a byte-order mark and with LF line ends. Never raises.

    Tries UTF-16 and UTF-32, UTF-8, a Python coding line, then Windows-1252. Nothing is guessed
    from letter frequencies or the locale, so the result is the same on every machine.
    """
    wide = _wide_encoding(data)
    text = data.decode(wide, "replace") if wide else _decode_narrow(data)
    return re.sub(r"\r\r\n|\r\n?", "\n", text).lstrip("\ufeff")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    if b"\0" not in head:
        return None
    # Without a mark, mostly Latin text shows which byte of each unit is the low one.
    for encoding, width, low in (
        ("utf-32-le", 4, 0),
        ("utf-32-be", 4, 3),
        ("utf-16-le", 2, 0),
        ("utf-16-be", 2, 1),
    ):
        lanes = [head[start::width] for start in range(width)]
        zeros = [lane.count(0) / max(len(lane), 1) for lane in lanes]
        if zeros.pop(low) < 0.1 and min(zeros) > 0.3:
            return encoding
    return None


def _decode_narrow(data: bytes) -> str:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    if declared := _CODING_LINE.match(data[:1024]):
        try:
            text = data.decode(declared[1].decode("ascii"))
            text.encode("utf-8")  # an escape codec can produce lone surrogates
        except (LookupError, ValueError):
            pass
        else:
            if "coding" in text[:1024]:
                return text
    # Byte by byte, so that a file edited under both encodings keeps both parts.
    return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
