"""An argument that the function receives as the path of a file."""

import io
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.values.codec import Codec

_NAME = re.compile(r"\w[\w .-]*")


class File(Struct):
    """A file to read; or, with no content, one for the function to write."""

    name: str
    content: bytes | None = None

    def __repr__(self) -> str:
        if self.content is None:
            return f"<a path for {self.name}>"
        start = self.content[:48].decode(errors="replace")
        if not "".join(start.split()).isprintable():
            return f"<the path of {self.name}>"
        return f"<the path of {self.name}: {start!r}{'...' * (len(self.content) > 48)}>"


def input_file(name: str | os.PathLike[str], content: Any = None, *, header: str = "") -> File:
    """An argument that is the path of a file, with this text, these bytes or this table in it.

    Without `content`, it is a copy of the file `name`. A `header` goes above an array's rows.
    """
    if content is None:
        return File(Path(name).name, Path(name).read_bytes())
    name = _checked(name)
    if hasattr(content, "to_csv"):
        content = content.to_csv(index=False, sep=_separator(name, ","), lineterminator="\n")
    elif name.endswith(".json") and not isinstance(content, str | bytes):
        content = json.dumps(content, default=lambda value: value.tolist())
    elif name.endswith(".npy") and not isinstance(content, bytes):
        np.save(stream := io.BytesIO(), content, allow_pickle=False)
        content = stream.getvalue()
    elif not isinstance(content, str | bytes):
        if (table := np.asarray(content)).ndim not in (1, 2):
            raise ValueError(f"{name} can hold text, bytes, a frame, or an array of 1 or 2 axes")
        rows = (_separator(name, " ").join(map(str, np.ravel(row).tolist())) for row in table)
        content = "".join(f"{row}\n" for row in [*filter(None, [header]), *rows])
    return File(name, content.encode() if isinstance(content, str) else content)


def output_file(name: str) -> File:
    """An argument that is a path to write to. What is written there is the function's answer."""
    return File(_checked(name))


def _checked(name: object) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ValueError(f'a file needs a plain name such as "train.csv", not {name!r}')
    return name


def _separator(name: str, otherwise: str) -> str:
    return {".csv": ",", ".tsv": "\t"}.get(Path(name).suffix, otherwise)


CODECS = (
    Codec(
        "mlgrade.File",
        lambda file: (None, (file.name, file.content)),
        lambda _, items: File(
            _checked(items[0]), None if items[1] is None else memoryview(items[1]).tobytes()
        ),
    ),
)
