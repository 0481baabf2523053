"""Brings every student's result up to date, grading only what has changed."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.classroom.download import Handin, read_handin
from mlgrade.classroom.exhibits import Exhibits, for_marking
from mlgrade.classroom.folder import Folder, Saved
from mlgrade.classroom.graded import GradedClass
from mlgrade.classroom.people import finder, some
from mlgrade.classroom.pool import Job, grade_all
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.store import Store
from mlgrade.errors import StaffError
from mlgrade.grading.points import blank_report
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Flag, QuestionResult, Report, WrittenAnswer, total

STALE = Flag(
    "stale",
    "Partly or wholly graded before the latest change. Run without --student and --question.",
)
_FAULT = "The grader failed before it could score this, which is not your fault."


class Scope(Struct, frozen=True):
    """What to regrade. Naming students or questions regrades them even if nothing has changed."""

    students: frozenset[str] = frozenset()
    questions: tuple[str, ...] = ()
    force: bool = False


class Answer(Struct, frozen=True):
    """A written answer, without its content."""

    stamp: str  # it changes with the text and with any image or document
    blank: bool


class Handed(Struct, frozen=True):
    """What a student's result was made from."""

    files: str  # the digest of the submission
    preferred: tuple[str, ...]
    answers: dict[str, Answer]


class Results(Struct):
    briefs: dict[str, Report] = {}  # by student: enough for the gradebook and the staff report
    digests: dict[str, str] = {}  # of each full report
    handed: dict[str, Handed] = {}
    graded: list[str] = []
    stale: list[str] = []
    unreadable: dict[str, str] = {}  # why

    def add(self, student: str, saved: Saved, stale: bool) -> None:
        """Take in a student's last grading."""
        self.briefs[student] = brief = _brief(saved)
        self.digests[student] = digest(saved.report, saved.attached)
        answers = {a.id: _answer(a, saved) for a in saved.report.written}
        self.handed[student] = Handed(saved.files, saved.preferred, answers)
        if stale:
            self.stale.append(student)
            self.briefs[student] = replace(brief, flags=(*brief.flags, STALE))


def strays(report: Report) -> list[Flag]:
    """The signs that an answer may be somewhere other than under its heading."""
    return [flag for flag in report.flags if flag.kind in ("misplaced_answer", "unread_answer")]


def _answer(answer: WrittenAnswer, saved: Saved) -> Answer:
    extra = saved.attached.get(answer.id)
    blank = not (answer.text.strip() or extra)
    if blank and strays(saved.report):  # it may be in any of the files, so it changes with them
        extra = saved.files
    return Answer(digest(answer.text.split(), extra)[:16], blank)


def saved_results(folder: Folder, graded: GradedClass) -> Results:
    """The results as the last run left them."""
    results = Results(unreadable=graded.unreadable)
    for handin in graded.enrolment.submitted:
        if handin.id not in graded.unreadable and (saved := folder.load(handin.id)):
            results.add(handin.id, saved, handin.id in graded.stale)
    return results


def preferred(store: Store, student: str, files: str) -> tuple[str, ...]:
    """The rival files that staff have chosen, in the submission with this digest."""
    choices = store.every("file").items()
    return tuple(sorted(c.path for key, c in choices if (key.student, c.files) == (student, files)))


def choose(
    opened: Opened,
    handins: Sequence[Handin],
    students: Collection[str],
    questions: Collection[str],
    force: bool,
) -> Scope:
    known = list(opened.outline.points) if questions else []
    for name in questions:
        if name not in known:
            raise StaffError(
                f"{opened.assignment.name} has no question '{name}'.{suggestion(name, known)}"
            )
    return Scope(frozenset(h.id for h in named(handins, students)), tuple(questions), force)


def named(handins: Sequence[Handin], students: Collection[str]) -> list[Handin]:
    """The submission of each of these ids or emails."""
    if not students:
        return []
    by_id, by_other = finder([[h.id] for h in handins]), finder([h.ids for h in handins])
    chosen = []
    for name in students:
        found = [handins[i] for i in sorted(by_id([name]) or by_other([name]))]
        if not found:
            hint = suggestion(name, [handin.id for handin in handins])
            raise StaffError(f"There is no submission from '{name}'.{hint}")
        if len(found) > 1:
            raise StaffError(f"'{name}' could be any of {some(handin.id for handin in found)}.")
        chosen += found
    return chosen


def update_results(
    opened: Opened,
    name: str,
    stamp: str,
    handins: Sequence[Handin],
    folder: Folder,
    scope: Scope,
    processes: int,
    advance: Callable[[], None],
) -> Results:
    """Each result is saved as it arrives, so a run that is killed loses only those under way."""
    results, store = Results(), Store(folder.store, handins)
    under_way: dict[tuple[str, ...], tuple[str, tuple[str, ...], Saved | None]] = {}

    def settle(student: str, saved: Saved | None, files: str = "") -> None:
        folder.write_result(student, saved.report if saved else None)
        if saved:
            stale = (saved.files, saved.key) != (files, stamp) and not _is_faulty(saved.report)
            results.add(student, saved, stale)
        advance()

    def jobs() -> Iterator[Job]:
        for team, handin in {handin.group or (handin.id,): handin for handin in handins}.items():
            try:
                files = read_handin(handin, opened.assignment.config.limits.artifact_bytes)
            except StaffError as error:
                for student in team:
                    results.unreadable[student] = str(error)
                    settle(student, None)
                continue
            content, earlier = digest(files), [folder.load(student) for student in team]
            folder.keep_files(content, for_marking(files, opened.assignment.given))
            old, chosen = earlier[0], preferred(store, team[0], content)
            same = old and (old.files, old.preferred) == (content, chosen)
            if not same or any(other != old for other in earlier):
                old = None
            if scope.students and scope.students.isdisjoint(team):
                wanted = False
            else:
                wanted = scope != Scope() or not old or old.key != stamp
            if wanted:
                # A new submission is graded whole: no score is made up of two of them.
                only = _to_regrade(opened, scope, old.report) if old and scope.questions else None
                under_way[team] = content, chosen, old if only else None
                yield Job(team, replace(files, preferred=chosen), only)
            else:
                for student, saved in zip(team, earlier, strict=True):
                    settle(student, saved, content)

    with closing(grade_all(opened, name, jobs(), processes)) as finished:
        for job, outcome in finished:
            content, chosen, old = under_way.pop(job.students)
            report = _fault(opened, job, outcome) if isinstance(outcome, str) else outcome
            whole = not old or old.key == stamp
            report = _merge(list(opened.outline.points), old.report, report) if old else report
            current = stamp if whole and not _is_faulty(report) else ""
            attached = Exhibits(job.files, report.written, report.figures).stamps()
            saved = Saved(content, current, report, chosen, attached)
            for student in job.students:
                folder.save(student, saved)
                results.graded.append(student)
                settle(student, saved, content)
    results.stale.sort()
    folder.sweep_files({handed.files for handed in results.handed.values()})
    return results


def _is_faulty(report: Report) -> bool:
    return not report.questions or any(
        "error" in (question.status, *(check.status for check in question.checks))
        for question in report.questions
    )


def _to_regrade(opened: Opened, scope: Scope, old: Report) -> tuple[str, ...] | None:
    """The chosen questions, and any that have no result to keep. None if that is all of them."""
    kept = {q.name for q in old.questions if q.status != "error"} - set(scope.questions)
    names = opened.outline.points
    return None if kept.isdisjoint(names) else tuple(name for name in names if name not in kept)


def _merge(order: list[str], old: Report, new: Report) -> Report:
    by_name = {question.name: question for question in (*old.questions, *new.questions)}
    questions = tuple(by_name[name] for name in order if name in by_name)
    redone = {question.name for question in new.questions}
    gone = {f"{q.name}: {note}" for q in old.questions if q.name in redone for note in q.notes}
    notes = [note for note in old.notes if note not in gone]
    flags = [flag for flag in old.flags if flag.question not in redone]
    return replace(
        new,
        score=total(question.score for question in questions),
        max_score=total(question.max_score for question in questions),
        questions=questions,
        notes=tuple(dict.fromkeys((*notes, *new.notes))),
        flags=tuple(dict.fromkeys((*flags, *new.flags))),
        figures=old.figures,
        leaderboard=tuple({e.name: e for e in (*old.leaderboard, *new.leaderboard)}.values()),
    )


def _fault(opened: Opened, job: Job, cause: str) -> Report:
    flag = Flag("grader_failed", f"The grader failed twice on this submission: {cause}.")
    return replace(blank_report(opened, job.only, _FAULT), flags=(flag,))


def _brief(saved: Saved) -> Report:
    """Without the long texts, so that thousands fit in memory. The feedback page has them all."""

    def shorten(question: QuestionResult) -> QuestionResult:
        failed = [check for check in question.checks if check.status != "passed"]
        checks = (
            replace(c, message=c.message[:1500] * (c is failed[0]), output="", plot=None)
            for c in failed
        )
        return replace(question, checks=tuple(checks))

    def abridge(answer: WrittenAnswer) -> WrittenAnswer:
        if len(answer.text) > 8000:
            return replace(answer, text=answer.text[:8000] + " [continued on the feedback page]")
        if answer.id in saved.attached and not answer.text.strip():
            return replace(answer, text="[No text, but a file or a figure that may be the answer.]")
        return answer

    return replace(
        saved.report,
        questions=tuple(map(shorten, saved.report.questions)),
        written=tuple(map(abridge, saved.report.written)),
        figures=(),
    )
