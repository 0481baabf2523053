"""What a codec is, and the bounds that each one keeps to when it rebuilds a worker's value."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, Protocol

from msgspec import Struct

MAX_BYTES = 32 << 20
_MAX_YIELDED = 100_000

# A value taken apart: plain data that describes it, and the objects that it holds.
Parts = tuple[Any, Sequence[Any]]


class WireError(Exception):
    """A value is beyond the wire's limits, or some bytes are not a message."""


class CodecError(WireError):
    """We failed to move or to compare a value. That is never the student's fault."""


class Comparison(Protocol):
    """What a codec's `compare` works with. `expectations.comparison` has the one implementation."""

    @property
    def what(self) -> str: ...
    @property
    def ignore_order(self) -> str | None: ...
    def check(self, got: Any, expected: Any, place: Callable[..., str] | None = None) -> None: ...
    def part(self, what: str, slack: float = 0.0) -> "Comparison": ...
    def fail(self, kind: str, text: str, expected: Any = None) -> NoReturn: ...
    def array(self, got: Any, shape: Sequence[int]) -> Any: ...
    def show(self, value: Any) -> str: ...


class Codec(Struct, frozen=True):
    """How the values of one type cross between processes, and how they are compared and shown."""

    name: str  # the type's top-level package and its own name, as in "pandas.Series"
    encode: Callable[[Any], Parts]
    decode: Callable[[Any, Any], Any]  # from parts that a hostile worker may have written
    library: str = ""  # the module that `decode` needs, unless it is Python's own or numpy
    # Of a mutable type: write new parts into a value.
    update: Callable[[Any, Any, list[Any]], None] | None = None
    # Of a container that may hold itself: a value for `update`, from the data and the item count.
    empty: Callable[[Any, int], Any] | None = None
    # The number, list, dict or array that a value amounts to, for a check that expects only those.
    plain: Callable[[Any], Any] | None = None
    # What counts in "the function changed its argument", where that is less than all the parts.
    snapshot: Callable[[Any], Any] | None = None
    # Fails an answer that is not close to an expected value of this type. By default, `plain` does.
    compare: Callable[[Any, Any, Comparison], None] | None = None
    # Tells apart values whose `plain` numbers do not, such as those with other labels.
    digest: Callable[[Any], str] | None = None
    show: Callable[[Any], str] | None = None


def container(
    name: str,
    encode: Callable[[Any], Parts],
    empty: Callable[[Any, int], Any],
    update: Callable[[Any, Any, list[Any]], None],
    **more: Any,
) -> Codec:
    """The codec of a mutable type whose values are made empty and then filled."""

    def decode(data: Any, items: list[Any]) -> Any:
        value = empty(data, len(items))
        update(value, data, items)
        return value

    return Codec(name, encode, decode, update=update, empty=empty, **more)


def run_codec(codec: Codec, step: Callable[..., Any], *arguments: Any) -> Any:
    """Call one of a codec's functions. If that goes wrong, the fault is ours."""
    try:
        return step(*arguments)
    except (WireError, MemoryError):
        raise
    except Exception as error:
        raise CodecError(f"a {codec.name} ({type(error).__name__}: {error})"[:300]) from None


def bounded_list(values: Iterable[Any]) -> list[Any]:
    """The items of something that may be endless."""
    items = list(itertools.islice(values, _MAX_YIELDED + 1))
    if len(items) > _MAX_YIELDED:
        raise WireError(f"it yields more than the limit of {_MAX_YIELDED:,} items")
    return items


def check_size(size: int) -> None:
    """Refuse a value of this many bytes if it is too large, before any copy of it is made."""
    if size > MAX_BYTES:
        raise WireError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")


def checked_shape(sizes: Sequence[int]) -> Sequence[int]:
    """An empty array can claim any other extent, and cost that much to print or to reduce."""
    if any(size < 0 for size in sizes) or math.prod(size or 1 for size in sizes) > MAX_BYTES:
        raise WireError("the message holds an impossible shape")
    return sizes


def checked_keys(keys: list[Any]) -> list[Any]:
    """Keys chosen to share a hash would take the grader quadratic time to store."""
    if (
        len(keys) > 100
        and len({str(hash(key)) for key in keys}) < len(keys) - 100 - len(keys) // 50
    ):
        raise WireError("the message holds keys that collide")
    return keys
