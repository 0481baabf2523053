"""Answers that are tuples or dicts, judged part by part with the check's own judge."""

import itertools
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Mistake, Question
from mlgrade.diagnosis.evidence import Answers, Evidence
from mlgrade.expectations.values import Mismatch
from mlgrade.grading.trials import Behaviour, Case, Change, Trial
from mlgrade.model.report import Diagnosis

_MOST = 4  # parts whose every order is tried


def swapped(evidence: Evidence) -> Diagnosis | None:
    """Every part is right, in another's place."""
    keys, failed = _keys(evidence), [trial for trial in evidence.cases if not trial.passed]
    for order in itertools.permutations(keys) if len(keys) <= _MOST else ():
        moves = dict(zip(keys, order, strict=True))
        if keys and failed and not any(_mismatch(trial, moves) for trial in failed):
            names = _names(evidence.question, keys)
            moved = _listed([names[key] for key in keys if moves[key] != key])
            return Diagnosis("parts_swapped", f"Your values are right, but {moved} are swapped.")
    return None


def wrong_part(evidence: Evidence) -> tuple[str, Evidence] | None:
    """A sentence on the parts that are right, and the evidence on the first that is not."""
    keys, failed = _keys(evidence), [trial for trial in evidence.cases if not trial.passed]
    wrong = [key for key in keys if any(_mismatch(trial, {key: key}) for trial in failed)]
    if not wrong:
        return None
    names = _names(evidence.question, keys)
    right = [names[key] for key in keys if key not in wrong]
    praise = f"Your {_listed(right)} {'are' if right[1:] else 'is'} right. " if right else ""
    key, what = wrong[0], f"your {names[wrong[0]]}"

    def narrowed(trial: Trial) -> Trial:
        assert trial.case
        if mismatch := _mismatch(trial, {key: key}):
            mismatch.what = what
        call = replace(trial.call, value=trial.call.value[key])
        return replace(trial, case=_narrowed(trial.case, key), call=call, mismatch=mismatch)

    trials = tuple(map(narrowed, evidence.cases))
    return praise, replace(evidence, answers=_Part(evidence.answers, key), trials=trials, what=what)


def split(value: Any) -> list[Any]:
    """The parts of a tuple or a dict, or else the value alone."""
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, tuple) else [value]


def _keys(evidence: Evidence) -> list[Any]:
    """The parts' positions or keys, if every answer has the reference's."""
    found = set()
    for trial in evidence.cases:
        if trial.failure or not trial.case:
            return []
        got, right = trial.call.value, trial.case.answer
        if isinstance(right, dict) and isinstance(got, dict) and got.keys() == right.keys():
            found.add(tuple(right))
        elif type(right) is tuple and isinstance(got, tuple | list) and len(got) == len(right):
            found.add(tuple(range(len(right))))
        else:
            return []
    if len(found) != 1:
        return []
    keys = found.pop()
    # Keys that are data, as in a table of counts, could give a hidden input away.
    named = all(isinstance(key, str) for key in keys) or type(right) is tuple
    return list(keys) if len(keys) > 1 and named and evidence.trials[0].visible else []


def _mismatch(trial: Trial, moves: dict[Any, Any]) -> Mismatch | None:
    """The verdict on the right answer with some of the student's parts put in."""
    assert trial.case and isinstance(trial.check, CaseCheck)
    right, got = trial.case.answer, trial.call.value
    parts = dict(right if isinstance(right, dict) else enumerate(right))
    parts.update({key: got[source] for key, source in moves.items()})
    mixed = parts if isinstance(right, dict) else tuple(parts.values())
    try:
        verdict = trial.check.judge(replace(trial.call, value=mixed), trial.case.expected)
    except Mismatch as mismatch:
        return mismatch
    except Exception:
        return Mismatch("")
    return None if verdict is None or verdict else Mismatch("")


def _names(question: Question, keys: list[Any]) -> dict[Any, str]:
    if not isinstance(keys[0], str) and len(question.returns) == len(keys):
        return dict(enumerate(question.returns))
    return {key: f"entry {key!r}" if isinstance(key, str) else f"item {key}" for key in keys}


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _narrowed(case: Case, key: Any) -> Case:
    return replace(case, answer=case.answer[key])


class _Part(Struct, frozen=True):
    """The `Answers` about one part."""

    whole: Answers
    key: Any

    def cases(self, question: Question, check: CaseCheck) -> list[Case]:
        return [_narrowed(case, self.key) for case in self.whole.cases(question, check)]

    def mistaken(
        self, question: Question, mistake: Mistake, check: CaseCheck, index: int
    ) -> Behaviour:
        return self.whole.mistaken(question, mistake, check, index)

    def altered(
        self, question: Question, check: CaseCheck, index: int, name: str, change: Change
    ) -> Case | None:
        case = self.whole.altered(question, check, index, name, change)
        return _narrowed(case, self.key) if case else None

    def antiderivative(self, question: Question) -> tuple[str, str] | None:
        return None
