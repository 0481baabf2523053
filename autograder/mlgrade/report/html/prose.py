"""Any Markdown as safe HTML. Unlike a handout, it is shown even if a formula or an image is bad."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from mlgrade.report.html.maths import mathml, with_punctuation

# From an image's source as it was typed to its address on the page, or None if there is none.
Images = Callable[[str], str | None]

_LONGEST_TEXT = 40_000  # about fifteen pages; the parser is slow on some long texts
_LONGEST_FORMULA = 5000
# What editors accept, in terms that the converter knows and does not number.
_RESPELLINGS = {
    r"(\\(?:begin|end))\{(?:align|gather\*?|eqnarray\*?)\}": r"\1{align*}",
    r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*\}|\\nonumber": "",
    r"\\([RNZE])(?![A-Za-z])": r"\\mathbb{\1}",
    r"\\(argmin|argmax|tr|diag|sign|rank)(?![A-Za-z])": r"\\operatorname{\1}",
    r"\\bm(?![A-Za-z])": r"\\boldsymbol",
    r"\\norm\{([^{}]*)\}": r"\\lVert \1 \\rVert ",
}
_BRACKETED = re.compile(r"\\\((.{1,5000}?)\\\)|\\\[(.{1,5000}?)\\\]", re.DOTALL)
_TAG = re.compile(r"""<img\s[^<>]*?src\s*=\s*["']([^"'<>]+)["'][^<>]*>|<br\s*/?>""", re.IGNORECASE)
_PRODUCT = re.compile(r"(?<=[\w)\]])\*{1,2}(?=[\w(\[])|(?<=\^)\*")
_IMAGE = re.compile(r"!\[[^\]\n]*\]\(([^()<>\"\n]*(?:\([^()\n]*\)[^()<>\"\n]*)*)\)")


def prose(text: str, images: Images = lambda _: None, *, inline: bool = False) -> str:
    """With `inline`, the text is one line, and is not put in a paragraph."""
    if len(text) > _LONGEST_TEXT:
        return f"<p>This is too long to typeset.</p><pre>{html.escape(text)}</pre>"
    # Markdown takes no spaces in an image's name, and every screenshot's name has them.
    text = _IMAGE.sub(lambda found: f"![](<{found[1].strip()}>)", text)
    draw = _parser().renderInline if inline else _parser().render
    return with_punctuation(draw(text, {"images": images}))


def image_sources(text: str) -> list[str]:
    """The images that `prose` would ask for, in order."""
    sources: list[str] = []
    prose(text, sources.append)
    return sources


@cache
def _parser() -> MarkdownIt:
    # Students indent a derivation without meaning it as code.
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code")
    markdown.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    markdown.use(amsmath_plugin)
    markdown.inline.ruler.before("escape", "bracketed_maths", _bracketed_maths)
    markdown.inline.ruler.before("escape", "tag", _tag)
    markdown.inline.ruler.before("emphasis", "product", _product)
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        markdown.add_render_rule(rule, _maths)
    markdown.add_render_rule("image", _image)
    markdown.add_render_rule("link_open", _link)
    return markdown


def _bracketed_maths(state: StateInline, silent: bool) -> bool:
    r"""LaTeX's own \( \) and \[ \]."""
    if not (found := _BRACKETED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math_inline" if found[1] else "math_inline_double", "math", 0)
        token.content = found[1] or found[2]
    state.pos = found.end()
    return True


def _product(state: StateInline, silent: bool) -> bool:
    """In 2*x*y and x**2 the stars are arithmetic, and must not vanish into emphasis."""
    if not (found := _PRODUCT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    """The two HTML tags that editors put in Markdown. Any other stays text."""
    if not (found := _TAG.match(state.src, state.pos, state.posMax)):
        return False
    if not silent and found[1]:
        state.push("image", "img", 0).attrs = {"src": found[1]}
    elif not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _maths(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return _formula(tokens[index].content.strip(), tokens[index].type != "math_inline")


@lru_cache(maxsize=4096)
def _formula(latex: str, display: bool) -> str:
    as_typed = f'<code class="latex">{html.escape(latex)}</code>'
    # Macros can be made to expand without end.
    if len(latex) > _LONGEST_FORMULA or re.search(
        r"\\(def\b|(re)?new(command|environment))", latex
    ):
        return as_typed
    source = latex
    for pattern, replacement in _RESPELLINGS.items():
        source = re.sub(pattern, replacement, source)
    try:
        drawn = mathml(source, display=display)
    except (ValueError, RecursionError):
        return as_typed
    return f'<span class="display">{drawn}</span>' if display else drawn


def _image(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Images]) -> str:
    source = unquote(str(tokens[index].attrs["src"]))
    if address := env["images"](source):
        return f'<img src="{html.escape(address)}" alt="An image in the text">'
    return f'<span class="error">[image not found: {html.escape(source[:200])}]</span>'


def _link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Only a link to the web is followed. A relative one would point into the marking app."""
    address = str(tokens[index].attrs["href"])
    if not re.match(r"https?://", address):
        return "<a>"
    return f'<a href="{html.escape(address)}" target="_blank" rel="noopener noreferrer">'
