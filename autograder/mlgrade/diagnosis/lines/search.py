"""Finds the faulty line of one failed question. docs/diagnosis.md describes the stages."""

import contextlib
import warnings
from collections.abc import Callable, Collection, Sequence

import numpy as np
from msgspec import Struct

from mlgrade.diagnosis.evidence import is_coarse
from mlgrade.diagnosis.lines import wording
from mlgrade.diagnosis.lines.bench import Bench, Examiner, Probe, Stopped
from mlgrade.diagnosis.lines.divergence import Comparer, Divergence, first_not_finite
from mlgrade.diagnosis.lines.edits import all_edits
from mlgrade.diagnosis.lines.facts import Edit, Facts
from mlgrade.diagnosis.lines.flow import Flow
from mlgrade.diagnosis.lines.listing import Listing
from mlgrade.diagnosis.lines.ranking import ADDING, Ranking
from mlgrade.diagnosis.lines.repairs import Repairer
from mlgrade.diagnosis.lines.solutions import Solution
from mlgrade.diagnosis.lines.values import Values
from mlgrade.expectations.values import numbers
from mlgrade.grading.locating import Finding
from mlgrade.submission import Submission

# In the units of `Trace.cost`. Slow code gets more, up to the second figure, for a few candidates.
_BUDGET, _MOST, _CANDIDATES = 500_000.0, 1_200_000.0, 500
_TRACED = 3  # on how many failed probes values are compared; twice as many for small integers
_VARIANTS = 3
_OF_TIMING = ("placement", "missing_statement")  # a line with the right value can have these faults
_ENOUGH_BITS = 16


class Case(Struct, frozen=True, kw_only=True):
    """What a runner gives the search."""

    examiner: Examiner
    submission: Submission
    names: Collection[str]  # of the functions and classes that the checks call
    failed: Collection[str]  # the titles of the checks that failed when the question was scored
    deadline: float
    trusted: Collection[str] = ()  # the functions that passed their own questions
    stuck: bool = False  # whether it ran into the time limit
    unchanged: str = ""  # the title of the check that no argument is changed, if that failed
    reference: Solution | None = None
    variants: Callable[[], Sequence[Solution]] = tuple
    mistake: Callable[[], Sequence[Solution]] = tuple  # the named one that it was diagnosed with


def search(case: Case) -> list[Finding]:
    """The lines to point at: at most one for wrong answers, and one for a changed argument."""
    submission, found = case.submission, []
    used, given = submission.steps.used_by(case.names), submission.program.given
    listing = Listing(
        (statement.cell.name, statement.node)
        for _, statement in submission.steps.statements
        if not used.isdisjoint(statement.binds) and statement.cell.name not in given
    )
    bench = Bench(case.examiner, listing, case.deadline, case.stuck)
    with contextlib.closing(bench), contextlib.suppress(Stopped), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        probes = bench.examine() or []
        changing = next((probe for probe in probes if probe.changed), None)
        if case.unchanged and changing and (place := bench.find_write(changing)):
            found += wording.of_write(place, listing, case.unchanged)
        failed = [probe for probe in probes if not probe.passed and probe.check in case.failed]
        # The main cases come first, since an edge case often fails for a second reason.
        leading = [p for p in failed if p.ordinary]
        leading = leading or [p for p in failed if p.check == failed[0].check]
        if leading and not bench.ran_out(leading[0]):
            with np.errstate(all="ignore"):
                found += filter(None, [_wrong_answer(case, bench, probes, leading)])
    return found


def _wrong_answer(
    case: Case, bench: Bench, probes: list[Probe], leading: list[Probe]
) -> Finding | None:
    coarse = all(probe.answer is not None and is_coarse(probe.answer) for probe in leading)
    listing, values = bench.listing, Values(bench, leading[: _TRACED * (1 + coarse)])
    if case.reference:
        values.add(case.reference)
    facts = Facts(listing, values.own[0], case.reference.constants if case.reference else ())
    budget = min(max(_BUDGET, _CANDIDATES * bench.price(leading[0])), _MOST)
    lucky = _could_be_luck(probes)
    cleared = Flow(facts, values.right()).cleared()

    def level(edit: Edit) -> int:
        return edit.rarity + (edit.at.statement in cleared and edit.kind not in _OF_TIMING)

    edits = sorted(
        all_edits(facts, case.trusted), key=lambda edit: (level(edit), edit.kind in ADDING)
    )
    edits = [edit for edit in edits if edit.rarity < 2 or not lucky]
    repairer = Repairer(bench, probes, leading, Ranking(bench, facts, values, edits))
    repairer.try_each((edit for edit in edits if level(edit) <= 1), 0.5 * budget)
    wrong = None
    if not repairer.best and values.solutions and not case.stuck:
        comparer = Comparer(bench, facts, values, {edit.at.statement for edit in edits})
        wrong = _first_wrong(case, comparer, values, budget)
    likely = [e for e in edits if not (wrong and wrong.only) or e.at.statement in wrong.suspects]
    for most in (2, 4):
        if not repairer.best:
            repairer.try_each((edit for edit in likely if level(edit) <= most), 0.7 * budget)
    if not (lucky or (repairer.best and repairer.best.whole)):
        # Where one line seems to hold all that is wrong, two edits add little.
        settled = wrong and wrong.only and len(wrong.working) == 1
        common = [edit for edit in likely if level(edit) <= 1]
        until = min(budget, bench.spent + 0.15 * budget) if settled else budget
        repairer.try_pairs(common, wrong.working if wrong else (), until)

    broke = first_not_finite(facts) if bench.result(leading[0]).not_finite else None
    best = repairer.best
    if best and not (broke and "nan" in best.edit.splices[0].text):  # that would only hide it
        return wording.of_repair(best, listing)
    checks = frozenset(probe.check for probe in leading)
    if broke:
        return wording.of_not_finite(broke, listing, checks)
    return wording.of_divergence(wrong, listing, checks) if wrong else None


def _could_be_luck(probes: list[Probe]) -> bool:
    """Whether the answers are so few and so round that a rare edit could match them by chance."""

    def bits(answer: object) -> int:
        if is_coarse(answer) and answer is not None:
            return 1 if isinstance(answer, bool | np.bool_) else 2
        values = None if answer is None else numbers(answer)
        return _ENOUGH_BITS if values is None else 6 * len(np.unique(values))

    return sum(bits(probe.answer) for probe in probes) < _ENOUGH_BITS


def _first_wrong(
    case: Case, comparer: Comparer, values: Values, budget: float
) -> Divergence | None:
    """Each stage looks only among the lines that the one before has left in question."""
    reference = values.solutions[0]
    comparer.by_outcome(reference, 0.2 * budget)
    for variant in () if comparer.is_sharp else case.variants()[:_VARIANTS]:
        if not comparer.is_sharp and values.add(variant):
            comparer.by_outcome(variant, 0.05 * budget)
    if values.probes[0].answer is None:  # a property can be met in ways that are nothing like ours
        return comparer.found
    for mistake in () if comparer.is_sharp else case.mistake():
        comparer.by_mistake(values.of(mistake))
    if not comparer.is_sharp:
        comparer.by_mutant(reference)
    return comparer.found
