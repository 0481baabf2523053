"""The questions and their inputs."""

import forecasting as solution
import pandas as pd

from mlgrade import question


def daily(rng, n=24):
    days = pd.date_range(f"2023-03-{rng.integers(1, 28):02}", periods=n)
    return pd.Series(20 + rng.normal(0.4, 2, n).cumsum(), index=days)


def sales(rng):
    months = pd.date_range("2022-10-01", periods=6, freq="MS")
    dates = months.repeat(rng.integers(1, 5, 6))
    dates = dates + pd.to_timedelta(rng.integers(0, 28, len(dates)), unit="D")
    frame = pd.DataFrame({"date": dates, "units": rng.integers(1, 30, len(dates))})
    return frame.iloc[rng.permutation(len(frame))].reset_index(drop=True)


def smoothing(rng):
    return daily(rng, 9), float(rng.uniform(0.1, 0.45))


def holdout(rng):
    series = daily(rng, 30)
    actual = series.iloc[20:]
    return series.iloc[:20], actual, actual + rng.normal(0, 2, 10), int(rng.choice([3, 7]))


question(solution.monthly_growth, points=10, inputs=sales)
question(solution.seasonal_profile, points=10, inputs=daily)
question(solution.smoothed_forecasts, points=10, inputs=smoothing)
question(solution.mase, points=10, inputs=holdout)
