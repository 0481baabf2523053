"""The imports that a stub keeps, though only the bodies that it lacks would use them."""

import ast
import importlib.util
from collections.abc import Collection, Mapping

from mlgrade.build.statements import Import, import_lines
from mlgrade.files import module_name

# As with numpy, importing one of these gives nothing away.
_USUAL = ("torch", "torch.nn", "torch.nn.functional", "jax", "jax.numpy", "pandas", "scipy.sparse")


def kept_imports(
    file: str,
    tree: ast.Module,
    offered: Mapping[str, Collection[str] | None],
    withheld: Collection[str],
) -> set[str]:
    """Those of the kit's other modules; and in a package, those of libraries too.

    `offered` has each module of the kit with the names in its stub, or None if it has them all.
    `withheld` are the modules and packages that students lack or may not use.
    """
    package = module_name(file.rpartition("/")[0])

    def is_kept(module: str, name: str) -> bool:
        if any(f"{module}.{name}.".startswith(f"{other}.") for other in withheld):
            return False
        if f"{module}.{name}".rstrip(".") in _USUAL:
            return True
        if module in offered:
            names = offered[module]
            return not name or names is None or name in names or f"{module}.{name}" in offered
        return bool(package) or any(other.startswith(f"{module}.") for other in offered)

    lines: set[str] = set()
    for node in (node for node in tree.body if isinstance(node, Import)):
        for alias in node.names:
            if isinstance(node, ast.Import):
                kept, alone = is_kept(alias.name, ""), ast.Import([alias])
            else:
                relative = "." * node.level + (node.module or "")
                kept = is_kept(
                    importlib.util.resolve_name(relative, package), alias.name.strip("*")
                )
                alone = ast.ImportFrom(node.module, [alias], node.level)  # type: ignore[assignment]
            lines |= (
                import_lines([alone], {alias.asname or alias.name.partition(".")[0]})
                if kept
                else set()
            )
    return lines
