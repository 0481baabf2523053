"""One call to a student's function, as a judge sees it."""

from typing import Any

from msgspec import Struct


class Trace(Struct):
    """How a function argument was used, as the grader itself observed."""

    count: int = 0
    size: int = 0
    calls: list[tuple[Any, ...]] = []


class Call(Struct, frozen=True):
    arguments: dict[str, Any]  # by parameter name, as they were before the call
    value: Any
    changed: tuple[str, ...] = ()  # the arguments that it modified
    traces: dict[str, Trace] = {}
    function: str = ""  # which was called, if a property check chose

    def __getitem__(self, parameter: str) -> Any:
        return self.arguments[parameter]

    def count(self, parameter: str) -> int:
        """How often it called that function argument."""
        return self.traces[parameter].count

    def calls(self, parameter: str) -> list[tuple[Any, ...]]:
        """The arguments of those calls, in order. Only the first few thousand are kept."""
        return self.traces[parameter].calls
