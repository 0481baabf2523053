"""A class folder that is open for marking: where each answer stands, kept up with the disk."""

import os
import subprocess
import sys
import time
from collections import Counter
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mlgrade.classroom.download import Handin
from mlgrade.classroom.exhibits import Exhibits
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.graded import load_class
from mlgrade.classroom.marks import MarkSheet
from mlgrade.classroom.merging import Dispute, merge, read_sheets
from mlgrade.classroom.people import Person
from mlgrade.classroom.reviews import flags_of
from mlgrade.classroom.rubric import item_key, read_rubric
from mlgrade.classroom.run import saved_results, strays
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.store import Key, Mark, Store
from mlgrade.classroom.tally import Tally, add_up, flag_key
from mlgrade.classroom.workbooks import SUFFIXES
from mlgrade.errors import StaffError
from mlgrade.model.report import Flag, Report

State = Literal["unmarked", "changed", "disputed", "marked", "overridden"]
_OPEN_SECONDS = 600  # for how long an answer is left to the marker who last opened it
# `python -m` would import from the folder that it runs in, which may hold students' files.
_MLGRADE = (
    "import sys; sys.path = list(filter(None, sys.path)); from mlgrade.__main__ import main; main()"
)


class Standing(Struct, frozen=True):
    """How far the marking of one answer has come."""

    student: str  # for a group, its first member
    state: State
    score: float | None
    marker: str  # who last changed the mark; empty for a mark from a sheet
    blank: bool

    @property
    def waiting(self) -> bool:
        """Whether a marker has yet to deal with it."""
        return self.state not in ("marked", "overridden")


class Progress(Struct, frozen=True):
    """How far the marking of one question has come."""

    answers: list[Standing]
    waiting: int
    blank: list[str]  # those who are unmarked, and surely left it blank
    by_marker: dict[str, int]


class Marking:
    """Call `refresh` before each use. Threads must take turns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.sources: tuple[object, int]  # changes whenever a result or a mark does
        self._load()
        self.sheet_problem = ""  # why the sheets cannot be read now; their last good state is used
        self._sheets: dict[str, MarkSheet] = {}
        self._sheets_seen: object = None
        self._open: dict[str, tuple[str, str, float]] = {}  # by marker: question, student, time
        self.refresh()

    def refresh(self) -> None:
        """Take in a new run of grade-class, an edited sheet, and the store's latest actions."""
        if not self.folder.record.exists():
            raise StaffError(
                "grade-class is running on this folder, or was stopped halfway. Nothing is lost: "
                "go on once it has finished."
            )
        if _state_of(self.folder.record) != self._record_seen or self.store.was_replaced():
            self._load()
        self._read_sheets()
        self.store.refresh()
        if self.sources != (self._sheets_seen, self.store.version):
            self._merge()

    def _merge(self) -> None:
        """Most actions touch one student, and then nobody else is worked out again."""
        sheets, version = self.sources
        recent = takewhile(lambda action: action.id > version, reversed(self.store.actions))
        keys = [key for action in recent for key in action.after]
        if sheets != self._sheets_seen or any(key.kind == "item" for key in keys):
            self._read_rubrics()
            self.merged = merge(self.graded, self._sheets, self.store, self.rubrics)
            self._standings: dict[str, dict[str, Standing]] = {}  # by student, then by question
        else:
            touched = {member for key in keys for member in self.team(key.student)}
            self.merged = merge(
                self.graded, self._sheets, self.store, self.rubrics, self.merged, touched
            )
            for student in touched:
                self._standings.pop(student, None)
        self.sources = self._sheets_seen, self.store.version
        self._tally: Tally | None = None

    def _read_rubrics(self) -> None:
        """What written.toml has changed is stored, so that a later edit can be matched with it."""
        self.rubrics = {q.id: read_rubric(q, self.store) for q in self.graded.written}
        items = {
            item_key(question, name): item
            for question, rubric in self.rubrics.items()
            for name, item in rubric.items.items()
        }
        if any(self.store.get(*key) != item for key, item in items.items()):
            self.store.write("written.toml", "gave the rubrics", items, self.store.version)

    def _load(self) -> None:
        seen = _state_of(Folder(self._path).record)  # first, or a change meanwhile would be missed
        self.folder, self.graded = load_class(self._path)
        self.store = Store(self.folder.store, self.graded.enrolment.everyone)
        self._record_seen = seen
        self.sources = None, 0
        self.results = saved_results(self.folder, self.graded)
        self.people: dict[str, Person] = {p.id: p for p in self.graded.enrolment.everyone}
        self.handins: dict[str, Handin] = {h.id: h for h in self.graded.enrolment.submitted}
        # An address holds a code in place of the id, so that it gives no hidden name away.
        self.codes = {student: digest(student)[:12] for student in self.people}
        self.by_code = {code: student for student, code in self.codes.items()}
        self.order = [who for who in self.results.handed if self.team(who)[0] == who]
        self.work = lru_cache(maxsize=8)(self._work)

    def _read_sheets(self) -> None:
        """A sheet that could not be read is tried again, as it may only have been locked."""
        marks = self.folder.marks
        paths = (marks, *map(marks.with_suffix, SUFFIXES), *self.folder.further_sheets())
        state = self._record_seen, [(path, _state_of(path)) for path in paths]
        if (state, "") == self._sheets_seen:
            return
        try:
            self._sheets = read_sheets(self.folder, self.graded, self.results)
            self.sheet_problem = ""
        except StaffError as error:
            if not self._sheets:
                raise
            self.sheet_problem = str(error)
        self._sheets_seen = state, self.sheet_problem

    def _work(self, student: str) -> tuple[Report, Exhibits]:
        if student not in self.results.handed or not (saved := self.folder.load(student)):
            raise StaffError("There is no graded work from this student.")
        report = saved.report
        return report, Exhibits(self.folder.load_files(saved.files), report.written, report.figures)

    @property
    def tally(self) -> Tally:
        """Everyone's grade as it stands now."""
        self._tally = self._tally or add_up(
            self.folder, self.graded, self.results, self.store, self.rubrics, self.merged
        )
        return self._tally

    @property
    def outputs(self) -> list[Path]:
        """The files to take away, of those that have been written."""
        folder = self.folder
        paths = (folder.upload, folder.feedback_zip, folder.mail_merge, folder.grades)
        return [path for path in paths if path.is_file()]

    def team(self, student: str) -> tuple[str, ...]:
        """Everyone who handed in this student's work."""
        handin = self.handins.get(student)
        return (handin.group if handin else ()) or (student,)

    def stamp(self, student: str, question: str) -> str:
        """What tells this version of an answer from any other."""
        handed = self.results.handed.get(student)
        return handed.answers[question].stamp if handed and question in handed.answers else ""

    def mark(self, student: str, question: str) -> Mark | None:
        """The app's mark for an answer. A member who joined the group since has none stored."""
        marks = (self.store.get("mark", member, question) for member in self.team(student))
        return next(filter(None, marks), None)

    def flags(self, student: str) -> dict[str, Flag]:
        """The flags that a marker can settle, or has settled, by their key's subject."""
        if not (handin := self.handins.get(student)):
            return {}
        raised = flags_of(handin, self.results.briefs.get(student))
        raised += tuple(self.tally.carried.get(student, ()))
        return {flag_key(handin, flag, self.results).subject: flag for flag in raised}

    def strays(self, student: str) -> list[Flag]:
        """The signs that an answer may be somewhere other than under its heading."""
        return strays(self.results.briefs[student])

    def disputes(self, student: str, question: str) -> list[Dispute]:
        """The disagreements about the mark for an answer, settled or not."""
        found = self.merged.disputes.get(student, ())
        return [dispute for dispute in found if dispute.subject == f"written_{question}"]

    def standing(self, student: str, question: str) -> Standing:
        """Where one answer stands."""
        known = self._standings.setdefault(student, {})
        if question not in known:
            known[question] = self._standing(student, question)
        return known[question]

    def _standing(self, student: str, question: str) -> Standing:
        answer = self.results.handed[student].answers.get(question)
        everyone = [self.merged.sheet.marks[member] for member in self.team(student)]
        score = next((own.written[question] for own in everyone if question in own.written), None)
        mark = self.mark(student, question)
        rubric = self.rubrics[question]
        in_app = rubric.score(mark) is not None
        action = self.store.latest(Key("mark", student, question))
        state: State
        if any(not dispute.ruling for dispute in self.disputes(student, question)):
            state = "disputed"
        elif mark and in_app and answer and (mark.answer != answer.stamp or rubric.doubt(mark)):
            state = "changed"
        elif score is not None:
            state = "marked"
        else:
            state = "unmarked" if any(own.override is None for own in everyone) else "overridden"
        marker = action.marker if action and in_app else ""
        return Standing(student, state, score, marker, bool(answer and answer.blank))

    def progress(self, question: str) -> Progress:
        """Where every answer to a question stands."""
        answers = [self.standing(student, question) for student in self.order]
        return Progress(
            answers,
            waiting=sum(answer.waiting for answer in answers),
            blank=[
                answer.student
                for answer in answers
                if answer.blank and answer.state == "unmarked" and not self.strays(answer.student)
            ],
            by_marker=dict(Counter(a.marker for a in answers if a.state == "marked")),
        )

    def reusable_comments(self, question: str) -> list[tuple[str, int]]:
        """Each paragraph of the comments on a question, with its uses, the commonest first."""
        comments = (self.store.get("comment", student, question) or "" for student in self.order)
        paragraphs = (part.strip() for comment in comments for part in comment.split("\n\n"))
        return Counter(filter(None, paragraphs)).most_common()

    def open_answer(self, marker: str, question: str, student: str) -> None:
        """Note where a marker is, so that nobody else is sent there."""
        self._open[marker] = question, student, time.monotonic()

    def others_at(self, marker: str, question: str) -> dict[str, str]:
        """For each answer that another marker has open, that marker."""
        return {
            student: other
            for other, (at, student, since) in self._open.items()
            if other != marker and at == question and time.monotonic() < since + _OPEN_SECONDS
        }

    def next_waiting(self, marker: str, question: str, after: str | None) -> str | None:
        """The next answer that waits and that nobody has open, going round the class."""
        start = self.order.index(after) + 1 if after in self.order else 0
        taken = {after, *self.others_at(marker, question)}
        around = (s for s in (*self.order[start:], *self.order[:start]) if s not in taken)
        return next((s for s in around if self.standing(s, question).waiting), None)

    def regrade(self, student: str) -> None:
        """Run grade-class as it was last run, for one student. It forks, so not in this process."""
        command = self.graded.command
        environment = {**os.environ, "MLGRADE_SECRET_FILE": command.secret_file or ""}
        options = (f"--out={self.folder.path.absolute()}", f"--student={student}")
        try:
            done = subprocess.run(
                [sys.executable, "-c", _MLGRADE, "grade-class", *options, *command.arguments],
                cwd=command.directory,
                env={name: value for name, value in environment.items() if value},
                capture_output=True,
                errors="replace",
            )
            problem = (done.stderr.strip() or "It was stopped.") if done.returncode else ""
        except OSError as error:
            problem = f"{command.directory}: {error.strerror}."
        if problem:
            raise StaffError(
                f"The choice is saved, and the next run of grade-class applies it. Regrading now "
                f"failed: {problem[-500:]}"
            )


def _state_of(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_size
