"""Times a class on a pandas and on a torch assignment, against gradescope-utils. Linux only.

Each has six functions and thirty checks of two calls, as the numpy one in forms.py has.
"""

import argparse
import shutil
import sys
from textwrap import indent
from typing import NamedTuple

import forms
import graders


class Homework(NamedTuple):
    imports: str
    parameters: str
    bodies: dict[str, str]
    problem: str  # the body of problem(k), which returns the arguments
    assertion: str  # with {got} and {expected}


HOMEWORK = {
    "pandas": Homework(
        "import numpy as np\nimport pandas as pd\n",
        "table",
        {
            "group_means": "table.groupby('kind')['x'].mean()",
            "counts": "table['kind'].value_counts().sort_index()",
            "standardised": "(table[['x', 'y']] - table[['x', 'y']].mean()) / table['x'].std()",
            "largest": "table.nlargest(3, 'y')",
            "with_ratio": "table.assign(ratio=table['x'] / table['y'])",
            "positive": "table[table['x'] > 0]",
        },
        "rng = np.random.default_rng(k)\nx, y = rng.normal(size=(2, 20 + k))\n"
        "return (pd.DataFrame({'kind': rng.choice(list('abc'), len(x)), 'x': x, 'y': y}),)\n",
        "pd.testing.assert_frame_equal(pd.DataFrame({got}), pd.DataFrame({expected}))",
    ),
    "torch": Homework(
        "import torch\n",
        "w, X, y",
        {
            "squared_error": "((X @ w - y) ** 2).sum()",
            "squared_error_gradient": "2 * X.T @ (X @ w - y)",
            "squared_error_hessian": "2 * X.T @ X",
            "probabilities": "torch.sigmoid(y * (X @ w))",
            "logistic_loss": "torch.nn.functional.softplus(-y * (X @ w)).sum()",
            "hinge_loss": "torch.relu(1 - y * (X @ w)).sum()",
        },
        "rng, n, d = torch.Generator().manual_seed(k), 7 + 2 * k, 3 + k % 2\n"
        "w, X, y = (torch.randn(size, generator=rng) for size in ((d,), (n, d), (n,)))\n"
        "return w, X, y.sign()\n",
        "torch.testing.assert_close({got}, {expected})",
    ),
}

# What the tests and the student's code cost by themselves: no start-up, no isolation, no output.
FLOOR = """
import sys, time, unittest

def run_tests():
    assert unittest.defaultTestLoader.discover("tests").run(unittest.TestResult()).wasSuccessful()

sys.path.insert(0, sys.argv[1])
run_tests()
start = time.perf_counter()
for _ in range(20):
    run_tests()
print((time.perf_counter() - start) / 20)
"""


def floor(students):
    """The seconds that no grader which runs the suite's own code can beat, on these cores."""

    def one_student(_):
        command = (sys.executable, "-c", FLOOR, graders.WORK / "class/s0000")
        return float(graders.run(*command, cwd=graders.WORK / "suite", OMP_NUM_THREADS="1"))

    return min(graders.in_parallel(one_student, range(graders.CORES))) * students / graders.CORES


def functions(homework, extra="", prefix=""):
    return homework.imports + "".join(
        f"\n\ndef {prefix}{name}({homework.parameters}{extra}):\n    return {body}\n"
        for name, body in homework.bodies.items()
    )


def write_forms(library, homework):
    problem = f"\n\ndef problem(k):\n{indent(homework.problem, '    ')}"
    for form in graders.FORMS:
        settings = f'title = "Benchmark"\nfiles = ["losses.py"]\nrequirements = ["{library}"]\n'
        forms.write(graders.WORK / form / "assignment.toml", settings)
        forms.write(graders.WORK / form / "solution/losses.py", functions(homework))
    checks = forms.checks(list(homework.bodies))
    forms.write(graders.WORK / "own/checks.py", homework.imports + problem + checks)
    tests = [
        (
            f"{name}_{k}",
            "; ".join(
                homework.assertion.format(
                    got=f"{name}(*problem({j}))", expected=f"right_{name}(*problem({j}))"
                )
                for j in (k, k + 5)
            ),
        )
        for name in homework.bodies
        for k in range(5)
    ]
    head = functions(homework, prefix="right_") + problem
    forms.write_tests(graders.WORK / "suite", head, homework.bodies, tests)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument(
        "--sample", type=int, help="time gradescope-utils on this many students, and scale that up"
    )
    options = parser.parse_args()
    for library, homework in HOMEWORK.items():
        shutil.rmtree(graders.WORK, ignore_errors=True)
        write_forms(library, homework)
        sizes = {"class": options.students, "sample": options.sample or options.students}
        for folder, size in sizes.items():
            for n in range(size):
                source = functions(homework, f", note_{n}={n}")
                forms.write(graders.WORK / folder / f"s{n:04}/losses.py", source)
        runs = {
            label: graders.mlgrade(form, graders.WORK / "class")
            for form, label in graders.FORMS.items()
        }
        seconds, scores = graders.gradescope_utils(graders.WORK / "sample")
        runs["gradescope-utils"] = seconds * sizes["class"] / sizes["sample"], scores
        if any(set(scores.values()) != {30} for _, scores in runs.values()):
            raise SystemExit(f"A right answer lost points with {library}: {runs}")
        times = {label: seconds for label, (seconds, _) in runs.items()}
        times["the suite alone, in a warm process"] = floor(options.students)
        graders.table(f"{options.students} passing, {library}", times)


if __name__ == "__main__":
    main()
