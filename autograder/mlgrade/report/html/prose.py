"""Any Markdown as safe HTML. Unlike a handout, it is shown even if a formula or an image is bad."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, table
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar

from mlgrade.report.html.maths import mathml, with_punctuation

# From an image's source as it was typed to its address on the page, or None if there is none.
# It is empty for one that is there, but that this page cannot hold.
Images = Callable[[str], str | None]
_Rule = Callable[[StateBlock, int, int, bool], bool]

_LONGEST_TEXT = 40_000  # about fifteen pages; the parser is slow on some long texts
_LONGEST_FORMULA = 5000
# What editors accept, in terms that the converter knows and does not number.
_RESPELLINGS = {
    r"(\\(?:begin|end))\{(?:align|gather\*?|eqnarray\*?)\}": r"\1{align*}",
    r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*\}|\\nonumber": "",
    r"\\([RNZE])(?![A-Za-z])": r"\\mathbb{\1}",
    r"\\(argmin|argmax|tr|diag|sign|rank)(?![A-Za-z])": r"\\operatorname{\1}",
    r"(?<!\\)%": r"\\%",  # a percentage, which as a comment would hide the rest of the line
    r"\\operatorname\*": r"\\operatorname",
    r"\\bm(?![A-Za-z])": r"\\boldsymbol",
    r"\\norm\{([^{}]*)\}": r"\\lVert \1 \\rVert ",
}
_BRACKETED = re.compile(r"\\\((.{1,5000}?)\\\)|\\\[(.{1,5000}?)\\\]", re.DOTALL)
_TAG = re.compile(r"""<img\s[^<>]*?src\s*=\s*["']([^"'<>]+)["'][^<>]*>|<br\s*/?>""", re.IGNORECASE)
_WEB = re.compile("https?://")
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
    options = {"html": False, "inline_definitions": True}
    markdown = MarkdownIt("commonmark", options).enable("table").disable("code")
    markdown.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    markdown.use(amsmath_plugin)
    blocks = markdown.block.ruler
    blocks.at("table", _unless(_has_spare_cells, table), {"alt": ["paragraph", "reference"]})
    blocks.at("math_block", _unless(_has_several_formulas, math_block_dollar(allow_labels=False)))
    blocks.at("blockquote", blockquote)  # so that '> 0' may go on from the line above
    markdown.inline.ruler.before("escape", "bracketed_maths", _bracketed_maths)
    markdown.inline.ruler.before("escape", "tag", _tag)
    markdown.inline.ruler.before("emphasis", "product", _product)
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        markdown.add_render_rule(rule, _maths)
    markdown.add_render_rule("image", _image)
    markdown.add_render_rule("link_open", _link)
    markdown.add_render_rule("link_close", _link_end)
    markdown.add_render_rule("list_item_open", _list_item)
    markdown.add_render_rule("definition", _definition)
    return markdown


def _unless(garbles: Callable[[list[str]], bool], rule: _Rule) -> _Rule:
    """The rule, except that lines which it would garble are left to be a paragraph."""

    def guarded(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        count, line = len(state.tokens), state.line
        found = rule(state, start, end, silent)
        if found and not silent:
            lines = range(start, state.line)
            if garbles([state.src[state.bMarks[n] : state.eMarks[n]] for n in lines]):
                del state.tokens[count:]
                state.line, found = line, False
        return found

    return guarded


def _has_spare_cells(lines: list[str]) -> bool:
    """A table drops the cells that its header lacks, as after the bars of |w| or P(a|b)."""
    bars = [len(re.findall(r"(?<!\\)\|", line.strip()[1:-1])) for line in lines]
    return max(bars) > bars[0]


def _has_several_formulas(lines: list[str]) -> bool:
    return "\n".join(lines).count("$$") > 2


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
    if address is not None:
        return f'<span class="soft">[your image: {html.escape(source[:200])}]</span>'
    return f'<span class="error">[image not found: {html.escape(source[:200])}]</span>'


def _link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Only a link to the web is followed. Any other may be E[X](1-p), and keeps its brackets."""
    address = str(tokens[index].attrs["href"])
    if not _WEB.match(address):
        return "["
    return f'<a href="{html.escape(address)}" target="_blank" rel="noopener noreferrer">'


def _link_end(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    link = next(tokens[n] for n in reversed(range(index)) if tokens[n].type == "link_open").attrs
    if _WEB.match(address := str(link["href"])):
        return "</a>"
    return html.escape(f"]({unquote(address)} {link.get('title', '')}".rstrip() + ")")


def _list_item(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """As typed: a number may name a part of the question, and a bullet may be a sign."""
    item = tokens[index]
    if item.info:
        return f'<li value="{int(item.info)}">'
    return "<li>" if item.markup == "*" else f"<li style=\"list-style-type: '{item.markup} '\">"


def _definition(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Markdown hides '[a]: convex', which it takes for the address of a link."""
    meta = tokens[index].meta
    if re.match("data:|pasted-image:", meta["url"]):
        return ""
    typed = f"[{meta['label']}]: {unquote(meta['url'])} {meta['title']}"
    return f"<p>{html.escape(typed.rstrip())}</p>"
