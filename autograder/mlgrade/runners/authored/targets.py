"""A score that scales between two thresholds."""

import math
from typing import Any

import numpy as np

from mlgrade.assignment.model import Scale
from mlgrade.runners.authored.key import Fault


def measured(result: Any) -> float:
    """What a target's function returned, as a number."""
    try:
        if not isinstance(result, bool | np.bool_ | str):
            return float(result)
    except (TypeError, ValueError):
        pass
    raise Fault(f"a target must return one number, not a {type(result).__name__}")


def share_of(scale: Scale, figure: float) -> float:
    """From 0 to 1. Rounding dust costs nothing, and NaN or an infinity earns nothing."""
    if not math.isfinite(figure):
        return 0.0
    return min(max(round((figure - scale.zero) / (scale.full - scale.zero), 9), 0.0), 1.0)


def summary(scale: Scale, figure: float) -> str:
    """The figure and the thresholds, with no word of the inputs."""
    return f"Measured {figure:.5g}. Points start at {scale.zero:g} and are full at {scale.full:g}."
