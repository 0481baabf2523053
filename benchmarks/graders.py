"""Times mlgrade, gradescope-utils, nbgrader and otter-grader on one assignment. Linux only.

Every figure is the wall-clock time of whole commands, on all cores with one BLAS thread each.
The run stops if two graders disagree on a score. docs/benchmarks.md has the results.
"""

import argparse
import contextlib
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forms

OUT = Path(__file__).resolve().parents[1] / "out/bench"
WORK = OUT / "work"
CORES = len(os.sched_getaffinity(0))
MLGRADE = (sys.executable, "-m", "mlgrade")
NBGRADER = (sys.executable, "-m", "nbgrader")
OTTER = OUT / "otter-env/bin/otter"
FORMS = {"own": "mlgrade, own form", "suite": "mlgrade, unchanged suite"}


def run(*command, cwd=WORK, **variables):
    path = f"{Path(command[0]).parent}:{os.environ['PATH']}"  # where notebooks find their kernel
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PATH": path, **variables}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # every grader may cache its own bytecode
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def timed(action, *args):
    start = time.perf_counter()
    result = action(*args)
    return time.perf_counter() - start, result


def in_parallel(action, items):
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(action, items))


def make_class(size, *, mixed):
    folder = WORK / f"class-{size}{'-mixed' * mixed}"
    for number in range(size):
        forms.write(folder / f"s{number:04}/losses.py", forms.student(number, mixed=mixed))
    return folder


def students(folder):
    return sorted(folder.iterdir())


def column(path, key, value):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row[key]: float(row[value]) for row in csv.DictReader(file)}


# Each grader prepares what it needs, and returns the seconds that grading took and the scores.


def mlgrade(form, folder, *, again=False):
    out = WORK / f"out-{form}-{folder.name}"
    if not again:
        shutil.rmtree(out, ignore_errors=True)
    seconds, _ = timed(run, *MLGRADE, "grade-class", form, folder, "--out", out)
    return seconds, column(out / "grades.csv", "student", "score")


def suite_score(student):
    return json.loads(run(sys.executable, "run_tests.py", student, cwd=WORK / "suite"))["score"]


def gradescope_utils(folder):
    for cache in folder.glob("*/__pycache__"):
        shutil.rmtree(cache)
    seconds, scores = timed(in_parallel, suite_score, students(folder))
    return seconds, {path.name: score for path, score in zip(students(folder), scores, strict=True)}


def nbgrader(folder):
    """nbgrader grades serially, so each core gets a course with its share of the class."""
    courses = [WORK / f"nbgrader-{folder.name}-{core}" for core in range(CORES)]
    for core, course in enumerate(courses):
        forms.nbgrader_source(course)
        run(*NBGRADER, "generate_assignment", "losses", cwd=course)
        for student in students(folder)[core::CORES]:
            forms.nbgrader_submission(course, student.name, (student / "losses.py").read_text())
    seconds, _ = timed(in_parallel, lambda c: run(*NBGRADER, "autograde", "losses", cwd=c), courses)
    scores = {}
    for course in courses:
        run(*NBGRADER, "export", cwd=course)
        scores |= column(course / "grades.csv", "student_id", "score")
    return seconds, scores


def otter(folder):
    home = WORK / f"otter-{folder.name}"
    forms.otter_tests(home)
    run(OTTER, "generate", "--no-requirements", "--output-path", "autograder.zip", cwd=home)
    for student in students(folder):
        forms.otter_submission(home / student.name / "a.ipynb", (student / "losses.py").read_text())

    def score(student):
        run(
            OTTER, "run", "--no-logo", "-a", "../autograder.zip", "a.ipynb", cwd=home / student.name
        )
        tests = json.loads((home / student.name / "results.json").read_text())["tests"]
        return student.name, sum(test.get("score", 0) for test in tests)

    seconds, scores = timed(in_parallel, score, students(folder))
    return seconds, dict(scores)


def compare(title, folder, repeats, slow):
    """Rounds alternate between the fast graders, so that a slow spell is shared among them."""
    fast = {label: lambda f, form=form: mlgrade(form, f) for form, label in FORMS.items()}
    fast["gradescope-utils"] = gradescope_utils
    rounds = [{label: grader(folder) for label, grader in fast.items()} for _ in range(repeats)]
    seconds = {label: statistics.median(r[label][0] for r in rounds) for label in fast}
    results = [result for each in rounds for result in each.values()]
    for label, grader in slow.items():
        results.append(grader(folder))
        seconds[label] = results[-1][0]
    if any(scores != results[0][1] for _, scores in results):
        sys.exit(f"The graders disagree on {folder.name}: {[scores for _, scores in results]}")
    mean = statistics.mean(results[0][1].values())
    table(f"{title} (all agree; mean score {mean:.1f} of 30)", seconds)
    return seconds


def table(title, seconds):
    print(f"\n| {title} | Seconds | Against gradescope-utils |\n|---|---|---|")
    for label, value in seconds.items():
        print(f"| {label} | {value:.3g} | {value / seconds['gradescope-utils']:.2f} |", flush=True)


def one_submission(student, repeats):
    commands = {"gradescope-utils": lambda: suite_score(student)}
    for form, label in FORMS.items():
        run(*MLGRADE, "build", form, "--out", f"built-{form}")
        root = WORK / f"gradescope-{form}"
        zipfile.ZipFile(WORK / f"built-{form}/autograder.zip").extractall(root / "source")
        shutil.copytree(student, root / "submission")
        run(sys.executable, "-m", "compileall", "-q", root / "source")  # as setup.sh does
        commands[f"{label}: `run_autograder`"] = lambda root=root: run(
            "/bin/bash", "source/run_autograder", cwd=root, MLGRADE_PYTHON=sys.executable
        )
    zipfile.ZipFile(WORK / "built-own/student.zip").extractall(WORK / "kit")
    shutil.copy(student / "losses.py", WORK / "kit")
    commands[f"{FORMS['own']}: `check.py`"] = lambda: run(sys.executable, "kit/check.py")
    commands["`import numpy` alone"] = lambda: run(sys.executable, "-c", "import numpy")
    rounds = [{k: timed(action)[0] for k, action in commands.items()} for _ in range(repeats + 1)]
    for form in FORMS:
        results = json.loads((WORK / f"gradescope-{form}/results/results.json").read_text())
        if results["score"] != 30:
            sys.exit(f"The zip of the {form} form gave {results['score']} of 30.")
    table("One submission", {k: statistics.median(r[k] for r in rounds[1:]) for k in commands})


def megabytes_below(pid):
    """The proportional set size of all descendants, so that shared pages count once."""
    total = 0.0
    with contextlib.suppress(OSError):  # workers come and go while this reads
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in file.read_text().split():
                lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
                total += sum(int(x.split()[1]) for x in lines if x.startswith("Pss:")) / 1024
                total += megabytes_below(child)
    return total


def with_peak(pause, action, *args):
    """The action's result, and the most memory seen below this process, every `pause` seconds."""
    with ThreadPoolExecutor(1) as pool:
        running, peak = pool.submit(action, *args), 0.0
        while not running.done():
            peak = max(peak, megabytes_below(os.getpid()))
            time.sleep(pause)
    return running.result(), peak


def scaling(small, first):
    large = make_class(10 * len(students(small)), mixed=False)
    print("\n| | Ten times the class | Peak memory, all processes | Unchanged regrade |")
    print("|---|---|---|---|")
    for form, label in FORMS.items():
        (big, _), peak = with_peak(1, mlgrade, form, large)
        again = statistics.median(mlgrade(form, small, again=True)[0] for _ in range(3))
        print(
            f"| {label} | {big:.3g} s ({big / first[label]:.1f} times) | {peak:.0f} MB "
            f"| {again:.2g} s ({again / first[label]:.2f} of the first run) |"
        )


def course():
    """The whole commands that staff run on the built-in assignments."""
    print("\n| Assignment | `grade`, the reference | `audit` | Peak memory, `rehearse` |")
    print("|---|---|---|---|")
    for name in sorted(path.name for path in (OUT.parents[1] / "assignments").iterdir()):
        run(*MLGRADE, "new", f"copy-{name}", "--from", name)
        grading = [timed(run, *MLGRADE, "grade", name, f"copy-{name}/solution") for _ in range(3)]
        if any("Total: 100 / 100" not in printed for _, printed in grading):
            sys.exit(f"The reference of {name} lost points.")
        audit, _ = timed(run, *MLGRADE, "audit", name)
        run(*MLGRADE, "build", name, "--out", f"built-{name}")
        rehearsal = ("rehearse", f"built-{name}/autograder.zip", f"built-{name}/solution")
        _, peak = with_peak(0.01, run, *MLGRADE, *rehearsal)
        seconds = statistics.median(seconds for seconds, _ in grading)
        print(f"| {name} | {seconds:.2g} s | {audit:.2g} s | {peak:.0f} MB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only mlgrade and gradescope-utils")
    parser.add_argument("--students", type=int, default=200)
    options = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    forms.own(WORK / "own")
    forms.suite(WORK / "suite")
    if not options.quick and not OTTER.exists():  # pip cannot resolve it beside nbgrader
        run(sys.executable, "-m", "venv", OTTER.parents[1])
        run(OTTER.with_name("pip"), "install", "otter-grader[grading]==7.0.0", "numpy")
    passing = make_class(options.students, mixed=False)
    repeats = 1 if options.quick else 3
    one_submission(students(passing)[0], 7 * repeats)
    slow = {} if options.quick else {"nbgrader": nbgrader}
    first = compare(f"{options.students} passing", passing, repeats, slow)
    compare(f"{options.students} mixed", make_class(options.students, mixed=True), repeats, {})
    if not options.quick:
        compare("20 mixed", make_class(20, mixed=True), repeats, {**slow, "otter-grader": otter})
        scaling(passing, first)
        course()


if __name__ == "__main__":
    main()
