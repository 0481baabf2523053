"""`mlgrade new`."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from mlgrade.errors import StaffError

_STARTER = Path(__file__).parents[1] / "starter"
_DEFAULT = "functions"


def templates() -> list[str]:
    """The names that --template takes: one for each folder of starter/."""
    return sorted(path.parent.name for path in _STARTER.glob("*/assignment.toml"))


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="A built-in name or a folder to copy; an nbgrader or otter notebook.",
        ),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"Start from this example: {', '.join(templates())}."),
    ] = None,
) -> None:
    """Start an assignment of your own, or copy one to adapt."""
    from mlgrade.files import write_atomic

    try:
        taken = os.path.lexists(folder) and any(p.name != ".git" for p in folder.iterdir())
    except OSError as error:
        raise StaffError(f"Cannot start an assignment in {folder}: {error.strerror}.") from None
    if taken:
        raise StaffError(f"{folder} is not empty. Name a new folder.")
    if source is not None and template is not None:
        raise StaffError("Give --from or --template, not both.")
    said: list[str] = []
    if source is None:
        files = _template(_DEFAULT if template is None else template)
    elif source.lower().endswith(".ipynb"):
        files, said = _import(Path(source))
    else:
        files = _copy(source)
    for name, data in files.items():
        write_atomic(folder / name, data)
    print(f"Wrote {folder}:", *(f"  {name}" for name in sorted(files)), *said, sep="\n")
    print(f"Edit the files, then run: mlgrade audit {shlex.quote(str(folder))}")


def _import(path: Path) -> tuple[dict[str, bytes], list[str]]:
    """The files for a notebook, and what to say of it."""
    from mlgrade.importers.notebook import import_notebook

    made = import_notebook(path)
    rows = [(test.name, sum(case.points for case in test.cases)) for test in made.source.tests]
    rows += [(f"{question.id} (written)", question.points) for question in made.written]
    said = [f"Its questions, as {made.source.tool} has them:"]
    said += [f"  {name:<44}{points:>5g}" for name, points in rows]
    if made.remarks:
        said += ["Not carried over, or to look at:", *(f"  {text}" for text in made.remarks)]
    return made.files, said


def _template(name: str) -> dict[str, bytes]:
    from mlgrade.assignment.config import suggestion
    from mlgrade.files import folder_files

    if name not in (known := templates()):
        raise StaffError(
            f"Unknown template '{name}': not one of {', '.join(known)}.{suggestion(name, known)}"
        )
    # The suffix keeps Python files from being taken for modules of mlgrade.
    files = folder_files(_STARTER / name)
    return {path.removesuffix(".tmpl"): data for path, data in files.items()}


def _copy(source: str) -> dict[str, bytes]:
    """The assignment's files, with its reference moved into solution/."""
    from mlgrade.assignment.config import read_config
    from mlgrade.assignment.load import load, locate
    from mlgrade.build.sources import code_files, solution_files
    from mlgrade.files import folder_files, module_name
    from mlgrade.text import decode

    if not (path := locate(source)).is_dir():
        raise StaffError(
            f"--from takes a built-in name, a folder or a .ipynb, and {source} is another file."
        )
    files = _without_grades(path, _without_builds(folder_files(path)))
    if not (reference := read_config(path).reference):
        return files
    assignment = load(path)
    own = module_name(code_files(assignment)[0])
    for name in [name for name in files if name.endswith(".py")]:
        files[name] = _redirected(decode(files[name]), reference, own).encode()
    settings = decode(files["assignment.toml"])
    setting = r"""(?m)^[ \t]*["']?reference["']?[ \t]*=.*\n?"""
    files["assignment.toml"] = re.sub(setting, "", settings, count=1).encode()
    solution = solution_files(assignment)
    return files | {f"solution/{name}": text.encode() for name, text in solution.items()}


def _without_builds(files: dict[str, bytes]) -> dict[str, bytes]:
    """A built zip holds the course secret, under whatever name it has been saved."""
    from mlgrade.assignment.secret import SECRET_FILE

    mark = SECRET_FILE.as_posix().encode()
    zips = [Path(name) for name, data in files.items() if data[:2] == b"PK" and mark in data]
    built = {*zips, *(z.parent / name for z in zips for name in ("student.zip", "nbgrader"))}
    built |= {z.parent / ("solution" if z.parent.name else "build/solution") for z in zips}
    return {n: data for n, data in files.items() if not built & {Path(n), *Path(n).parents}}


def _without_grades(folder: Path, files: dict[str, bytes]) -> dict[str, bytes]:
    """A class may have been graded into the assignment's folder, or into one inside it."""
    from mlgrade.classroom.folder import Folder

    paths = {name: folder / name for name in files}
    homes = {home for name in files for home in Path(name).parents}
    graded = {path for home in homes for path in Folder(folder / home).outputs()}
    return {n: data for n, data in files.items() if not graded & {paths[n], *paths[n].parents}}


def _redirected(text: str, reference: str, own: str) -> str:
    """Python source that imports the module `own` wherever it imported `reference`."""
    import ast

    package, _, last = reference.rpartition(".")

    def imported(name: str) -> str:
        return f"import {own}" + f" as {name}" * (name != own)

    lines = text.replace("\r\n", "\n").split("\n")
    nodes = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Import | ast.ImportFrom)]
    dotted = False
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        if isinstance(node, ast.ImportFrom) and node.module == reference:
            node.module, parts = own, []
        else:
            home = getattr(node, "module", None)
            wanted = reference if home is None else last if home == package else None
            if not (ours := [alias for alias in node.names if alias.name == wanted]):
                continue
            node.names = [alias for alias in node.names if alias not in ours]
            dotted |= any("." in alias.name and not alias.asname for alias in ours)
            parts = [imported(a.asname or (own if "." in a.name else a.name)) for a in ours]
        parts = [ast.unparse(node), *parts] if node.names else parts
        first, end = node.lineno - 1, node.end_lineno or node.lineno
        before = lines[first].encode()[: node.col_offset].decode()
        after = lines[end - 1].encode()[node.end_col_offset :].decode()
        lines[first:end] = [
            before + ("; " if before.strip() else f"\n{before}").join(parts) + after
        ]
    text = "\n".join(lines)
    return re.sub(rf"\b{re.escape(reference)}\b", own, text) if dotted else text
