"""What an audit found, and how much it tried."""

from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    level: Literal["failure", "warning"]
    rule: str
    question: str  # empty when it concerns the whole assignment
    message: str
    detail: str = ""


class Tally(Struct, frozen=True):
    good: int = 0
    tried: int = 0


class Margin(Struct, frozen=True, order=True):
    """The largest share of a limit that a correct solution used."""

    share: float = 0.0
    check: str = ""
    solution: str = ""


class Row(Struct, frozen=True, kw_only=True):
    """One question's figures."""

    name: str
    solutions: Tally = Tally()  # the reference and the variants that pass on every seed
    seeds: int = 0
    mistakes: Tally = Tally()  # those that lose points and are diagnosed as themselves
    shortcuts: Tally = Tally()  # constant and memorised answers that earn nothing
    mutants: Tally = Tally()  # those that were caught
    possible_mutants: int = 0  # more than were tried, if they were sampled
    tolerance: Margin = Margin()
    time: Margin = Margin()


class Audit(Struct, frozen=True, kw_only=True):
    assignment: str
    passed: bool
    deep: bool
    max_score: float
    solution_score: float | None = None  # None when broken checks ended the audit early
    stub_score: float | None = None
    kit_files: int = 0
    questions: tuple[Row, ...] = ()
    findings: tuple[Finding, ...] = ()
    beside: tuple[str, ...] = ()  # the checks that run in the student's process, each with why


def failure(rule: str, question: str, message: str, detail: str = "") -> Finding:
    return Finding("failure", rule, question, message, detail)


def warning(rule: str, question: str, message: str, detail: str = "") -> Finding:
    return Finding("warning", rule, question, message, detail)
