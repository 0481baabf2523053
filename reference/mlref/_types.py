"""Names for the array types. Shapes are given in each docstring."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
