"""Shows mlgrade at work on a made-up class, through its real commands: python demo.py OUT

Every student here is invented, and their work is model-written: losses.py with a few edits.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

RIGHT = Path(__file__).with_name("losses.py").read_text(encoding="utf-8")

AVERAGED = ("2 * X.T @ (X @ w - y)", "2 * X.T @ (X @ w - y) / len(y)")
HALVED = ("return 2 * X.T @ X", "return X.T @ X")
MIRRORED = ("np.logaddexp(0, -z))\n", "np.logaddexp(0, z))\n")
NO_COLON = ("def hinge_loss(w, X, y):", "def hinge_loss(w, X, y)")
UNFINISHED = ("h = 1e-6", "raise NotImplementedError")
MISREMEMBERED = ("p * (1 - p)", "p * (1 - p**2)")

PROOF = """### Answer: hessians_psd

Both Hessians are X^T D X with D diagonal: 2 for squared error, p(1 - p) > 0 for cross entropy.
So v^T H v = sum_i D_ii (x_i . v)^2 >= 0, and it is 0 only when Xv = 0.

### Answer: separable_data

Each term log(1 + exp(-t m_i)) tends to 0 but stays positive, so the infimum is never attained.

### Answer: hinge_kink

Central differences give -x/2. That is a subgradient, and so is 0, so neither function has a bug.
"""
GUESS = """### Answer: hessians_psd

All the entries are positive, so the matrix is positive semi-definite.

### Answer: separable_data

### Answer: hinge_kink
"""


def edited(*edits):
    source = RIGHT
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def notebook(source):
    cells = [{"cell_type": "code", "source": text} for text in source.split("\n\n\n")]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


CLASS = {
    "Ada Example": {"losses.py": RIGHT, "answers.md": PROOF},
    "Bo Sample": {"losses.py": edited(AVERAGED), "answers.md": GUESS},
    "Cy Placeholder": {"losses.py": edited(MIRRORED)},
    "Di Fictional": {"losses.ipynb": notebook(edited(AVERAGED, MISREMEMBERED))},
    "Ed Invented": {"losses (1).py": RIGHT},
    "Flo Imaginary": {"losses.py": edited(NO_COLON, HALVED)},
    "Gus Pretend": {"losses.py": edited(AVERAGED, HALVED, UNFINISHED)},
    "Hal Madeup": {"losses.py": edited(MISREMEMBERED)},
    "Ivy Absent": {},
}


def write_class(out):
    """A folder for each student, and a gradebook as Canvas exports it."""
    roster = ["Student,ID,SIS Login ID,Section,Losses (501)", "Points Possible,,,,120"]
    for number, (name, files) in enumerate(CLASS.items(), 101):
        login = name.split()[0].lower()
        roster.append(f"{name},{number},{login},Made-up section,")
        for file, text in files.items():
            (out / "class" / login).mkdir(parents=True, exist_ok=True)
            (out / "class" / login / file).write_text(text, encoding="utf-8")
    (out / "roster.csv").write_text("\n".join(roster) + "\n", encoding="utf-8")


def main(out):
    write_class(out)
    # A made-up secret, so that the demo repeats exactly and never makes or uses a real course's.
    secret = out / "secret"
    secret.write_text("00" * 32, encoding="ascii")
    environment = {**os.environ, "MLGRADE_SECRET_FILE": str(secret)}

    def mlgrade(why, *arguments):
        arguments = list(map(str, arguments))
        print(f"\n# {why}\n$ mlgrade {shlex.join(arguments)}", flush=True)
        command = [sys.executable, "-m", "mlgrade", *arguments]
        if status := subprocess.run(command, env=environment).returncode:
            sys.exit(status)

    for login, why in (
        ("ada", "A correct submission."),
        ("bo", "A mean in place of a sum."),
        ("cy", "A wrong sigmoid, which costs nothing in the functions that call it."),
        ("flo", "A syntax error, which costs one function, and a missing factor."),
    ):
        mlgrade(why, "grade", "losses", out / "class" / login, "--brief")
    mlgrade("Audit the checks, then build the zips.", "build", "losses", "--out", out / "built")
    mlgrade(
        "Grade the class against the zip, as Gradescope would.",
        *("grade-class", out / "built" / "autograder.zip", out / "class"),
        *("--roster", out / "roster.csv", "--out", out / "grades"),
    )
    print(f"\nOpen {out / 'grades' / 'report.html'} in a browser.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python demo.py OUT")
    main(Path(sys.argv[1]))
