"""`python experiments.py`: runs the author's experiments on the student's functions."""

import argparse
import os
import runpy
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlgrade.errors import StaffError
from mlgrade.grading.doubts import load_notes
from mlgrade.kit.command import run
from mlgrade.kit.contents import find_work, load_here, manifest, open_kit, pick, with_written
from mlgrade.kit.live import show_traceback


class NotReady(Exception):
    """A function that an experiment needs cannot be used yet."""


class Functions:
    """The student's functions as attributes, as an experiment expects of a module."""

    def __init__(self, get: Callable[[str], Any]) -> None:
        self._get = get

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._get(name)


def draw(kit: Path, name: str, work: Functions, /, **settings: Any) -> Any:
    """The experiment's figure; or None, after saying what stopped it."""
    import matplotlib.pyplot as plt

    before = set(plt.get_fignums())
    try:
        functions = runpy.run_path(str(kit / "experiments.py"), run_name="experiments")
        return functions[name](work, **settings)
    except NotReady as error:
        print(f"{name} cannot run yet: {error}")
    except NotImplementedError as error:
        unfinished = traceback.extract_tb(error.__traceback__)[-1].name
        print(f"{name} needs {unfinished}, which is not implemented yet.")
    except Exception as error:
        if type(error).__name__ == "BdbQuit":
            raise
        show_traceback(error)
        print(f"{name} stopped. Do the functions that it uses pass their checks?")
    for number in set(plt.get_fignums()) - before:
        plt.close(number)
    return None


def main(kit: Path) -> int:
    parser = argparse.ArgumentParser(
        "python experiments.py", description="Run experiments, and save their figures."
    )
    parser.add_argument("name", nargs="*", help="an experiment; all of them by default")
    parser.add_argument("--file", type=Path, metavar="PATH", help="use the work in this file")
    options = parser.parse_args()
    return run(lambda: _save_all(kit, options.file or kit, options.name))


def _save_all(kit: Path, path: Path, names: list[str]) -> int:
    known = list(manifest(kit).experiments)
    chosen = [pick("experiment", name, known) for name in names] or known
    os.environ["MPLBACKEND"] = "Agg"  # which needs no display
    import matplotlib.pyplot as plt

    work = _work_on_disk(kit, path)
    status = 0
    for name in chosen:
        print(f"== {name}")
        if (figure := draw(kit, name, work)) is None:
            status = 1
            continue
        target = kit / "figures" / f"{name}.png"
        try:
            target.parent.mkdir(exist_ok=True)
            figure.savefig(target, dpi=120)
        except OSError as error:
            raise StaffError(f"Cannot write {target}: {error.strerror}.") from None
        plt.close(figure)
        print(f"Saved {target}")
    return status


def _work_on_disk(kit: Path, path: Path) -> Functions:
    opened = with_written(open_kit(kit), ())
    submission = find_work(opened, path)
    if submission.problem:
        raise StaffError(submission.problem)
    loaded = load_here(submission)
    # Without these, a function that a syntax error took is only a NameError.
    for note in (*submission.notes, *load_notes(submission, loaded.result)):
        print(f"Note: {note}")
    modules = list(submission.program.graded)
    homes = {name: module for module in modules[::-1] for name in vars(loaded.modules[module])}
    homes |= {question.name: question.module for question in opened.assignment.questions}

    def get(name: str) -> Any:
        try:
            return loaded.get(homes.get(name, modules[0]), name)
        except NameError as error:
            raise NotReady((loaded.explain(error) or ("", str(error)))[1]) from None

    return Functions(get)
