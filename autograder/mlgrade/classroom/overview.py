"""What staff want to know about a class, worked out for report.html."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from mlgrade.assignment.config import Written
from mlgrade.classroom.gradebook import Grade
from mlgrade.classroom.tally import Tally
from mlgrade.model.repairs import KINDS
from mlgrade.model.report import Diagnosis, Flag, QuestionResult, Report

# Causes that say nothing about what a student misunderstands.
_UNATTEMPTED = ("not_implemented", "missing", "no_submission")
_BINS = 10


class Bin(Struct, frozen=True):
    low: float
    high: float
    count: int


class Outcome(Struct):
    """How the class did on one question."""

    name: str
    max_score: float
    scores: list[float] = []
    passed: int = 0
    wrong: int = 0
    faults: int = 0
    unattempted: list[str] = []


class Group(Struct, frozen=True):
    """Students who failed a question in one way."""

    question: str
    label: str  # the diagnosis's id, or the title of the first failed check
    students: list[str]
    texts: list[tuple[str, list[str]]]  # each thing that they were told, with who was told it


class Answers(Struct, frozen=True):
    question: Written
    given: list[tuple[str, str, float | None]]  # student, text, mark
    blank: list[str]
    unmarked: set[str]  # of both: those whose total waits for this mark


class Overview(Struct, frozen=True, kw_only=True):
    mean: float | None
    median: float | None
    bins: list[Bin]
    questions: list[Outcome]
    mistakes: list[Group]
    repairs: list[Group]  # by the kind of repair, with each faulty line as the text
    undiagnosed: list[Group]
    causes: dict[str, list[str]]  # each student's diagnosis ids
    review: dict[str, list[str]]
    written: list[Answers]


def survey(
    tallied: Tally,
    reports: Mapping[str, Report],
    written: Sequence[Written],
    unreadable: Mapping[str, str],
) -> Overview:
    grades = tallied.book.grades
    scores = [grade.score for grade in grades if grade.score is not None]
    results = [
        (grade.student, question)
        for grade in grades
        if grade.student in reports
        for question in reports[grade.student].questions
    ]
    failed = [(who, q) for who, q in results if q.status == "failed" and not _is_unattempted(q)]
    reasons = {
        who: list(_reasons(g, tallied.flags.get(who, []), reports.get(who), unreadable.get(who)))
        for g in grades
        for who in [g.student]
    }
    causes: dict[str, list[str]] = defaultdict(list)
    for who, question in failed:
        causes[who] += _causes(question)
    return Overview(
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        bins=_bins(scores, max((grade.max_score for grade in grades), default=0.0)),
        questions=_outcomes(results),
        mistakes=_grouped(
            (question.name, cause, cause, message, who)
            for who, question in failed
            for cause, message in _causes(question).items()
        ),
        repairs=_grouped(
            (question.name, kind, KINDS[kind].cause, code, who)
            for who, question in failed
            for kind, code in _repairs(question).items()
        ),
        undiagnosed=_grouped(
            (q.name, q.behaviour or first.message, first.title, first.message, who)
            for who, q in failed
            if not _causes(q)
            for first in q.checks[:1]
        ),
        causes=causes,
        review={student: found for student, found in reasons.items() if found},
        written=[_answers(question, grades, reports) for question in written],
    )


def _is_unattempted(question: QuestionResult) -> bool:
    return bool(question.diagnosis and question.diagnosis.id in _UNATTEMPTED)


def _diagnoses(question: QuestionResult) -> list[Diagnosis]:
    found = [*(check.diagnosis for check in reversed(question.checks)), question.diagnosis]
    return list(filter(None, found))


def _causes(question: QuestionResult) -> dict[str, str]:
    """A repair's own message starts with a line number, which would part those who erred alike."""
    found = _diagnoses(question)
    return {d.id: KINDS[d.id].cause if d.id == d.repair else d.message for d in found}


def _repairs(question: QuestionResult) -> dict[str, str]:
    return {d.repair: d.code for d in _diagnoses(question) if d.repair in KINDS}


def _bins(scores: list[float], most: float) -> list[Bin]:
    counts = Counter(
        min(_BINS - 1, max(0, int(round(score * _BINS / (most or 1), 9)))) for score in scores
    )
    return [Bin(most * n / _BINS, most * (n + 1) / _BINS, counts[n]) for n in range(_BINS)]


def _outcomes(results: list[tuple[str, QuestionResult]]) -> list[Outcome]:
    outcomes: dict[str, Outcome] = {}
    for student, question in results:
        outcome = outcomes.setdefault(question.name, Outcome(question.name, question.max_score))
        if question.status == "error":
            outcome.faults += 1
            continue
        outcome.scores.append(question.score)
        if question.status == "passed":
            outcome.passed += 1
        elif _is_unattempted(question):
            outcome.unattempted.append(student)
        else:
            outcome.wrong += 1
    return list(outcomes.values())


def _grouped(failures: Iterable[tuple[str, str, str, str, str]]) -> list[Group]:
    """From (question, kind, label, text, student): a group for each kind, the largest first."""
    kinds: dict[tuple[str, str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for question, kind, label, text, student in failures:
        kinds[question, kind, label][text].append(student)
    groups = [
        Group(
            question,
            label,
            [student for students in texts.values() for student in students],
            sorted(texts.items(), key=lambda pair: -len(pair[1])),
        )
        for (question, _, label), texts in kinds.items()
    ]
    return sorted(groups, key=lambda group: -len(group.students))


def _reasons(
    grade: Grade, flags: list[Flag], report: Report | None, unreadable: str | None
) -> Iterator[str]:
    yield from (flag.message for flag in flags)
    if unreadable or grade.status == "not graded":
        yield unreadable or "Not graded yet. Run without --student."
    elif grade.status == "grader error":
        yield "A fault in the grader or in a check left no score."
    elif report and grade.score == 0 < grade.max_score and grade.override is None:
        first = report.questions[0].diagnosis
        cause = first.message if first and first.message not in grade.review else ""
        yield f"Scored 0. {cause}".strip()


def _answers(question: Written, grades: Sequence[Grade], reports: Mapping[str, Report]) -> Answers:
    given, blank, unmarked = [], [], set()
    for grade in grades:
        answers = reports[grade.student].written if grade.student in reports else ()
        for text in (answer.text for answer in answers if answer.id == question.id):
            mark = next(mark.score for mark in grade.written if mark.id == question.id)
            if mark is None and grade.override is None and question.points > 0:
                unmarked.add(grade.student)
            if text.strip():
                given.append((grade.student, text, mark))
            else:
                blank.append(grade.student)
    return Answers(question, given, blank, unmarked)
