"""Reference solutions for the mlgrade course: one module for each assignment."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlref.kernel_svm import KernelSVM

__all__ = ["KernelSVM"]


def __getattr__(name: str) -> "type[KernelSVM]":
    # Imported on first use, so that grading one assignment loads that module alone.
    if name == "KernelSVM":
        from mlref.kernel_svm import KernelSVM

        return KernelSVM
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
