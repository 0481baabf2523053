"""The questions and their inputs."""

import frames as solution
import numpy as np
import pandas as pd

from mlgrade import question


def people(rng):
    cities = rng.permutation(np.repeat(["Oslo", "Lima", "Pune"], [7, 5, 4]))
    return pd.DataFrame(
        {
            "city": cities,
            "income": rng.lognormal(3, 0.6, 16).round(1),
            "label": rng.integers(0, 2, 16),
        }
    )


def with_gaps(rng):
    df = people(rng)
    df.loc[rng.permutation(16)[:3], "income"] = np.nan
    return df


def split(rng):
    cities = rng.permutation(["Oslo", "Lima", "Pune", "Oslo", "Kobe"])
    return people(rng), pd.DataFrame({"city": cities}, index=range(16, 21))


def series(rng):
    return pd.Series(rng.uniform(5, 50, 10).round(1)), int(rng.integers(2, 5))


def with_outliers(rng):
    df = people(rng)
    df.loc[rng.permutation(16)[:2], "income"] = [-60.0, 300.0]
    return df, "income"


question(solution.impute, points=10, inputs=with_gaps)
question(solution.target_encode, points=10, inputs=split)
question(solution.past_mean, points=10, inputs=series)
question(solution.drop_outliers, points=10, inputs=with_outliers)
