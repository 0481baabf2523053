"""Staff's Markdown as HTML, with its formulas and images built in."""

import base64
import mimetypes
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from mlgrade.errors import StaffError
from mlgrade.report.html.maths import mathml, with_punctuation
from mlgrade.text import decode


def renderer(folder: Path) -> Callable[[str], str]:
    """`folder` is the assignment's. A formula or an image that cannot be drawn is a StaffError."""
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True})
    markdown.enable(["table", "smartquotes"])
    markdown.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)

    def maths(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
        token = tokens[index]
        display = token.type != "math_inline"
        try:
            drawn = mathml(token.content.strip(), display=display)
        except ValueError as error:
            formula = " ".join(token.content.split())[:60]
            where = _locate(folder, token.content.strip())
            raise StaffError(f"{where}: cannot draw the formula {formula} ({error}).") from None
        return f'<span class="display">{drawn}</span>' if display else drawn

    def image(renderer: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
        source = str(tokens[index].attrs["src"])
        if not re.match(r"\w+:", source):
            path = folder / unquote(source)
            if not path.is_file():
                raise StaffError(f"{_locate(folder, unquote(source))}: there is no image {path}.")
            data = base64.b64encode(path.read_bytes()).decode()
            tokens[index].attrs["src"] = f"data:{mimetypes.guess_type(path.name)[0]};base64,{data}"
        return str(renderer.image(tokens, index, *rest))

    for rule in ("math_inline", "math_inline_double", "math_block", "math_block_label"):
        markdown.add_render_rule(rule, maths)
    markdown.add_render_rule("image", image)

    return lambda text: with_punctuation(str(markdown.render(text)))


def _locate(folder: Path, snippet: str) -> str:
    for path in (folder / "handout.md", folder / "written.toml"):
        text = decode(path.read_bytes()) if path.is_file() else ""
        for sought in (snippet, snippet.partition("\n")[0]):
            if sought in text:
                return f"{path}, line {text.count(chr(10), 0, text.index(sought)) + 1}"
    return str(folder)
