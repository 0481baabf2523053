"""The text of results.json, written through gradescope-utils.

Every student sees the top-level output, so it says nothing of how hidden checks went: no total,
and a late penalty only as a percentage. Students may be able to reach `extra_data` too.
"""

import io
import re
import time
import unittest

from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
from msgspec.structs import asdict

from mlgrade import __version__
from mlgrade.assignment.policy import Penalty
from mlgrade.gradescope import attempts, entries, markup
from mlgrade.gradescope.attempts import Attempt, Outcome, Refusal
from mlgrade.gradescope.metadata import Json, number, records
from mlgrade.model.report import Report, total

_FAULT = (
    "The autograder failed, which is not your fault. This score is not final, and this submission "
    "does not use up an attempt. Please tell the course staff."
)
_OVERRIDDEN = ("status", "output_format", "name_format")
_REFUSED = "Not graded."
_EARLIER_NOTICE = re.compile(rf"\A<p><b>{re.escape(_REFUSED)}</b>.*?</p>\s*", re.DOTALL)


def graded(
    report: Report,
    penalty: Penalty,
    ledger: list[Attempt],
    *,
    allowance: str = "",
    suite: Report | None = None,
    dates: Json | None = None,
    began: float | None = None,
    draw_until: float = float("inf"),
) -> str:
    """Results for a report.

    `suite` is the blank report of an existing suite. `began` and `draw_until` are monotonic times.
    """
    tests = entries.of_suite(report, suite) if suite else entries.of_checks(report, draw_until)
    fault = any(question.status == "error" for question in report.questions)
    with_tests = {f"{q.name}: {note}" for q in report.questions for note in q.notes}
    output = [
        markup.paragraph(_FAULT, lead="Grader fault.") if fault else "",
        _subtotal(report),
        markup.paragraph(penalty.explanation),
        markup.paragraph("\n".join(note for note in report.notes if note not in with_tests)),
        markup.paragraph("" if fault else allowance),
        markup.paragraph(f"mlgrade {__version__}, secret fingerprint {report.secret_fingerprint}"),
    ]
    extra = _extra_data("fault" if fault else "graded", ledger, report)
    extra["mlgrade"] |= dates or {}
    top = {
        "score": penalty.apply(number(report.score) or 0.0),
        "output": "".join(output),
        "leaderboard": _leaderboard([asdict(entry) for entry in report.leaderboard]),
        "extra_data": extra,
        "execution_time": began and f"{time.monotonic() - began:.2f}",
    }
    return _write(tests, top)


def last_resort(blank: Report, *, suite: bool) -> str:
    """The results that a build prepares, for a run in which nothing at all works."""
    return graded(blank, Penalty(), [], suite=blank if suite else None)


def refused(refusal: Refusal, blank: Report, ledger: list[Attempt]) -> str:
    """Results for a submission over the limit: the earlier ones again, under a notice."""
    tests = entries.repeated(refusal.results)
    extra = _extra_data("refused", ledger, blank)
    if refusal.score is None:
        extra["mlgrade"]["empty"] = True
        kept = "To keep an earlier score, activate that submission in your submission history."
    else:
        kept = "You keep the score of your last graded submission."
        kept += " Its results are repeated here." * bool(tests)
    earlier = _EARLIER_NOTICE.sub("", str(refusal.results.get("output") or ""))
    if refusal.results.get("output_format") in ("text", "md", "ansi"):
        earlier = markup.verbatim(earlier)
    notice = markup.paragraph(f"{refusal.notice} {kept}", lead=_REFUSED)
    top = {
        "score": refusal.score or 0.0,
        "output": notice + markup.clean(earlier),
        "leaderboard": _leaderboard(records(refusal.results.get("leaderboard"))),
        "extra_data": extra,
        "execution_time": None,
    }
    return _write(tests, top)


def _subtotal(report: Report) -> str:
    checks = [check for question in report.questions for check in question.checks]
    shown = [check for check in checks if check.visibility == "visible"]
    score, most = total(c.score for c in shown), total(c.max_score for c in shown)
    rest = total([report.max_score, -most])
    later = f"Another {rest:g} points come from tests that are not shown yet." if rest else ""
    return markup.paragraph(later, lead=f"Visible tests: {round(score, 4):g} / {most:g}.")


def _leaderboard(columns: list[Json]) -> list[Json]:
    kept = []
    for column in columns:
        value = column.get("value")
        if isinstance(value, str):
            value = markup.clean(value, 1_000)
        elif number(value) is None:  # the platform's upload refuses NaN
            continue
        name, order = markup.clean(str(column.get("name"))), column.get("order")
        kept.append({"name": name, "value": value, "order": "asc" if order == "asc" else "desc"})
    return kept


def _extra_data(outcome: Outcome, ledger: list[Attempt], report: Report) -> Json:
    own = {"version": __version__, "secret_fingerprint": report.secret_fingerprint}
    return {"mlgrade": own | attempts.entry(outcome, ledger)}


class _Replay(unittest.TestCase):
    """A check that is already over, as a test that the runner can record."""

    def __init__(self, entry: Json) -> None:
        def replay() -> None:
            print(entry.get("output") or "", end="")

        # These are the attributes that the decorators of gradescope-utils set.
        for name in ("score", "visibility", "number", "tags"):
            setattr(replay, f"__{name}__", entry.get(name))
        vars(replay)["__weight__"] = entry["max_score"]
        self.replay, self._name = replay, entry.get("name", "Test")
        super().__init__("replay")

    def shortDescription(self) -> str:
        return str(self._name)


def _write(tests: list[Json], top: Json) -> str:
    def complete(results: Json) -> None:
        # The runner knows no formats, and would pass a failed test that is worth no points.
        for recorded, test in zip(results["tests"], tests, strict=True):
            recorded |= {key: test[key] for key in _OVERRIDDEN if test.get(key)}
        results |= {"output_format": "html", **top}
        if not results["execution_time"]:
            del results["execution_time"]

    stream = io.StringIO()
    runner = JSONTestRunner(
        stream, visibility="visible", stdout_visibility="hidden", post_processor=complete
    )
    runner.run(unittest.TestSuite(map(_Replay, tests)))
    return stream.getvalue()
