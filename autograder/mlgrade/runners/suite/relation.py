"""Reads the two arrays out of a failed assertion, and says how they are related."""

import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np

from mlgrade.diagnosis.relations import between
from mlgrade.model.report import Diagnosis

_COMPARED = {
    "assert_allclose": ("actual", "desired"),
    "assert_array_equal": ("actual", "desired"),
    "assert_array_almost_equal": ("actual", "desired"),
}


def relate(error: BaseException, returned: Mapping[int, Any]) -> Diagnosis | None:
    """`returned` holds, by id, the arrays that came from the student's code."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        pair = [frame.f_locals.get(name) for name in _COMPARED.get(frame.f_code.co_name, ())]
        pair.sort(key=lambda array: id(array) not in returned)
        if [id(array) in returned for array in pair] == [True, False]:
            got, right = pair
            if all(type(x) is np.ndarray and x.dtype.kind in "iuf" for x in pair):
                return between(np.asarray(got, float), np.asarray(right, float))
    return None
