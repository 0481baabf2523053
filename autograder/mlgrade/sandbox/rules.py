"""Watches a call for what the exercise rules out: certain functions, and loops over the examples.

It only looks on, so no answer changes. Python's profile hook reports each function that starts,
under whatever name it was reached. That hook misses ufuncs, types, and a built-in that is handed to
`map`, so code that could name one of those is followed instruction by instruction as well.
"""

import contextlib
import dis
import functools
import inspect
import itertools
import linecache
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, CodeType, FrameType, ModuleType
from typing import Any

from msgspec import Struct

from mlgrade.model.outcome import Failure

FORBIDDEN, LOOP = "forbidden_name", "python_loop"
SIZES = (20, 120, 220)  # the numbers of examples on which a function is tried for loops
_GROWTH = 50  # a line loops over the examples if it runs this many more times at each next size
_VARIABLES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST", "STORE_FAST_LOAD_FAST")
# A library's function of one of these names only passes the student's call on.
_RELAYS = {"forward", "_call_impl", "_wrapped_call_impl", "inner", "wrapper", "inner_f"}
# A library's function of one of these names is a Python loop in disguise.
_LOOPS = {"apply_along_axis", "_vectorize_call", "apply_series_generator", "map_array", "iterrows"}
# Those that give no sign of each turn when they apply a built-in, and where they keep the items.
_ITEMS = {"_vectorize_call": "args", "map_array": "arr"}
_SYNONYMS = {"amax": "max", "amin": "min", "around": "round"}  # in numpy
# Where torch's compiled functions say that they are from, and where their users find them.
_TORCH = {f"torch._C._{name}": f"torch.{name}" for name in ("linalg", "special", "fft")}
_Line = tuple[CodeType, int, CodeType | None]  # with the library's function that it calls, if any


class Ban(Struct, frozen=True, array_like=True):
    """Something that may not be used."""

    label: str  # as the author wrote it
    module: str
    name: str  # empty for the whole module

    @property
    def message(self) -> str:
        """What a student who used it is told."""
        return f"This question does not allow {self.label}."

    def covers(self, module: str, name: str) -> bool:
        """A name is banned throughout its library: `np.sort` takes `x.sort()` with it."""
        if not self.name:
            return f"{module}.".startswith(f"{self.module}.")
        library = _library(module)
        same = _SYNONYMS if library == "numpy" else {}
        ours, theirs = (same.get(each, each) for each in (self.name, name.removesuffix("_")))
        return ours == theirs and library == _library(self.module)


class Rules(Struct, frozen=True, array_like=True):
    """What to watch for in the next calls."""

    bans: tuple[Ban, ...] = ()
    lap: int | None = None  # to look for loops: which of `SIZES` these calls have


def identify(value: Any) -> tuple[str, str]:
    """The module and the name of a function, class or method; a module has no name."""
    if isinstance(value, ModuleType):
        return value.__name__, ""
    if isinstance(value, functools.partial):
        return identify(value.func)
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return type(value).__module__, type(value).__name__
    home = getattr(value, "__objclass__", value)
    if isinstance(value, BuiltinFunctionType) and not value.__module__:
        classes = type(value.__self__).__mro__
        home = next((each for each in classes if name in vars(each)), value)
    module = getattr(home, "__module__", None) or type(value).__module__
    if module in _TORCH:
        module = _TORCH[module]
        return module, name.removeprefix(f"{module.rpartition('.')[2]}_")
    if module == "numpy" and (special := sys.modules.get("scipy.special")):
        # scipy's ufuncs do not say whose they are.
        module = "scipy.special" if vars(special).get(name) is value else module
    return module, name


class Referee:
    """Holds one question's calls to its rules."""

    def __init__(self, place: Callable[[FrameType], str | None]) -> None:
        """`place` gives the name of a frame's file or cell, if the code is the student's."""
        self.rules = Rules()
        self.breach: Failure | None = None
        self._place = place
        self._owned: dict[CodeType, bool] = {}
        self._suspects: dict[CodeType, dict[int, list[tuple[str, ...]]]] = {}
        self._laps: list[Counter[_Line]] = []

    def adopt(self, rules: Rules) -> None:
        """Go by these rules from now on."""
        if rules.bans != self.rules.bans:
            self._suspects.clear()
        self.rules = rules
        self._laps = [] if rules.lap is None else [*self._laps[: rules.lap], Counter()]

    @contextlib.contextmanager
    def watching(self, target: object) -> Iterator[None]:
        """Afterwards `breach` holds the first rule that was broken inside, if any was."""
        ban = self._ban_on_value(target)  # the answer may be no more than an import
        self.breach = Failure(FORBIDDEN, ban.message) if ban else None
        before = sys.getprofile(), sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none unless it has seen this
        _install(self._on_call if self.rules.bans else None, self._on_frame)
        try:
            yield
        finally:
            _install(*before)

    def _owns(self, frame: FrameType) -> bool:
        if (owned := self._owned.get(frame.f_code)) is None:
            owned = self._owned[frame.f_code] = self._place(frame) is not None
        return owned

    def _report(self, kind: str, message: str, frame: FrameType, line: int) -> None:
        if not self.breach:
            where = f"{self._place(frame)}, line {line}"
            text = linecache.getline(frame.f_code.co_filename, line).strip()[:200]
            self.breach = Failure(kind, message, (), where, frame.f_code.co_name, text)

    def _ban_on(self, module: str, name: str) -> Ban | None:
        return next((ban for ban in self.rules.bans if ban.covers(module, name)), None)

    def _ban_on_value(self, value: object) -> Ban | None:
        if callable(value) or isinstance(value, ModuleType):
            with contextlib.suppress(Exception):  # an object may refuse to give its name
                return self._ban_on(*identify(value)) or self._ban_on_base(value)
        return None

    def _ban_on_base(self, value: object) -> Ban | None:
        """To inherit from a library's class is to use it, unless that library does so itself."""
        for base in value.__mro__[1:] if isinstance(value, type) else ():
            foreign = _library(base.__module__) not in ("builtins", _library(value.__module__))
            if foreign and (ban := self._ban_on(base.__module__, base.__name__)) and ban.name:
                return ban
        return None

    def _used(self, ban: Ban | None, frame: FrameType | None) -> None:
        """Report a ban against the student's frame, unless a library used it for its own ends."""
        if ban is None:
            return
        while frame and not self._owns(frame) and frame.f_code.co_name in _RELAYS:
            frame = frame.f_back
        if frame and self._owns(frame):
            self._report(FORBIDDEN, ban.message, frame, frame.f_lineno)

    def _on_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            if self._owns(frame) or frame.f_code.co_name in _RELAYS:
                name = function.__name__.removesuffix("_")
                if any(name.endswith(ban.name) for ban in self.rules.bans):
                    self._used(self._ban_on(*identify(function)), frame)
        elif event == "call" and not self._owns(frame):
            module = str(frame.f_globals.get("__name__"))
            self._used(self._ban_on(module, _function_name(frame)), frame.f_back)

    def _on_frame(self, frame: FrameType, event: str, _: Any) -> Any:
        """Decide how closely to follow a frame that starts."""
        if not self._owns(frame):
            if self._laps:
                self._count_library_call(frame)
            return None
        if frame.f_code not in self._suspects:
            self._suspects[frame.f_code] = self._names_worth_watching(frame)
        if self.breach or not (self._suspects[frame.f_code] or self._laps):
            return None
        frame.f_trace = self._on_step  # from Python 3.13, before it may ask for instructions
        frame.f_trace_opcodes = bool(self._suspects[frame.f_code])
        return self._on_step

    def _on_step(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "opcode":
            for path in self._suspects[frame.f_code].get(frame.f_lasti, ()):
                self._used(self._ban_along(path, frame), frame)
        elif event == "line" and self._laps:
            self._count(frame, None)
        if self.breach:
            frame.f_trace_lines = frame.f_trace_opcodes = False
        return self._on_step

    def _names_worth_watching(self, frame: FrameType) -> dict[int, list[tuple[str, ...]]]:
        """The dotted names in a frame's code by offset; or none, if it cannot reach a ban."""
        code = frame.f_code
        words = {*code.co_names, *(each for each in code.co_consts if isinstance(each, str))}
        paths = _dotted_names(code) if self.rules.bans else {}
        mentioned = any({ban.name, ban.label.split(".")[-1]} & words for ban in self.rules.bans)
        if mentioned or any(self._ban_along(p, frame) for each in paths.values() for p in each):
            return paths
        return {}

    def _ban_along(self, path: tuple[str, ...], frame: FrameType) -> Ban | None:
        """The ban on what a dotted name now stands for. Looking it up runs no code."""
        code, first = frame.f_code, path[0]
        if first in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            value = frame.f_locals.get(first)
        else:
            value = frame.f_globals.get(first, frame.f_builtins.get(first))
        for attribute in (*path[1:], ""):
            if ban := self._ban_on_value(value):
                return ban
            value = attribute and inspect.getattr_static(value, attribute, None)
        return None

    def _count_library_call(self, frame: FrameType) -> None:
        caller, turns = frame.f_back, _turns(frame)
        if caller and (turns or self._owns(caller) or caller.f_code.co_name in _LOOPS):
            while caller and not self._owns(caller):
                caller = caller.f_back
            if caller:
                self._count(caller, frame.f_code, turns or 1)

    def _count(self, frame: FrameType, called: CodeType | None, turns: int = 1) -> None:
        line = (frame.f_code, frame.f_lineno, called)
        self._laps[-1][line] += turns
        if len(self._laps) == len(SIZES) and _grows(line, self._laps):
            # The loop starts at the function's first line that has grown so far.
            looped = (x for x in self._laps[1] if x[0] is line[0] and _grows(x, self._laps[:-1]))
            message = "This question does not allow a Python loop over the examples."
            self._report(LOOP, message, frame, min(number for _, number, _ in looped))


def _turns(frame: FrameType) -> int:
    """To how many items a library's function is about to apply a function, one by one."""
    if (variable := _ITEMS.get(frame.f_code.co_name)) is None:
        return 0
    given = frame.f_locals
    if not callable(given.get("func", given.get("mapper"))):  # a table to look items up in
        return 0
    if getattr(given.get("self"), "signature", None):  # each turn takes whole rows or columns
        return 0
    items = given.get(variable)
    sizes = (getattr(each, "size", 0) for each in (items if type(items) is tuple else (items,)))
    return max((size for size in sizes if type(size) is int), default=0)


def _grows(line: _Line, laps: list[Counter[_Line]]) -> bool:
    return all(b[line] - a[line] >= _GROWTH for a, b in itertools.pairwise(laps))


def _install(profile: Any, trace: Any) -> None:
    threading.setprofile(profile)
    threading.settrace(trace)
    sys.setprofile(profile)
    sys.settrace(trace)


def _library(module: str) -> str:
    return module.partition(".")[0].lstrip("_")  # heapq's functions are _heapq's


def _function_name(frame: FrameType) -> str:
    """Its function's name; for a constructor, its class's."""
    code = frame.f_code
    if code.co_name == "__init__" and code.co_argcount:
        for each in type(frame.f_locals.get(code.co_varnames[0])).__mro__:
            if getattr(vars(each).get("__init__"), "__code__", None) is code:
                return each.__name__
    return code.co_name


def _dotted_names(code: CodeType) -> dict[int, list[tuple[str, ...]]]:
    """Each variable that the code reads, with the attributes that follow, by where it starts."""
    paths: dict[int, list[tuple[str, ...]]] = {}
    last: list[tuple[str, ...]] = []
    start = None  # of an instruction that is split in several
    asking = False  # to ask whether a value is of a class is not to use that class
    for step in dis.get_instructions(code):
        start = step.offset if start is None else start
        if step.opname == "EXTENDED_ARG":
            continue
        if step.opname.startswith("CALL"):
            asking, last = False, []
        elif asking or (step.opname.startswith(_VARIABLES) and step.argval == "isinstance"):
            asking, last = True, []
        elif step.opname.startswith(_VARIABLES):
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            last = paths[start] = paths[step.offset] = [(name,) for name in names]
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and last:
            last[-1] += (step.argval,)
        else:
            last = []
        start = None
    return paths
