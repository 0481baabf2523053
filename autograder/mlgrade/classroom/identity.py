"""Who an earlier entry is about, now that a student's id may have changed.

Someone who has submitted nothing goes by the roster's id, and afterwards by the download's.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from mlgrade.classroom.people import Person, fold, spellings


class Identity(Struct, frozen=True):
    """All that was known of a student when something was entered for them."""

    name: str = ""
    email: str = ""
    ids: tuple[str, ...] = ()


class Directory:
    """Today's class."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._people = {p.id: Identity(p.name, p.email, p.ids) for p in people}
        self._owners: dict[str, set[str]] = defaultdict(set)
        for student, known in self._people.items():
            for text in filter(None, (*known.ids, known.name)):  # a name may have served as an id
                self._owners[fold(text)].add(student)

    def identity(self, student: str) -> Identity:
        """What to keep with an entry."""
        return self._people.get(student, Identity())

    def today(self, student: str, then: Identity) -> str:
        """The id of the one person who fits best, or else the id as it was.

        Whoever has that id now may be someone else, as an LMS's numbers can equal a roster's.
        """
        shared: dict[str, int] = defaultdict(int)
        for text in {fold(text) for text in then.ids}:
            for owner in self._owners.get(text, ()):
                shared[owner] += 1
        alike = [owner for owner in shared if _may_be(then, self._people[owner])]
        best = max((shared[owner] for owner in alike), default=0)
        found = [owner for owner in alike if shared[owner] == best]
        return found[0] if len(found) == 1 and best >= shared[student] else student


def _may_be(then: Identity, now: Identity) -> bool:
    """A group has its members' ids, but neither the name nor the email of any of them."""
    if then.email and fold(then.email) == fold(now.email):
        return True
    return not (then.name and now.name) or bool(spellings(then.name) & spellings(now.name))
