"""What stands for Jupyter's kernel in a worker. The grader calls these with the loaded program."""

import builtins
import contextlib
import inspect
import io
import marshal
import os
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from mlgrade.model.outcome import Failure
from mlgrade.sandbox import shims
from mlgrade.sandbox.loader import Loaded
from mlgrade.sandbox.object_server import describe
from mlgrade.sandbox.printed import Printed

MAIN = "__main__"
TEST_FILE = "<test>"  # starts the file name of a test's code
SEEN = "_mlgrade_seen"  # a test passes what it compares through the function of this name
_MAX_TEXT = 200_000
_MAX_NUMBERS = 10_000
_compared: dict[int, tuple[int, object]] = {}  # by side: the number of the comparison, its value
_rescued: set[str] = set()


class Operand(Struct, frozen=True, array_like=True):
    """One side of a comparison that failed."""

    text: str
    shape: tuple[int, ...] | None = None  # if it is numeric, and small
    numbers: tuple[float, ...] = ()


class Result(Struct, frozen=True, array_like=True):
    """What a test did. Beside the student's code, that code can choose all of it."""

    failure: Failure | None = None
    printed: str = ""
    complaint: str = ""  # what it wrote to stderr
    shown: str = ""  # the value that it ends in, as a notebook shows it
    line: int = 0  # the test's own line that failed
    missing: str = ""  # the name that was not defined
    comparison: int = -1  # the number of the last one
    operands: tuple[Operand, ...] = ()


def start(loaded: Loaded) -> None:
    """Make the notebook's namespace."""
    main = sys.modules[MAIN] = loaded.modules[MAIN] = ModuleType(MAIN)
    nothing: Any = shims.Nothing()
    vars(main).update(shims.notebook_builtins(os.environ["HOME"]), display=_display, grader=nothing)
    vars(main).update(__builtins__=builtins, __builtin__=builtins)
    vars(builtins)[SEEN] = _seen
    sys.modules["otter"] = nothing
    provide_nose()
    sys.stdin, sys.argv = io.StringIO(), [""]
    warnings.filterwarnings("ignore", ".*non-(interactive|GUI)")  # from plt.show()
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # scikit-learn's n_jobs then means threads
    if joblib := sys.modules.get("joblib"):
        joblib.parallel_backend("threading", n_jobs=1)
    # An unseeded default_rng() then gives the same score on a regrade.
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits


def begin_cell(_: Loaded) -> None:
    """As in Jupyter, a cell starts with no figure open, and shows each warning afresh."""
    with warnings.catch_warnings():  # which makes Python forget those that it has shown
        pass
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
        if getattr(pyplot.show, "__module__", "") == pyplot.__name__:
            vars(pyplot)["show"] = _show


def _show(*_: object, **__: object) -> None:
    sys.modules["matplotlib.pyplot"].close("all")


def provide_nose() -> None:
    """Many tests import nose.tools, which no longer installs."""
    if "nose.tools" in sys.modules:
        return
    nose, tools = ModuleType("nose"), ModuleType("nose.tools")
    vars(nose).update(tools=tools, __path__=[])
    vars(tools)["__getattr__"] = _nose_tool
    sys.modules.update({"nose": nose, "nose.tools": tools})


def _nose_tool(name: str) -> Any:
    if name.startswith("__") and name != "__all__":
        raise AttributeError(name)
    import re
    import unittest

    case = unittest.TestCase()
    names = {re.sub("([A-Z])", r"_\1", n).lower(): n for n in dir(case) if n.startswith("assert")}
    names |= {f"{n}s": method for n, method in names.items() if n.endswith("_equal")}
    names |= {"eq_": "assertEqual", "ok_": "assertTrue"}
    return list(names) if name == "__all__" else getattr(case, names.get(name, f"no_{name}"))


def execute(loaded: Loaded, code: bytes, rescue: Sequence[str] | None = None) -> bool:
    """Run a statement, and say whether it ran.

    One that Jupyter would not have reached is a rescue, and comes with the names that it sets. It
    runs only if they are new, so that it cannot spoil what would have passed.
    """
    scope = vars(loaded.modules[MAIN])
    if rescue is None:
        _rescued.clear()
    elif any(name in scope and name not in _rescued for name in rescue):
        return False
    _rescued.update(rescue or ())
    exec(marshal.loads(code), scope)
    return True


def assign(loaded: Loaded, names: dict[str, object]) -> None:
    """Set globals of the notebook."""
    vars(loaded.modules[MAIN]).update(names)


def generators(_: Loaded | None, state: tuple[Any, Any] | None = None) -> tuple[Any, Any]:
    """The state of the global generators, which are first given `state`."""
    if state:
        random.setstate(state[0])
        np.random.set_state(state[1])
    return random.getstate(), np.random.get_state()


def test(loaded: Loaded, style: str, codes: Sequence[bytes]) -> bytes:
    """Run a test beside the student's code, and give its packed `Result`."""
    scope = vars(loaded.modules[MAIN])
    _compared.clear()
    # Only a test cell leaves its names behind.
    own = {"cell": scope, "output": dict(scope), "function": {}}[style]
    result, error = run_test(style, codes, own, lambda n: scope if n == "env" else scope.get(n))
    if error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename.startswith(TEST_FILE)]
        numbers = {number for number, _ in _compared.values()}
        whole = len(_compared) == 2 and len(numbers) == 1 and isinstance(error, AssertionError)
        result = msgspec.structs.replace(
            result,
            failure=describe(loaded, error),
            line=lines[-1] if lines else 0,
            missing=str(error.name or "") if isinstance(error, NameError) else "",
            comparison=min(numbers) if whole else -1,
            operands=tuple(_operand(_compared[side][1]) for side in (0, 1)) if whole else (),
        )
    return msgspec.msgpack.encode(_encodable(msgspec.to_builtins(result)))


def run_test(
    style: str, codes: Sequence[bytes], scope: dict[str, Any], fetch: Callable[[str], object]
) -> tuple[Result, BaseException | None]:
    """Run a test's code in this process. `fetch` gives a function its arguments, by name."""
    out, err = Printed(_MAX_TEXT), Printed()
    shown, error, hook = "", None, sys.displayhook
    with contextlib.redirect_stdout(out.stream), contextlib.redirect_stderr(err.stream):
        sys.displayhook = _display
        try:
            values = [eval(marshal.loads(code), scope) for code in codes]
            if style == "function":
                names = inspect.signature(values[-1]).parameters
                values[-1](**{name: fetch(name) for name in names})
            elif values and values[-1] is not None:
                shown = repr(values[-1])[:_MAX_TEXT]
        except BaseException as raised:
            error = raised
        finally:
            sys.displayhook = hook
    return Result(None, out.take(), err.take(), shown), error


def _display(*values: object, **_: object) -> None:
    for value in values:
        if value is not None and sys.displayhook is _display:
            print(repr(value))


def _seen(number: int, side: int, value: object) -> object:
    _compared[side] = number, value
    return value


def _operand(value: Any) -> Operand:
    text = type(value).__name__
    with contextlib.suppress(Exception):
        text = repr(value.item() if isinstance(value, np.generic) else value)
        text = text if len(text) <= 300 else f"{text[:300]}…"
        array = np.asarray(value)
        if array.dtype.kind in "iuf" and array.size <= _MAX_NUMBERS:
            return Operand(text, array.shape, tuple(array.astype(float).ravel().tolist()))
    return Operand(text)


def _encodable(value: Any) -> Any:
    """An exception's message may hold lone surrogates."""
    if isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    return list(map(_encodable, value)) if isinstance(value, list | tuple) else value
