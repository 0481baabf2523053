"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Time series with pandas.
"""

SLIPS = [
    {
        "question": "monthly_growth",
        "conceptual": False,
        "what": "It averages each month's sales.",
        "source": """\
import pandas as pd


def monthly_growth(sales):
    by_month = sales.groupby(pd.Grouper(key="date", freq="MS"))
    volume = by_month["units"].mean()  # FAULT
    growth = volume / volume.shift() - 1
    return growth.dropna()
""",
    },
    {
        "question": "monthly_growth",
        "conceptual": False,
        "what": "The change is divided by the current month.",
        "source": """\
def monthly_growth(sales):
    df = sales.copy()
    df["month"] = df["date"].dt.to_period("M").dt.to_timestamp()
    m = df.groupby("month")["units"].sum()
    change = m.diff()
    rate = change / m  # FAULT
    return rate[1:]
""",
    },
    {
        "question": "monthly_growth",
        "conceptual": False,
        "what": "The slices align by label, so each month is compared with itself.",
        "source": """\
def monthly_growth(sales):
    per_month = sales.resample("MS", on="date").units.sum()
    now = per_month.iloc[1:]
    before = per_month.iloc[:-1]  # FAULT
    return ((now - before) / before).loc[now.index]  # FAULT
""",
    },
    {
        "question": "monthly_growth",
        "conceptual": True,
        "what": "It measures growth from the first month, not the previous one.",
        "source": """\
def monthly_growth(sales):
    ts = sales.sort_values("date").set_index("date")
    total = ts.units.resample("MS").sum()
    base = total.iloc[0]  # FAULT
    out = (total - base) / base
    return out.tail(-1)
""",
    },
    {
        "question": "seasonal_profile",
        "conceptual": False,
        "what": "The window is not centred.",
        "source": """\
def seasonal_profile(series):
    df = series.to_frame("y")
    df["trend"] = df["y"].rolling(window=7).mean()  # FAULT
    df["rest"] = df["y"] - df["trend"]
    df["dow"] = df.index.weekday
    s = df.dropna().groupby("dow")["rest"].mean()
    return s - s.sum() / 7
""",
    },
    {
        "question": "seasonal_profile",
        "conceptual": True,
        "what": "It takes the trend to be the overall mean.",
        "source": """\
import pandas as pd


def seasonal_profile(series):
    trend = series.mean()  # FAULT
    deviation = series - trend
    profile = {}
    for day in range(7):
        profile[day] = deviation[deviation.index.dayofweek == day].mean()
    profile = pd.Series(profile)
    return profile - profile.mean()
""",
    },
    {
        "question": "seasonal_profile",
        "conceptual": False,
        "what": "The days without a full window count as zeros.",
        "source": """\
def seasonal_profile(series):
    smooth = series.rolling(7, center=True).mean()
    resid = series.sub(smooth)
    resid = resid.fillna(0)  # FAULT
    weekly = resid.groupby(resid.index.weekday).agg("mean")
    return weekly.sub(weekly.mean())
""",
    },
    {
        "question": "seasonal_profile",
        "conceptual": False,
        "what": "The centred effects are computed and thrown away.",
        "source": """\
def seasonal_profile(series):
    ma = series.rolling(7).mean().shift(-3)
    left = (series - ma).dropna()
    season = left.groupby(lambda day: day.weekday()).mean()
    season.sub(season.mean())  # FAULT
    return season
""",
    },
    {
        "question": "smoothed_forecasts",
        "conceptual": False,
        "what": "It keeps pandas' default of adjusted weights.",
        "source": """\
def smoothed_forecasts(series, alpha):
    window = series.ewm(alpha=alpha)  # FAULT
    smooth = window.mean()
    return smooth.shift()
""",
    },
    {
        "question": "smoothed_forecasts",
        "conceptual": True,
        "what": "The forecast for a day uses that day's own value.",
        "source": """\
import pandas as pd


def smoothed_forecasts(series, alpha):
    yhat = [float("nan")]
    state = series.iloc[0]
    for obs in series.iloc[1:]:
        state = alpha * obs + (1 - alpha) * state  # FAULT
        yhat.append(state)  # FAULT
    return pd.Series(yhat, index=series.index)
""",
    },
    {
        "question": "smoothed_forecasts",
        "conceptual": True,
        "what": "It blends the last two observations, with no recursive level.",
        "source": """\
def smoothed_forecasts(series, alpha):
    yesterday = series.shift(1)
    earlier = series.shift(2).fillna(series.iloc[0])  # FAULT
    prediction = alpha * yesterday + (1 - alpha) * earlier  # FAULT
    return prediction
""",
    },
    {
        "question": "smoothed_forecasts",
        "conceptual": False,
        "what": "The weights of the level and the observation are swapped.",
        "source": """\
import numpy as np
import pandas as pd


def smoothed_forecasts(series, alpha):
    f = pd.Series(np.nan, index=series.index)
    f.iloc[1] = series.iloc[0]
    for t in range(2, len(series)):
        f.iloc[t] = alpha * f.iloc[t - 1] + (1 - alpha) * series.iloc[t - 1]  # FAULT
    return f
""",
    },
    {
        "question": "mase",
        "conceptual": True,
        "what": "It scales by the naive error on the test series.",
        "source": """\
import pandas as pd


def mase(train, actual, forecast, period):
    history = pd.concat([train, actual])
    naive = history.shift(period).loc[actual.index]  # FAULT
    naive_mae = (actual - naive).abs().mean()  # FAULT
    model_mae = (actual - forecast).abs().mean()
    return model_mae / naive_mae
""",
    },
    {
        "question": "mase",
        "conceptual": False,
        "what": "numpy's diff takes an order, not a lag.",
        "source": """\
import numpy as np


def mase(train, actual, forecast, period):
    numerator = np.mean(np.abs(forecast - actual))
    jumps = np.diff(train.to_numpy(), period)  # FAULT
    denominator = np.mean(np.abs(jumps))
    return numerator / denominator
""",
    },
    {
        "question": "mase",
        "conceptual": False,
        "what": "The length counts the missing differences.",
        "source": """\
def mase(train, actual, forecast, period):
    gaps = abs(train - train.shift(period))
    q = gaps.sum() / len(gaps)  # FAULT
    scaled = abs(actual - forecast) / q
    return scaled.mean()
""",
    },
]
