"""What in a notebook's code will not work as it did under Jupyter, by cell."""

import re
from collections.abc import Collection, Iterator

from mlgrade.assignment.notebook.cells import RawNotebook
from mlgrade.model.notebook import Source
from mlgrade.runners.notebook.compiling import compile_test, read_cell

_HARMLESS = "matplotlib|time|load_ext|reload_ext|autoreload|config|pylab|run|capture|writefile|file"
_KINDS = {
    rf"(?m)^[ \t]*(?:\w+ *= *)?(![^=\n].*|%%?(?!(?:{_HARMLESS})\b)[a-zA-Z].*)": "`{}` is not run",
    r"""(?m)^[^#\n]*['"](https?://[^'"\s]+)['"]""": "grading has no network to get {} from",
    r"(?m)^[^#\n]*\b(fetch_\w+|download *= *True)": "graded code has no network, which {} needs",
    r"(?m)^[^#\n]*(?<![\w.])(input)\(": "{}() gets no answer while grading",
    r"(?m)^[^#\n]*\b(get_ipython|In\[|Out\[)": "grading has no kernel, which {} needs",
    r"(?m)^[^#\n]*\b(otter\.\w+|grader\.(?!check\()\w+)": "{} belongs to otter, and does nothing",
    r"(?m)^[^#\n]*#+ (BEGIN PLUGIN|PLUGIN)\b": "otter's plugins are not run ({})",
}
_READ = re.compile(
    r"""\b(?:read_\w+|load\w*|genfromtxt|imread|open)\(\s*['"]([^'"\n:]+)['"]\s*(,.*)?"""
)
_SHOWN = re.compile(r"""(?:!\[[^\]]*\]\(|<img[^>]*src=['"])([^)'"\s:]+)[)'"\s]""")
_IGNORE_AND_MORE = re.compile(r"(?i)#\s*ignore.*\w")


def pieces(source: Source) -> Iterator[tuple[int, str]]:
    """All the code that grading runs, each piece with the number of its cell."""
    for cell in source.cells:
        if cell.kind == "code" and cell.role != "test":
            yield cell.number, cell.solved
    for test in source.tests:
        yield from ((case.cell, case.code) for case in test.cases if not case.preview)


def slips(source: Source, notebook: RawNotebook) -> Iterator[str]:
    """Where one of otter's markers has hidden less than was meant, or more."""
    if source.tool != "otter":
        return
    for cell in source.cells:
        if cell.kind == "code" and cell.text != cell.solved:
            broken = read_cell("", cell.text)[1]
            if broken and not read_cell("", cell.solved)[1]:
                yield (
                    f"cell {cell.number}: the students' version has a syntax error, at line "
                    f"{broken[0].line}. See that no part of the solution is left in it."
                )
    for raw in notebook.cells:
        if start := _IGNORE_AND_MORE.match(raw.text):
            yield f"cell {raw.number}: it is left out, since '{start[0][:80]}' reads as '# IGNORE'."


def obstacles(source: Source, files: Collection[str]) -> Iterator[str]:
    """`files` are the paths in the new folder."""
    for test in source.tests:
        for case in test.cases:
            try:
                compile_test(f"cell {case.cell}", test.style, case.code)
            except SyntaxError as error:
                yield f"{str(error).removeprefix('Syntax error in ')} Mend it before you grade."
    everything = "\n".join(text for _, text in pieces(source))
    for number, text in pieces(source):
        for pattern, told in _KINDS.items():
            for found in dict.fromkeys(re.findall(pattern, text)):
                yield f"cell {number}: {told.format(found.strip()[:80])}."
        for broken in read_cell(source.file, text)[1][:1]:
            yield f"cell {number}: it has a syntax error, at line {broken.line}."
        for name, _ in _READ.findall(text):
            made = rf"""(save|to_|write|dump).*{re.escape(name)}|{re.escape(name)}['"], *['"][wa]"""
            if name.removeprefix("./") not in files and not re.search(made, everything):
                yield f"cell {number}: it reads '{name}', which is not beside the notebook."
    for cell in source.cells:
        for name in _SHOWN.findall(cell.text) if cell.kind == "markdown" else ():
            if name.removeprefix("./").replace("%20", " ") not in files:
                yield f"cell {cell.number}: it shows '{name}', which is not beside the notebook."
