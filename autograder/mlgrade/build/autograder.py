"""What autograder.zip holds.

setup.sh, run_autograder, requirements.txt   what Gradescope runs and installs
torch.txt     those of the requirements that are to be CPU builds, if any
engine/       the part of mlgrade that grades, and the reference's package
assignment/   the assignment's folder, with its secret and its recorded cases
solution/     a submission that earns full marks, which setup.sh grades
ungraded/     every test at zero, for when the grader itself fails
"""

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from mlgrade.build.archive import package_files
from mlgrade.build.engine import GRADESCOPE, engine_files
from mlgrade.build.libraries import torch_requirements
from mlgrade.build.sources import artifact_files, solution_files
from mlgrade.classroom.folder import Folder
from mlgrade.errors import StaffError
from mlgrade.grading.packages import package_name
from mlgrade.grading.points import blank_report
from mlgrade.grading.runner import Opened
from mlgrade.model.report import to_json
from mlgrade.runners.open_assignment import PACKED, packed_files
from mlgrade.text import decode

_SCRIPTS = Path(__file__).with_name("scripts")
# It is installed with mlgrade, so an author's files can import it without requiring it.
_COURSE_PACKAGE = "mlref"
_LITTER = re.compile(
    r"\..*|.*(~|\.py[co]|\.egg-info)|__pycache__|__MACOSX|node_modules|Thumbs\.db|desktop\.ini"
)
# Staff work in the assignment's folder, and leave builds, downloads and grades beside its files.
_LEFT_BESIDE = re.compile(
    r"build|dist|out|nbgrader|submissions|(autograder|student|submissions).*\.zip"
    r"|(grades|marks|roster|upload)\.csv",
    re.IGNORECASE,
)
# A folder that holds all the names of one of these sets is an environment, output or an export.
_MARKS = (
    {"pyvenv.cfg"},
    {"conda-meta"},
    {"autograder.zip"},
    {"student.zip"},
    {"check.py", "_checker"},
    {"setup.sh", "run_autograder"},
    {"nbgrader_config.py"},
    {"grades.csv", "results"},
    {"submission_metadata.yml"},
)


def autograder_files(opened: Opened) -> dict[str, bytes]:
    """The zip's files by path. They depend on the assignment, its secret and the engine alone."""
    assignment = opened.assignment
    if opened.secret is None:
        raise StaffError("An autograder.zip needs the course secret, which `mlgrade build` makes.")
    own = _own_files(assignment.folder) | packed_files(opened)
    torch = torch_requirements(assignment)
    folders = {
        PACKED: own,
        "engine": _engine(assignment.config.reference, own),
        "solution": {path: text.encode() for path, text in solution_files(assignment).items()}
        | artifact_files(assignment),
        "ungraded": _ungraded(opened),
    }
    return {
        "setup.sh": _script("setup.sh").encode(),
        "run_autograder": _script("run_autograder").encode(),
        **({"torch.txt": "".join(f"{line}\n" for line in torch).encode()} if torch else {}),
        "requirements.txt": _requirements(assignment.config.requirements, opened).encode(),
        **{f"{top}/{path}": data for top, files in folders.items() for path, data in files.items()},
    }


def _script(name: str) -> str:
    return decode((_SCRIPTS / name).read_bytes())  # with LF line ends, however it was checked out


def _requirements(further: tuple[str, ...], opened: Opened) -> str:
    """The pins, then the assignment's own packages. Its choice of a version replaces a pin."""
    chosen = {package_name(line) for line in further if re.search("[=<>@]", line)}
    lists = ["requirements.txt", *(f"requirements-{name}.txt" for name in opened.outline.packages)]
    pins = [p for p in "".join(map(_script, lists)).splitlines() if package_name(p) not in chosen]
    return "\n".join([*pins, *(["# From assignment.toml."] if further else []), *further, ""])


def _engine(reference: str | None, own: dict[str, bytes]) -> dict[str, bytes]:
    files = engine_files(GRADESCOPE)
    packages = {reference.partition(".")[0]} if reference else set()
    code = (data for path, data in own.items() if path.endswith(".py"))
    if any(_COURSE_PACKAGE.encode() in data for data in code) and find_spec(_COURSE_PACKAGE):
        packages.add(_COURSE_PACKAGE)
    for package in packages:
        if f"{package}.py" not in own and f"{package}/__init__.py" not in own:
            files |= package_files(package)
    return files


def _own_files(folder: Path) -> dict[str, bytes]:
    """The assignment's files. One named like a leftover is kept if the code mentions it."""
    try:
        left = {name for name in os.listdir(folder) if _LEFT_BESIDE.fullmatch(name)}
        left |= {path.name for path in Folder(folder).outputs()}
        files = dict(_walk(folder, left))
        code = "".join(decode(data) for path, data in files.items() if path.endswith(".py"))
        unused = {name for name in left if not re.search(rf"['\"/]{re.escape(name)}['\"/]", code)}
        return files if unused == left else dict(_walk(folder, unused))
    except OSError as error:
        raise StaffError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _walk(
    folder: Path, skipped: set[str], prefix: str = "", above: tuple[Path, ...] = ()
) -> Iterator[tuple[str, bytes]]:
    """Links are followed, since assignments often share data that way."""
    above = (*above, folder.resolve())
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if _LITTER.fullmatch(path.name) or name in skipped:
            continue
        if path.is_file():
            yield name, path.read_bytes()
        elif path.is_dir() and path.resolve() not in above:
            inside = set(os.listdir(path))
            if name in ("data", "hidden", "solution", "tests") or not any(
                m <= inside for m in _MARKS
            ):
                yield from _walk(path, skipped, f"{name}/", above)


def _ungraded(opened: Opened) -> dict[str, bytes]:
    from mlgrade.gradescope.results import last_resort

    outline = opened.outline
    report = blank_report(opened, [q.name for q in outline.questions if not q.leaderboard_only])
    results = last_resort(report, suite=outline.tests_are_questions)
    return {"report.json": to_json(report), "results.json": results.encode()}
