"""Makes the student kit, the Gradescope zip, the nbgrader course and the solution."""

from pathlib import Path

from mlgrade.runners.authored.key import Key


def build(key: Key, out: Path) -> list[str]:
    """Write everything under `out`, without auditing. Returns what the instructor should know."""
    from mlgrade.build.outputs import write_outputs  # the audit needs only parts of this package

    return write_outputs(key, out)
