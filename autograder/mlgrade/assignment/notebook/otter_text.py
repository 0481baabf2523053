"""What otter's comments do to the lines of one cell."""

import re

from mlgrade.assignment.notebook.cells import RawCell, refuse
from mlgrade.assignment.notebook.statements import statements

_TARGET = r"[\w.]+(?:\[(?:[^][]|\[[^][]*\])*\])*"  # its brackets pair up, two deep at most
_ASSIGNMENT = re.compile(rf"\s*{_TARGET}(?:\s*,\s*{_TARGET})*,?\s*=(?!=)")
_MARKED_LINE = re.compile(r"# ?SOLUTION")
_BEGIN = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
_DROPPED = ("# SOLUTION NO PROMPT", "# SEED")
_PROMPT = ("# BEGIN PROMPT", "# END PROMPT")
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


def without_solution(cell: RawCell, text: str) -> tuple[str, list[str]]:
    """The code as students get it, with `...` for what they write; and what to tell its author."""
    lines, kept, remarks, is_open = text.split("\n"), [], [], False
    marked, blanked = _marked_statements(text), range(0)
    for index, line in enumerate(lines):
        if line.rstrip().endswith(_PROMPT):
            continue
        if line.rstrip().endswith("# END SOLUTION"):
            if not is_open:
                refuse(cell, "'# END SOLUTION' has no '# BEGIN SOLUTION'")
            is_open = False
        elif is_open:
            continue
        elif begin := _BEGIN.match(line):
            is_open = True
            kept += [] if begin[2] or index in blanked else [f"{begin[1]}..."]
        elif index in blanked:
            continue
        elif index in marked:
            blanked = range(index, marked[index])
            own = lines[index : blanked.stop]
            kept += _blank(own)
            if any(each.strip() and not _is_marked(each) for each in own):
                start = line.strip()[:60]
                remarks.append(f"all of the statement at `{start}` is removed, as part is marked")
            elif line.strip().startswith("#"):
                remarks.append(f"`{line.strip()[:60]}` marks no code, so students get what follows")
        elif slip := line.strip()[:1] != "#" and _MISSPELT.search(line):
            refuse(cell, f"'{slip[0].strip()}' is not a marker, so students would see its line")
        else:
            kept.append(line)
    if is_open:
        refuse(cell, "'# BEGIN SOLUTION' has no '# END SOLUTION'")
    return "\n".join(kept), remarks


def _marked_statements(text: str) -> dict[int, int]:
    """For each line of a statement that has a marker, where that statement ends."""
    lines = text.split("\n")
    return {
        index: end
        for head, end in statements(text)
        if any(_is_marked(lines[each]) for each in head)
        for index in head
    }


def _is_marked(line: str) -> bool:
    return bool(_MARKED_LINE.search(line)) or line.rstrip().endswith(_DROPPED)


def _blank(lines: list[str]) -> list[str]:
    """What stands for a marked statement. Its first marker decides."""
    if next(filter(_is_marked, lines), "").rstrip().endswith(_DROPPED):
        return []
    target = _ASSIGNMENT.match(lines[0])
    return [f"{target[0]} ..." if target else re.sub(r"\S.*", "...", lines[0])]


def check_markers(cell: RawCell, text: str) -> None:
    """Refuse the students' version of some code, if a solution still seems to begin in it."""
    if slip := _MISSPELT_BEGIN.search(text):
        refuse(cell, f"'{slip[0].strip()}' is not a marker, so students would see what follows")


def with_seed(text: str, variable: str, value: object) -> str:
    """The text with each assignment to the seed's variable changed to `value`."""
    return re.sub(rf"(?m)^([ \t]*{re.escape(variable)})[ \t]*=(?!=).*", rf"\1 = {value}", text)
