"""Which files to grade, where a download holds several attempts by one student."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timezone

from msgspec.structs import replace

from mlgrade.classroom.layouts import Bundle, Claim, Hints, is_asked_for, is_work, original_name
from mlgrade.classroom.people import fold, some
from mlgrade.model.report import Flag
from mlgrade.submission.files import Files


def latest_attempts(
    bundles: dict[Bundle, list[Claim]], hints: Hints, *, cumulative: bool
) -> tuple[dict[Bundle, list[Claim]], list[Claim]]:
    """The bundles with each student's attempts made into one, and the files that this leaves out.

    In a `cumulative` download an attempt adds to the earlier ones. Otherwise it replaces them.
    """
    kept, attempts = {}, defaultdict(list)
    for bundle, claims in bundles.items():
        if bundle.time or bundle.attempt is not None:
            attempts[bundle.owners].append(bundle)
        else:
            kept[bundle] = claims

    left_out = []
    for own in attempts.values():
        *earlier, last = sorted(own, key=_order)
        # Those that cannot be told apart in time are graded separately.
        kept |= {bundle: bundles[bundle] for bundle in earlier if _order(bundle) == _order(last)}
        older = [bundles[bundle] for bundle in reversed(earlier) if bundle not in kept]
        if not older:
            kept[last] = bundles[last]
            continue
        choose = _newest_of_each_file if cumulative else _last_attempt
        (first, *rest), flag = choose(bundles[last], older, hints)
        kept[last] = [replace(first, flags=(*first.flags, flag)), *rest]
        used = {claim.member for claim in rest}
        left_out += [claim for claims in older for claim in claims if claim.member not in used]
    return kept, left_out


def overlaid(old: Files, new: Files) -> Files:
    """Two uploads as one, with each newer file in place of its older copy."""
    if new.problem:
        return new
    contents, placed = dict(old.contents), {}
    before, after = (_by_name([*files.contents, *files.unread]) for files in (old, new))
    for path in (*new.contents, *new.unread):
        # A name that either upload has twice says nothing of which file is which.
        alike = (before[key] for key in _keys(path) if len(before[key]) == len(after[key]) == 1)
        copy = path if path in old.contents or is_zip(path) else next(alike, [path])[0]
        if _replaces(posixpath.basename(path), posixpath.basename(copy)):
            contents.pop(copy, None)
        if path in new.contents:
            is_loose = "/" not in path  # and so belongs beside whatever its older copy lay beside
            place = posixpath.join(posixpath.dirname(copy), path) if is_loose else path
            placed[path if place in new.contents else place] = new.contents[path]
    return Files(
        dict(sorted((contents | placed).items())),
        notes=(*new.notes, *old.notes, *filter(None, [old.problem])),
        unread=tuple(dict.fromkeys((*new.unread, *old.unread))),
        folders=tuple(sorted({*old.folders, *new.folders})),
    )


def is_zip(name: str) -> bool:
    """Whether a file of this name is unpacked when it is read."""
    return name.lower().endswith(".zip")


def _keys(path: str) -> list[tuple[Callable[[str], str], str]]:
    return [(key, key(posixpath.basename(path))) for key in (fold, original_name)]


def _by_name(paths: Iterable[str]) -> dict[object, list[str]]:
    found: dict[object, list[str]] = defaultdict(list)
    for path in paths:
        for key in _keys(path):
            found[key].append(path)
    return found


def _replaces(new: str, old: str) -> bool:
    """A script is no new copy of a zip or a notebook, which may hold written answers too."""
    return original_name(new) == original_name(old) and _breadth(new) >= _breadth(old)


def _breadth(name: str) -> int:
    return 2 if is_zip(name) else ".ipynb" in name.lower()


def _order(bundle: Bundle) -> tuple[int, datetime]:
    time = bundle.time or datetime.min
    return bundle.attempt or 0, time.replace(tzinfo=time.tzinfo or timezone.utc)


def _last_attempt(
    last: list[Claim], older: list[list[Claim]], hints: Hints
) -> tuple[list[Claim], Flag]:
    has_code = any(is_work(claim.name) for claim in last)
    lost = [
        claim.name
        for claims in older
        for claim in claims
        if not any(_replaces(new.name, claim.name) for new in last)
        if is_asked_for(claim.name, hints)
        or original_name(claim.name).startswith("answers.")
        or (is_work(claim.name) and not has_code)
        or (is_zip(claim.name) and not any(is_zip(new.name) for new in last))
    ]
    fact = "There are several attempts. Only the files of the last were graded."
    if lost:
        fact += f" It lacks {some(lost, 3)}, which an earlier one had."
    return last, Flag("several_attempts", fact, holds=bool(lost))


def _newest_of_each_file(
    last: list[Claim], older: list[list[Claim]], hints: Hints
) -> tuple[list[Claim], Flag]:
    chosen, rivals = list(last), []
    has_zip = any(is_zip(claim.name) for claims in (last, *older) for claim in claims)
    for age, claims in enumerate(older, 1):
        # What a zip replaces, and what is replaced in it, is left to `overlaid`.
        loose = [claim.name for claim in chosen if not is_zip(claim.name)]
        added = [
            replace(claim, age=age if has_zip else 0)
            for claim in claims
            if not any(_replaces(name, claim.name) for name in loose)
        ]
        newer = [claim.name for claim in chosen if is_work(claim.name)]
        # Newer code under another name may be a helper, or may have been meant to replace this.
        has_main = any(is_asked_for(name, hints) for name in newer)
        rivals += [
            claim.name
            for claim in added
            if newer and is_work(claim.name) and not has_main
            if not any(_replaces(name, claim.name) for name in newer)
        ]
        chosen += added
    fact = "There are several attempts. The newest copy of each file was graded."
    if rivals:
        fact += f" Newer code under another name may have been meant to replace {some(rivals, 3)}."
    return chosen, Flag("several_attempts", fact, holds=bool(rivals))
