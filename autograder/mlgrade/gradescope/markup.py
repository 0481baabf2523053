"""Text as HTML for Gradescope.

Nobody knows which tags its sanitiser keeps, so each block ends its own line and reads well without
them. It cuts the middle out of an output above 100,000 characters, which would ruin a picture.
"""

import base64
import html
import re

from mlgrade.model.report import Plot

LONGEST = 90_000
_LONGEST_BLOCK = 8_000
_LONGEST_PICTURE = 55_000  # with four blocks beside it, still under the platform's limit


def clean(text: str, limit: int = LONGEST) -> str:
    """Within `limit` characters, and without control characters or lone surrogates."""
    if len(text) > limit:
        half = limit // 2 - 30
        text = f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
    return re.sub(
        "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n")
    )


def paragraph(text: str, *, lead: str = "", limit: int = _LONGEST_BLOCK) -> str:
    """`lead` is the first words, in bold."""
    bold = f"<b>{_escape(lead, _LONGEST_BLOCK // 4)}</b>" if lead else ""
    body = _escape(text, limit, line_end="<br>\n")
    return f"<p>{' '.join(filter(None, (bold, body)))}</p>\n" if bold or body else ""


def verbatim(text: str, limit: int = _LONGEST_BLOCK) -> str:
    return f"<pre>{_escape(text.rstrip(), limit)}</pre>\n" if text.strip() else ""


def picture(plot: Plot) -> str:
    """The plot inline, whole or not at all."""
    from mlgrade.report.plots import png

    try:
        return image(png(plot), plot.title, _LONGEST_PICTURE)
    except Exception as error:  # a score must not be lost over its illustration
        print(f"A plot could not be drawn: {error!r}")
        return ""


def image(png: bytes, title: str, limit: int) -> str:
    """A picture inline, unless it would take more than `limit` characters."""
    if len(data := base64.b64encode(png).decode()) > limit:
        return ""
    title = html.escape(clean(title, 200))
    return f'<p><img alt="{title}" src="data:image/png;base64,{data}"></p>\n'


def _escape(text: str, limit: int, line_end: str = "\n") -> str:
    for room in (limit, limit // 5):  # no character grows more than fivefold
        escaped = html.escape(clean(text, room), quote=False).replace("\n", line_end)
        if len(escaped) <= limit:
            break
    return escaped
