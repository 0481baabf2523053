"""Text files as people save them."""


def decode(data: bytes) -> str:
    """The text of a file, without a byte-order mark and with LF line ends."""
    return data.decode("utf-8-sig").replace("\r\n", "\n")
