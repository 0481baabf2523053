"""State of which both ends of a suite's connection keep a copy, and how a change is noticed."""

import operator
import random
import sys
from typing import Any

import numpy as np

from mlgrade.values import arrays, wire
from mlgrade.values.codec import Codec, Parts, check_size, run_codec
from mlgrade.values.registry import CODECS, loaded_libraries


class Shared:
    """A mutable value of which each side has a copy, and its parts when they last agreed."""

    __slots__ = ("codec", "is_array", "items", "state", "value")

    def __init__(self, value: Any, codec: Codec) -> None:
        self.value, self.codec = value, codec
        # Each message looks at every shared value, and nearly all are arrays: their bytes will do.
        self.is_array = type(value) is np.ndarray and not value.dtype.hasobject
        self.items: Any = ()

    def remember(self, parts: Parts | None = None) -> None:
        """Note how it is now. `parts` spares taking it apart again."""
        self.state, self.items = self._now(parts)

    def has_changed(self) -> bool:
        try:
            state, items = self._now()
        except wire.WireError as error:
            raise wire.CodecError(f"a change to a {self.codec.name} ({error})") from None
        same = state == self.state and len(items) == len(self.items)
        return not (same and all(map(operator.is_, items, self.items)))

    def parts(self) -> Parts:
        parts: Parts = run_codec(self.codec, self.codec.encode, self.value)
        return parts

    def references(self) -> int:
        return sys.getrefcount(self.value)

    def _now(self, parts: Parts | None = None) -> Parts:
        if self.is_array:
            check_size(self.value.nbytes)
            return (self.value.shape, self.value.tobytes()), ()
        data, items = parts or self.parts()
        return None if data is None else wire.encode(data), items


def _references_when_unused() -> int:
    entry = Shared([], CODECS["builtins.list"])
    return entry.references()


UNUSED = _references_when_unused()
_NUMPY_ERRORS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}


class Globals:
    """The global random generators and the interpreter's settings, as the other side has them."""

    def __init__(self) -> None:
        self.seeded = False  # reading the generators is slow, so only then is it done
        self.libraries: tuple[str, ...] = ()  # those whose values the grader can rebuild
        # Until a test changes numpy's error settings, the student's own stand.
        self._known: dict[str, Any] = {"errors": _NUMPY_ERRORS}

    def news(self, *, in_worker: bool) -> dict[str, Any] | None:
        """What has changed since the last message. Only the grader has a say in the settings."""
        now: dict[str, Any] = {}
        if not in_worker:
            now.update(errors=np.geterr(), depth=sys.getrecursionlimit())
            now["libraries"] = loaded_libraries()
        if self.seeded:
            now["random"] = random.getstate()
            now["numpy"] = wire.encode(arrays.get_random_state(np.random))
        before, self._known = self._known, now
        return None if now == before else {k: v for k, v in now.items() if v != before.get(k)}

    def adopt(self, news: dict[str, Any], *, in_worker: bool) -> None:
        """Take on the other side's `news`."""
        for name in news.keys() & {"random", "numpy"} if in_worker or self.seeded else ():
            if name == "random":
                random.setstate(news[name])
            else:
                arrays.set_random_state(np.random, wire.decode(news[name]))
            self._known[name], self.seeded = news[name], True
        if in_worker:
            np.seterr(**news.get("errors", {}))
            sys.setrecursionlimit(max(news.get("depth", 0), sys.getrecursionlimit()))
            self.libraries = news.get("libraries", self.libraries)
