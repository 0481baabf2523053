"""Captures what student code prints."""

import builtins
import contextlib
import io
import sys
from typing import Any

_print = builtins.print


class _Unclosable(io.BufferedWriter):
    def close(self) -> None:
        """Stays open, whatever student code does with sys.stdout."""


class Printed(io.RawIOBase):
    """Keeps the first `limit` bytes that are written to `stream`, and drops the rest."""

    def __init__(self, limit: int = 2000) -> None:
        self.stream = io.TextIOWrapper(_Unclosable(self), "utf-8", "backslashreplace", "\n")
        self._kept, self._limit = bytearray(), limit

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._kept += data[: self._limit + 1 - len(self._kept)]
        return len(data)

    def print(self, *values: object, **options: Any) -> None:
        """Formatting arrays is slow, so what would be dropped is not even formatted."""
        if len(self._kept) <= self._limit or (options.get("file") or sys.stdout) is not self.stream:
            _print(*values, **options)

    def take(self) -> str:
        """What was printed since the last time."""
        with contextlib.suppress(ValueError):  # the student detached the stream
            self.stream.flush()
        if not self._kept:
            return ""
        kept, self._kept = self._kept, bytearray()
        text = kept[: self._limit].decode("utf-8", "replace")
        return f"{text}…" if len(kept) > self._limit else text
