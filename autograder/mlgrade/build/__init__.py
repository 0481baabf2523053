"""Makes the student kit, the Gradescope zip, the nbgrader course and the solution."""

from pathlib import Path

from mlgrade.grading.runner import Opened


def build(opened: Opened, out: Path) -> list[str]:
    """Write everything under `out`, without auditing. Returns what the instructor should know."""
    from mlgrade.build.outputs import write_outputs  # the audit needs only parts of this package

    return write_outputs(opened, out)
