"""Staff's own solutions, watched in the grader, as a measure for the student's values.

Each is a copy made from its source, so that no edit can reach the reference that scores are from.
"""

import __future__

import ast
import contextlib
import inspect
import linecache
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from mlgrade.diagnosis.lines.bench import Probe, Result
from mlgrade.diagnosis.lines.edits import all_edits
from mlgrade.diagnosis.lines.facts import Edit, Facts
from mlgrade.diagnosis.lines.listing import Listing
from mlgrade.sandbox.editing import Editor, Splice, Variant
from mlgrade.sandbox.limits import memory_limit
from mlgrade.sandbox.tracing import Trace
from mlgrade.sandbox.worker import Worker

_TURNS = 50_000
_MUTANT_BUDGET = 60_000.0  # in the units of `Trace.cost`
_SECONDS, _MEGABYTES = 0.5, 1024  # a mutant may run away


class Watched(Struct, frozen=True):
    """One solution on one probe."""

    result: Result
    trace: Trace
    values: dict[int, list[bytes]]  # those of each expression, encoded; empty where one cannot be


class Solution:
    """A function or class of staff's: the reference, a variant or a named mistake."""

    def __init__(self, original: Any, host: Callable[[Any], Worker]) -> None:
        """`host` gives a worker in this process that answers for a function."""
        statements, scope, file = _source(original)
        for statement in statements:
            flags = __future__.annotations.compiler_flag
            exec(compile(ast.Module([statement], []), file, "exec", flags), scope)
        self.listing = Listing((file, statement) for statement in statements)
        self._function, self._host = scope[statements[-1].name], host
        self._editor = Editor([scope], bytes)
        self._editor.adopt(self.listing.sources)
        self._watched: dict[object, Watched] = {}
        self._results: dict[object, Result] = {}

    @cached_property
    def constants(self) -> list[object]:
        """The numbers and the words in it."""
        nodes = (spot.node for spot in self.listing.values)
        return [node.value for node in nodes if isinstance(node, ast.Constant)]

    def watch(self, probe: Probe, edit: Edit | None = None) -> Watched:
        """What it does on the probe. That is kept, so a class pays for it once."""
        name = probe.check, probe.index, edit and edit.splices
        if name not in self._watched:
            self._editor.watch(self.listing.names, keep=not edit)
            result = self._run(probe, self.listing.watched(edit.splices if edit else ()), _TURNS)
            self._watched[name] = Watched(result, self._editor.trace(), self._editor.tracer.kept)
        return self._watched[name]

    def mutants(self, probe: Probe) -> list[Edit]:
        """The commonest slips that could be made in it: as many as the budget allows."""
        trace = self.watch(probe).trace
        edits = [edit for edit in all_edits(Facts(self.listing, trace)) if edit.rarity <= 0]
        return edits[: int(_MUTANT_BUDGET / (trace.cost + 400))]

    def result(self, probe: Probe, mutant: Edit) -> Result:
        """What a mutant returns."""
        name = probe.check, probe.index, mutant.splices
        if name not in self._results:
            turns = 4 * self.watch(probe).trace.turns + 100
            self._results[name] = self._run(probe, mutant.splices, turns)
        return self._results[name]

    def _run(self, probe: Probe, splices: tuple[Splice, ...], turns: int) -> Result:
        if self._editor.apply(Variant(splices), 0, turns):
            self._editor.begin_call()
            worker = self._host(self._function)
            worker.allow(_SECONDS, float("inf"))
            with contextlib.suppress(Exception), memory_limit(_MEGABYTES):
                return probe.run(worker)
        return Result(False, True)


def copies(functions: list[Any], host: Callable[[Any], Worker]) -> list[Solution]:
    """Those of the functions whose source can be had, and that stand at the top of a file."""
    found = []
    for function in functions:
        with contextlib.suppress(Exception):
            found.append(Solution(function, host))
    return found


def _source(original: Any) -> tuple[list[Any], dict[str, Any], str]:
    """The definitions that it needs, ending in its own; a copy of their globals; their file."""
    members = vars(original).values() if inspect.isclass(original) else [inspect.unwrap(original)]
    function = next(filter(inspect.isfunction, members))
    code, scope = function.__code__, dict(function.__globals__)
    tree = ast.parse("".join(linecache.getlines(code.co_filename, scope)))
    definitions = [s for s in tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef)]
    own = next(s for s in definitions if (s.end_lineno or 0) >= code.co_firstlineno)
    if own.name != original.__name__:
        raise LookupError(original.__name__)
    needed = [own]
    for statement in needed:
        names = set(_names(statement))
        needed += [s for s in definitions if s.name in names and s not in needed]
    for statement in needed:
        if isinstance(statement, ast.FunctionDef):  # a decorator could register the copy
            kept = (d for d in statement.decorator_list if "grad" in ast.unparse(d).split(".")[-1])
            statement.decorator_list = list(kept)
    return [*sorted(needed[1:], key=lambda s: s.lineno), own], scope, code.co_filename


def _names(statement: ast.FunctionDef | ast.ClassDef) -> Iterator[str]:
    for part in (*statement.body, *getattr(statement, "bases", ())):
        yield from (node.id for node in ast.walk(part) if isinstance(node, ast.Name))
