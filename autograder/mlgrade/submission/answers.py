"""Written answers, from answers.md or a notebook's Markdown cells."""

import hashlib
import re
from collections.abc import Iterable, Mapping

_HEADING = re.compile(
    r"^ {0,3}(?P<marks>[#*_ \t]{0,12})answer[*_ \t]{0,6}(?P<colon>[:：\-–—]?)(?P<id>.{1,100})$",
    re.IGNORECASE | re.MULTILINE,
)
_HANDOUT = re.compile(r"<!--\s*handout\s*-->", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[*_]{0,3}YOUR ANSWER HERE[*_]{0,3}")
PASTED = re.compile(r"data:image/[\w.+-]+;base64,([A-Za-z0-9+/=]+)")
_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n]+)\]: *<?(pasted-image:\w+)>?.*$", re.MULTILINE)


def read_answers(
    texts: Mapping[str, str], sheets: Iterable[str], ids: Iterable[str]
) -> tuple[dict[str, str], list[str]]:
    """The answers in `texts` (path -> Markdown), and what a person should be told.

    `sheets` are the paths of files that hold nothing but answers.
    """
    known = {_key(each): each for each in ids}
    found: dict[str, dict[str, str]] = {each: {} for each in known.values()}  # id -> text -> path
    warnings = []
    headings: dict[str, set[str]] = {}
    loose: list[tuple[str, str]] = []
    for path, whole in texts.items():
        text = _without_pasted_images(whole)
        sections = _sections(text, known)
        for heading, body in sections:
            if body and _key(heading) in known:
                found[known[_key(heading)]].setdefault(body, path)
            elif body:
                warnings.append(f"'{path}' answers '{heading}', which is not a question here.")
        if path in sheets and _clean(text) and not sections:
            loose.append((path, _clean(text)))
        elif sections or _HANDOUT.search(text):
            headings[path] = {_key(heading) for heading, _ in sections}
    for path, present in headings.items():
        if absent := [name for key, name in known.items() if not (key in present or found[name])]:
            warnings.append(
                f"'{path}' has no heading '### Answer: ...' for {', '.join(absent)}; "
                "any text for it is elsewhere in that file."
            )
    for path, text in loose:
        warnings.append(f"'{path}' has lost its '### Answer: ...' headings, so it was kept whole.")
        for each in found.values():
            if not each:
                each[text] = path
    answers = {}
    for name, versions in found.items():
        if len(versions) > 1:
            warnings.append(
                f"There are {len(versions)} different answers to {name}; all were kept."
            )
            answers[name] = "\n\n".join(
                f"From {path}:\n\n{text}" for text, path in versions.items()
            )
        elif versions:
            answers[name] = next(iter(versions))
    return answers, warnings


def has_headings(text: str, ids: Iterable[str]) -> bool:
    """Whether `read_answers` finds an answer's heading in this text."""
    return bool(_sections(text, {_key(each): each for each in ids}))


def pasted_name(encoded: str) -> str:
    """What stands in an answer for an image that was pasted into it as base64."""
    return f"pasted-image:{hashlib.sha256(encoded.encode()).hexdigest()[:16]}"


def _without_pasted_images(text: str) -> str:
    """A report keeps only each image's name, since one image may run to megabytes."""
    text = PASTED.sub(lambda found: pasted_name(found[1]), text)
    # Google Docs defines its images at the end, where they would fall into the last answer.
    defined = dict(_DEFINITION.findall(text))

    def in_place(found: re.Match[str]) -> str:
        return f"![]({defined[found[1]]})" if found[1] in defined else found[0]

    return re.sub(r"!\[[^\]\n]{0,500}\]\[([^\]\n]{1,100})\]", in_place, _DEFINITION.sub("", text))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _sections(text: str, known: Mapping[str, str]) -> list[tuple[str, str]]:
    sections = []
    for part in _HANDOUT.split(text.replace("\xa0", " ")):
        part = _without_comments(part)
        headings = []
        for match in _HEADING.finditer(part):
            name = match["id"].strip("#*_`: \t")
            short = re.sub(r"\(.*", "", name)  # "Answer: convexity (5 points)"
            if _key(name) in known or _key(short) in known:
                headings.append((name if _key(name) in known else short, match))
            elif "#" in match["marks"] and match["colon"] and re.fullmatch(r"[\w.-]+", name):
                headings.append((name, match))
        ends = [match.start() for _, match in headings[1:]] + [len(part)]
        sections += [
            (name, _clean(part[match.end() : end]))
            for (name, match), end in zip(headings, ends, strict=False)
        ]
    return sections


def _without_comments(text: str) -> str:
    """A comment that is never closed stays, since an answer may follow it."""
    first, *rest = text.split("<!--")
    return first + "".join(p.partition("-->")[2] if "-->" in p else f"<!--{p}" for p in rest)


def _clean(text: str) -> str:
    return _PLACEHOLDER.sub("", _without_comments(text)).strip()
