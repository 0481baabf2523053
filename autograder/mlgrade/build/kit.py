"""What student.zip holds."""

import ast
import re
from collections.abc import Iterable

from mlgrade.assignment.config import Written
from mlgrade.assignment.model import Assignment, in_kit
from mlgrade.build import source_notebook
from mlgrade.build.checker import check_imports, checker_files, imports
from mlgrade.build.filling import fill
from mlgrade.build.handout import experiments, experiments_source, points, read_handout
from mlgrade.build.notebook import ANSWER, requirements, student_notebook, why_no_notebook
from mlgrade.build.pages import handout_page
from mlgrade.build.sources import code_files, solution_files, stub_files
from mlgrade.build.statements import has_docstring
from mlgrade.errors import StaffError
from mlgrade.files import module_name
from mlgrade.grading.runner import Opened
from mlgrade.submission.seal import sealed


def kit_files(opened: Opened) -> dict[str, bytes]:
    own = source_notebook.checker_files(opened) if opened.assignment.notebook else {}
    return visible_files(opened) | checker_files(opened.assignment) | own


def visible_files(opened: Opened) -> dict[str, bytes]:
    """What every student is given to read and edit: the kit without its checker."""
    assignment = opened.assignment
    if assignment.notebook:
        return source_notebook.visible_files(opened)
    parts = read_handout(opened)
    own = opened.runner.kit_files()
    checked = [q.name for q in assignment.questions if any(map(in_kit, q.checks))]
    tested = [q.name for q in opened.outline.questions if any(check.in_kit for check in q.checks)]
    notebook = None if why_no_notebook(assignment) else f"{assignment.name}.ipynb"
    needs = [*requirements(assignment), 'tomli>=2; python_version < "3.11"', "pytest>=8.3"]
    if any(b"gradescope_utils" in data for path, data in own.items() if path.endswith(".py")):
        needs.append("gradescope-utils>=0.5")
    texts = {
        "README.md": sealed(_readme(assignment, notebook, checked or tested)),
        "handout.html": sealed(handout_page(assignment, parts)),
        "check.py": fill("check.py"),
        "requirements.txt": "".join(f"{line}\n" for line in needs),
    }
    if checked:
        texts["test_" + re.sub(r"\W", "_", assignment.name) + ".py"] = fill("test.py")
    if found := experiments_source(assignment):
        check_imports(assignment, "experiments.py", found[1])
        texts["experiments.py"] = _runnable(*found)
    work = work_files(opened)
    _check_stubs(assignment, work)
    if clash := sorted({*work, *assignment.given} & texts.keys()):
        raise StaffError(
            f"{assignment.folder / 'assignment.toml'}: the kit has a {clash[0]} of its own, so the "
            "student's file needs another name."
        )
    files = {path: text.encode() for path, text in (texts | work).items()}
    files = own | assignment.given | files
    if notebook:
        files[notebook] = student_notebook(opened, parts)
    return files


def _check_stubs(assignment: Assignment, work: dict[str, str]) -> None:
    """A base class or a default may come from a helper module, which stays with staff."""
    private = set(solution_files(assignment)) - {*assignment.config.files, *assignment.given}
    asked = {question.module for question in (*assignment.questions, *assignment.dropped)}
    for file in (file for file in code_files(assignment) if module_name(file) in asked):
        for module, _ in imports(ast.parse(work[file])):
            if (helper := f"{module.partition('.')[0]}.py") in private:
                raise StaffError(
                    f"{assignment.folder / 'solution' / file}: its stub needs {module}, but "
                    f"students do not get {helper}. Define it in {file}, or list it in `given`."
                )


def work_files(opened: Opened) -> dict[str, str]:
    """The files that a student fills in."""
    written = opened.assignment.written
    sheet = answer_sheet(opened.assignment, [(question, ANSWER) for question in written])
    return stub_files(opened) | ({"answers.md": sheet} if written else {})


def answer_sheet(assignment: Assignment, answers: Iterable[tuple[Written, str]]) -> str:
    sections = [f"# {assignment.config.title}: written answers"]
    for question, answer in answers:
        prompt = f"{question.title} ({points(question.points)})\n\n{question.prompt.strip()}"
        prompt = prompt.replace("-->", "-- >").replace("<!--", "< !--")
        sections.append(f"### Answer: {question.id}\n\n<!--\n{prompt}\n-->\n\n{answer.strip()}")
    return "\n\n".join(sections) + "\n"


def _runnable(source: str, tree: ast.Module) -> str:
    """The block goes above the imports, which a student's random.py would otherwise break."""
    futures = [n for n in tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"]
    head = [*tree.body[: has_docstring(tree)], *futures]
    lines, end = source.split("\n"), (head[-1].end_lineno or 0) if head else 0
    pieces = ["\n".join(lines[:end]), fill("experiments.py"), "\n".join(lines[end:])]
    return "\n\n".join(piece.strip("\n") for piece in pieces if piece) + "\n"


def _readme(assignment: Assignment, notebook: str | None, checked: list[str]) -> str:
    def listed(names: Iterable[str], word: str = "and") -> str:
        return f" {word} ".join(f"`{name}`" for name in names)

    config = assignment.config
    return fill(
        "README.md",
        title=config.title,
        files=listed(code_files(assignment)),
        given=listed(path for path in config.given),
        handed_in=listed(
            [*config.files, *config.artifacts, *(["answers.md"] if assignment.written else [])]
        ),
        artifacts=listed(config.artifacts),
        artifact_mb=f"{config.limits.artifact_mb:g}",
        notebook=notebook,
        written=bool(assignment.written),
        example=checked[0] if checked else None,
        forbidden=listed(config.forbidden_imports, "or"),
        experiments=list(experiments(assignment)),
    )
