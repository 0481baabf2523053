"""Students' ids: how they are compared, and how they become file names."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from mlgrade.classroom.tables import squash, words


class Person(Struct, frozen=True, kw_only=True):
    id: str  # unique in the class
    name: str = ""
    email: str = ""
    other_ids: tuple[str, ...] = ()
    members: tuple[str, ...] = ()  # their names, where this is a group with one grade for all

    @property
    def ids(self) -> tuple[str, ...]:
        """Everything by which staff may refer to this student, apart from the name."""
        return tuple(dict.fromkeys(filter(None, (self.id, self.email, *self.other_ids))))


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().casefold()


def loosen(text: str) -> str:
    """An id as it may be after a spreadsheet took it for a number: 00123 and 123.00 are 123."""
    number = re.fullmatch(r"(\d+|[1-9]\d{0,2}(?:[,.'’\s]\d{3})+)(?:[.,]00?)?", text.strip())
    return (re.sub(r"\D", "", number[1]).lstrip("0") or "0") if number else fold(text)


def is_rounded(text: str) -> bool:
    """Whether a spreadsheet has turned a long id into the likes of 1.23457E+11."""
    return bool(re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.IGNORECASE))


def finder(owners: Sequence[Iterable[str]]) -> Callable[[Iterable[str]], set[int]]:
    """A look-up from ids to the positions of their owners. A closer match hides looser ones."""
    tiers: list[tuple[Callable[[str], str], dict[str, set[int]]]] = [
        (key, defaultdict(set)) for key in (str, fold, loosen)
    ]
    for position, ids in enumerate(owners):
        for text in filter(None, ids):
            for key, index in tiers:
                index[key(text)].add(position)

    def find(ids: Iterable[str]) -> set[int]:
        found: set[int] = set()
        for text in ids:
            found |= next((index[key(text)] for key, index in tiers if key(text) in index), set())
        return found

    return find


def resembles(downloaded: str, listed: str) -> bool:
    """Whether two names may be one person's: half of the shorter is words that they share."""
    letters, parts = squash(downloaded), words(listed)
    shared = sum(len(word) for word in parts if word in letters)
    # Moodle's blind marking calls everyone "Participant".
    is_blind = letters in ("participant", "participante", "teilnehmerin")
    return is_blind or 2 * shared >= min(len(letters), len("".join(parts)))


def spellings(name: str) -> set[str]:
    """One of these is shared by "Ada Example", "Example, Ada" and Canvas's "exampleada"."""
    parts = words(name)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def unused(wanted: str, taken: set[str]) -> str:
    """`wanted`, numbered if it is taken. The result is added to `taken`."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted} ({number})"
    taken.add(name)
    return name


def file_stems(ids: Iterable[str]) -> dict[str, str]:
    """A file name without its extension for each id: safe and unique, on Windows and macOS too.

    An ordinary id or email is its own stem. Any other ends in '~' and a digest of the id. A stem
    may hold spaces, '#' or '%', so quote it in a link.
    """
    distinct = set(ids)
    alike = Counter(map(fold, distinct))
    return {
        name: name
        if _is_safe(name) and (alike[fold(name)] == 1 or name == fold(name))
        else _tag(name)
        for name in sorted(distinct)
    }


def _is_safe(name: str) -> bool:
    return (
        name.isprintable()
        and 0 < len(name.encode()) <= 150
        and not re.search(r'[<>:"/\\|?*~]|^[-. ]|[. ]$', name)
        and not re.match(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", name, re.IGNORECASE)
    )


def _tag(name: str) -> str:
    readable = re.sub(r"[^\w@]+", "_", name)[:40].strip("_") or "student"
    return f"{readable}~{hashlib.sha256(name.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}"


def some(names: Iterable[str], most: int = 10) -> str:
    """A list for a one-line message."""
    listed = list(dict.fromkeys(names))
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
