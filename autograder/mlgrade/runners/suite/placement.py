"""Decides where each test runs, by trying the solution apart and beside."""

import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mlgrade.grading.work import Submitted
from mlgrade.model.outcome import FATAL
from mlgrade.runners.suite.discovery import share_points
from mlgrade.runners.suite.evidence import reason_to_be_beside
from mlgrade.runners.suite.records import Catalogue, Outcomes, Placement, Test
from mlgrade.runners.suite.state import SKIPPED, UNSUPPORTED
from mlgrade.runners.suite.suite import Suite
from mlgrade.runners.suite.verdicts import ALWAYS, NEEDS_HIDDEN, NEEDS_REFERENCE, REFUSED, is_better

_ASKED = "assignment.toml says so"


def place(suite: Suite, solution: Submitted) -> Catalogue:
    """The suite's catalogue, with each test's place and points, and the solution's failures."""
    return _Placer(suite, solution).settle()


class _Placer:
    def __init__(self, suite: Suite, solution: Submitted) -> None:
        self._suite, self._solution = suite, solution
        self._config, self._tests = suite.folder.assignment.config, suite.catalogue.tests
        self._parts: dict[str, list[Test]] = {}
        for test in self._tests:
            self._parts.setdefault(test.part, []).append(test)
        sources = suite.folder.sources
        self._words = {part: sources.words(tests[0]) for part, tests in self._parts.items()}
        self._needs: dict[str, list[str]] = {}  # the earlier parts whose leavings each one reads
        left: dict[str, set[str]] = {}
        for part, tests in self._parts.items():
            direct = [other for other, names in left.items() if names & self._words[part]]
            needed = {each for other in direct for each in (other, *self._needs[other])}
            self._needs[part] = [other for other in left if other in needed]
            left[part] = sources.leaves(tests[0])
        self._placements: dict[str, Placement] = {}
        self._faults: dict[str, str] = {}
        self._outcomes: Outcomes = {}  # the solution's, in the place that each test has so far
        self._notes: list[str] = []

    def settle(self) -> Catalogue:
        tried: set[str] = set()
        apart = self._run_apart()
        able = {test.part for test in apart if not self._fails(test.part)}
        while True:
            reasons = {part: self._reason(part) for part in self._parts if part not in tried}
            reasons = {part: reason for part, reason in reasons.items() if reason}
            tried.update(reasons)
            self._try_beside(reasons)
            if not any(test.part in self._placements for test in apart):
                break
            apart = self._run_apart()  # a test may have depended on one that has moved
        self._bring_back(able)
        idle = {t.address for t in self._tests if self._is_skipped(t) and self._by_pytest()}
        for part in self._parts:
            if self._fails(part):
                self._faults.setdefault(part, ALWAYS)
        skipped = dict.fromkeys(test.name for test in self._tests if test.address in idle)
        if skipped:
            said = (
                "Skipped or expected to fail with the solution, wholly or in part, and so unscored"
            )
            self._notes.append(f"{said}: {', '.join(skipped)}.")
        tests = share_points(self._suite.folder, list(self._tests), idle)
        if tests and not any(test.points for test in tests):
            self._notes.append(
                "No test is worth any points, so every score is 0. In a suite that imports "
                "gradescope-utils, a test needs a @weight."
            )
        return replace(
            self._suite.catalogue,
            tests=tests,
            placements=self._placements,
            faults=self._faults,
            notes=(*self._suite.catalogue.notes, *self._notes),
        )

    def _run_apart(self) -> list[Test]:
        apart = [t for t in self._tests if t.part not in self._placements]
        apart = [test for test in apart if self._wish(test.part) is not True]
        self._outcomes |= self._suite.apart(apart, self._solution, self._end())
        return apart

    def _bring_back(self, able: set[str]) -> None:
        """Of the parts that are `able` to run apart, those that one which must stay depends on."""
        order, before = list(self._parts), len(self._placements)
        for part in [part for part in reversed(order) if part in able]:
            if part not in self._placements:
                needed = order[: order.index(part)] if self._fails(part) else self._needs[part]
                for other in (each for each in needed if each in able and not self._wish(each)):
                    if placement := self._placements.pop(other, None):
                        self._stays(other, placement.reason, f"{part} depends on it")
                        self._faults.pop(part, None)
        if len(self._placements) < before:
            self._run_apart()

    def _reason(self, part: str) -> str:
        """Why to try it beside, if there is a reason."""
        tests, wish = self._parts[part], self._wish(part)
        if wish:
            return _ASKED
        outcomes = [self._outcomes[test.address] for test in tests]
        refusals = [
            o.failure.message for o in outcomes if o.failure and o.failure.id == UNSUPPORTED
        ]
        unseen = [f"it {outcome.unseen}" for outcome in outcomes if outcome.unseen]
        torch = "torch" in self._suite.catalogue.libraries
        sign = reason_to_be_beside(self._words[part], self._suite.folder.shared, torch=torch)
        gone = [f"it depends on {each}" for each in self._needs[part] if each in self._placements]
        sign = sign or "".join([*unseen, *gone][:1])
        if refusals:
            return f"it needs {refusals[0]}"
        if self._fails(part):
            return sign or "the solution fails it apart"
        if any(o.failure and o.strained and not o.score for o in outcomes):
            return sign or "it is skipped apart"
        return sign if wish is None else ""

    def _try_beside(self, reasons: dict[str, str]) -> None:
        """Give each part more and more, until the solution passes it. Visible ones go together."""
        ladders = {part: self._ladder(part, reason) for part, reason in reasons.items()}
        first: dict[str, tuple[Placement, Outcomes]] = {}
        while rungs := {p: rung for p in ladders if (rung := next(ladders[p], None))}:
            read: dict[str, set[str]] = {}
            found = self._beside(rungs, read)
            passed = {part: rungs[part] for part in rungs if self._passes(part, found)}
            for part, placement in rungs.items():
                first.setdefault(part, (placement, found))
            for part, placement in self._trimmed(passed, read).items():
                self._adopt(part, placement, found)
                del ladders[part]
        for part in ladders:  # the solution passes these nowhere beside
            placement, found = first[part]
            before = [self._outcomes.get(test.address) for test in self._parts[part]]
            if any(not o or (o.failure and o.failure.id == UNSUPPORTED) for o in before):
                self._adopt(part, replace(placement, files=()), found)
            elif not self._fails(part) and not any(map(self._is_skipped, self._parts[part])):
                self._stays(part, placement.reason, "the solution fails it there")
        for part in filter(self._fails, reasons):
            failures = (self._outcomes[test.address].failure for test in self._parts[part])
            if limit := next((f.id for f in failures if f and f.id in FATAL), None):
                self._faults.setdefault(part, limit)

    def _ladder(self, part: str, reason: str) -> Iterator[Placement]:
        folder, tests = self._suite.folder, self._parts[part]
        earlier = self._tests[: self._tests.index(tests[0])]
        visible = tuple(dict.fromkeys(t.part for t in earlier if not t.hidden))
        every = tuple(dict.fromkeys(t.part for t in earlier if not t.hidden or tests[0].hidden))
        code = self._suite.excerpt(tests).files
        answers = bool(code.keys() & folder.answers) or any("solution" in t for t in code.values())
        yield (placement := Placement(reason, tuple(folder.data), tuple(self._needs[part])))
        for reference in (False, True) if answers else (False,):
            placement = replace(placement, reference=reference)
            yield from [placement] if reference else []
            yield replace(placement, fresh=True)
            yield from [replace(placement, after=visible)] if visible else []
        if folder.hidden or every != visible:
            files = (*folder.data, *folder.hidden)
            for reference in (False, True) if answers else (False,):
                yield from [Placement(reason, files, (), reference)] if folder.hidden else []
                yield from [Placement(reason, files, every, reference)] if every else []

    def _trimmed(
        self, passed: dict[str, Placement], read: dict[str, set[str]]
    ) -> dict[str, Placement]:
        """With the fewest files that will do. What a program or a library opens is not seen."""

        def wanted(part: str, file: str, level: int) -> bool:
            excerpt = self._suite.excerpt(self._parts[part])
            *_, folder, name = (f"/{each}" for each in f"/{file}".split("/"))
            in_named_folder = folder != "/tests" and folder in excerpt.words
            unclaimed = excerpt.withheld.isdisjoint((folder, name))
            return any((file in read[part], in_named_folder, unclaimed)[: level + 1])

        least, doubtful = dict(passed), list(passed)
        for level in range(3):
            tried = {}
            for part in doubtful:
                files = tuple(file for file in passed[part].files if wanted(part, file, level))
                tried[part] = replace(passed[part], files=files)
            tried = {part: each for part, each in tried.items() if each != passed[part]}
            found = self._beside(tried, None)
            doubtful = [part for part in tried if not self._passes(part, found)]
            least |= {part: tried[part] for part in tried if part not in doubtful}
        return least

    def _adopt(self, part: str, placement: Placement, found: Outcomes) -> None:
        """Run it so from now on, if the author allows that."""
        wish, hidden = self._wish(part), {t.part for t in self._tests if t.hidden}
        secret = hidden.intersection(placement.after) or any(
            file.startswith("hidden/") for file in placement.files
        )
        if wish is False:
            fault, obstacle = REFUSED, ""
        elif placement.reference and not self._config.reference_beside:
            fault, obstacle = NEEDS_REFERENCE, "it uses the solution (see `reference_beside`)"
        elif secret and not wish:
            fault, obstacle = NEEDS_HIDDEN, "it uses hidden/ or other hidden tests (see `beside`)"
        elif secret and not self._parts[part][0].hidden and hidden.intersection(placement.after):
            fault, obstacle = NEEDS_HIDDEN, ""  # it could print them
            self._notes.append(f"{part} runs without the hidden tests that it depends on.")
        else:
            self._placements[part] = placement
            self._outcomes |= {test.address: found[test.address] for test in self._parts[part]}
            return
        if wish:
            self._placements[part] = Placement(placement.reason)
        if wish or self._fails(part):
            self._faults[part] = fault
        elif obstacle:
            self._stays(part, placement.reason, obstacle)

    def _stays(self, part: str, reason: str, obstacle: str) -> None:
        self._notes.append(
            f"{part} may pass wrong work: {reason}, but it has to run apart, since {obstacle}."
        )

    def _beside(
        self, placements: dict[str, Placement], read: dict[str, set[str]] | None
    ) -> Outcomes:
        tests = [test for test in self._tests if test.part in placements]
        return self._suite.beside(tests, placements, self._solution, self._end(), read)

    def _passes(self, part: str, found: Outcomes) -> bool:
        """Whether the solution passes it there; or at least does better than it has so far."""
        pairs = [(found[t.address], self._outcomes.get(t.address)) for t in self._parts[part]]
        if any(old and is_better(old, new) for new, old in pairs):
            return False
        excused = (
            not new.failure or (new.failure.id == SKIPPED and (not old or old.failure))
            for new, old in pairs
        )
        skips = all(new.failure and old and new.failure == old.failure for new, old in pairs)
        better = any(old and new.score > old.score for new, old in pairs)
        return (all(excused) or better) and not skips

    def _fails(self, part: str) -> bool:
        tests: Sequence[Test] = self._parts[part]
        outcomes = (self._outcomes.get(test.address) for test in tests)
        return any(o and o.failure and o.failure.id != SKIPPED for o in outcomes)

    def _is_skipped(self, test: Test) -> bool:
        outcome = self._outcomes.get(test.address)
        return bool(outcome and outcome.failure and outcome.failure.id == SKIPPED)

    def _by_pytest(self) -> bool:
        return self._suite.catalogue.layout.framework == "pytest"

    def _wish(self, part: str) -> bool | None:
        change = self._config.questions.get(self._parts[part][0].name)
        return self._config.beside if not change or change.beside is None else change.beside

    def _end(self) -> float:
        return time.monotonic() + self._config.limits.total_seconds
