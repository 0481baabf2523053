"""From a name, a folder or a built zip to an Assignment."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from mlgrade.assignment.authoring import Draft, adding_up, drafts
from mlgrade.assignment.config import Config, read_config, read_written, setting_place, suggestion
from mlgrade.assignment.model import Assignment, Question
from mlgrade.assignment.parts import blanked, check_parts
from mlgrade.assignment.solution import (
    as_handed_in,
    keeps_figures,
    make_workspace,
    read_given,
    with_scaffolds,
)
from mlgrade.assignment.variables import solution_modules
from mlgrade.errors import NotInstalled, StaffError, blame
from mlgrade.files import module_name, read_data, working_in
from mlgrade.sandbox.networks import is_network

_ENGINE = Path(__file__).resolve().parents[1]
_AUTHORED = ("public", "checks", "mistakes", "variants")


def built_in() -> dict[str, Path]:
    """The folders of the assignments that come with mlgrade, in a wheel or in a checkout."""
    course = _ENGINE / "course"
    course = course if course.is_dir() else _ENGINE.parents[1] / "assignments"
    return {path.parent.name: path.parent for path in sorted(course.glob("*/assignment.toml"))}


def locate(name: str) -> Path:
    """The folder or zip that a command's ASSIGNMENT means. A folder here beats a built-in name."""
    path = Path(name)
    if path.is_file():
        return path.parent if path.name == "assignment.toml" else path
    if (path / "assignment.toml").is_file():
        return path
    known = built_in()
    if name in known:
        return known[name]
    if path.is_dir():
        raise StaffError(f"The folder {name} has no assignment.toml.")
    raise StaffError(
        f"Unknown assignment '{name}': not a folder, a zip or one of {', '.join(known)}."
        + suggestion(name, list(known))
    )


def load(folder: Path, *, variants: bool = True) -> Assignment:
    """Read a folder's settings, and its checks.py if it has one. An error comes with its line."""
    folder = folder.resolve()
    config = read_config(folder)
    check_parts(folder, config)
    assignment = Assignment(
        name=config.name or folder.name,
        folder=folder,
        config=config,
        written=read_written(folder, lambda t: blanked(t, config.parts, folder / "written.toml")),
        data=read_data(folder),
        given=read_given(folder, config),
    )
    if config.notebook:
        from mlgrade.assignment.notebook import with_notebook

        return with_notebook(assignment)
    if not (folder / "checks.py").is_file():
        return assignment
    heard: list[Draft] = []
    workspace = make_workspace(assignment)
    with _importing(folder, config, heard, workspace), working_in(workspace):
        with as_handed_in(folder / "solution", workspace):
            modules = _solution(folder, config)
        solution_modules.set(dict(modules))
        parts = [name for name, on in config.parts.items() if on]
        for name in (*(_AUTHORED if variants else _AUTHORED[:-1]), *parts):
            if (folder / f"{name}.py").is_file():
                modules[name] = importlib.import_module(name)
        given = (module_name(file) for file in assignment.given if file.endswith(".py"))
        modules |= {name: sys.modules[name] for name in given if name in sys.modules}
    if not heard:
        raise StaffError(f"{folder / 'checks.py'}: it asks no question.")
    if any(map(_uses_torch, modules.values())):
        sys.modules["torch"].set_num_threads(1)  # as in a worker; and a fork would hang on a pool
        config = replace(config, limits=read_config(folder, torch=True).limits)
        assignment = replace(assignment, config=config)
    questions = []
    for draft in heard:
        try:
            question = _linked(draft, heard, modules, config)
            questions.append(replace(question, workspace=workspace))
        except ValueError as error:
            raise StaffError(f"{draft.where}: {error}.") from None
    _check_helpers(questions, {draft.name: draft.where for draft in heard}, config)
    _check_figures(assignment, questions, {draft.name: draft.where for draft in heard})
    assignment = replace(assignment, draws=keeps_figures(assignment, questions))
    kept, dropped = _adjust(questions, config, folder)
    return with_scaffolds(replace(assignment, questions=kept, dropped=dropped, modules=modules))


@contextlib.contextmanager
def _importing(folder: Path, config: Config, heard: list[Draft], workspace: str) -> Iterator[None]:
    """Let the author's files import each other by plain names, which the next assignment reuses."""
    paths = [str(folder / "solution"), str(folder)]
    names = {Path(name).stem for path in paths if os.path.isdir(path) for name in os.listdir(path)}
    names -= {(config.reference or "").partition(".")[0], *sys.stdlib_module_names}
    shadowed = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    token, writes = drafts.set(heard), sys.dont_write_bytecode
    sys.path[:0] = paths
    sys.dont_write_bytecode = True  # a cached file could hide an edit made within the second
    try:
        yield
    except StaffError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name and config.needs(error.name):
            raise NotInstalled(
                f"'{config.title}' needs {error.name}, which is not installed. "
                f"Run: python -m pip install {' '.join(map(_quoted, config.requirements))}"
            ) from None
        message = blame(error, folder)
        raise StaffError(f"{folder}{os.sep if ', line ' in message else ': '}{message}") from None
    finally:
        drafts.reset(token)
        sys.dont_write_bytecode = writes
        for path in paths:
            sys.path.remove(path)
            sys.path_importer_cache.pop(path, None)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in names and _is_under(module, folder, workspace):
                del sys.modules[name]
        sys.modules.update(shadowed)


def _quoted(requirement: str) -> str:
    """For any shell, Windows' too."""
    return '"' + requirement.replace('"', "'") + '"'


def _is_under(module: ModuleType, folder: Path, workspace: str) -> bool:
    file = getattr(module, "__file__", None)
    return file is None or any(Path(file).is_relative_to(f) for f in (folder, workspace or folder))


def _solution(folder: Path, config: Config) -> dict[str, ModuleType]:
    files = [file for file in config.files if file.endswith(".py")]
    if not files:
        raise StaffError(f"{setting_place(folder, 'files')}: `files` names no .py file.")
    if config.reference:
        if len(files) != 1:
            raise StaffError(
                f"{setting_place(folder, 'files')}: `reference` needs one .py in `files`."
            )
        try:
            return {module_name(files[0]): importlib.import_module(config.reference)}
        except ModuleNotFoundError as error:
            raise StaffError(f"{setting_place(folder, 'reference')}: {error}.") from None
    for file in files:
        if not (folder / "solution" / file).is_file():
            raise StaffError(f"{setting_place(folder, file)} names {file}, which solution/ lacks.")
    return {module_name(file): importlib.import_module(module_name(file)) for file in files}


def _linked(
    draft: Draft, drafts: list[Draft], modules: dict[str, ModuleType], config: Config
) -> Question:
    """The question, with what only the whole assignment shows: its files, and its chains."""
    question = draft.finish(config)
    module = question.module
    if not question.variable:
        module = _home(question.name, question.reference, modules, config)
    homes = {question.name: module}
    if question.after:
        homes[question.after] = _home(question.after, draft.after, modules, config)
    forward = [other.name for other in drafts if draft.after and other.reference is draft.after]
    return replace(
        question,
        module=module,
        stages=tuple(replace(s, module=s.module and homes[s.name]) for s in question.stages),
        uses=tuple(dict.fromkeys([*question.uses, *forward])),
        returns_cache=question.returns_cache or any(o.after is draft.reference for o in drafts),
        torch=config.needs("torch") or any(map(_uses_torch, modules.values())),
    )


def _home(name: str, value: object, modules: dict[str, ModuleType], config: Config) -> str:
    """Which of the student's files holds a function or a class."""
    files = map(module_name, config.files)
    homes = [file for file in files if getattr(modules.get(file), name, None) is value]
    if not homes:
        raise ValueError(f"{name} is not in the solution of {', '.join(config.files)}")
    return value.__module__ if value.__module__ in homes else homes[0]


def _uses_torch(module: ModuleType) -> bool:
    origins = (
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        for value in (vars(module).values() if "torch" in sys.modules else ())
    )
    return any(str(origin).partition(".")[0] == "torch" for origin in origins)


def _check_figures(
    assignment: Assignment, questions: list[Question], places: dict[str, str]
) -> None:
    ids = [written.id for written in assignment.written]
    for question in questions:
        if (name := question.drawn_for) and name not in ids:
            problem = f"written.toml has no question '{name}'.{suggestion(name, ids)}"
            raise StaffError(f"{places[question.name]}: {problem}")


def _check_helpers(questions: list[Question], places: dict[str, str], config: Config) -> None:
    networks = {question.name for question in questions if is_network(question.reference)}
    uses = {question.name: question.uses for question in questions}

    def follow(path: tuple[str, ...]) -> None:
        where = places[path[-1]]
        for helper in uses[path[-1]]:
            if helper not in uses:
                raise StaffError(f"{where}: {path[-1]} uses {helper}, which is not a question.")
            if helper in networks and not config.reference_beside:
                raise StaffError(
                    f"{where}: to stand in for a student's {helper}, the solution's must run in "
                    "their process. Set `reference_beside = true` in assignment.toml, or take "
                    f"{helper} out of `uses`."
                )
            if any(question.variable and question.name == helper for question in questions):
                raise StaffError(f"{where}: {helper} is a variable, and `uses` takes functions.")
            if helper in path:
                circle = " → ".join((*path, helper))
                raise StaffError(f"{where}: `uses` goes round in a circle: {circle}.")
            follow((*path, helper))

    for name in uses:
        follow((name,))


def _adjust(
    questions: list[Question], config: Config, folder: Path
) -> tuple[tuple[Question, ...], tuple[Question, ...]]:
    names = [question.name for question in questions]
    for name in config.questions:
        if name not in names:
            raise StaffError(
                f"{setting_place(folder, name)}: [questions.{name}] is not a question."
                + suggestion(name, names)
            )
    kept, dropped = [], []
    for question in questions:
        change = config.questions.get(question.name)
        if change and change.drop:
            dropped.append(question)
        elif change and change.points is not None:
            kept.append(_reweigh(question, change.points))
        else:
            kept.append(question)
    if not kept:
        raise StaffError(f"{setting_place(folder, 'drop')}: every question is dropped.")
    return tuple(kept), tuple(dropped)


def _reweigh(question: Question, points: float) -> Question:
    shares = [
        check.points / question.points if question.points else 1 / len(question.checks)
        for check in question.checks
    ]
    checks = [
        replace(check, points=round(share * points, 4))
        for check, share in zip(question.checks, shares, strict=True)
    ]
    return replace(question, points=round(points, 6), checks=adding_up(checks, points))
