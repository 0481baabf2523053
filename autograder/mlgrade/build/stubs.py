"""A solution's signatures and docstrings, with nothing of its bodies."""

import ast
import re
import textwrap

from mlgrade.build.statements import (
    Definition,
    Import,
    binds,
    import_block,
    import_lines,
    reachable,
    reads,
)
from mlgrade.errors import StaffError

_WIDTH = 100
# These decide how a thing is called, so they are part of what is asked.
_INTERFACE = re.compile(
    r"(staticmethod|classmethod|property|\w+\.(setter|deleter)|(dataclasses\.)?dataclass(\(.*\))?)"
)


def public_text(docstring: str | None) -> str:
    """A docstring up to the line that starts with "Solution:"."""
    return re.split(r"(?im)^[ \t]*Solution:", docstring or "")[0].rstrip()


def stub_parts(
    source: str, names: list[str], file: str, kept: set[str]
) -> tuple[str, str, dict[str, str]]:
    """The module's docstring, the code that the stubs need above them, and each name's stub.

    The import lines in `kept` stay, whether or not a signature needs them.
    """
    tree = ast.parse(source)
    nodes = {n.name: n for n in tree.body if isinstance(n, Definition) and n.name in names}
    mentioned: set[str] = set()
    stubs = {name: _stub(node, source, mentioned) for name, node in nodes.items()}
    others = [node for node in tree.body if node not in nodes.values()]
    support, needed = reachable(others, mentioned - nodes.keys())
    constants = []
    for node in (node for node in support if not isinstance(node, Import)):
        if isinstance(node, ast.ClassDef):
            constants.append(f"\n{_stub(node, source, set())}\n")
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value and _is_data(node.value):
            constants.append(f"{' = '.join(binds(node))} = {_text(node.value, source)}")
        else:
            raise StaffError(
                f"{file}, line {node.lineno}: a default argument needs {binds(node)[0]}, which "
                "would give code away in the stub. Make the default None."
            )
    usual = set() if file.endswith("/__init__.py") and not stubs else {"import numpy as np"}
    imports = import_block(usual | kept | import_lines(support, needed))
    preamble = f"{imports}\n\n{chr(10).join(constants)}".strip()
    return _docstring(tree, ""), preamble, stubs


def _is_data(value: ast.expr) -> bool:
    return not any(isinstance(node, ast.Lambda | ast.comprehension) for node in ast.walk(value))


def _text(node: ast.expr, source: str) -> str:
    text = ast.get_source_segment(source, node)
    return text if text and "\n" not in text else ast.unparse(node)


def _docstring(node: ast.Module | Definition, indent: str) -> str:
    text = public_text(ast.get_docstring(node))
    if not text:
        return ""
    raw = "\\" in text and '"""' not in text
    text = text if raw else text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    end = "\n" if "\n" in text else " " * text.endswith(('"', "\\"))
    start = " " * text.startswith('"')
    return textwrap.indent(f'{"r" * raw}"""{start}{text}{end}"""', indent)


def _stub(node: Definition, source: str, mentioned: set[str], owner: str = "") -> str:
    """`mentioned` collects the outside names that the stub reads."""

    def text(expression: ast.expr) -> str:
        mentioned.update(reads(expression))
        return _text(expression, source)

    marks = [f"@{text(d)}" for d in node.decorator_list if _INTERFACE.fullmatch(ast.unparse(d))]
    docstring = _docstring(node, "    ")
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(text, node.bases))
        fields = [
            f"{ast.unparse(n.target)}: object{f' = {text(n.value)}' if n.value else ''}"
            for n in node.body
            if isinstance(n, ast.AnnAssign) and (marks or "NamedTuple" in bases)
        ]
        methods = [
            _stub(n, source, mentioned, f"{owner}{node.name}.")
            for n in node.body
            if isinstance(n, Definition) and (n.name[0] != "_" or n.name.endswith("__"))
        ]
        parts = [textwrap.indent(part, "    ") for part in ["\n".join(fields), *methods]]
        body = "\n\n".join(filter(None, [docstring, *parts])) or "    pass"
        return "\n".join([*marks, f"class {node.name}{f'({bases})' * bool(bases)}:", body])
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + [*args.defaults, *args.kw_defaults]
    parameters = [
        arg.arg + (f"={text(default)}" if default else "")
        for arg, default in zip([*positional, *args.kwonlyargs], defaults, strict=True)
    ]
    if args.vararg or args.kwonlyargs:
        parameters.insert(len(positional), f"*{args.vararg.arg if args.vararg else ''}")
    if args.posonlyargs:
        parameters.insert(len(args.posonlyargs), "/")
    if args.kwarg:
        parameters.append(f"**{args.kwarg.arg}")
    start = f"{'async ' * isinstance(node, ast.AsyncFunctionDef)}def {node.name}("
    head = f"{start}{', '.join(parameters)}):"
    if len(head) > _WIDTH:
        head = "\n".join([start, *(f"    {parameter}," for parameter in parameters), "):"])
    body = f'    raise NotImplementedError("{owner}{node.name}")'
    return "\n".join(filter(None, [*marks, head, docstring, body]))
