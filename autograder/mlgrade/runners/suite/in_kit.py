"""Runs a kit's public tests for `python check.py`. The machine is the student's own."""

from pathlib import Path

import msgspec
from msgspec import Struct

from mlgrade.assignment.config import Config
from mlgrade.assignment.model import Assignment
from mlgrade.errors import StaffError
from mlgrade.grading.runner import Opened, QuestionRun, Selection
from mlgrade.grading.work import Submitted, Work
from mlgrade.model.outcome import Failure
from mlgrade.model.outline import Outline
from mlgrade.runners.suite.beside import run_beside
from mlgrade.runners.suite.progress import Progress
from mlgrade.runners.suite.records import Catalogue, Outcomes, TestOutcome
from mlgrade.runners.suite.verdicts import by_question, outline_questions, question_run

RECORD = "_checker/suite.json"


class KitRecord(Struct, frozen=True, kw_only=True):
    """What a kit knows of its tests. The paths are from the kit's folder."""

    name: str
    config: Config
    catalogue: Catalogue
    definitions: dict[str, tuple[str, ...]]
    code: tuple[str, ...]
    data: tuple[str, ...]
    given: tuple[str, ...]


class KitRunner:
    """The `Runner` of a kit. Every test runs beside the student's code."""

    def __init__(self, kit: Path, record: KitRecord) -> None:
        self._record = record
        self._code, self._data = _read(kit, record.code), _read(kit, record.data)
        self._given = _read(kit, record.given)

    def outline(self) -> Outline:
        """See `Runner`."""
        catalogue = msgspec.structs.replace(self._record.catalogue, placements={})
        return Outline(
            questions=outline_questions(catalogue, catalogue.tests),
            definitions=self._record.definitions,
            given=self._given,
            tests_are_questions=True,
        )

    def kit_files(self) -> dict[str, bytes]:
        """See `Runner`."""
        return self._given | self._code | self._data

    def run(self, work: Work, selection: Selection) -> list[QuestionRun]:
        """See `Runner`."""
        assert isinstance(work, Submitted)
        catalogue, seconds = self._record.catalogue, self._record.config.limits.seconds
        tests = list(catalogue.tests)
        while tests and tests[-1].name not in selection.questions:
            tests.pop()
        fresh = {part for part, placement in catalogue.placements.items() if placement.fresh}
        outcomes: Outcomes = {}
        for part in (None, *sorted(fresh)):
            group = [t for t in tests if (t.part == part if part else t.part not in fresh)]
            if problem := work.submission.problem:
                nothing = TestOutcome(failure=Failure("no_submission", problem))
                outcomes |= {test.address: nothing for test in group}
            else:
                progress = Progress(group, seconds, selection.end)
                outcomes |= run_beside(
                    catalogue, work, progress, self._code, self._data, fresh=bool(part)
                )
        questions = by_question(tests)
        return [question_run(questions[name], outcomes, {}) for name in selection.questions]


def open_tests(kit: Path) -> Opened:
    """The public tests of the kit in this folder, which has a `RECORD`."""
    record = msgspec.json.decode(_read(kit, (RECORD,))[RECORD], type=KitRecord)
    runner = KitRunner(kit, record)
    assignment = Assignment(
        name=record.name, folder=kit, config=record.config, outline=runner.outline()
    )
    return Opened(assignment, None, runner)


def _read(kit: Path, paths: tuple[str, ...]) -> dict[str, bytes]:
    try:
        return {path: (kit / path).read_bytes() for path in paths}
    except OSError as error:
        problem = f"Cannot read {error.filename}: {error.strerror}"
        raise StaffError(f"{problem}. Unzip the kit again.") from None
