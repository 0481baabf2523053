"""Words for a call that gave no value, and for its arguments."""

import builtins
import re
from typing import Any

import numpy as np

from mlgrade.expectations.values import show
from mlgrade.model.outcome import Failure
from mlgrade.values.registry import libraries_in

_FAILURES = {
    "not_implemented": "This is not implemented yet.",
    "missing": "It is not defined.",
    "no_output": "It wrote no file at the path that it was given.",
    "bad_output": "The file that it wrote cannot be read.",
    "syntax_error": "Code that it needs has a syntax error.",
    "missing_import": "It imports a package that is not installed.",
    "forbidden_import": "It uses a package that this assignment does not allow.",
    "forbidden_name": "It uses a function that this question does not allow.",
    "python_loop": "It has a Python loop over the examples, which this question does not allow.",
    "load_error": "A top-level statement that it needs did not finish.",
    "sandbox": "It does something that the grader's sandbox does not allow.",
    "signature": "It does not accept the arguments that the stub lists.",
    "no_cache": "A forward pass does not return its result and then a cache.",
    "parameter_shapes": "Its parameters do not have the expected shapes.",
    "time_limit": "It hit the time limit.",
    "memory_limit": "It hit the memory limit.",
    "recursion_limit": "It hit the recursion limit: a function keeps calling itself.",
    "crash": "It crashed its process.",
    "unsendable": "Its result cannot be sent to the grader.",
}


def printable(text: str) -> str:
    """Without control characters and lone surrogates, which terminals and JSON mishandle."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def failure_id(failure: Failure) -> str:
    """Its kind, out of a fixed list, since student code can choose `failure.id`."""
    return failure.id if failure.id in _FAILURES else "exception"


def describe(
    failure: Failure, function: str, parameters: tuple[str, ...] = (), *, visible: bool
) -> str:
    """One or two sentences on why a call gave no value.

    Unless `visible`, they hold no text that student code chose, as it could have put inputs there.
    """
    kind = failure_id(failure)
    if not visible:
        if kind != "exception":
            return _FAILURES[kind]
        name = (*failure.exceptions, "")[0]
        known = isinstance(getattr(builtins, name, None), type)
        place = re.search(r"(cell \d{1,3}, )?line \d{1,4}$", failure.where)
        return f"It raised {name if known else 'an exception'}{f' at {place[0]}' if place else ''}."
    at = f" at {failure.where}" if failure.where else ""
    line = f"\n{at.strip()}: {failure.line}" if at else ""
    if kind == "exception":
        text = f"It raised {failure.message}{line}"
    elif kind == "not_implemented" and "NotImplementedError" not in failure.exceptions:
        text = failure.message
    elif kind == "not_implemented" and failure.function not in ("", function):
        text = f"It needs {failure.function}, which is not implemented yet."
    elif kind == "not_implemented":
        text = f"{function} is not implemented yet: it raises NotImplementedError{at}."
    elif kind == "crash":
        text = f"It did not return: {failure.message}."
    elif kind in ("time_limit", "unsendable"):
        text = f"{_FAILURES[kind][:-1]}: {failure.message}."
    elif kind == "signature":
        text = f"It must accept ({', '.join(parameters)}). {failure.message}"
    elif kind in ("memory_limit", "recursion_limit"):
        text = _FAILURES[kind] + line
    elif kind in ("forbidden_name", "python_loop"):
        text = failure.message + line
    else:
        text = failure.message
    return text


def shapes(arguments: dict[str, Any]) -> str:
    """Each argument in a few words."""
    return ", ".join(
        f"{name} of shape {tuple(value.shape)}"
        if isinstance(value, np.ndarray) or (libraries_in(value) and hasattr(value, "shape"))
        else f"{name} = {show(value)}"
        for name, value in arguments.items()
    )
