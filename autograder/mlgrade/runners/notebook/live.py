"""Runs a visible test on the names of a notebook that is open in Jupyter."""

import textwrap
import traceback
from collections.abc import Mapping
from typing import Any

from mlgrade.model.notebook import Case, Test
from mlgrade.runners.notebook import feedback
from mlgrade.runners.notebook.compiling import compile_test
from mlgrade.runners.notebook.judging import judge
from mlgrade.runners.notebook.kernel import SEEN, run_test


def check_live(test: Test, names: Mapping[str, Any]) -> str:
    """What to tell the student. The notebook's names stay as they are."""
    if not test.cases:
        return f"There is no public check of {test.name}."
    outcomes = [_run(test, case, names) for case in test.cases]
    lines = [f"{test.name}: {sum(passed for passed, _ in outcomes)} of {len(outcomes)} passed"]
    for number, (passed, text) in enumerate(outcomes, 1):
        lines += [] if passed else [f"Failed: test {number}"]
        lines += [textwrap.indent(text, "    ")] if text else []
    return "\n".join(lines)


def _run(test: Test, case: Case, names: Mapping[str, Any]) -> tuple[bool, str]:
    code = compile_test(test.name, test.style, case.code)
    scope = {**({} if test.style == "function" else names), SEEN: lambda *seen: seen[-1]}
    result, error = run_test(test.style, code.codes, scope, {**names, "env": names}.get)
    if isinstance(error, KeyboardInterrupt):
        raise error
    if error:
        told = "".join(traceback.format_exception_only(error))
        return False, "\n".join([case.failure_message, case.code.strip(), told]).strip()
    if (judged := judge(test.style, case, result)).fault:
        return False, feedback.in_full(case, code, result, judged, None, ()).message
    return True, case.success_message
