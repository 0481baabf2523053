"""LaTeX as MathML, which browsers draw without a script or a network.

latex2mathml leaves spacing to the browser, which gets unary signs, bars and function names wrong.
"""

import html
import re
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

_SIGNS = ("−", "+", "±", "∓")
_OPENING, _CLOSING, _BARS = (*"([{⟨⌈⌊",), (*")]}⟩⌉⌋!",), ("|", "‖")
_LIMITS = ("max", "min", "sup", "inf", "lim", "argmax", "argmin")
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "munderover")
_ROWS = ("math", "mrow", "mtd", "msqrt", "mstyle")
_UNSAFE = ("href", "style", "class", "id")  # with which a student's formula could leave its place


def mathml(latex: str, *, display: bool) -> str:
    """Raises ValueError for LaTeX that cannot be converted."""
    source = re.sub(r"(\\(?:begin|end))\{(?:aligned|split)\}", r"\1{align*}", latex)
    try:
        root = convert_to_element(source, display="block" if display else "inline")
    except Exception as error:  # the converter has a class of its own for each slip
        raise ValueError(type(error).__name__) from None
    for element in list(root.iter()):
        element.text = element.text and html.unescape(element.text)
        if element.tag == "mi" and re.match(r"\\[A-Za-z]", element.text or ""):
            raise ValueError(f"unknown command {element.text}")
        for name in _UNSAFE:
            element.attrib.pop(name, None)
        _fix_symbol(element)
        _fence_matrices(element)
    for element in list(root.iter()):
        if element.tag in _ROWS:
            _space(element, display)
    for script in (s for e in root.iter() if e.tag in _SCRIPTED for s in e[1:]):
        for operator in script.iter("mo"):  # as in TeX, i=1 under a sum has no spaces
            _tighten(operator)
    del root.attrib["xmlns"]  # HTML knows it, and an offline page needs no address
    return tostring(root, encoding="unicode", short_empty_elements=False)


def with_punctuation(page: str) -> str:
    """Allow no line break between a formula and the comma or bracket beside it."""

    def joined(found: re.Match[str]) -> str:
        is_bare = found[0].startswith("<") and found[0].endswith(">")
        return found[0] if is_bare else f'<span class="nowrap">{found[0]}</span>'

    return re.sub(r'\(?<math display="inline">.*?</math>[.,;:?)]*', joined, page)


def _fix_symbol(element: Element) -> None:
    text = element.text or ""
    if element.tag == "mi" and text in _SIGNS:
        element.tag = "mo"
    elif element.tag == "mo" and (text in (*"∞.…⋯",) or (len(text) > 1 and text.isalpha())):
        element.tag, element.attrib = "mi", {}
    elif element.tag == "mi" and re.fullmatch("[Α-Ω∇]", text):
        element.attrib.setdefault("mathvariant", "normal")
    elif element.tag == "mo" and text in (*_BARS, *_OPENING, *_CLOSING, "/", "⊤", "∇", "∂"):
        _tighten(element)
        if "minsize" not in element.attrib:
            element.attrib.setdefault("stretchy", "false")
    elif element.tag == "mo" and text == "*":
        element.text = "∗"


def _fence_matrices(row: Element) -> None:
    """A matrix's brackets grow with it, and with nothing else in the line."""
    for index in reversed(range(len(row) - 2)):
        three = row[index : index + 3]
        if [each.tag for each in three] == ["mo", "mtable", "mo"] and not three[0].attrib:
            three[0].set("stretchy", "true")
            three[2].set("stretchy", "true")
            row[index : index + 3] = [group := Element("mrow")]
            group.extend(three)


def _tighten(element: Element) -> None:
    element.attrib.update(lspace="0", rspace="0")


def _base(element: Element) -> Element:
    return _base(element[0]) if element.tag in _SCRIPTED and len(element) else element


def _is_function(element: Element) -> bool:
    base = _base(element)
    return base.tag == "mi" and len(base.text or "") > 1


def _space(row: Element, display: bool) -> None:
    items = [item for item in row if item.tag != "mspace"]
    spaced: list[Element] = []
    operand, open_bars = False, set[str]()  # whether a value stands to the left
    for item in row:
        base = _base(item)
        text = base.text or ""
        if item.tag == "mspace":
            spaced.append(item)
            continue
        if item.tag == "mo" and (len(items) == 1 or (text in _SIGNS and not operand)):
            _tighten(item)
        if text in _CLOSING and spaced and spaced[-1].text == ",":  # the shape (n,)
            _tighten(spaced[-1])
        if _is_function(item):
            if display and item.tag == "msub" and text in _LIMITS:
                item.tag = "munder"
            following = items[items.index(item) + 1 :][:1]
            bracket = any((next(iter(f.itertext()), "")) in _OPENING for f in following)
            thin = [Element("mspace", width="0.167em")]
            spaced += [*thin * operand, item, *thin * bool(following and not bracket)]
            operand = False
            continue
        spaced.append(item)
        if base.tag == "mo" and text in _BARS:
            open_bars ^= {text}
            operand = text not in open_bars
        else:
            operand = base.tag != "mo" or text in _CLOSING
    row[:] = spaced
