"""The runner of an assignment whose source is a notebook."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from mlgrade.assignment.config import Adjustment, suggestion
from mlgrade.assignment.model import Assignment
from mlgrade.errors import StaffError
from mlgrade.files import folder_files
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.grade import wanted
from mlgrade.grading.runner import QuestionRun, Selection, Verdict
from mlgrade.grading.work import Submitted, Work
from mlgrade.model.notebook import Source, Test, notebook_text
from mlgrade.model.outline import CheckOutline, Outline, QuestionOutline
from mlgrade.model.report import Diagnosis, total
from mlgrade.runners.notebook import apart
from mlgrade.runners.notebook.compiling import compile_test, read_cell
from mlgrade.runners.notebook.kernel import Result
from mlgrade.runners.notebook.placement import CaseId, Placement, place_all
from mlgrade.runners.notebook.runs import Run, Tests, run_again_apart, run_beside
from mlgrade.runners.notebook.session import Session, imported
from mlgrade.runners.notebook.verdicts import Grading
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import find, gather

Expand = Callable[[Source, Path, Session], Source]


class NotebookRunner:
    """The `Runner` of an nbgrader or otter notebook, and of the kit that is built from one."""

    def __init__(
        self, assignment: Assignment, expand: Expand | None = None, *, in_kit: bool = False
    ) -> None:
        """`expand` fills in AUTOTEST lines. A kit has no solution to ask, nor a run apart."""
        assert assignment.notebook
        self._assignment, self._expand, self._in_kit = assignment, expand, in_kit
        self._as_written = assignment.notebook
        self._reference: dict[bool, Run] = {}  # the solution's runs, by whether they are apart
        self._outline = self._make_outline(self._prepare(assignment.notebook))

    @cached_property
    def source(self) -> Source:
        """The notebook, with the values that its AUTOTEST lines expect."""
        if not self._expand:
            return self._as_written
        with Sandbox() as sandbox:
            solution = self._solution(self._as_written, sandbox, NEVER)
            return self._expand(self._as_written, self._assignment.folder, solution)

    def outline(self) -> Outline:
        """See `Runner`."""
        return self._outline

    def kit_files(self) -> dict[str, bytes]:
        """See `Runner`."""
        private = tuple(f"{name.rstrip('/')}/" for name in self._as_written.grader_files)
        files = self._assignment.data
        return {path: data for path, data in files.items() if not f"{path}/".startswith(private)}

    def run(self, work: Work, selection: Selection) -> list[QuestionRun]:
        """See `Runner`. All that stands above a selected test runs too."""
        assert isinstance(work, Submitted)
        submission, sandbox = work.submission, work.sandbox
        questions = [q for q in self._outline.questions if q.name in selection.questions]
        if submission.problem or not questions:
            told = Diagnosis("no_submission", submission.problem or "")
            absent = Verdict(share=0.0, failure=told.id, message=told.message, diagnosis=told)
            return [QuestionRun(name=q.name, verdicts=(absent,) * len(q.checks)) for q in questions]
        tests, config = self._tests, self._assignment.config
        grading = Grading(
            Session(self.source, config, submission, sandbox, selection.end),
            tests,
            selection,
            lambda id, is_apart: self._solution_result(id, is_apart, sandbox, selection.end),
            self._answers,
            submission.files.contents,
        )
        runs = [grading.question_run(question) for question in questions]
        work.loaded = replace(work.loaded, notes=tuple(grading.notes()))
        return runs

    @cached_property
    def _tests(self) -> Tests:
        tests = self._prepare(self.source)
        if not all(placement.beside for placement in tests.placements.values()):
            cells = (read_cell("", c.solved)[0] for c in self.source.cells if c.kind == "code")
            apart.admit([name for statements in cells for name in imported(statements)])
        return tests

    @cached_property
    def _answers(self) -> set[str]:
        """The names that the answer cells set."""
        cells = (c for c in self.source.cells if (c.kind, c.role) == ("code", "answer"))
        statements = (s for cell in cells for s in read_cell("", cell.solved)[0] if not s.imports)
        return {name for statement in statements for name in statement.binds}

    def _prepare(self, source: Source) -> Tests:
        config, codes = self._assignment.config, {}
        for test in source.tests:
            for index, case in enumerate(test.cases):
                label = f"{source.file}, cell {case.cell}"
                try:
                    codes[test.name, index] = compile_test(label, test.style, case.code)
                except SyntaxError as error:
                    raise StaffError(f"{self._assignment.folder}: {error}") from None
        placements = place_all(source, codes)
        for id in placements:
            own = config.questions.get(id[0], Adjustment()).beside
            if self._in_kit or (config.beside if own is None else own):
                placements[id] = Placement("assignment.toml says so")
        return Tests({test.name: test for test in source.tests}, codes, placements, config.limits)

    def _make_outline(self, tests: Tests) -> Outline:
        changes = self._assignment.config.questions
        for name in changes.keys() - tests.by_name.keys():
            raise StaffError(
                f"{self._assignment.folder / 'assignment.toml'}: [questions.{name}] is not a "
                f"question.{suggestion(name, list(tests.by_name))}"
            )
        kept = [t for t in tests.by_name.values() if not changes.get(t.name, Adjustment()).drop]
        return Outline(questions=tuple(self._question(test, tests) for test in kept))

    def _question(self, test: Test, tests: Tests) -> QuestionOutline:
        config, own = self._assignment.config, sum(case.points for case in test.cases)
        points = config.questions.get(test.name, Adjustment()).points
        scored = sum(not case.preview for case in test.cases)
        checks = []
        for index, case in enumerate(test.cases):
            share = case.points / own if own else (not case.preview) / scored
            title = "hidden tests" if case.hidden else "visible tests"
            placement = tests.placements[test.name, index]
            checks.append(
                CheckOutline(
                    title=title if test.style == "cell" else f"test {index + 1}",
                    points=case.points if points is None else points * share,
                    visibility=config.hidden_visibility if case.hidden else "visible",
                    in_kit=not case.hidden,
                    beside="" if case.preview or self._in_kit else placement.beside,
                )
            )
        worth = total(check.points for check in checks)
        return QuestionOutline(name=test.name, points=worth, checks=tuple(checks))

    def _solution(self, source: Source, sandbox: Sandbox, end: float) -> Session:
        own = folder_files(self._assignment.folder / "solution")  # what else students hand in
        own[source.file] = notebook_text(source, solved=True).encode()
        files = gather(own, self._assignment.config.limits.artifact_bytes)
        submission = find(files, wanted(replace(self._assignment, notebook=source)))
        return Session(source, self._assignment.config, submission, sandbox, end)

    def _solution_result(
        self, id: CaseId, is_apart: bool, sandbox: Sandbox, end: float
    ) -> Result | None:
        if is_apart not in self._reference and not self._in_kit and time.monotonic() < end:
            tests, session = self._tests, self._solution(self.source, sandbox, end)
            if is_apart:
                cases = (id for id, placement in tests.placements.items() if not placement.beside)
                chosen = [id for id in cases if not tests.by_name[id[0]].cases[id[1]].preview]
                run = run_again_apart(session, tests, chosen)
            else:
                run = run_beside(session, tests, len(session.steps))
            if time.monotonic() < end:
                self._reference[is_apart] = run
        return self._reference[is_apart].results.get(id) if is_apart in self._reference else None
