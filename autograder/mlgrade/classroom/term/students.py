"""Who is who across a term, though each download has its own kind of id."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from mlgrade.assignment.config import suggestion
from mlgrade.classroom.people import finder, fold, loosen, resembles, some, spellings, unused
from mlgrade.classroom.roster import Enrolled, Roster
from mlgrade.classroom.term.course import Course
from mlgrade.classroom.term.scores import Listing, Scores, listing_of
from mlgrade.errors import StaffError

_ROSTER = ""  # its name among the assignments'


class Student(Struct, eq=False):
    """One person, with what each file that lists them says."""

    listings: dict[str, Listing]  # by the assignment's name
    id: str = ""
    enrolled: Enrolled | None = None
    doubt: str = ""  # why they may be the same person as another

    @property
    def name(self) -> str:
        """The roster's, or else the one with the most words: Canvas runs them together."""
        names = [listing.person.name for listing in self.listings.values()]
        listed = self.enrolled.name if self.enrolled else ""
        return listed or max(names, key=lambda name: len(name.split()))

    @property
    def email(self) -> str:
        """The first that any file gives."""
        return next(filter(None, (own.person.email for own in self.listings.values())), "")

    @property
    def ids(self) -> set[str]:
        """All that hold beyond one assignment, emails included."""
        return {text for listing in self.listings.values() for text in listing.person.ids}

    @property
    def spellings(self) -> set[str]:
        """Of every name that they are listed under."""
        return {text for listing in self.listings.values() for text in _spellings(listing)}


def gather(
    course: Course, results: Sequence[Scores], roster: Roster | None
) -> tuple[list[Student], list[str]]:
    """The term's students in order of id, and what staff should check about the matching."""
    students = []
    if roster:
        students = [Student({_ROSTER: listing_of(s, roster)}, enrolled=s) for s in roster.students]
    aliases = _aliases(course)
    notes = []
    # Files that give both ids and names go first, since they join those that give only one.
    for scores in sorted(results, key=_richness, reverse=True):
        for how, who in _add(students, scores, aliases).items():
            notes.append(f"{scores.part.name}: matched {how}: {some(who)}.")

    # Someone who has handed in nothing yet goes by the id that `grade-class` has for them.
    index, absent_as = _Index(students, aliases), defaultdict(list)
    for scores in results:
        for listing in scores.absent:
            if len(found := index.with_ids(scores.part.name, listing)) == 1:
                absent_as[students[min(found)]].append(listing.person.id)

    taken: set[str] = set()
    for student in students:
        own = [student.listings.get(scores.part.name) for scores in results]
        ids = [listing.person.id for listing in own if listing]
        names = (*ids, *absent_as[student], *_fallback_ids(student))
        student.id = unused(next(filter(None, names)), taken)
    students.sort(key=lambda student: student.id)

    _doubt_strangers(students, has_roster=roster is not None)
    if unmatched := [_described(student) for student in students if student.doubt]:
        notes.append(
            f"Could not be matched to {'the roster' if roster else 'the other assignments'}, and "
            f"so have rows of their own: {some(unmatched, 50)}. If one is a student who has "
            "another row, say so under [same] in course.toml."
        )
    used = {key for s in students for part, own in s.listings.items() for key in _keys(part, own)}
    if idle := [text for text in aliases if text not in used]:
        notes.append(f"These ids under [same] match nobody: {some(idle)}.")
    return students, notes


def named(students: Sequence[Student], names: Iterable[str], setting: str) -> list[Student]:
    """The student whom each of these ids, emails or names means. `setting` is for the error."""
    by_id, by_other = finder([[s.id] for s in students]), finder([s.ids for s in students])
    by_name = finder([student.spellings for student in students])
    chosen = []
    for name in names:
        found = [students[i] for i in by_id([name]) or by_other([name]) or by_name(spellings(name))]
        if not found:
            hint = suggestion(name, [student.id for student in students])
            raise StaffError(f"{setting} names '{name}', who is in none of the results.{hint}")
        if len(found) > 1:
            others = some(sorted(student.id for student in found))
            raise StaffError(f"{setting} names '{name}', who could be any of {others}.")
        chosen += found
    return chosen


def _aliases(course: Course) -> dict[str, str]:
    """For each id under [same], the one that heads its line."""
    return {
        loosen(str(other)): first
        for first, rest in course.same.items()
        for other in (first, *(rest if isinstance(rest, tuple) else [rest]))
    }


def _keys(part: str, listing: Listing) -> list[str]:
    """What [same] may call this listing."""
    texts = (f"{part}:{listing.label}", *listing.person.ids, listing.person.name)
    return [loosen(text) for text in texts if text]


def _spellings(listing: Listing) -> set[str]:
    """A folder may be named after its student."""
    text = listing.person.name or listing.label
    return set() if any(map(str.isdigit, text)) and not listing.person.name else spellings(text)


def _richness(scores: Scores) -> int:
    people = [listing.person for listing in scores.listings]
    return max((len(person.ids) + bool(person.name) for person in people), default=0)


class _Index:
    """The students known so far, by whatever a listing may have in common with one."""

    def __init__(self, students: list[Student], aliases: dict[str, str]) -> None:
        self._students, self._aliases = list(students), aliases
        self._by_alias = defaultdict(set)
        for position, student in enumerate(students):
            for part, listing in student.listings.items():
                for head in self._heads(part, listing):
                    self._by_alias[head].add(position)
        self._by_id = finder([student.ids for student in students])
        self._by_login = finder([_logins(student.ids) for student in students])
        self._by_name = finder([student.spellings for student in students])

    def _heads(self, part: str, listing: Listing) -> list[str]:
        return [self._aliases[key] for key in _keys(part, listing) if key in self._aliases]

    def with_ids(self, part: str, listing: Listing) -> set[int]:
        """The positions of those who share the surest kind of id with the listing."""
        if joined := {i for head in self._heads(part, listing) for i in self._by_alias[head]}:
            return joined
        person, known = listing.person, self._students
        numbers = [text for text in person.ids if loosen(text).isdigit()]
        words = [text for text in person.ids if text not in numbers]
        # Each system counts from 1, so a number beside another person's name is a coincidence.
        bearers = self._by_name(spellings(person.name))
        numbered = {
            i
            for i in self._by_id(numbers)
            if not (person.name and known[i].name)
            or (i in bearers if bearers else resembles(person.name, known[i].name))
        }
        without_email = {i for i in self._by_id(_logins(words)) if not known[i].email}
        return self._by_id(words) or numbered or self._by_login(words) or without_email

    def with_name(self, listing: Listing) -> set[int]:
        """Two emails that differ belong to two people, whatever their names."""
        bearers = self._by_name(_spellings(listing))
        return {i for i in bearers if not (listing.person.email and self._students[i].email)}


def _logins(ids: Iterable[str]) -> list[str]:
    return [text.partition("@")[0] for text in ids if "@" in text]


def _add(students: list[Student], scores: Scores, aliases: dict[str, str]) -> dict[str, list[str]]:
    """Give each listing to its student, or to a new one. Returns the weaker matches, by kind."""
    part, listings, index = scores.part.name, scores.listings, _Index(students, aliases)
    by_id = [index.with_ids(part, listing) for listing in listings]
    claimed = {i for found in by_id if len(found) == 1 for i in found}
    by_name = [index.with_name(listing) for listing in listings]
    fits = [
        found or (set() if bearers <= claimed else bearers)
        for found, bearers in zip(by_id, by_name, strict=True)
    ]
    claims = Counter(i for found in fits if len(found) == 1 for i in found)

    weaker = defaultdict(list)
    for listing, found, has_id in zip(listings, fits, by_id, strict=True):
        if len(found) == 1 and claims[min(found)] == 1:
            student, name = students[min(found)], listing.person.name
            if not has_id:
                weaker["by name alone"].append(_labelled(listing.label, student.name))
            elif name and student.name and student.spellings.isdisjoint(spellings(name)):
                weaker["by id, under another name"].append(f"{name} as {student.name}")
            student.listings[part] = listing
        elif listing.score or listing.is_excused:
            doubt = "fits several students, or the same student as another row" if found else ""
            students.append(Student({part: listing}, doubt=doubt))
    return weaker


def _fallback_ids(student: Student) -> Iterator[str]:
    """For one whom no folder gives a lasting id."""
    if student.enrolled:
        yield student.listings[_ROSTER].label
    for listing in student.listings.values():
        yield from listing.person.other_ids
    yield from (student.email, student.name)
    yield from (listing.label for listing in student.listings.values())


def _doubt_strangers(students: list[Student], has_roster: bool) -> None:
    """Without a roster, two rows may be one student's if no assignment lists them both."""
    kinds = {frozenset(student.listings) for student in students}
    for student in students:
        if has_roster and not student.enrolled:
            student.doubt = student.doubt or "is not on the roster"
        elif not has_roster and any(kind.isdisjoint(student.listings) for kind in kinds):
            student.doubt = student.doubt or "may have another row, under another id"


def _described(student: Student) -> str:
    part, listing = next(iter(student.listings.items()))
    return f"{part}:{_labelled(listing.label, student.name)}"


def _labelled(label: str, name: str) -> str:
    return f"{label} ({name})" if name and fold(name) != fold(label) else label
