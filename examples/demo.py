"""Shows mlgrade at work on a made-up class, through its real commands: python demo.py OUT

Every student here is invented, and their work is model-written: losses.py with a few edits.
"""

import base64
import io
import json
import math
import os
import shlex
import subprocess
import sys
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from rest_of_term import run_rest_of_term

RIGHT = Path(__file__).with_name("losses.py").read_text(encoding="utf-8")

AVERAGED = ("2 * X.T @ (X @ w - y)", "2 * X.T @ (X @ w - y) / len(y)")
HALVED = ("return 2 * X.T @ X", "return X.T @ X")
MIRRORED = ("np.logaddexp(0, -z))\n", "np.logaddexp(0, z))\n")
NO_COLON = ("def hinge_loss(w, X, y):", "def hinge_loss(w, X, y)")
UNFINISHED = ("h = 1e-6", "raise NotImplementedError")
MISREMEMBERED = ("p * (1 - p)", "p * (1 - p**2)")

PROOF = r"""### Answer: hessians_psd

1. Both Hessians are $X^\top D X$, with $D_{ii} = 2$ or $D_{ii} = p_i (1 - p_i) > 0$. For any $v$,

   $$v^\top H v = (Xv)^\top D (Xv) = \sum_{i=1}^n D_{ii} \, (x_i \cdot v)^2 \geq 0.$$

2. The sum is 0 only if $Xv = 0$, so $H$ is positive definite if $X$ has independent columns.
3. The loss is convex, so a point with $\nabla L(w) = 0$ is a global minimiser.

### Answer: separable_data

Each term $\log(1 + e^{-t m_i})$ tends to 0 but stays positive, so the infimum is never attained.

### Answer: hinge_kink

Central differences give $-x/2$. That is a subgradient, and so is 0, so neither function has a bug.
"""
ON_PAPER = [
    [
        "Question 1",
        r"$v^T H v = \sum_i c_i (x_i \cdot v)^2 \geq 0$",
        r"as $c_i = 2$ or $p_i(1-p_i)$",
    ],
    ["Question 2", r"$\log(1 + e^{-t m_i}) \to 0$", "but it is never 0, so there is no minimiser"],
]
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


def scan(pages, kind):
    """Lines of text as a PDF, or the one page as an image."""
    figures = [Figure(figsize=(6, 3)) for _ in pages]
    for figure, lines in zip(figures, pages, strict=True):
        figure.text(0.08, 0.9, "\n\n".join(lines), va="top", size=15, color="navy", family="serif")
    buffer = io.BytesIO()
    if kind == "pdf":
        with PdfPages(buffer, metadata={"CreationDate": None}) as document:
            for figure in figures:
                document.savefig(figure)
    else:
        figures[0].savefig(buffer, format=kind)
    return buffer.getvalue()


def notebook(source):
    """The code, and one answer with a plot under it."""
    figure = Figure(figsize=(4.5, 2.5), layout="tight")
    axes = figure.add_subplot(xlabel="t", ylabel="cross entropy")
    axes.plot([math.log1p(math.exp(-t)) for t in range(8)])
    figure.savefig(plot := io.BytesIO(), format="png")
    drawn = {"image/png": base64.b64encode(plot.getvalue()).decode()}
    answer = (
        "### Answer: separable_data\n\nAs the plot shows, the loss at $tw$ never stops falling."
    )
    cells = [
        *({"cell_type": "code", "source": text} for text in source.split("\n\n\n")),
        {"cell_type": "markdown", "source": "### Answer: hessians_psd\n### Answer: hinge_kink"},
        {"cell_type": "markdown", "source": answer},
        {"cell_type": "code", "source": "", "outputs": [{"data": drawn}]},
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


CLASS = {
    "Ada Example": {"losses.py": RIGHT, "answers.md": PROOF},
    "Bo Sample": {"losses.py": edited(AVERAGED), "answers.md": GUESS},
    "Cy Placeholder": {"losses.py": edited(MIRRORED), "written.pdf": scan(ON_PAPER, "pdf")},
    "Di Fictional": {"losses.ipynb": notebook(edited(AVERAGED, MISREMEMBERED))},
    "Ed Invented": {"losses.py": edited(HALVED), "losses (1).py": RIGHT},
    "Flo Imaginary": {"losses.py": edited(NO_COLON, HALVED)},
    "Gus Pretend": {"losses.py": edited(AVERAGED, HALVED, UNFINISHED)},
    "Hal Madeup": {"losses.py": edited(MISREMEMBERED), "photo.jpg": scan(ON_PAPER[:1], "jpg")},
    "Ivy Absent": {},
}


def write_class(out):
    """A folder for each student, and a gradebook as Canvas exports it."""
    roster = ["Student,ID,SIS Login ID,Section,Losses (501)", "Points Possible,,,,120"]
    for number, (name, files) in enumerate(CLASS.items(), 101):
        login = name.split()[0].lower()
        roster.append(f"{name},{number},{login},Made-up section,")
        for file, content in files.items():
            (out / "class" / login).mkdir(parents=True, exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (out / "class" / login / file).write_bytes(data)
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
    run_rest_of_term(out, mlgrade)
    print("\nTo mark the first homework in a browser, run:")
    print(shlex.join([sys.executable, "-m", "mlgrade", "mark", str(out / "grades")]))
    print(f"Open {out / 'grades' / 'report.html'} for that homework,")
    print(f"and {out / 'term' / 'gradebook.html'} for the term.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python demo.py OUT")
    main(Path(sys.argv[1]))
