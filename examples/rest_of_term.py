"""The rest of the demo's made-up term: a second homework, handed in on Blackboard, and an exam."""

import shutil

LATE = """
[late]
percent_per_day = 10
due = 2031-03-07 23:59:00
zone = "America/New_York"
"""
# By login: when it came, and the mark for its written answer.
HANDED_IN = {
    "ada": ("03-07-18-30", 2),
    "bo": ("03-08-09-15", 2),
    "cy": ("03-12-01-00", 1),
    "di": ("03-07-23-58", 2),
    "ed": ("03-06-12-00", 2),
    "flo": ("03-09-20-00", 1),
    "hal": ("03-07-10-00", 0),
}
EXAM = """Name,Exam (out of 60)
Ada Example,57
Bo Sample,44
Cy Placeholder,49
Di Fictional,EX
Ed Invented,52
Flo Imaginary,38
Gus Pretend,21
Hal Madeup,47
Ivy Absent,30
"""
COURSE = """title = "A made-up term"
late_days = 2

[[assignment]]
results = "grades"
name = "Losses"
weight = 35

[[assignment]]
results = "grades-2"
name = "Preparing data"
weight = 25

[[assignment]]
results = "exam.csv"
name = "Exam"
weight = 40
"""


def run_rest_of_term(out, mlgrade):
    """`out` holds the roster and the first homework's grades. `mlgrade` runs a command."""
    assignment, download, grades = out / "preparing", out / "class-2", out / "grades-2"
    shutil.rmtree(assignment, ignore_errors=True)
    mlgrade("Start a second homework from the template.", "new", assignment)
    with (assignment / "assignment.toml").open("a", encoding="utf-8") as settings:
        settings.write(LATE)

    right = (assignment / "solution" / "preparing.py").read_text(encoding="utf-8")
    download.mkdir(exist_ok=True)
    for login, (time, _) in HANDED_IN.items():
        work = right.replace("X.std(", "X.var(") if login == "hal" else right
        file = download / f"HW_2_{login}_attempt_2031-{time}-00_preparing.py"
        file.write_text(work, encoding="utf-8")
    grades.mkdir(exist_ok=True)
    marks = "".join(f"{login},{mark}\n" for login, (_, mark) in HANDED_IN.items())
    (grades / "marks.csv").write_text(f"student,test_data\n{marks}gus,\nivy,\n", encoding="utf-8")
    mlgrade(
        "Grade it. The times are in Blackboard's file names.",
        *("grade-class", assignment, download, "--roster", out / "roster.csv"),
        *("--missing-zero", "--out", grades),
    )

    (out / "exam.csv").write_text(EXAM, encoding="utf-8")
    (out / "course.toml").write_text(COURSE, encoding="utf-8")
    mlgrade("Add up the term.", "gradebook", out / "course.toml", "--out", out / "term")
