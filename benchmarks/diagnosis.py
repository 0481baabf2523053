"""Grades the model-written solutions in slips/, and prints what the grader says of each.

    python benchmarks/diagnosis.py [--secret TEXT] [ASSIGNMENT ...]

A function there is named QUESTION__LABEL. A label that starts with `right` marks a correct
solution; any other marks a wrong one, whose docstring says what the slip is. Whether a diagnosis is
true is for the reader to judge, so the two are printed together.
"""

import argparse
import runpy
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mlgrade.grading.points import score_question
from mlgrade.grading.work import InProcess
from mlgrade.model.report import QuestionResult
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.question import grade_question
from mlgrade.runners.authored.runner import outline_of
from mlgrade.runners.open_assignment import open_assignment

SLIPS = Path(__file__).with_name("slips")
# These say what happened, and nothing of why.
SYMPTOMS = {"wrong_shape", "not_finite", "imprecise", "exception", "constant"}


def graded(name: str, secret: str) -> Iterator[tuple[str, str, QuestionResult]]:
    """Each solution's name, docstring and result."""
    with open_assignment(name) as opened:
        key = Key(opened.assignment, secret)
        questions = {question.name: question for question in key.assignment.questions}
        for title, function in runpy.run_path(str(SLIPS / f"{name}.py")).items():
            if question := questions.get(title.partition("__")[0]):
                work = InProcess({question.name: function})
                run = grade_question(key, question, work).run
                yield title, function.__doc__, score_question(outline_of(question, key), run)


def outcome(right: bool, result: QuestionResult) -> str:
    full = result.score == result.max_score
    if right:
        return "right, full marks" if full else "right, LOST POINTS"
    if full:
        return "wrong, FULL MARKS"
    if result.diagnosis:
        return "wrong, symptom only" if result.diagnosis.id in SYMPTOMS else "wrong, diagnosed"
    return "wrong, undiagnosed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--secret", default="benchmark", help="seeds the hidden inputs")
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    for name in options.assignments or sorted(path.stem for path in SLIPS.glob("*.py")):
        for title, description, result in graded(name, options.secret):
            verdict = outcome("__right" in title, result)
            totals[verdict] += 1
            if verdict == "right, full marks":
                continue
            print(f"{title}  {result.score:g}/{result.max_score:g}  {verdict}\n    {description}")
            if found := result.diagnosis:
                print(f"    [{found.id}] {found.message} {found.evidence}")
    print()
    for verdict, count in sorted(totals.items()):
        print(f"{count:4}  {verdict}")


if __name__ == "__main__":
    main()
