"""Takes a submitted notebook through a worker, from top to bottom."""

import ast
import marshal
import posixpath
import time
from collections.abc import Callable, Hashable, Iterator
from types import CodeType

import msgspec
from msgspec import Struct

from mlgrade.assignment.config import Config
from mlgrade.grading.deadlines import Deadlines
from mlgrade.grading.packages import module_of
from mlgrade.model.libraries import PRELOADABLE, with_late_imports
from mlgrade.model.notebook import Seed, Source, Style
from mlgrade.model.outcome import Failure, Outcome
from mlgrade.model.program import Omissions, Program
from mlgrade.runners.notebook import kernel
from mlgrade.runners.notebook.apart import host
from mlgrade.runners.notebook.compiling import TestCode
from mlgrade.runners.notebook.schedule import CellStep, TestStep, schedule
from mlgrade.sandbox.processes import Sandbox, SandboxError
from mlgrade.sandbox.worker import Remote
from mlgrade.submission import Submission, names
from mlgrade.submission.statement import Statement, compile_statement

OUT_OF_TIME = Failure("time_limit", "the time for the whole submission ran out")


class Accident(Struct, frozen=True):
    """A stretch of the student's code that did not run to its end."""

    step: int
    where: str  # "hw.ipynb, cell 4, line 2"
    failure: Failure
    binds: tuple[str, ...]  # the names that it, and what it cut short, would have set
    mentions: frozenset[str] = frozenset()
    rescued: bool = False  # whether other statements of its cell ran, which Jupyter's would not


class _Died(Exception):
    pass


class Session:
    """One submission. Whatever costs it a worker is left out of every later run."""

    def __init__(
        self, source: Source, config: Config, submission: Submission, sandbox: Sandbox, end: float
    ) -> None:
        assert submission.notebook
        planned = schedule(source, submission.notebook)
        self.steps, self.notes = planned.steps, planned.notes
        self.stopped: dict[Hashable, Failure] = {}  # by the key of what was running
        self._sandbox, self._config, self._end = sandbox, config, end
        self._seed = source.seed and _seeding(source.seed)
        self._deadline = end
        cells = [step for step in self.steps if isinstance(step, CellStep)]
        statements = [statement for cell in cells for statement in cell.statements]
        # The globals that the student's functions read.
        inner = (code for each in statements for code in each.code.co_consts)
        self.shared = {
            name for code in inner if isinstance(code, CodeType) for name in names.read(code)
        }
        self._program = Program(
            modules={},
            graded={},
            sources={cell.name: cell.text for cell in cells},
            forbidden=config.forbidden_imports,
            tried=frozenset(
                f"{each.cell.name}, line {node.lineno}"
                for each in statements
                for node in (each.imports if isinstance(each.node, ast.Try) else ())
            ),
            home=posixpath.dirname(submission.notebook.path),
        )
        self._files = submission.folder()
        libraries = {*PRELOADABLE & set(imported(statements)), *map(module_of, config.requirements)}
        allowed = [x for x in libraries if x.partition(".")[0] not in config.forbidden_imports]
        self._preload = [
            *with_late_imports(allowed, self._program.sources.values()),
            kernel.__name__,
        ]

    def run(self, count: int, at_test: Callable[[TestStep], None]) -> list[Accident]:
        """Run the first `count` steps in a new worker. After a death, it starts over."""
        deadlines, reached = Deadlines(self._end, count), 0
        self._sandbox.configure(
            self._files, self._config.limits.memory_mb, preload=self._preload, family=True
        )
        while True:
            accidents: list[Accident] = []
            self._start()
            try:
                for index, step in enumerate(self.steps[:count]):
                    reached = max(reached, index)
                    self._deadline = deadlines.after(reached)
                    self.attempt("begin", lambda: host(self.worker, "begin_cell"))
                    if self._seed:
                        self.attempt("seed", lambda: host(self.worker, "execute", self._seed))
                    if isinstance(step, TestStep):
                        at_test(step)
                    else:
                        accidents += self._run_cell(index, step)
                return accidents
            except _Died:
                reached += time.monotonic() > self._deadline  # starting over takes time too
            finally:
                self.worker.close()

    def attempt(self, key: Hashable, request: Callable[[], Outcome]) -> Outcome:
        """Make a request within the time limit, unless it has cost a worker before."""
        if key not in self.stopped and time.monotonic() >= self._end:
            self.stopped[key] = OUT_OF_TIME
        if key in self.stopped:
            return Outcome(failure=self.stopped[key])
        self.worker.allow(self._config.limits.seconds, self._deadline)
        outcome = request()
        if dead := self.worker.dead:
            self.stopped[key] = OUT_OF_TIME if time.monotonic() > self._deadline else dead
            raise _Died
        return outcome

    def test(self, key: Hashable, style: Style, code: TestCode) -> kernel.Result:
        """Run a test beside the student's code."""
        outcome = self.attempt(key, lambda: host(self.worker, "test", style, code.codes))
        try:
            return msgspec.msgpack.decode(outcome.value, type=kernel.Result)
        except (TypeError, ValueError, msgspec.DecodeError):
            return kernel.Result(outcome.failure or Failure("crash", "it broke the test's runner"))

    def _start(self) -> None:
        self.worker = Remote(self._sandbox.start(), self._sandbox)
        self.worker.load(self._program, {}, Omissions())
        if failure := host(self.worker, "start").failure:
            raise SandboxError(f"a notebook could not be started: {failure.message}")

    def _run_cell(self, step: int, cell: CellStep) -> list[Accident]:
        """As in Jupyter, up to the first error. After that, only what sets new names."""
        accidents = [
            Accident(
                step, cell.name, Failure("syntax_error", each.message), each.defines + each.assigns
            )
            for each in cell.broken
        ]
        rescued = False
        for index, statement in enumerate(cell.statements):
            rescue = statement.binds if accidents else None
            if rescue == []:
                continue
            outcome = self._execute((step, index), statement, rescue)
            rescued |= bool(rescue and outcome.value)
            if outcome.failure:
                binds, mentions = tuple(statement.binds), frozenset(statement.mentions)
                accidents.append(Accident(step, statement.where, outcome.failure, binds, mentions))
        if rescued:
            accidents[0] = msgspec.structs.replace(accidents[0], rescued=True)
        return accidents

    def _execute(self, key: Hashable, statement: Statement, rescue: list[str] | None) -> Outcome:
        code = marshal.dumps(statement.code)
        return self.attempt(key, lambda: host(self.worker, "execute", code, rescue))


def imported(statements: list[Statement]) -> Iterator[str]:
    """The full names of the modules that these statements may import."""
    for node in (node for statement in statements for node in statement.imports):
        home = getattr(node, "module", None)
        yield from [home] if home else []
        yield from (f"{home}.{alias.name}" if home else alias.name for alias in node.names)


def _seeding(seed: Seed) -> bytes:
    calls = (f"__import__('{home}', fromlist=['seed']).seed" for home in ("random", "numpy.random"))
    text = f"({', '.join(f'{call}({seed.value})' for call in calls)})"
    text = f"globals()[{seed.variable!r}] = {seed.value}" if seed.variable else text
    return marshal.dumps(compile_statement(ast.parse(text).body[0], kernel.TEST_FILE))
