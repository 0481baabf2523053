"""The questions and their inputs."""

import causal as solution
import numpy as np
import pandas as pd

from mlgrade import question


def study(rng):
    cell = rng.permutation(np.repeat(np.arange(6), rng.permutation([2, 2, 3, 3, 4, 6])))
    treated = cell % 2
    return pd.DataFrame(
        {
            "stratum": np.array(["north", "south", "west"])[cell // 2],
            "treated": treated,
            "age": (rng.normal(40, 9, 20) + 4 * treated).round(1),
            "income": rng.lognormal(3, 0.5, 20).round(1),
            "propensity": rng.uniform(0.02, 0.98, 20),
            "y": (rng.normal(5, 2, 20) + 2 * treated + cell // 2).round(2),
        }
    )


def clipped(rng):
    return study(rng), float(rng.choice([0.1, 0.15, 0.2]))


def panel(rng):
    treated = np.repeat([0, 1, 0, 1, 0], 5)
    year = np.tile(np.arange(2015, 2020), 5)
    start = int(rng.integers(2017, 2019))
    y = rng.normal(10, 1, 25) + treated * (1 + 2 * (year >= start)) + 0.5 * (year - 2015)
    return pd.DataFrame({"treated": treated, "year": year, "y": y.round(2)}), start


def covariates(rng):
    return study(rng), ["age", "income"]


question(solution.stratified_effect, points=10, inputs=study)
question(solution.ipw_effect, points=10, inputs=clipped)
question(solution.matched_effect, points=10, inputs=study)
question(solution.diff_in_diff, points=10, inputs=panel)
question(solution.balance, points=10, inputs=covariates)
