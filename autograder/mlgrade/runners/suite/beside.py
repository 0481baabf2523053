"""Has a worker run tests beside the student's code, and keeps their time from outside."""

import json
import math
import posixpath
import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from mlgrade.grading.feedback import failure_id
from mlgrade.grading.work import Submitted
from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.progress import Progress
from mlgrade.runners.suite.records import Catalogue, Job, Outcomes, TestOutcome
from mlgrade.runners.suite.state import FAILED, PARTIAL, SKIPPED
from mlgrade.sandbox.worker import Remote
from mlgrade.submission import Submission

_PACKAGE = __name__.rpartition(".")[0]
_IMPORT_SECONDS = 10.0  # on top of a test's limit; the template has imported the libraries
_MAX_FATAL = 20
_MAX_TEXT = 4001
_MAGIC = re.compile(rb"(?m)^([ \t]*)(?:%%?[a-z]|![^=]).*")  # a line that only a notebook can run
_GARBLED = Failure("crash", "it broke the run of the tests")


def run_beside(
    catalogue: Catalogue,
    work: Submitted,
    progress: Progress,
    code: Mapping[str, bytes],
    data: Mapping[str, bytes],
    *,
    fresh: bool = False,
    read: set[str] | None = None,
) -> Outcomes:
    """The suite's `code` and `data` go in the worker's folder. `read` gets the files it opens."""
    layout = catalogue.layout
    preload = [f"{_PACKAGE}.harness", f"{_PACKAGE}.with_{layout.framework}", *layout.plugins]
    files = _folder(work.submission, {**data, **code})
    while progress.remaining:
        tests = tuple(progress.remaining)
        job = Job(layout, tests, frozenset(code), progress.fatal, fresh, read is not None)
        with work.beside(files, progress.deadline, [*preload, *catalogue.libraries]) as worker:
            _Listener(worker, progress, set() if read is None else read).follow(job)
    return progress.outcomes()


def _folder(submission: Submission, own: Mapping[str, bytes]) -> dict[str, bytes]:
    """The work as `run_autograder` would lay it out: under the wanted names, beside the suite."""
    home, wanted, handed_in = submission.program.home, submission.wanted, submission.handed_in()
    files = submission.folder()
    for file in (file for file in submission.found if file.endswith(".py")):
        is_notebook = submission.found[file].lower().endswith(".ipynb")
        files[home + file] = (
            _MAGIC.sub(rb"\1pass", handed_in[file]) if is_notebook else handed_in[file]
        )
    for path in list(files):  # pytest would take these for the suite's
        inner = path.removeprefix(home)
        steers = posixpath.basename(inner) in ("conftest.py", "__init__.py")
        if steers and inner not in wanted.files and ("/" not in inner or inner[:6] == "tests/"):
            del files[path]
    return files | {home + path: data for path, data in own.items()}


class _Listener:
    """The grader's end. The student's code can choose every event, so each is checked."""

    def __init__(self, worker: Remote, progress: Progress, read: set[str]) -> None:
        self._worker, self._progress, self._read = worker, progress, read
        self._step = ""
        self._began = self._finished = False

    def follow(self, job: Job) -> None:
        """Run the job until it ends or the worker does, and make some headway either way."""
        worker, progress = self._worker, self._progress
        self._hear("import", None)
        arguments = (msgspec.msgpack.encode(job), self._hear)
        outcome = worker.request("host", f"{_PACKAGE}.harness", "main", arguments)
        failure = outcome.failure and _claimed(outcome.failure)
        is_new = self._step and self._step not in progress.fatal
        if failure and is_new and len(progress.fatal) < _MAX_FATAL:
            progress.fatal[self._step] = failure
            return
        if self._began or not self._finished:
            # If no test was even begun, another worker would fare no better.
            for _ in range(1 if self._began else len(progress.remaining)):
                progress.finished(TestOutcome(failure=failure or _GARBLED))

    def _hear(self, event: Any, detail: Any) -> bool:
        progress = self._progress
        if event == "step" and type(detail) is str:
            self._step = detail[:1000]
        elif event == "read":
            self._read.update(msgspec.convert(detail, list[str]))
        elif event == "outcome":
            progress.finished(_checked(detail))
            self._began, self._finished = False, True
        else:
            self._began |= event == "begin"
            extra = 0.0 if event == "begin" else _IMPORT_SECONDS
            self._worker.allow(progress.seconds + extra, progress.deadline)
        return bool(progress.remaining)


def _checked(text: Any) -> TestOutcome:
    try:
        told = msgspec.convert(json.loads(text), TestOutcome)
    except (TypeError, ValueError, RecursionError, msgspec.ValidationError):
        return TestOutcome(failure=_GARBLED)
    value = told.value
    if not math.isfinite(told.score) or (isinstance(value, float) and not math.isfinite(value)):
        return TestOutcome(failure=_GARBLED)
    return TestOutcome(
        score=told.score,
        failure=told.failure and _claimed(told.failure),
        output=told.output[:_MAX_TEXT],
        value=value[:200] if isinstance(value, str) else value,
        odd_score=told.odd_score[:60],
    )


def _claimed(failure: Failure) -> Failure:
    """A worker may not claim a cause that only the grader can know, such as a fault in a test."""
    kind = failure.id if failure.id in (FAILED, PARTIAL, SKIPPED) else failure_id(failure)
    message = failure.message[:_MAX_TEXT].encode("utf-8", "replace").decode()
    return replace(failure, id=kind, message=message)
