"""Finds a suite's tests, by importing it once in this process, with the solution as the work."""

import ast
import contextlib
import importlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any, get_args

from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.errors import StaffError, blame
from mlgrade.model.libraries import PRELOADABLE, with_late_imports
from mlgrade.model.report import Visibility
from mlgrade.runners.suite.folder import SuiteFolder
from mlgrade.runners.suite.frameworks import open_session
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.interpreter import fresh_interpreter
from mlgrade.runners.suite.paths import Paths, mirrored
from mlgrade.runners.suite.records import Address, Catalogue, Layout, Test, TestOutcome
from mlgrade.runners.suite.session import IMPORT_SECONDS, Cases
from mlgrade.runners.suite.settings import plugins, read_settings
from mlgrade.runners.suite.sources import Sources, parse
from mlgrade.runners.suite.state import SKIPPED, TestState
from mlgrade.runners.suite.suite_code import SuiteCode
from mlgrade.sandbox.limits import OutOfTime, cpu_limit
from mlgrade.text import decode

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class _Pace:
    spent = False

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def limited(self, extra: float = 0.0) -> contextlib.AbstractContextManager[None]:
        return cpu_limit(self._seconds + 4 * IMPORT_SECONDS)

    def finished(self, outcome: TestOutcome) -> None:
        raise NotImplementedError


def discover(folder: SuiteFolder) -> Catalogue:
    """Its tests have their names and weights, but no points or places yet."""
    settings, notes = read_settings(folder.path)
    texts = {path: text for path, text in folder.sources.texts.items() if path[:6] == "tests/"}
    called = {name for text in texts.values() for name in _called(text)}

    def matching(patterns: str) -> list[str]:
        found = (path for path in texts if any(map(PurePosixPath(path).match, patterns.split())))
        return sorted(found, key=lambda path: path.split("/"))

    patterns, files = settings.get("python_files", "test_*.py *_test.py"), matching("test*.py")
    if _needs_pytest(folder.sources, matching(patterns) or files, called):
        cases = [file for file in files if "TestCase" in texts[file]]
        files = matching(" ".join([patterns, *cases])) or files
        used = plugins(folder.assignment.config.requirements)
        layout = Layout("pytest", folder.graded, folder.given, settings, used)
    else:
        layout, notes = Layout("unittest", folder.graded, folder.given), []
        files = files or matching(patterns)
    try:
        catalogue = _import(folder, layout, files, called)
    except (Exception, SystemExit, OutOfTime) as error:
        if isinstance(error, StaffError):
            raise
        raise StaffError(f"{folder.path}: {blame(error, folder.path)}") from None
    notes += _unused(texts, catalogue.tests, called)
    return replace(catalogue, notes=(*notes, *catalogue.notes))


def share_points(folder: SuiteFolder, tests: list[Test], idle: set[Address]) -> tuple[Test, ...]:
    """Give each test its part of its question's points. An `idle` one gets none."""
    changes, shared = folder.assignment.config.questions, []
    for name in dict.fromkeys(test.name for test in tests):
        sets = [test for test in tests if test.name == name]
        sharing = sum(test.own_points is None and test.address not in idle for test in sets)
        shares = [
            0.0
            if test.address in idle
            else test.weight / sharing
            if test.own_points is None
            else test.own_points
            for test in sets
        ]
        change = changes.get(name)
        if change and change.points is not None:
            whole = sum(shares)
            shares = [change.points * (s / whole if whole else 1 / len(sets)) for s in shares]
        for test, share in zip(sets, shares, strict=True):
            shared.append(replace(test, points=share, dropped=bool(change and change.drop)))
    order = {test.address: index for index, test in enumerate(tests)}
    return tuple(sorted(shared, key=lambda test: order[test.address]))


def _import(folder: SuiteFolder, layout: Layout, files: list[str], called: set[str]) -> Catalogue:
    config, tests = folder.assignment.config, list[Test]()
    importer = Importer(SuiteCode(folder.path, layout.framework), layout, TestState(), None)
    session = open_session(layout, importer, _Pace(folder.seconds))
    # gradescope-utils gives nothing for a test without a weight.
    points = float(not any("gradescope_utils" in name for name in folder.sources.imports()))
    visibility = _default_visibility(folder)

    def use(cases: Cases) -> None:
        for address, case in cases.items():
            if not address[1] and address[2] in called and _lacks_fixtures(case):
                continue  # a helper with a test's name
            fields = session.describe(address, case, config.hidden_visibility, points)
            tests.append(Test(address=address, **{"visibility": visibility, **fields}))

    with contextlib.ExitStack() as stack:
        mirror = stack.enter_context(mirrored(folder.solution, blank=False))
        stack.enter_context(importer.installed())
        stack.enter_context(fresh_interpreter(folder.path))
        stack.enter_context(Paths(folder.path, mirror, folder.solution).entered())
        expected = {name: _top_level(name, importer) for name in layout.graded}
        if files:
            session.collect(files, use)
        libraries = with_late_imports(
            {*_libraries(folder, importer)}, folder.sources.texts.values()
        )
    for file, failure in session.unloaded.items():
        if failure.id == SKIPPED:
            session.notes.append(f"{file} has no points. {failure.message}")
        elif importer.error:
            raise importer.error
        else:
            raise StaffError(f"{folder.path / file}: {' '.join(failure.message.split())}")
    if not tests:
        raise StaffError(f"{folder.path / 'tests'} holds no pytest or unittest test.")
    tests = _named(tests, layout)
    _check(folder, tests)
    return Catalogue(
        layout=layout,
        tests=tuple(tests),
        expected=expected,
        libraries=tuple(libraries),
        notes=tuple(session.notes),
    )


def _top_level(module: str, importer: Importer) -> dict[str, str]:
    def installed(value: Any) -> str:
        is_one = isinstance(value, ModuleType) and value.__name__ not in importer.modules
        return value.__name__ if is_one else ""

    try:
        scope = vars(importlib.import_module(module))
    except (EOFError, SystemExit):  # it is a script, and wants input or arguments
        importer.error = None
        return {}
    return {name: installed(value) for name, value in scope.items() if name[:2] != "__"}


def _libraries(folder: SuiteFolder, importer: Importer) -> Iterator[str]:
    """The slow ones among the installed modules that are imported."""
    code = {**folder.solution, **folder.provided}
    others = Sources({path: decode(data) for path, data in code.items() if path.endswith(".py")})
    for name in folder.sources.imports() | others.imports():
        top = name.partition(".")[0]
        slow = name in PRELOADABLE or name in ("numpy.testing", "unittest.mock")
        if slow and top not in importer.modules:
            yield from [name] if top in sys.modules or PathFinder.find_spec(top) else []


def _lacks_fixtures(item: Any) -> bool:
    info = item._fixtureinfo
    return any(name not in (*info.name2fixturedefs, "request") for name in info.argnames)


def _called(text: str) -> Iterator[str]:
    """The names that are called or derived from, other than by a script's closing block."""
    body = (n for n in parse(text).body if not isinstance(n, ast.If))
    for node in (node for statement in body for node in ast.walk(statement)):
        used = [node.func] if isinstance(node, ast.Call) else getattr(node, "bases", [])
        yield from (getattr(each, "id", None) or getattr(each, "attr", "") for each in used)


def _loose_tests(text: str, called: set[str]) -> Iterator[str]:
    """The tests that only pytest would find."""
    for node in parse(text).body:
        if isinstance(node, _FUNCTIONS) and node.name.startswith("test"):
            if node.name not in called or not node.args.args:
                yield node.name
        elif isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
            plain = all(ast.unparse(base) == "object" for base in node.bases)
            if plain and node.name not in called and _has_tests(node):
                yield node.name


def _has_tests(node: ast.AST) -> bool:
    return any(isinstance(n, _FUNCTIONS) and n.name.startswith("test") for n in ast.walk(node))


def _needs_pytest(sources: Sources, files: list[str], called: set[str]) -> bool:
    texts = sources.texts
    return (
        any(re.search(r"pytest\.(mark|fixture)|from pytest ", text) for text in texts.values())
        or any(path.rpartition("/")[2] == "conftest.py" for path in texts)
        or any(any(_loose_tests(texts[file], called)) for file in files)
        or not any("TestCase" in text for text in texts.values())
    )


def _unused(texts: dict[str, str], tests: tuple[Test, ...], called: set[str]) -> Iterator[str]:
    """A note for whatever looks like a test, and is not run."""
    found = {test.origin for test in tests} | {(t.file, t.address[1]) for t in tests}
    for file, text in texts.items():
        body, missed = parse(text).body, []
        members = [(node, "") for node in body]
        members += [(m, f"{n.name}.") for n in body if isinstance(n, ast.ClassDef) for m in n.body]
        names = [f"{at}{n.name}" for n, at in members if isinstance(n, _FUNCTIONS)]
        fixtures = set(re.findall(r"@.*fixture.*\s+(?:async )?def (\w+)", text))
        for name, count in Counter(names).items():
            if (own := name.rpartition(".")[2]).startswith("test") and own not in fixtures:
                if (file, name) not in found and own not in called:
                    missed.append(name)
                elif count > 1:
                    yield f"{file} defines {name} {count} times, and only the last is run."
        if missed:
            more = f" and {len(missed) - 3} more" if missed[3:] else ""
            yield f"Not collected, so not run: {', '.join(missed[:3])}{more} in {file}."


def _named(tests: list[Test], layout: Layout) -> list[Test]:
    """The function's name, with as much in front of it as tells it from the others."""

    def forms(address: Address) -> list[str]:
        return [".".join(filter(None, address[start:3])) for start in (2, 1, 0)]  # type: ignore

    counts = Counter(form for t in tests if not t.address[3] for form in set(forms(t.address)))
    named, titles = [], Counter[tuple[str, str]]()
    for test in tests:
        options, index = forms(test.address), test.address[3]
        name = next((form for form in options if counts[form] == 1), options[-1])
        name = f"{name}.{index + 1}" if index and layout.framework == "unittest" else name
        titles[name, test.title] += 1
        again = f" ({titles[name, test.title]})" if titles[name, test.title] > 1 else ""
        named.append(replace(test, name=name, title=test.title + again))
    return named


def _check(folder: SuiteFolder, tests: list[Test]) -> None:
    for test in tests:
        if test.visibility not in get_args(Visibility):
            problem = f"{test.name} has the unknown visibility {test.visibility!r}"
            raise StaffError(f"{folder.path}: {problem}.")
    names = list(dict.fromkeys(test.name for test in tests))
    for name in folder.assignment.config.questions.keys() - names:
        raise StaffError(
            f"{folder.path / 'assignment.toml'}: [questions.{name}] is not a test."
            + suggestion(name, names)
        )


def _default_visibility(folder: SuiteFolder) -> str:
    """What the suite's own run_tests.py gives JSONTestRunner, if it came along."""
    runner = folder.path / "run_tests.py"
    text = decode(runner.read_bytes()) if runner.is_file() else ""
    given = re.search(r"""^[^#\n]*\bvisibility\s*=\s*["'](\w+)["']""", text, re.MULTILINE)
    return given[1] if given else "visible"
