"""Which files to grade, where a download holds several attempts by one student."""

from collections import defaultdict
from datetime import datetime, timezone

from msgspec.structs import replace

from mlgrade.classroom.layouts import Bundle, Claim, Hints, is_asked_for, is_work, original_name
from mlgrade.classroom.people import some
from mlgrade.model.report import Flag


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
        left_out += [claim for claims in older for claim in claims if claim not in rest]
    return kept, left_out


def _order(bundle: Bundle) -> tuple[int, datetime]:
    time = bundle.time or datetime.min
    return bundle.attempt or 0, time.replace(tzinfo=time.tzinfo or timezone.utc)


def _last_attempt(
    last: list[Claim], older: list[list[Claim]], hints: Hints
) -> tuple[list[Claim], Flag]:
    names = {original_name(claim.name) for claim in last}
    has_code = any(is_work(claim.name) for claim in last)
    lost = [
        claim.name
        for claims in older
        for claim in claims
        if original_name(claim.name) not in names
        if is_asked_for(claim.name, hints)
        or original_name(claim.name).startswith("answers.")
        or (is_work(claim.name) and not has_code)
    ]
    fact = "There are several attempts. Only the files of the last were graded."
    if lost:
        fact += f" It lacks {some(lost, 3)}, which an earlier one had."
    return last, Flag("several_attempts", fact, holds=bool(lost))


def _newest_of_each_file(
    last: list[Claim], older: list[list[Claim]], hints: Hints
) -> tuple[list[Claim], Flag]:
    chosen, rivals = list(last), []
    for claims in older:
        names = {original_name(claim.name) for claim in chosen}
        added = [claim for claim in claims if original_name(claim.name) not in names]
        newer = [claim.name for claim in chosen if is_work(claim.name)]
        # Newer code under another name may be a helper, or may have been meant to replace this.
        has_main = any(is_asked_for(name, hints) for name in newer)
        rivals += [
            claim.name
            for claim in added
            if newer and is_work(claim.name)
            if not has_main or claim.name.lower().endswith(".zip")
        ]
        chosen += added
    fact = "There are several attempts. The newest copy of each file was graded."
    if rivals:
        fact += f" Newer code under another name may have been meant to replace {some(rivals, 3)}."
    return chosen, Flag("several_attempts", fact, holds=bool(rivals))
