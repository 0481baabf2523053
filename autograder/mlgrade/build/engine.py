"""The parts of mlgrade that leave with a build. tests/test_layers.py proves that each is whole."""

from mlgrade.build.archive import package_files

# Each name is a module, or a package with all that is in it.
_GRADING = (
    *("errors", "text", "files", "model", "values"),
    *("submission", "sandbox", "grading", "diagnosis"),
)
# Students read all of this, so nothing here may compute what an assignment could ask for.
KIT = (
    *_GRADING,
    *(f"expectations.{name}" for name in ("basic", "call", "comparison", "forms", "values")),
    *(f"assignment.{name}" for name in ("config", "docstrings", "model", "policy", "secret")),
    *(f"runners.authored.{name}" for name in ("runner", "question", "checks", "calls", "judging")),
    *(f"runners.authored.{name}" for name in ("shortcuts", "verdicts", "key", "recording")),
    *(f"runners.authored.{name}" for name in ("rules", "targets", "planning", "setups", "extras")),
    *(f"runners.authored.{name}" for name in ("student", "beside", "lines")),
    *(f"runners.suite.{name}" for name in ("in_kit", "beside", "progress", "verdicts", "records")),
    *(f"runners.suite.{name}" for name in ("harness", "importer", "suite_code", "state", "paths")),
    *(f"runners.suite.{name}" for name in ("interpreter", "session", "frameworks", "settings")),
    *(f"runners.suite.{name}" for name in ("with_unittest", "with_pytest")),
    "assignment.stages",
    *(f"runners.notebook.{name}" for name in ("runner", "runs", "session", "schedule", "kernel")),
    *(f"runners.notebook.{name}" for name in ("compiling", "placement", "apart", "judging")),
    *(f"runners.notebook.{name}" for name in ("verdicts", "feedback", "live")),
    "report.terminal",
    "kit",
)
# A student's own code needs limits only, so the kit does without these and their libraries.
NOT_IN_KIT = ("sandbox.filesystem", "sandbox.gate", "sandbox.syscalls")
GRADESCOPE = (
    *_GRADING,
    "parallel",
    "expectations",
    "assignment",
    "runners",
    "report.plots",
    "gradescope",
)


def is_part(module: str, parts: tuple[str, ...]) -> bool:
    """Whether a dotted name inside mlgrade is one of `parts`, or lies within one."""
    return any(f"{module}.".startswith(f"{part}.") for part in parts)


def engine_files(parts: tuple[str, ...], without: tuple[str, ...] = ()) -> dict[str, bytes]:
    """The source of these parts by path, with the `__init__.py` of each package around them."""

    def ships(path: str) -> bool:
        module = path.removeprefix("mlgrade/").removesuffix(".py").replace("/", ".")
        package = module.removesuffix("__init__")
        if is_part(module, without):
            return False
        return is_part(module, parts) or (
            package != module and any(part.startswith(package) for part in parts)
        )

    return {path: data for path, data in package_files("mlgrade").items() if ships(path)}
