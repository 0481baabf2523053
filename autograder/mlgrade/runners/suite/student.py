"""The student's modules as a suite sees them."""

import builtins
import importlib
import re
import sys
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any, NoReturn

from mlgrade.model.outcome import Failure
from mlgrade.model.report import Diagnosis
from mlgrade.runners.suite.link import Link
from mlgrade.runners.suite.state import UNSUPPORTED, TestState
from mlgrade.sandbox.shims import notebook_builtins
from mlgrade.submission import Submission

# The solution's top-level names by module, each with the installed module that it is, if any.
Expected = Mapping[str, Mapping[str, str]]
_REMOTE = ("__doc__", "__version__", "__author__")
# A framework would take these for its hooks.
_HOOKS = re.compile(r"(?i)pytest|set_?up|tear_?down|load_tests")


class StudentModule(ModuleType):
    """Reads and writes the globals of a module in the worker."""

    __slots__ = ("__proxy__", "__student__")
    __proxy__: Any
    __student__: "StudentModules"

    def __getattribute__(self, name: str) -> Any:
        if name[:2] == "__" and name not in (*_REMOTE, "__all__", "__dict__"):
            return ModuleType.__getattribute__(self, name)
        student: StudentModules = ModuleType.__getattribute__(self, "__student__")
        return student.get(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name[:2] == "__":
            ModuleType.__setattr__(self, name, value)
        elif type(value) is not StudentModule:  # Python attaches a submodule to its package
            setattr(self.__proxy__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__proxy__, name)

    def __dir__(self) -> list[str]:
        return self.__student__.names(self)


class StudentModules:
    """The importer's `Student`, for code that runs in another process."""

    native: Collection[str] = ()

    def __init__(self, link: Link, submission: Submission, expected: Expected) -> None:
        self.link, self._submission, self._expected = link, submission, expected
        self._modules: dict[str, StudentModule] = {}
        self._starred: dict[str, Any] = {}
        # The text may have come from the student.
        refusal = Failure(UNSUPPORTED, "text given to exec or eval")
        self.builtins: Mapping[str, Any] = dict.fromkeys(
            ("eval", "exec"), lambda *_, **__: link.state.abort(refusal)
        )

    def failure_behind(self, error: BaseException) -> None:
        """The link has told the test's state already."""

    def relate(self, error: BaseException) -> Diagnosis | None:
        from mlgrade.runners.suite.relation import relate

        return relate(error, self.link.returned)

    def module(self, name: str) -> ModuleType:
        if name not in self._modules:
            found = self.link.ask("module", name)
            if found is None:
                error = ModuleNotFoundError(f"No module named '{name}'", name=name)
                absent = Failure("missing", f"No {name.replace('.', '/')}.py was found.")
                self.link.state.raised = error, absent
                raise error
            module = self._modules[name] = StudentModule(name)
            module.__proxy__, module.__student__ = found, self
            module.__file__ = f"/autograder/submission/{name.replace('.', '/')}.py"
            if any(other.startswith(f"{name}.") for other in self._expected):
                module.__path__ = []
        return self._modules[name]

    def names(self, module: StudentModule) -> list[str]:
        """Its globals, with those that a syntax error keeps from being set."""
        held = {*dir(module.__proxy__), *self._broken(module.__name__)}
        return sorted(held - notebook_builtins("").keys())

    def get(self, module: StudentModule, name: str) -> Any:
        if name == "__all__":
            return self._exported(module)
        if name == "__dict__":
            return {each: self.get(module, each) for each in self.names(module) if each[:2] != "__"}
        if name in self._starred:
            return self._starred.pop(name)
        failure, value = self.link.attempt("get", module.__proxy__, name)
        if not failure:
            return value
        expected = name in self._expected.get(module.__name__, ())
        if expected and failure.id != "exception":
            return _unusable(self.link.state, failure)
        error = AttributeError(f"module '{module.__name__}' has no attribute '{name}'")
        self.link.state.raised = error, self.missing(module.__name__, name)
        raise error

    def missing(self, module: str, name: str) -> Failure:
        found = self._submission.obstacle(module, name)
        if found:
            return Failure(found.id, found.message)
        return Failure("missing", f"{name} is not defined in {module}.")

    def missing_anywhere(self, name: str) -> Failure | None:
        homes = (module for module, names in self._expected.items() if name in names)
        return next((self.missing(module, name) for module in homes), None)

    def _broken(self, module: str) -> list[str]:
        defined = set(self._submission.defined(module))
        return [name for name in self._expected.get(module, ()) if name in defined]

    def _exported(self, module: StudentModule) -> list[str]:
        """What `import *` gives. It may not replace `np`, `abs` or anything else of the test's."""
        failure, listed = self.link.attempt("get", module.__proxy__, "__all__")
        names = [name for name in self.names(module) if name[0] != "_"]
        if not failure and type(listed) in (list, tuple):
            names = [name for name in names if name in listed]
        expected, scope = self._expected.get(module.__name__, {}), sys._getframe(3).f_globals
        chosen, defined = [], self._broken(module.__name__)
        # The solution's imports may be left out of the worker, where nothing needs them.
        for name in dict.fromkeys([*names, *filter(expected.get, defined)]):
            if name not in expected and (
                name in scope or hasattr(builtins, name) or _HOOKS.match(name)
            ):
                continue
            if installed := expected.get(name):
                self._starred[name] = importlib.import_module(installed)
            chosen.append(name)
        return chosen


def _unusable(state: TestState, failure: Failure) -> Callable[..., Any]:
    """Stands for a name that the student wrote but that did not load. Importing it is harmless."""

    def abort(*_: Any, **__: Any) -> NoReturn:
        state.abort(failure)

    def attribute(self: Any, name: str) -> Any:
        return object.__getattribute__(self, name) if name[0] == "_" else abort()

    uses = ("call", "bool", "eq", "ne", "iter", "float", "instancecheck", "subclasscheck")
    space: dict[str, Any] = {f"__{name}__": abort for name in uses}
    space |= {"__getattribute__": attribute, "__hash__": object.__hash__}
    unusable: Callable[..., Any] = type("Unusable", (), space)()
    return unusable
