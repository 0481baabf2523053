"""What nbgrader's hidden cells call. It grades the notebook on disk, in another process.

nbgrader gives full marks for any value that it cannot read as a plain number, and zero for an
error or for anything on stderr. So a score is a plain float, and a fault is never just an error.
"""

import subprocess
import sys
from pathlib import Path

from msgspec.structs import replace

from mlgrade.errors import StaffError
from mlgrade.model.report import Report, from_json
from mlgrade.report import terminal

AUTOGRADERS = "autograders"  # the course's folder of built zips, which is never released


def score(assignment: str, question: str, points: float) -> float:
    """One question's score, when a kernel runs the cell, as under `nbgrader validate`.

    Nothing is kept between calls, since the student's cells share this process. With the course's
    nbgrader_config.py, `nbgrader autograde` starts no kernel and grades a notebook once.
    """
    if not points:
        return 0.0
    try:
        here = Path.cwd()
        zips = (folder / AUTOGRADERS / f"{assignment}.zip" for folder in here.parents)
        if not (autograder := next(filter(Path.is_file, zips), None)):
            raise StaffError(f"There is no {AUTOGRADERS}/{assignment}.zip above {here}.")
        value, feedback = outcome(grade_folder(autograder, here, question), question, points)
    except Exception as error:
        print(f"The grader failed, which is not the student's fault. {error}")
        return points + 1  # nbgrader stops at a score above the maximum, and records nothing
    print(feedback)
    return value


def grade_folder(autograder: Path, folder: Path, question: str | None = None) -> Report:
    command = [sys.executable, "-m", "mlgrade", "grade", "--json", "--as-student"]
    command += [str(autograder.resolve()), str(folder.resolve())]
    command += ["--question", question] if question else []
    # Python imports from its current folder, so that must not be the student's.
    done = subprocess.run(command, cwd=autograder.parent, capture_output=True, check=False)
    if done.returncode:
        raise StaffError(done.stderr.decode(errors="replace").strip() or "mlgrade was stopped.")
    return from_json(done.stdout)


def outcome(report: Report, name: str, points: float) -> tuple[float, str]:
    """A question's score and feedback. Raises StaffError unless the score can be trusted."""
    question = next((each for each in report.questions if each.name == name), None)
    if question is None and not points:
        return 0.0, f"{name} is not graded."
    if question is None or abs(question.max_score - points) > 1e-6:
        raise StaffError(
            f"The notebook and the built zip disagree about {name}. "
            "Run `nbgrader generate_assignment --force`."
        )
    if question.status == "error":
        raise StaffError(f"A check of {name} is broken. Run `mlgrade audit`.")
    alone = replace(report, questions=(question,), notes=(), flags=(), written=())
    feedback = terminal.render(alone).splitlines()[2:-2]
    return min(max(float(question.score), 0.0), points), "\n".join([*feedback, *question.notes])
