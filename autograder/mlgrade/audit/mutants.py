"""Runs mutants of a question's reference against its checks."""

import ast
import contextlib
import io
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from mlgrade.assignment.model import Assignment, Function, Question
from mlgrade.assignment.solution import scaffolds
from mlgrade.audit import mutation
from mlgrade.audit.mutation import Mutant
from mlgrade.audit.record import Finding, warning
from mlgrade.audit.running import broken, calling_checks, try_check
from mlgrade.build.statements import Import, binds, reachable
from mlgrade.files import module_name, working_in
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.limits import OutOfTime, cpu_limit, memory_limit

# A mutant that takes this many times the reference's time, and the floor, is taken to hang.
_PATIENCE, _FLOOR_SECONDS = 8, 0.1
_LOAD_SECONDS = 2.0


class Source(Struct, frozen=True):
    """The part of the standalone solution that one question needs."""

    file: str
    statements: list[ast.stmt]
    mutants: list[Mutant]


class Fate(Struct, frozen=True):
    caught: bool
    judged_by: tuple[str, ...] = ()
    fault: Finding | None = None


def source(assignment: Assignment, question: Question, files: Mapping[str, str]) -> Source:
    file = next(file for file in files if module_name(file) == question.module)
    body = ast.parse(files[file]).body
    others = {q.name for q in (*assignment.questions, *assignment.dropped)} - {question.name}
    own = reachable([node for node in body if others.isdisjoint(binds(node))], [question.name])[0]
    found = [] if question.variable else mutation.mutants(own)  # many ways lead to one value
    if scaffold := scaffolds(assignment).get(file):  # students make no slips in what they are given
        found = [mutant for mutant in found if scaffold.hides(mutant.line)]
    return Source(file, reachable(body, [question.name])[0], found)


def time_limits(question: Question, spent: Mapping[str, float]) -> dict[str, float]:
    """For each check, from the time that the reference spent in it."""
    return {
        title: min(question.seconds, _FLOOR_SECONDS + _PATIENCE * seconds)
        for title, seconds in spent.items()
    }


def fate(
    key: Key,
    question: Question,
    code: Source,
    mutant: Mutant,
    limits: Mapping[str, float],
    idle: Collection[str],
) -> Fate:
    """Once it is caught, only the `idle` checks, which have yet to catch anything, still run."""
    caught, judged = False, []
    with memory_limit(key.assignment.config.limits.memory_mb):
        try:
            function = _define(key.assignment, question, code, mutant)
        except (Exception, OutOfTime):
            return Fate(True)
        for check in calling_checks(question):
            if caught and check.title not in idle:
                continue
            tryout = try_check(key, question, check, function, limits[check.title])
            if tryout.fault:
                why = f"Tried on a mutant: {tryout.problem}\n{mutant.diff()}"
                return Fate(True, fault=broken(key.assignment, question, check, why))
            caught |= bool(tryout.problem)
            if tryout.judged:
                judged.append(check.title)
    return Fate(caught, tuple(judged))


def _define(assignment: Assignment, question: Question, code: Source, mutant: Mutant) -> Function:
    # The loaded module supplies whatever it imported from the solution's other files.
    names: dict[str, Any] = dict(vars(assignment.modules[question.module]))
    statements = [
        statement
        for statement in code.statements
        if not isinstance(statement, Import) or not set(binds(statement)) <= names.keys()
    ]
    flags = getattr(names.get("annotations"), "compiler_flag", 0)  # from __future__
    with (
        cpu_limit(_LOAD_SECONDS),
        working_in(question.workspace),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        exec(compile(mutant.apply(statements), code.file, "exec", flags), names)
    function: Function = names[question.name]
    return function


def survivor(question: str, file: str, mutant: Mutant) -> Finding:
    message = f"A mutant of {file}, line {mutant.line}, passes every check."
    return warning("mutant_survives", question, message, mutant.diff())
