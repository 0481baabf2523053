"""Whether a test passed, by the rules of the tool that it was written for."""

import math
import re

from msgspec import Struct

from mlgrade.model.notebook import Case, Style
from mlgrade.runners.notebook.kernel import Result

# numpy 2 shows np.True_ and np.float64(0.5) where numpy 1 showed True and 0.5.
_NUMPY = re.compile(
    r"\bnp\.(?:(True|False)_|(?:float|u?int|complex)\d+\(([^()]*)\)|str_\(('[^']*')\))"
)


class Judged(Struct, frozen=True):
    """What a test's result is worth."""

    share: float
    fault: str = ""  # "error", "stderr", "output", "partial" or "odd_score"; empty for a pass
    doubt: str = ""  # why a pass may not be one, unless the solution's ends the same way


def judge(style: Style, case: Case, result: Result, *, scores_numpy: bool = False) -> Judged:
    """With `scores_numpy`, a numpy scalar at the end of the cell is a score like any number."""
    if result.failure:
        return Judged(0.0, "error")
    if style == "output":
        got, wanted = (plain(text).rstrip("\n") for text in (result.printed, case.expected))
        same = got == wanted or (got, wanted) in (("True", "1"), ("False", "0"))  # as in doctest
        return Judged(1.0) if same else Judged(0.0, "output")
    if style == "function":
        return Judged(1.0)
    if result.complaint:
        return Judged(0.0, "stderr")
    score = number(plain(result.shown) if scores_numpy else result.shown)
    if score is None or not case.points:
        return Judged(1.0, doubt="it ends in False" * (plain(result.shown) == "False"))
    if math.isclose(score, case.points):
        return Judged(1.0)
    if 0 <= score < case.points:
        return Judged(score / case.points, "partial")
    return Judged(0.0, "odd_score")


def plain(text: str) -> str:
    """The text with numpy's scalars written as Python's."""
    return _NUMPY.sub(lambda found: found[1] or found[2] or found[3], text)


def number(text: str) -> float | None:
    """The number that this is, if it is one."""
    try:
        return float(text)
    except ValueError:
        return None
