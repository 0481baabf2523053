"""Everything that a build writes, and the care that it takes with what is there already."""

from contextlib import suppress
from pathlib import Path

from mlgrade.assignment.model import Assignment
from mlgrade.build.archive import zip_bytes
from mlgrade.build.autograder import autograder_files
from mlgrade.build.filling import fill
from mlgrade.build.kit import answer_sheet, kit_files
from mlgrade.build.libraries import container_notes, unlisted_libraries
from mlgrade.build.nbgrader import course_files
from mlgrade.build.notebook import why_no_notebook
from mlgrade.build.pages import rubric_page
from mlgrade.build.sources import solution_files
from mlgrade.errors import StaffError
from mlgrade.files import folder_files, write_atomic
from mlgrade.grading.runner import Opened
from mlgrade.model.outline import BESIDE

# The files that builds have written here. No other file is ever deleted.
_LEDGER = ".mlgrade-outputs"
_LISTED = 30


def check_destination(assignment: Assignment, out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise StaffError(f"{out} is a file; --out needs a folder.")
    for name in ("solution", "data", "hidden", "tests"):
        if out.resolve().is_relative_to(assignment.folder / name):
            raise StaffError(f"{out} is inside the assignment's {name}/; build somewhere else.")


def write_outputs(opened: Opened, out: Path) -> list[str]:
    assignment = opened.assignment
    check_destination(assignment, out)
    kit, autograder = kit_files(opened), zip_bytes(autograder_files(opened))
    files = {"autograder.zip": autograder, "student.zip": zip_bytes(kit)}
    ledger, notes = _read_ledger(out), []
    solution = "solution"
    if (out / "assignment.toml").exists():
        solution = "build/solution"  # since its solution/ is the author's own
        notes.append(f"{out} is an assignment's folder, so the solution went to {solution}/.")
    files |= {f"{solution}/{path}": data for path, data in _solution(assignment).items()}
    if opened.outline.tests_are_questions:
        notes += _suite_notes(opened)
    notes += [*unlisted_libraries(assignment), *container_notes(assignment)]
    if opened.outline.beside:
        notes.append("\n  ".join([BESIDE, *opened.outline.beside]))
    settings = {}
    if reason := why_no_notebook(assignment):
        said = f"There is no notebook, and so no nbgrader course: {reason}."
        notes += [] if assignment.notebook else [said]
    else:
        course = course_files(opened, kit, autograder)
        files |= {f"nbgrader/{path}": data for path, data in course.items()}
        settings = _settings(out / "nbgrader", notes)
    for path, data in files.items():
        write_atomic(out / path, data)
    for target, text in settings.items():
        write_atomic(target, text)
    replaced = (f"{solution}/", f"nbgrader/source/{assignment.name}/")
    stale = {path for path in ledger - files.keys() if path.startswith(replaced)}
    for path in stale:
        with suppress(OSError):
            (out / path).unlink()
    write_atomic(out / _LEDGER, "".join(f"{path}\n" for path in sorted({*ledger - stale, *files})))
    return notes if opened.outline.tests_are_questions else notes + _data_notes(opened)


def _data_notes(opened: Opened) -> list[str]:
    """All of data/ ships, so staff should see what is in it."""
    given = opened.runner.kit_files() if opened.assignment.notebook else opened.assignment.data
    files = [f"{path} ({_size(len(data))})" for path, data in given.items()]
    more = f", and {len(files) - _LISTED} more" if files[_LISTED:] else ""
    return [f"The kit gives students {', '.join(files[:_LISTED])}{more}."] if files else []


def _size(count: int) -> str:
    return f"{count / 2**20:.1f} MB" if count >= 2**20 else f"{-(-count // 1024)} kB"


def _suite_notes(opened: Opened) -> list[str]:
    """Nothing in an existing suite says which files are the students', so staff should look."""
    assignment = opened.assignment
    given = {path for path in opened.runner.kit_files() if not path.startswith("_checker/")}
    withheld = sorted(assignment.data.keys() - given)
    unlisted = sorted(
        solution_files(assignment).keys() - {*assignment.config.files, *given, *assignment.given}
    )
    notes = {
        "The kit gives students {}.": sorted(given),
        "The kit leaves out {}, which handout.md does not name. Graded code can still read data/, "
        "so keep hidden cases in tests/.": withheld,
        "Students do not get solution/{}. If the course provides it, move it beside "
        "assignment.toml; if they write it, add it to `files`.": unlisted,
    }
    return [
        text.format(", ".join(names[:8]) + (", ..." if names[8:] else ""))
        for text, names in notes.items()
        if names
    ]


def _read_ledger(out: Path) -> set[str]:
    try:
        lines = (out / _LEDGER).read_text(encoding="utf-8").splitlines()
    except (OSError, ValueError):
        return set()
    return {line for line in lines if ".." not in Path(line).parts}


def _solution(assignment: Assignment) -> dict[str, bytes]:
    texts = solution_files(assignment)
    own = folder_files(assignment.folder / "solution")
    files = own | {
        path: text.encode()
        for path, text in texts.items()
        if path not in own or path.endswith(".py")
    }
    if written := assignment.written:
        files["answers.md"] = answer_sheet(assignment, [(w, w.answer) for w in written]).encode()
        files["rubric.html"] = rubric_page(assignment).encode()
    return files


def _settings(course: Path, notes: list[str]) -> dict[Path, str]:
    """An instructor's own nbgrader_config.py is never changed."""
    config, text = course / "nbgrader_config.py", fill("nbgrader_config.py")
    if not config.exists():
        return {config: text}
    own = config.read_bytes()
    if b"mlgrade.nbgrader.steps" in own:
        return {}
    if b"mlgrade_config.py" not in own:
        notes.append(f'Before you grade, end {config} with: load_subconfig("mlgrade_config.py")')
    return {course / "mlgrade_config.py": text}
