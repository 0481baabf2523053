"""Judges that say nothing of the right answer, and so can stand in the kit for one that would."""

from typing import Any

from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch, numbers, show


def kind_of(value: Any) -> str:
    """ "text" or "a number"; empty for anything else, which may come in many forms."""
    if isinstance(value, str):
        return "text"
    array = numbers(value)
    return "a number" if array is not None and array.ndim == 0 else ""


def same_kind(call: Call, kind: str) -> None:
    """A variable has a value, and one of this kind."""
    array = numbers(call.value)
    own = "a number" if array is not None and array.size == 1 else kind_of(call.value)
    if call.value is None or kind not in ("", own):
        wanted = kind.replace("a number", "one number, or True or False") or "set to a value"
        raise Mismatch(f"It should be {wanted}, but it is {show(call.value)}.", kind="type")


def any_value(call: Call, expected: Any) -> None:
    """Whatever was returned will do."""
