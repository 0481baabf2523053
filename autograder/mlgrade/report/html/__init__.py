"""Pages that are one file each and need no network. Every value is escaped unless marked safe."""

import base64
import contextlib
import hashlib
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from mlgrade.report.html.svg import svg

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


class _Compiled(FileSystemBytecodeCache):
    """Compiled templates, kept beside Python's own bytecode wherever that folder can be written."""

    def __init__(self) -> None:
        # Jinja notices a changed template, but not a change to itself or to the settings below.
        version = hashlib.sha256(jinja2.__version__.encode() + Path(__file__).read_bytes())
        folder = Path(__file__).with_name("__pycache__")
        super().__init__(str(folder), f"%s.{version.hexdigest()[:12]}.jinja")

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(Exception):  # whatever cannot be read is compiled again
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        bytecode_cache=_Compiled(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # Without a context, Jinja would compile the file's text into the template, and keep it there.
    asset = jinja2.pass_context(lambda _, name: _asset(name))
    environment.filters.update(points=_points, svg=svg, sha256=_sha256, asset=asset)
    return environment


def _points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2) + 0.0:.10g}"


@cache
def _asset(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _sha256(text: str) -> str:
    """How a content security policy names the one script that may run."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
