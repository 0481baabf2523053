"""Optional parts of an assignment, which `parts.NAME = true` in assignment.toml turns on.

A part's questions, mistakes and variants are in NAME.py, which is imported only when it is on. In
the files that students get, its lines stand between markers:

    ### BEGIN PART proofs
    Prove that the loss is convex.
    ### ELSE
    The loss is convex, because ...
    ### END PART
"""

import re
from collections.abc import Mapping
from pathlib import Path

from mlgrade.assignment.config import Config, suggestion
from mlgrade.errors import StaffError
from mlgrade.text import decode

Parts = Mapping[str, bool]
_MARKER = re.compile(r"\s*###\s*(BEGIN PART\b|END PART\b|ELSE\s*$)(.*)")
_MARKED = ("handout.md", "written.toml", "experiments.py", "public.py")
_TAKEN = ("checks", "mistakes", "variants", "experiments", "public")


def chosen_lines(text: str, parts: Parts, path: Path) -> dict[int, str]:
    """The lines that hold with these parts on and off, by their numbers in the file."""
    lines, start, keep, in_else = {}, 0, True, False
    for number, line in enumerate(text.split("\n"), 1):
        marker, where = _MARKER.match(line), f"{path}, line {number}"
        word = marker[1].strip() if marker else ""
        if not marker or (word == "ELSE" and not start):
            if keep:
                lines[number] = line
        elif word == "BEGIN PART":
            if start:
                raise StaffError(f"{where}: the part that begins at line {start} has not ended.")
            start, keep, in_else = number, _is_on(marker[2].strip(), parts, where), False
        elif not start:
            raise StaffError(f"{where}: no part has begun.")
        elif word == "END PART":
            start, keep = 0, True
        elif in_else:
            raise StaffError(f"{where}: this is the part's second '### ELSE'.")
        elif path.suffix == ".py":
            raise StaffError(f"{where}: Python would run both sides of this '### ELSE'.")
        else:
            keep, in_else = not keep, True
    if start:
        raise StaffError(f"{path}, line {start}: this part has no '### END PART'.")
    return lines


def _is_on(name: str, parts: Parts, where: str) -> bool:
    if name not in parts:
        hint = suggestion(name, list(parts)) or f" Add `parts.{name or 'NAME'} = false` to it."
        raise StaffError(f"{where}: assignment.toml has no part '{name}'.{hint}")
    return parts[name]


def chosen_text(text: str, parts: Parts, path: Path) -> str:
    """The text as students get it, with no trace of a marker or of a part that is off."""
    return "\n".join(chosen_lines(text, parts, path).values())


def read_chosen(path: Path, parts: Parts) -> str:
    """The `chosen_text` of a file."""
    return chosen_text(decode(path.read_bytes()), parts, path)


def blanked(text: str, parts: Parts, path: Path) -> str:
    """The `chosen_text` with every line in its place, so that an error can give its number."""
    lines = chosen_lines(text, parts, path)
    return "\n".join(lines.get(number, "") for number in range(1, text.count("\n") + 2))


def check_parts(folder: Path, config: Config) -> None:
    """Refuse a part that would change nothing, and a marker that would be ignored."""
    if not config.parts:
        return
    used = {path.stem for path in folder.glob("*.py")}
    marked = [folder / name for name in _MARKED] + [folder / "solution" / f for f in config.files]
    for path in sorted({*marked, *folder.glob("*.py"), *folder.glob("tests/**/*.py")}):
        text = decode(path.read_bytes()) if path.is_file() else ""
        for number, line in enumerate(text.split("\n"), 1):
            if (marker := _MARKER.match(line)) and marker[1] == "BEGIN PART":
                used.add(marker[2].strip())
                if path not in marked:
                    raise StaffError(
                        f"{path}, line {number}: a part cannot be marked in this file. Its "
                        f"questions, mistakes and variants go in {marker[2].strip()}.py."
                    )
    solution = {path.stem for path in folder.glob("solution/*")}
    for name in config.parts:
        where = f"{folder / 'assignment.toml'}: the part '{name}'"
        if name in (*_TAKEN, *solution):
            raise StaffError(f"{where} needs another name, since {name}.py has another job.")
        if name not in used:
            raise StaffError(f"{where} has neither a {name}.py nor a '### BEGIN PART {name}'.")
