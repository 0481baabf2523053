"""The tests that the author lets students have, as files of the kit."""

import posixpath

import msgspec
from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.errors import StaffError
from mlgrade.runners.suite.folder import SuiteFolder
from mlgrade.runners.suite.in_kit import RECORD, KitRecord
from mlgrade.runners.suite.records import Catalogue, Test
from mlgrade.runners.suite.settings import ini_text
from mlgrade.runners.suite.sources import Excerpt


def public_tests(folder: SuiteFolder, catalogue: Catalogue) -> list[Test]:
    """The visible tests in the files that `public_tests` lists."""
    listed = _listed(folder)
    return [t for t in catalogue.tests if t.file in listed and not (t.hidden or t.dropped)]


def held_notes(folder: SuiteFolder, catalogue: Catalogue) -> list[str]:
    """What the kit has that only the other tests need."""
    tests = public_tests(folder, catalogue)
    held = _excerpt(folder, catalogue, tests).held if tests else ()
    # A path made from __file__ is mostly there for sys.path, and tells nothing.
    named = {
        (u.file, name) for u in held if "__file__" not in u.words for name in u.binds or u.fills
    }
    return [
        f"Students get {name} in {file}. No public test needs it, but code outside the tests names "
        "it, so it cannot be cut. If it is secret, move it and that code into the hidden tests."
        for file, name in sorted(named)
    ]


def public_files(folder: SuiteFolder, catalogue: Catalogue) -> dict[str, bytes]:
    """Those tests without any other, what they need, and what check.py has to know of them."""
    listed, tests = _listed(folder), public_tests(folder, catalogue)
    toml = folder.path / "assignment.toml"
    if listed and not tests:
        raise StaffError(f"{toml}: `public_tests` lists no visible test.")
    if not tests:
        return {}
    excerpt = _excerpt(folder, catalogue, tests)
    if excerpt.exposed:
        raise StaffError(
            f"{toml}: the hidden cases of {excerpt.exposed[0]} are made by code, so they cannot be "
            "cut from the public tests. Move them to a file that `public_tests` does not list."
        )
    for path in excerpt.files:
        if path in folder.answers:
            raise StaffError(f"{toml}: the public tests import {path}, which holds an answer.")
        if path not in listed and posixpath.basename(path) not in ("conftest.py", "__init__.py"):
            raise StaffError(f"{toml}: the public tests import {path}. Add it to `public_tests`.")
    named = {p for p in folder.assignment.data if f"/{posixpath.basename(p)}" in excerpt.words}
    data = {path: folder.assignment.data[path] for path in named} | {
        path: content
        for path, content in folder.data.items()
        if path in listed and f"/{posixpath.basename(path)}" not in excerpt.withheld
    }
    config = folder.assignment.config
    record = KitRecord(
        name=folder.assignment.name,
        config=replace(
            config,
            limits=replace(config.limits, seconds=folder.seconds),
            **dict.fromkeys(("late", "submissions")),
            questions={},
        ),
        catalogue=Catalogue(
            layout=catalogue.layout,
            tests=tuple(tests),
            libraries=catalogue.libraries,
            placements={
                test.part: replace(placement, files=(), after=())
                for test in tests
                if (placement := catalogue.placements.get(test.part))
            },
        ),
        definitions=folder.definitions,
        code=tuple(excerpt.files),
        data=tuple(sorted(data)),
        given=tuple(folder.provided),
    )
    path = f". {catalogue.layout.settings.get('pythonpath', '')}"
    settings = {"python_files": "test*.py *_test.py", **catalogue.layout.settings}
    return {
        **{path: text.encode() for path, text in excerpt.files.items()},
        **data,
        "pytest.ini": ini_text({**settings, "pythonpath": path, "testpaths": "tests"}).encode(),
        RECORD: msgspec.json.encode(record, order="deterministic"),
    }


def _excerpt(folder: SuiteFolder, catalogue: Catalogue, tests: list[Test]) -> Excerpt:
    return folder.sources.excerpt(tests, [t for t in catalogue.tests if t not in tests])


def _listed(folder: SuiteFolder) -> set[str]:
    if not (entries := folder.assignment.config.public_tests):
        return set()
    known, listed = [*folder.sources.texts, *folder.data], set()
    for entry in entries:
        path = posixpath.normpath(entry.replace("\\", "/"))
        found = [f for f in known if f"{f}/".startswith((f"{path}/", f"tests/{path}/"))]
        if not found:
            raise StaffError(
                f"{folder.path / 'assignment.toml'}: `public_tests` holds '{entry}', which is no "
                f"file or folder of the tests.{suggestion(path, known)}"
            )
        listed.update(found)
    return listed
