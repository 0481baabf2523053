"""One assignment of six functions and thirty checks, written out in each grader's own form.

A check is worth one point. In every form it makes the same two calls, to the same tolerance.
"""

import json
from pathlib import Path
from textwrap import indent

import nbformat
import numpy as np

SOLUTION = '''\
import numpy as np


def squared_error(w, X, y):
    """The sum of squared residuals."""
    return float(np.sum((X @ w - y) ** 2))


def squared_error_gradient(w, X, y):
    """Its gradient."""
    return 2 * X.T @ (X @ w - y)


def squared_error_hessian(w, X, y):
    """Its Hessian."""
    return 2 * X.T @ X


def probabilities(w, X, y):
    """The probability of each example's own label."""
    return 1 / (1 + np.exp(-y * (X @ w)))


def logistic_loss(w, X, y):
    """The sum of negative log-probabilities."""
    return float(np.sum(np.logaddexp(0, -y * (X @ w))))


def hinge_loss(w, X, y):
    """The sum of shortfalls from a margin of 1."""
    return float(np.sum(np.maximum(0, 1 - y * (X @ w))))
'''
SLIPS = [
    ("2 * X.T @ (X @ w - y)", "2 * X.T @ (X @ w - y) / len(y)"),
    ("2 * X.T @ X", "2 * X @ X.T"),
    ("np.exp(-y * (X @ w))", "np.exp(-y * (w @ X))"),
    ("np.maximum(0, 1 - y", "np.maximum(0, 1 + y"),
    ("return float(np.sum((X @ w - y) ** 2))", "raise NotImplementedError"),
]
PROBLEM = """\
def problem(k):
    rng = np.random.default_rng(k)
    n, d = 7 + 2 * k, 3 + k % 2
    return rng.normal(size=d), rng.normal(size=(n, d)), rng.choice([-1.0, 1.0], n)
"""
_SCOPE = {}
exec(SOLUTION + PROBLEM, _SCOPE)
NAMES = [name for name in _SCOPE if name not in ("__builtins__", "np", "problem")]
CHECKS = [
    (name, k, [np.asarray(_SCOPE[name](*_SCOPE["problem"](j))).tolist() for j in (k, k + 5)])
    for name in NAMES
    for k in range(5)
]


def student(number, *, mixed):
    """Source that differs for each student. In a mixed class, every other one has a slip."""
    source = SOLUTION.replace("(w, X, y):", f"(w, X, y, note_{number}={number}):")
    return source.replace(*SLIPS[number // 2 % len(SLIPS)]) if mixed and number % 2 else source


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def assertion(name, k, expected):
    calls = (
        f"{name}(*problem({j})), {value}" for j, value in zip((k, k + 5), expected, strict=True)
    )
    return "; ".join(f"np.testing.assert_allclose({call}, rtol=1e-6)" for call in calls) + "\n"


def _folder(folder):
    write(folder / "assignment.toml", 'title = "Benchmark"\nfiles = ["losses.py"]\n')
    write(folder / "solution/losses.py", SOLUTION)


def checks(names):
    """The part of checks.py that follows the definition of `problem`."""
    return f"""
import losses
from mlgrade import question

for name in {names}:
    asked = question(getattr(losses, name), points=5)
    for k in range(5):
        asked.cases(f"Case {{k}}", [problem(k), problem(k + 5)], points=1)
"""


def own(folder: Path):
    _folder(folder)
    write(folder / "checks.py", f"import numpy as np\n{PROBLEM}{checks(NAMES)}")


def suite(folder: Path):
    """Both gradescope-utils and mlgrade run this one."""
    _folder(folder)
    tests = [(f"{name}_{k}", assertion(name, k, expected)) for name, k, expected in CHECKS]
    write_tests(folder, f"import numpy as np\n{PROBLEM}", NAMES, tests)


def write_tests(folder, head, names, tests):
    """`tests` are the name and the one line of each."""
    methods = "".join(f"\n@weight(1)\ndef test_{name}(self):\n    {line}\n" for name, line in tests)
    top = f"""\
import unittest
from gradescope_utils.autograder_utils.decorators import weight
from losses import {", ".join(names)}
{head}
class Losses(unittest.TestCase):"""
    write(folder / "tests/test_losses.py", top + indent(methods, "    "))
    runner = """\
import sys
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

sys.path.insert(0, sys.argv[1])
JSONTestRunner(visibility="visible").run(unittest.defaultTestLoader.discover("tests"))
"""
    write(folder / "run_tests.py", runner)


def _cell(source, name, **flags):
    marks = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return nbformat.v4.new_code_cell(
        source, metadata={"nbgrader": marks | flags | {"grade_id": name}}
    )


def _notebook(cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def nbgrader_source(course: Path):
    cells = [_cell(SOLUTION, "work", solution=True), _cell(PROBLEM, "problem", locked=True)]
    cells += [_cell(assertion(*c), f"{c[0]}_{c[1]}", grade=True, points=1) for c in CHECKS]
    write(course / "source/losses/losses.ipynb", _notebook(cells))


def nbgrader_submission(course: Path, name, source):
    notebook = json.loads((course / "release/losses/losses.ipynb").read_text(encoding="utf-8"))
    notebook["cells"][0]["source"] = source
    write(course / "submitted" / name / "losses/losses.ipynb", json.dumps(notebook))


def otter_tests(folder: Path):
    for name in NAMES:
        head = "import numpy as np\nfrom otter.test_files import test_case\n\n"
        head += f"OK_FORMAT = False\nname = {name!r}\n{PROBLEM}"
        cases = (
            f"\n@test_case(points=1)\ndef test_{k}({name}):\n    {assertion(name, k, expected)}"
            for own_name, k, expected in CHECKS
            if own_name == name
        )
        write(folder / "tests" / f"{name}.py", head + "".join(cases))


def otter_submission(path: Path, source):
    write(path, _notebook([nbformat.v4.new_code_cell(source)]))
