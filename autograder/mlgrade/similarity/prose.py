"""Written answers as fingerprints of their words."""

import re
from collections.abc import Collection, Iterable

from mlgrade.similarity.parts import Part, Token, runs

_RUN = 5  # words in a fingerprint
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese, in which a character is a word
# Right answers share their mathematics, so a formula counts as one word, and a symbol as none.
_WORD = re.compile(
    r"(?P<skip>!\[[^\]\n]{0,200}\]\([^)\s]*\)|<[a-z/][^<>\n]*>|\\[A-Za-z]+|\w+_\w+)"
    r"|\$\$[^$]{1,2000}\$\$|\$[^$]{1,400}\$|\\\[[^$]{1,2000}?\\\]|\\\([^$]{1,400}?\\\)"
    rf"|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]{{2,}}"
)


def given_prose(texts: Iterable[str]) -> frozenset[int]:
    """The fingerprints of the handout and the questions, which anybody may quote."""
    return frozenset(run.hash for text in texts for run in runs(_words(text), _RUN))


def answer_part(question: str, text: str, given: Collection[int]) -> Part | None:
    """An answer less what it quotes, or None if too little is left to compare."""
    words = _words(text)
    quotes = (run for run in runs(words, _RUN) if run.hash in given)
    quoted = {position for run in quotes for position in range(run.first, run.stop)}
    own = tuple(word for position, word in enumerate(words) if position not in quoted)
    if len(own) < _RUN:
        return None
    return Part(
        title=question,
        kind="answer",
        place="written answer",
        source=text,
        start=0,
        end=len(text),
        tokens=own,
        fingerprints=tuple(runs(own, _RUN)),
    )


def _words(text: str) -> tuple[Token, ...]:
    return tuple(
        Token(re.sub(r"[\s${}]", "", word[0]).casefold(), word.start(), word.end())
        for word in _WORD.finditer(text)
        if not word["skip"]
    )
