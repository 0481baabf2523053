"""A two-question assignment and a made-up class, graded through the real command."""

import csv
from textwrap import dedent

from support.assignments import PAIR, run, write_assignment

RIGHT = dedent(PAIR)
TRIPLED = RIGHT.replace("2 * x", "3 * x")
ODD = RIGHT.replace("2 * x", "np.cos(x) + x**2")

# What `total` returns can make the grader itself die or wait, which no real check would allow.
CHECKS = """
    import os, pathlib, time
    import work
    from mlgrade import expect_close, question

    def vectors(rng):
        return rng.normal(size=rng.integers(3, 9))

    double = question(work.double, points=10, inputs=vectors, plot="curve")
    total = question(work.total, points=10, inputs=vectors)

    @double.mistake("You tripled it.")
    def tripled(x):
        return 3 * x

    @total.check(points=2, hidden=True)
    def adds(student, rng):
        '''It adds up a secret vector.'''
        x = vectors(rng)
        value = student(x)
        if isinstance(value, str):
            order, path = value.split(":", 1)
            with open(path, "a") as log:
                print(os.getpid(), file=log)
            first = len(pathlib.Path(path).read_text().split()) == 1
            if order == "wait":
                time.sleep(60 * first)
            elif order == "die" or first:
                os._exit(1)
        expect_close(value, x.sum())
"""
WRITTEN = """
[[question]]
id = "why"
title = "Why double?"
points = 5
prompt = 'Explain $2x$.'
rubric = 'RUBRIC: mentions $x + x$.'
answer = 'MODEL ANSWER'
"""


def ordering(order, log):
    """A submission that makes the grader "die", "die once" or "wait", and note it in `log`."""
    return RIGHT + f"\ndef total(x):\n    return {f'{order}:{log}'!r}\n"


class Course:
    def __init__(self, folder, students, toml=""):
        self.folder, self.source, self.out = folder, folder / "class", folder / "out"
        self.assignment = write_assignment(folder / "pair", checks=CHECKS, toml=toml)
        (self.assignment / "written.toml").write_text(WRITTEN, encoding="utf-8")
        for student, files in students.items():
            self.hand_in(student, files)

    def hand_in(self, student, files):
        (self.source / student).mkdir(parents=True, exist_ok=True)
        for name, text in ({"work.py": files} if isinstance(files, str) else files).items():
            (self.source / student / name).write_text(text, encoding="utf-8")

    @property
    def command(self):
        return ["grade-class", str(self.assignment), str(self.source), "--out", str(self.out)]

    def grade(self, *options, status=0, **keywords):
        done = run(*self.command, *options, cwd=self.folder, **keywords)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    def column(self, name="score"):
        with (self.out / "grades.csv").open(encoding="utf-8", newline="") as file:
            return {row["student"]: row[name] for row in csv.DictReader(file)}

    def files(self):
        paths = (p for p in self.out.rglob("*.*") if p.is_file())
        return {p.relative_to(self.out).as_posix(): p.read_bytes() for p in paths}

    def edit(self, name, old, new):
        text = (self.assignment / name).read_text(encoding="utf-8")
        assert old in text
        (self.assignment / name).write_text(text.replace(old, new), encoding="utf-8")
