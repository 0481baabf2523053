"""The test cells of an otter question, and their points."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.notebook.cells import RawCell, points_of, refuse
from mlgrade.model.notebook import Case, Style, Test

_CONFIG = re.compile(
    r"""\A(?:.\s*=\s*)?"{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))"""
    r"""^"{1,3};?\s*#\s*END\s*TEST\s*CONFIG.*\n?""",
    re.IGNORECASE | re.MULTILINE,
)
_KEYS = ("hidden", "points", "success_message", "failure_message")


def read_yaml(cell: RawCell, text: str) -> dict[str, Any]:
    """The settings in a cell."""
    import yaml

    try:
        settings = yaml.safe_load(text)
    except yaml.YAMLError as error:
        refuse(cell, f"its settings are not valid YAML: {' '.join(str(error).split())}")
    if not isinstance(settings, dict | None):
        refuse(cell, "its settings must be lines of the form `key: value`")
    return settings or {}


def read_test(
    question: RawCell,
    settings: Mapping[str, Any],
    cells: Sequence[RawCell],
    style: Style,
    remarks: list[str],
) -> Test:
    """`question` is the cell that has the `settings`. Doubts are added to `remarks`."""
    read = [_case(cell, style, remarks) for cell in cells]
    points = _share(question, settings.get("points"), [own for _, own in read])
    whole = bool(settings.get("all_or_nothing"))
    if whole and (hidden := sum(case.hidden for case, _ in read)):
        # The score of a visible case would tell how the hidden ones went.
        points = [sum(points) / hidden * case.hidden for case, _ in read]
    cases = (replace(case, points=share) for (case, _), share in zip(read, points, strict=True))
    return Test(name=str(settings["name"]), style=style, cases=tuple(cases), all_or_nothing=whole)


def _case(cell: RawCell, style: Style, remarks: list[str]) -> tuple[Case, float | None]:
    if cell.cell_type != "code":
        refuse(cell, "only code cells may stand between BEGIN TESTS and END TESTS")
    code, settings = cell.text.lstrip("\n"), dict[str, Any]()
    if config := _CONFIG.match(code):
        code, settings = code[config.end() :], read_yaml(cell, config[1])
    elif re.search(r"BEGIN\s*TEST\s*CONFIG", code, re.IGNORECASE):
        refuse(cell, 'a test\'s settings go at its top, between lines that start with """')
    marked = not config and re.match(r"\s*#.*\bhidden\b", code, re.IGNORECASE)
    if unknown := [key for key in settings if key not in _KEYS]:
        remarks.append(f"cell {cell.number}: the setting '{unknown[0]}' is not used.")
    try:
        body = ast.parse(code).body
    except SyntaxError as error:
        refuse(cell, f"the test has a syntax error: {error.msg}")
    if not body:
        refuse(cell, "the test is empty")
    expected = _saved_output(cell) if style == "output" else ""
    if style == "function":
        if len(body) > 2 or not isinstance(body[0], ast.FunctionDef):
            refuse(cell, "with `ok_format: false`, a test is one function and at most one call")
        code = "\n".join(code.split("\n")[: body[0].end_lineno])
    elif not expected and isinstance(last := body[-1], ast.Expr) and _is_condition(last.value):
        refuse(cell, "the test has no saved output to expect. Run the notebook and save it")
    case = Case(
        code=code,
        points=0.0,
        cell=cell.number,
        hidden=bool(settings.get("hidden", marked)),
        expected=expected,
        success_message=str(settings.get("success_message") or ""),
        failure_message=str(settings.get("failure_message") or ""),
    )
    return case, None if settings.get("points") is None else points_of(cell, settings["points"])


def _is_condition(node: ast.expr) -> bool:
    called = getattr(getattr(node, "func", None), "attr", "")
    return isinstance(node, ast.Compare | ast.BoolOp) or called in ("isclose", "allclose")


def _saved_output(cell: RawCell) -> str:
    parts = []
    for output in cell.outputs:
        if output.get("name") == "stdout":
            parts.append("".join(output.get("text", "")))
        elif output.get("output_type") == "execute_result":
            parts.append("".join(output.get("data", {}).get("text/plain", "")))
    return "".join(parts)


def _share(question: RawCell, total: Any, own: list[float | None]) -> list[float]:
    """Each case's points, from the question's setting and the cases' own."""
    if isinstance(total, list):
        if len(total) != len(own):
            refuse(question, f"there are {len(total)} values of points for {len(own)} tests")
        own, total = [None if each is None else points_of(question, each) for each in total], None
    elif isinstance(total, dict):
        total = points_of(question, total.get("each", 1)) * len(own)
    given = sum(filter(None, own))
    rest = float(not given) if total is None else points_of(question, total) - given
    if rest < -1e-9:
        refuse(question, f"its tests have {given:g} points, which is more than its own {total:g}")
    return [max(rest, 0) / own.count(None) if each is None else each for each in own]
