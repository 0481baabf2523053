"""What is recorded of a release, and how it is read back. It uses no internal name but the app."""

import csv
import inspect
import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from typing import get_type_hints

FORMS = ("scaling", "suite")
REPLAYED = "named_mistakes"


def mlgrade(home, *arguments):
    """What a command prints, when it is run in a release's folder with that release's secret."""
    done = subprocess.run(
        [sys.executable, "-m", "mlgrade", *map(str, arguments)],
        cwd=home,
        env={**os.environ, "MLGRADE_SECRET_FILE": str(home / "secret")},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def signatures():
    """Every supported Python name, with its parameters."""
    import mlgrade
    import mlgrade.nbgrader
    import mlref

    found = {f"mlgrade.{name}": getattr(mlgrade, name) for name in mlgrade.__all__}
    found["mlgrade.nbgrader.score"] = mlgrade.nbgrader.score
    found |= {f"mlref.{name}": getattr(mlref, name) for name in mlref.__all__}
    for _, module, _ in pkgutil.iter_modules(mlref.__path__, "mlref."):
        if not module.startswith("mlref._"):
            for name, value in _public(import_module(module)):
                if getattr(value, "__module__", None) == module:
                    found[f"{module}.{name}"] = value
    question = get_type_hints(mlgrade.question)["return"]
    for method in ("cases", "check", "mistake", "variant"):
        found[f"mlgrade.question().{method}"] = getattr(question, method)
    classes = {name: value for name, value in found.items() if inspect.isclass(value)}
    for owner, value in classes.items():
        found |= {f"{owner}.{n}": f for n, f in _public(value) if inspect.isfunction(f)}
    return {name: _parameters(value) for name, value in sorted(found.items())}


def _public(owner):
    return [(name, value) for name, value in vars(owner).items() if not name.startswith("_")]


def _parameters(value):
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return []
    described = []
    for parameter in inspect.signature(value).parameters.values():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        entry = {"name": parameter.name, "kind": parameter.kind.name}
        entry["required"] = parameter.default is parameter.empty and not variadic
        if isinstance(parameter.default, int | float | str | tuple):
            entry["default"] = repr(parameter.default)
        described.append(entry)
    return described


def commands():
    """Each command's arguments in order, and its flags."""
    from typer.main import get_command

    from mlgrade.cli import app

    group, found = get_command(app), {}
    for name, command in {"": group, **group.commands}.items():
        options = [p for p in command.params if p.param_type_name == "option"]
        found[name] = {
            "arguments": [{"required": p.required} for p in command.params if p not in options],
            "flags": {
                flag: {"required": p.required, "takes_value": not p.is_flag, "repeats": p.multiple}
                for p in options
                for flag in (*p.opts, *p.secondary_opts)
            },
        }
    return found
