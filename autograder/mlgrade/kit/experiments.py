"""`python experiments.py`: runs the author's experiments on the student's functions."""

import argparse
import os
import runpy
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from mlgrade.errors import StaffError
from mlgrade.files import module_name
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
    os.chdir(kit)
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
    said: set[str] = set()

    def say(notes: Iterable[str]) -> None:
        """Without these, a function that a syntax error took is only a NameError."""
        for note in notes:
            if note not in said:
                said.add(note)
                print(f"Note: {note}")

    say(submission.notes)
    modules = [module_name(file) for file in submission.found if file.endswith(".py")]
    homes = {name: module for module in modules[::-1] for name in submission.defined(module)}
    homes |= {question.name: question.module for question in opened.assignment.questions}
    asked = {question.name for question in opened.assignment.questions}
    functions: dict[str, Any] = {}

    def get(name: str) -> Any:
        if name not in functions:
            module = homes.get(name, modules[0])
            if obstacle := submission.obstacle(module, name):
                raise NotReady(obstacle.message)
            # Each load starts afresh, so load the questions together, and anything else on demand.
            wanted = {m: [n for n in {*asked, name} if homes.get(n, module) == m] for m in modules}
            loaded = load_here(submission, wanted)
            say(loaded.failures)
            for each in {*asked, name}:
                scope = vars(loaded.modules[homes[each]]) if homes.get(each) in modules else {}
                functions.update({each: scope[each]} if each in scope else {})
            if name not in functions:
                raise NotReady(" ".join([f"{name} could not be loaded.", *loaded.failures]))
        return functions[name]

    return Functions(get)
