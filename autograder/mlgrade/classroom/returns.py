"""All feedback at once: feedback.zip for Canvas or Moodle, and feedback.csv for a mail merge."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from posixpath import basename

from mlgrade.classroom.download import Handin
from mlgrade.classroom.folder import Folder, remove
from mlgrade.classroom.gradebook import Grade
from mlgrade.classroom.graded import GradedClass
from mlgrade.classroom.letter import as_notebook, as_script, letter
from mlgrade.classroom.pages import returned_report
from mlgrade.classroom.people import some
from mlgrade.classroom.remarks import Remarks
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.tables import format_table
from mlgrade.classroom.tally import Tally
from mlgrade.files import write_atomic

# The kinds of file that feedback can pass for in Canvas, the most readable first.
_KINDS = ("html", "md", "markdown", "txt", "ipynb", "py", "zip")
_LETTERS: dict[str, Callable[[str], str]] = {"ipynb": as_notebook, "py": as_script}
_GROUP = re.compile(r"(?<![a-z])(group|groupe|gruppe|grupo|gruppo|groep|team)s?(?![a-z])", re.I)


def write_returns(
    folder: Folder, graded: GradedClass, tallied: Tally, stamps: Mapping[str, str]
) -> list[str]:
    """`stamps` are those of the students' pages. Returns what staff must know before they send."""
    grades = {
        g.student: g for g in tallied.book.grades if g.student in stamps and g.total is not None
    }
    _write_mail_merge(folder, grades)
    notes = []
    if unsent := [who for who, own in tallied.marks.items() if own.comment and who not in stamps]:
        notes.append(
            "Without graded work there is no feedback page, so send your comment yourself to: "
            f"{some(unsent)}."
        )
    if graded.download.layout == "canvas":
        names = _canvas_names(graded)
    elif graded.download.layout == "moodle" or (graded.roster and graded.roster.kind == "moodle"):
        names, about_moodle = _moodle_names(graded)
        notes += about_moodle
    else:
        remove(folder.feedback_zip)
        return notes
    names = {name: student for name, student in names.items() if student in grades}

    def content(name: str, student: str) -> bytes:
        kind = name.rpartition(".")[2]
        if kind in ("html", "zip"):
            page = folder.page(student).read_bytes()
            return page if kind == "html" else _zipped({"feedback.html": page})
        report = returned_report(folder, graded, student)[1]
        text = letter(grades[student], report, tallied.remarks.get(student, Remarks()))
        return _LETTERS.get(kind, str)(text).encode("utf-8", "replace")

    stamp = digest({name: stamps[student] for name, student in names.items()}).encode()
    if not names:
        remove(folder.feedback_zip)
    elif _stamp_of(folder) != stamp:
        files = {name: content(name, student) for name, student in names.items()}
        write_atomic(folder.feedback_zip, _zipped(files, stamp))

    reached = set(names.values())
    if left := [handin.id for handin in graded.enrolment.submitted if handin.id not in reached]:
        notes.append(
            f"Not in {folder.feedback_zip.name}, for lack of a score or of a place in the LMS to "
            f"return it to: {some(left)}. {folder.mail_merge.name} lists each page that there is."
        )
    if waiting := sum(bool(grades[student].pending) for student in reached):
        notes.append(
            f"{folder.feedback_zip.name} is provisional for {waiting} of {len(reached)} students. "
            "Return it once the marking is done."
        )
    return notes


def _write_mail_merge(folder: Folder, grades: Mapping[str, Grade]) -> None:
    header = ["student", "name", "email", "total", "max_total", "status", "attachment"]
    rows: list[list[str | float | None]] = [
        [who, g.name, g.email, g.total, g.max_total, g.status, str(folder.page(who).absolute())]
        for who, g in grades.items()
    ]
    # Without the byte-order mark, Word and Excel misread accents.
    write_atomic(folder.mail_merge, format_table([header, *rows], bom=True))


def _canvas_names(graded: GradedClass) -> dict[str, str]:
    """The student for each name in the zip."""
    return {name: h.id for h in graded.enrolment.submitted if (name := _canvas_name(h))}


def _canvas_name(handin: Handin) -> str | None:
    """Canvas needs the student's id, and that of a file of theirs, whose name it then shows."""
    ids = "|".join(map(re.escape, (handin.id, *handin.other_ids[:1])))
    found = []
    for own, member in handin.files:
        kind = own.rpartition(".")[2].lower()
        prefix = re.match(rf"(.*?)_((?:{ids})_\d+)_", basename(member.path))
        if prefix and kind in _KINDS:
            # Canvas takes the first two numbers for the ids, even if they are part of the name.
            name = re.sub(r"(?<![^_])(?=\d+(_|$))", "n", prefix[1])
            found.append((_KINDS.index(kind), f"{name}_{prefix[2]}_feedback.{kind}"))
    return min(found)[1] if found else None


def _moodle_names(graded: GradedClass) -> tuple[dict[str, str], list[str]]:
    """Moodle goes by participant ids. A group's download has the group's id, which may be one."""
    enrolment = graded.enrolment
    if graded.roster and graded.roster.kind == "moodle":
        people = [(student, row.name, row.lms_id) for student, row in enrolment.places]
        note = "In Moodle, upload the grades before feedback.zip, or it may skip them."
    else:
        people = [(h.id, h.name, h.id) for h in enrolment.submitted if h.id.isdigit()]
        rows = Counter(student for student, _ in enrolment.places)
        if any(_GROUP.search(name) or rows[student] > 1 for student, name, _ in people):
            return {}, ["Feedback for groups needs Moodle's grading worksheet as the --roster."]
        note = (
            "feedback.zip uses the download's ids. If this is group work they are not the "
            "students', so give Moodle's grading worksheet as the --roster first."
        )
    names = {}
    for student, name, participant in people:
        plain = " ".join(re.findall(r"[^\W_]+", name)) or "Participant"
        names[f"{plain}_{participant}_assignsubmission_file_feedback.html"] = student
    return names, [note]


def _zipped(files: Mapping[str, bytes], comment: bytes = b"") -> bytes:
    """The same files give the same bytes."""
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.comment = comment
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
        return buffer.getvalue()


def _stamp_of(folder: Folder) -> bytes:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(folder.feedback_zip) as archive:
        return archive.comment
    return b""
