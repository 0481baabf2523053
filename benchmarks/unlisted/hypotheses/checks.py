"""The questions and their inputs."""

import hypotheses as solution
import numpy as np
import pandas as pd

from mlgrade import question


def visits(rng):
    users = rng.permutation(np.concatenate([np.arange(9), rng.integers(0, 9, 11)]))
    return pd.DataFrame(
        {
            "user": users + 100,
            "arm": np.where(users < 4, "A", "B"),
            "converted": (rng.random(20) < 0.35).astype(int),
        }
    )


def spends(rng):
    arm = rng.permutation(np.repeat(["A", "B"], [10, 7]))
    spend = rng.normal(np.where(arm == "A", 20, 24), np.where(arm == "A", 3, 6)).round(1)
    spend[rng.permutation(17)[:3]] = np.nan
    return pd.DataFrame({"arm": arm, "spend": spend})


def categories(rng):
    device = rng.permutation(np.repeat(["phone", "laptop", "tablet"], [11, 8, 3]))
    plan = rng.permutation(np.repeat(["free", "basic", "pro", "team"], [9, 6, 4, 3]))
    return pd.DataFrame({"device": device, "plan": plan}), "device", "plan"


def p_values(rng):
    names = ["clicks", "spend", "churn", "time", "shares", "errors", "returns"]
    return pd.Series(rng.uniform(0.001, 0.3, 7), index=names)


def results(rng):
    old = rng.integers(60, 90, 9)
    new = old + rng.permutation([0, *rng.integers(-4, 6, 8)])
    df = pd.DataFrame(
        {
            "dataset": [f"d{i}" for i in range(9)] * 2,
            "model": ["old"] * 9 + ["new"] * 9,
            "score": np.concatenate([old, new]),
        }
    )
    return df.iloc[rng.permutation(18)].reset_index(drop=True)


question(solution.conversion_rates, points=10, inputs=visits)
question(solution.welch_t, points=10, inputs=spends)
question(solution.chi_square, points=10, inputs=categories)
question(solution.adjust_bh, points=10, inputs=p_values)
question(solution.signed_rank, points=10, inputs=results)
