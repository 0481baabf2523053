"""A student's work as it is compared: functions and answers, each with its fingerprints."""

from typing import Literal

from msgspec import Struct


class Token(Struct, frozen=True, gc=False):
    """A word or a sign, and where it stands in its part's `source`."""

    form: str  # what is compared: the same for `1.` and `1.0`
    start: int
    end: int
    variable: bool = False  # a name that the student chose, and so could change


class Fingerprint(Struct, frozen=True, gc=False):
    """The hash of a short run of a part's tokens, `tokens[first:stop]`."""

    hash: int
    first: int
    stop: int


class Part(Struct, frozen=True, kw_only=True):
    """A function, the code outside all functions, or a written answer."""

    title: str
    kind: Literal["code", "answer"]
    place: str  # "losses.py" or "hw.ipynb, cell 4"
    source: str  # the text of that place, of which this part is `source[start:end]`
    start: int
    end: int
    tokens: tuple[Token, ...]  # without comments, and without what every student was given
    fingerprints: tuple[Fingerprint, ...]
    statements: tuple[int, ...] = ()  # of code: the hash of each, in order


class WrongAnswer(Struct, frozen=True):
    """How a submission fails a question. It is equal for submissions that fail alike."""

    question: str
    behaviour: str
    expected: bool  # whether the assignment's author listed this mistake


class Work(Struct, frozen=True, kw_only=True):
    """One submission."""

    students: tuple[str, ...]  # several for a group
    name: str = ""
    parts: tuple[Part, ...]
    wrong: tuple[WrongAnswer, ...] = ()
    team: frozenset[str] = frozenset()  # works that share one of these are never paired
    outside: bool = False  # from an earlier year, or the solution

    def hashes(self) -> list[int]:
        """Its distinct fingerprints, in the order written."""
        return list(dict.fromkeys(f.hash for part in self.parts for f in part.fingerprints))


def fingerprint(tokens: tuple[Token, ...] | list[Token]) -> int:
    """A hash that renaming does not change: each variable counts as its rank of appearance."""
    ranks: dict[str, int] = {}
    return hash(
        tuple([ranks.setdefault(t.form, len(ranks)) if t.variable else t.form for t in tokens])
    )


def runs(tokens: tuple[Token, ...], length: int) -> list[Fingerprint]:
    """A fingerprint for every run of `length` tokens."""
    return [
        Fingerprint(fingerprint(tokens[first : first + length]), first, first + length)
        for first in range(len(tokens) - length + 1)
    ]
