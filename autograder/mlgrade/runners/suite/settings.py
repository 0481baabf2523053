"""A suite's own settings for pytest, from whichever file pytest would take them."""

import configparser
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mlgrade.assignment.config import read_toml
from mlgrade.errors import StaffError
from mlgrade.text import decode

_FILES = {
    "pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
# They choose the tests or shape the output, which the grader does itself.
_IGNORED = ("addopts", "testpaths", "minversion", "required_plugins", "log_file", "cache_dir")
_MARKS = (
    "points(n): what a test is worth",
    "hidden: students see nothing of this test until grades are published",
    "visibility(when): visible, hidden, after_due_date or after_published",
)


def read_settings(folder: Path) -> tuple[dict[str, str], list[str]]:
    """The settings as pytest.ini would have them, and a note if some are not used."""
    for path in (home / name for home in (folder / "tests", folder) for name in _FILES):
        if path.is_file() and (found := _section(path, _FILES[path.name])):
            if "pythonpath" in found and path.parent != folder:
                found["pythonpath"] = " ".join(f"tests/{p}" for p in found["pythonpath"].split())
            note = f"addopts in {path.name} is not used: every test under tests/ is run."
            kept = {name: value for name, value in found.items() if name not in _IGNORED}
            return kept, [note] * ("addopts" in found)
    return {}, []


def ini_text(settings: Mapping[str, str]) -> str:
    """A pytest.ini with these settings, and with the marks that grading uses."""
    settings = {**settings, "markers": "\n".join([*_MARKS, settings.get("markers", "")]).strip()}
    lines = (
        f"{name} = {value.strip()}".replace("\n", "\n    ") for name, value in settings.items()
    )
    return "[pytest]\n" + "".join(f"{line}\n" for line in lines)


def plugins(requirements: Iterable[str]) -> tuple[str, ...]:
    """The modules of the pytest plugins among these packages. No other is loaded."""
    from importlib import metadata

    found: list[str] = []
    for name in (re.split(r"[^\w.-]", line.strip())[0] for line in requirements):
        for distribution in metadata.distributions(name=name) if name else ():
            found += [entry.module for entry in distribution.entry_points.select(group="pytest11")]
    return tuple(dict.fromkeys(found))


def _section(path: Path, name: str) -> dict[str, str]:
    if path.suffix == ".toml":
        table = read_toml(path, dict[str, Any], {})
        for key in name.split("."):
            table = table.get(key, {})
        return {key: _text(value) for key, value in table.get("ini_options", table).items()}
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(decode(path.read_bytes()), path.name)
    except configparser.Error as error:
        raise StaffError(f"Cannot read {path}: {' '.join(str(error).split())}") from None
    return dict(parser[name]) if parser.has_section(name) else {}


def _text(value: Any) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value)
