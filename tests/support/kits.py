"""A small assignment with everything that a kit can hold, and ways to use its kit."""

import json
import os
import subprocess
import sys
from textwrap import dedent

from mlgrade.files import write_atomic
from mlgrade.runners.open_assignment import open_folder

SECRET = "c0ffee" * 8
SOLUTION = '''\
"""Spread."""

import numpy as np


def _root_mean(squares):
    return float(np.sqrt(np.sum(squares) / len(squares)))


def centred(x):
    """x less its mean.

    Solution: a tell-tale hint.
    """
    return x - np.sum(x) / np.size(x)


def spread(x):
    """The standard deviation, σ."""
    return _root_mean(centred(x) ** 2)
'''
HALF_RIGHT = SOLUTION.replace("/ len(squares)", "/ (len(squares) - 1)")
FILES = {
    "assignment.toml": 'title = "Spread <& co>"\nfiles = ["stats.py"]\n',
    "solution/stats.py": SOLUTION,
    "checks.py": """\
        import stats
        from mlgrade import question

        def vectors(rng):
            return rng.normal(3, 2, size=rng.integers(5, 9))

        question(stats.centred, points=3.3, inputs=vectors)
        spread = question(stats.spread, points=6.7, inputs=vectors, uses=[stats.centred])
        """,
    "mistakes.py": """\
        import numpy as np
        from checks import spread

        @spread.mistake("You divided by n − 1.")
        def bessel(x):
            return float(np.std(x, ddof=1))
        """,
    "written.toml": """\
        [[question]]
        id = "why_square"
        title = "Why square?"
        points = 4
        prompt = 'Say why $x^2$ is used --> briefly.'
        rubric = '- 4 points: mentions the cancelling signs.'
        answer = 'Otherwise the deviations would add up to nothing.'
        """,
    "handout.md": """\
        # Spread

        ::: problem centred
        Subtract $\\bar{x}$.
        :::

        ::: written why_square
        :::

        Prose after the question.

        ::: problem spread
        :::

        ::: experiment heights
        Look.
        :::
        """,
    "experiments.py": '''\
        """Pictures."""

        from pathlib import Path

        import matplotlib.pyplot as plt
        import numpy as np


        def heights(work):
            """Centred heights."""
            x = np.loadtxt(Path(__file__).parent / "data" / "heights.csv")
            figure, axes = plt.subplots(figsize=(1, 1))
            axes.plot(work.centred(x))
            print(f"spread {work.spread(x):.3f}")
            return figure
        ''',
    "data/heights.csv": "1\n2\n6\n",
}


def write_folder(folder, files):
    for path, content in files.items():
        if content is not None:
            write_atomic(folder / path, dedent(content) if isinstance(content, str) else content)
    return folder


def small_key(parent, changes=None):
    """`changes` replaces files; None removes one."""
    return open_folder(write_folder(parent / "stats", FILES | (changes or {})), SECRET)


def fill_notebook(path, solution, answer="Signs cancel."):
    """The notebook at `path` with `solution` typed into its first stub's cell, as JSON."""
    notebook = json.loads(path.read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if source.startswith("def "):
            source, solution = solution, ""
        cell["source"] = source.replace("YOUR ANSWER HERE", answer)
    return notebook


def as_student(*arguments, cwd, stdin="", **variables):
    """Run Python with the installed packages, but without mlgrade and mlref."""
    # -S skips the .pth files that add a checkout.
    packages = [entry for entry in sys.path if entry.endswith("-packages")]
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
    environment = kept | {"PYTHONPATH": os.pathsep.join(packages), **variables}
    return subprocess.run(
        [sys.executable, "-S", *map(str, arguments)],
        cwd=cwd,
        env=environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
