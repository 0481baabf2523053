"""Time series with pandas."""

import pandas as pd


def monthly_growth(sales):
    """The relative change of each month's total from the month before, without the first month.

    sales has the columns date and units. The result is indexed by the first day of the month.
    """
    totals = sales.set_index("date")["units"].resample("MS").sum()
    return totals.pct_change().iloc[1:]


def seasonal_profile(series):
    """By weekday (Monday is 0), the mean of a daily series less its centred 7-day mean.

    Days without a full window are left out, and the seven effects are shifted to sum to zero.
    """
    detrended = series - series.rolling(7, center=True).mean()
    effects = detrended.groupby(series.index.dayofweek).mean()
    return effects - effects.mean()


def smoothed_forecasts(series, alpha):
    """One-step forecasts by simple exponential smoothing, with the same index.

    The level starts at the first value, and the first forecast is missing.
    """
    level = series.ewm(alpha=alpha, adjust=False).mean()
    return pd.Series(level.shift(1), index=series.index)


def mase(train, actual, forecast, period):
    """The mean absolute error over that of the seasonal naive forecast on the training series."""
    error = (actual - forecast).abs().mean()
    scale = train.diff(period).abs().mean()
    return float(error / scale)
