"""Runs a suite's tests on some work, each in the place that it has been given."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from mlgrade.grading.work import Submitted
from mlgrade.runners.suite.apart import run_apart
from mlgrade.runners.suite.beside import run_beside
from mlgrade.runners.suite.folder import SuiteFolder
from mlgrade.runners.suite.progress import Progress
from mlgrade.runners.suite.records import Catalogue, Outcomes, Placement, Test
from mlgrade.runners.suite.sources import Excerpt
from mlgrade.runners.suite.suite_code import SuiteCode
from mlgrade.runners.suite.verdicts import withheld


class Suite:
    """`end` is when the time for the submission runs out, and `later` how many tests follow."""

    def __init__(self, folder: SuiteFolder, catalogue: Catalogue) -> None:
        self.folder, self.catalogue = folder, catalogue
        self._code = SuiteCode(folder.path, catalogue.layout.framework)
        self._excerpts: dict[frozenset[str], Excerpt] = {}

    def apart(self, tests: Sequence[Test], work: Submitted, end: float, later: int = 0) -> Outcomes:
        """Run them in the grader, in order."""
        progress = Progress(tests, self.folder.seconds, end, later)
        return run_apart(self.catalogue, self._code, work, progress)

    def overhear(self, work: Submitted, end: float, listener: Callable[..., Any]) -> None:
        """Run every test apart, only so that the listener hears what each asks of the work."""
        progress = Progress(
            [t for t in self.catalogue.tests if not t.dropped], self.folder.seconds, end
        )
        progress.listener = listener
        run_apart(self.catalogue, self._code, work, progress)

    def beside(
        self,
        tests: Sequence[Test],
        placements: Mapping[str, Placement],
        work: Submitted,
        end: float,
        read: dict[str, set[str]] | None = None,
    ) -> Outcomes:
        """Run them in workers. `read` gets, for each part, the files that its worker opened."""
        outcomes: Outcomes = {}
        for group in _groups(tests, placements):
            placement, parts = placements[group[0].part], {test.part for test in group}
            before = {part for each in parts for part in placements[each].after}
            run = [test for test in self.catalogue.tests if test.part in parts | before]
            run = [test for test in run if test.part in before or test in group]
            excerpt, opened = self.excerpt(run), set[str]()
            progress = Progress(
                run, self.folder.seconds, end, len(tests) - len(outcomes) - len(group)
            )
            found = run_beside(
                self.catalogue,
                work,
                progress,
                self._code_for(excerpt, placement),
                self._data_for(excerpt, {f for part in parts for f in placements[part].files}),
                fresh=placement.fresh,
                read=None if read is None else opened,
            )
            for test in group:
                outcome = found[test.address]
                outcomes[test.address] = withheld(outcome) if excerpt.exposed else outcome
            if read is not None:
                read.update(dict.fromkeys(parts, opened))
        return outcomes

    def excerpt(self, tests: Sequence[Test]) -> Excerpt:
        """The code of these tests, and of no other hidden one."""
        parts, every = frozenset(test.part for test in tests), self.catalogue.tests
        if parts not in self._excerpts:
            kept = [test for test in every if test.part in parts]
            others = [test for test in every if test.hidden and test.part not in parts]
            self._excerpts[parts] = self.folder.sources.excerpt(kept, others)
        return self._excerpts[parts]

    def _code_for(self, excerpt: Excerpt, placement: Placement) -> dict[str, bytes]:
        code = {path: text.encode() for path, text in excerpt.files.items()}
        if placement.reference:
            return code | {f"solution/{path}": data for path, data in self.folder.solution.items()}
        return {path: data for path, data in code.items() if path not in self.folder.answers}

    def _data_for(self, excerpt: Excerpt, read: Collection[str]) -> dict[str, bytes]:
        """Any other file is there but empty, so that a folder lists as it does in the grader."""
        data = {
            path: data if path in read or f"/{posixpath.basename(path)}" in excerpt.words else b""
            for path, data in self.folder.data.items()
        }
        hidden = [path for path in read if path.startswith("hidden/")]
        return data | {path: self.folder.hidden[path] for path in hidden}


def _groups(tests: Sequence[Test], placements: Mapping[str, Placement]) -> Iterator[list[Test]]:
    """Visible tests with the same needs share a worker. Each hidden test has its own."""
    groups: dict[object, list[Test]] = {}
    for test in tests:
        needs = replace(placements[test.part], reason="", files=(), after=())
        alone = test.hidden or needs.fresh or placements[test.part].after
        groups.setdefault(test.part if alone else needs, []).append(test)
    return iter(groups.values())
