"""What otter's comments do to the lines of one cell."""

import re

from mlgrade.assignment.notebook.cells import RawCell, refuse

_TARGET = r"[\w.]+(?:\[(?:[^][]|\[[^][]*\])*\])*"  # its brackets pair up, two deep at most
_ASSIGNMENT = re.compile(rf"\s*{_TARGET}(?:\s*,\s*{_TARGET})*,?\s*=(?!=)")
_MARKED_LINE = re.compile(r"# ?SOLUTION")
_BEGIN = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
_DROPPED = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
_MISSPELT = re.compile(r"#+\s*BEGIN[\s_]*SOLUTION|#\s*SOLUTION\s*$", re.IGNORECASE)
_MISSPELT_BEGIN = re.compile(r"(?im)^[ \t]*#+[ \t]*BEGIN[ _]*SOLUTION( NO PROMPT)?[ #]*$")


def without_ignored(cell: RawCell) -> str:
    """The text without the lines that neither students nor the grader get."""
    kept, is_open = [], False
    for line in cell.text.split("\n"):
        if line.rstrip().endswith("# END IGNORE"):
            if not is_open:
                refuse(cell, "END IGNORE has no BEGIN IGNORE")
            is_open = False
        elif re.match(r"\s*#\s*BEGIN\s*IGNORE", line, re.IGNORECASE):
            is_open = True
        elif not is_open and not line.rstrip().endswith("# IGNORE"):
            kept.append(line)
    if is_open:
        refuse(cell, "BEGIN IGNORE has no END IGNORE")
    return "\n".join(kept)


def has_solution(text: str) -> bool:
    """Whether some code in it is marked as a solution."""
    return bool(re.search(r"(?m)^\s*# BEGIN SOLUTION|^\s*[^\s#].*# ?SOLUTION", text))


def without_solution(cell: RawCell, text: str) -> str:
    """The code as students get it, with `...` for what they write."""
    kept, is_open = [], False
    for line in text.split("\n"):
        if line.rstrip().endswith(_DROPPED):
            continue
        if line.rstrip().endswith("# END SOLUTION"):
            if not is_open:
                refuse(cell, "'# END SOLUTION' has no '# BEGIN SOLUTION'")
            is_open = False
        elif is_open:
            continue
        elif begin := _BEGIN.match(line):
            is_open = True
            kept += [] if begin[2] else [f"{begin[1]}..."]
        elif _MARKED_LINE.search(line):
            target = _ASSIGNMENT.match(line)
            kept.append(f"{target[0]} ..." if target else re.sub(r"\S.*", "...", line))
        elif slip := line.strip()[:1] != "#" and _MISSPELT.search(line):
            refuse(cell, f"'{slip[0].strip()}' is not a marker, so students would see its line")
        else:
            kept.append(line)
    if is_open:
        refuse(cell, "'# BEGIN SOLUTION' has no '# END SOLUTION'")
    return "\n".join(kept)


def check_markers(cell: RawCell, text: str) -> None:
    """Refuse the students' version of some code, if a solution still seems to begin in it."""
    if slip := _MISSPELT_BEGIN.search(text):
        refuse(cell, f"'{slip[0].strip()}' is not a marker, so students would see what follows")


def with_seed(text: str, variable: str, value: object) -> str:
    """The text with each assignment to the seed's variable changed to `value`."""
    return re.sub(rf"(?m)^([ \t]*{re.escape(variable)})[ \t]*=(?!=).*", rf"\1 = {value}", text)
