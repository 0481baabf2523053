"""Times the marking app in Chromium, from a key to the painted page, in a large class.

    python benchmarks/marking.py [STUDENTS]

The class is made up, and every answer has its own formulas. The written questions are those of
`losses`. Four fifths of the marks are given beforehand, and a second marker acts before each key,
so that nothing the app has worked out is still valid.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from mlgrade.assignment.load import built_in
from mlgrade.classroom.marking import Marking
from mlgrade.classroom.store import Key, Mark

MLGRADE = [sys.executable, "-m", "mlgrade"]
ROUNDS = 60
CODE = "def double(x):\n    return 2 * x\n"
CHECKS = """import work
from mlgrade import question
question(work.double, points=10, inputs=lambda rng: rng.normal(size=3))
"""
STEP = r"So $v^\top H v = \sum_{i=1}^{N} c_i (x_i \cdot v)^2$, where $c_i \geq \frac{1}{N}$. "
TIME_A_KEY = """key => new Promise(resolve => {
    const start = performance.now();
    const watch = new MutationObserver(() => {
        if (document.body.ariaBusy === "true") return;
        watch.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    watch.observe(document.body, { attributes: true });
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def graded_class(root, size):
    files = {
        "hw/assignment.toml": 'title = "Benchmark"\nfiles = ["work.py"]\nparts.harder = false\n',
        "hw/solution/work.py": CODE,
        "hw/checks.py": CHECKS,
        "hw/written.toml": (built_in()["losses"] / "written.toml").read_text(encoding="utf-8"),
    }
    for number in range(size):
        files[f"class/s{number:04}/work.py"] = CODE
        files[f"class/s{number:04}/answers.md"] = "".join(
            f"### Answer: {question}\n\n"
            + "".join(STEP.replace("N", f"{number}{part}{step}") for step in range(5))
            + "\n\n"
            for part, question in enumerate(("hessians_psd", "separable_data", "hinge_kink"))
        )
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    command = [*MLGRADE, "grade-class", "hw", "class", "--out", "out"]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    return root / "out"


def mark_most(marking):
    values = {}
    for question, rubric in marking.rubrics.items():
        for number, student in enumerate(marking.order):
            if number % 5:
                items = dict.fromkeys(list(rubric.shown)[: number % 5], 1.0)
                values[Key("mark", student, question)] = Mark(
                    marking.stamp(student, question), items
                )
                values[Key("comment", student, question)] = f"Comment number {number % 40}."
    marking.store.write("Second", "marked most", values, marking.store.version)


def measure(link, marking):
    times = {"n": [], "1": []}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(link)
        page.keyboard.type("First\n")
        page.wait_for_selector("body[aria-busy=false]")
        for number in range(ROUNDS):
            for key, taken in times.items():
                time.sleep(0.3)  # the marker reads
                other = {Key("comment", marking.order[1], "hinge_kink"): f"Take {number}{key}."}
                marking.store.write("Second", "commented", other, sys.maxsize)
                taken.append(page.evaluate(TIME_A_KEY, key))
            if page.inner_text("#score") != "2":
                sys.exit("The key gave no mark.")
    return times


def main(size):
    with tempfile.TemporaryDirectory() as root:
        marking = Marking(graded_class(Path(root), size))
        mark_most(marking)
        command = [*MLGRADE, "mark", str(marking.folder.path), "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                times = measure(re.search(r"http\S+", server.stdout.readline())[0], marking)
            finally:
                server.terminate()
    for key, what in (("n", "next unmarked answer"), ("1", "give a rubric item")):
        median, high = statistics.median(times[key]), statistics.quantiles(times[key], n=20)[-1]
        print(f"{what}: median {median:.0f} ms, 95th percentile {high:.0f} ms ({size} students)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
