"""Hypothesis tests with pandas."""

import numpy as np
import pandas as pd


def conversion_rates(visits):
    """A series by arm, sorted: the share of its users who converted on at least one visit.

    visits has a row for each visit, with columns user, arm and converted (0 or 1).
    """
    by_user = visits.groupby(["arm", "user"])["converted"].max()
    rates = by_user.groupby(level="arm").mean()
    return rates.sort_index()


def welch_t(df):
    """Welch's t for the mean spend of arm "B" minus that of arm "A". Ignore missing spends."""
    stats = df.groupby("arm")["spend"].agg(["mean", "var", "count"])
    error = np.sqrt((stats["var"] / stats["count"]).sum())
    return (stats.loc["B", "mean"] - stats.loc["A", "mean"]) / error


def chi_square(df, a, b):
    """The tuple (Pearson's statistic, degrees of freedom) for independence of columns a and b."""
    observed = pd.crosstab(df[a], df[b]).to_numpy()
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(df)
    statistic = ((observed - expected) ** 2 / expected).sum()
    return statistic, (observed.shape[0] - 1) * (observed.shape[1] - 1)


def adjust_bh(p):
    """The Benjamini-Hochberg adjusted p-values of the series p, with its labels in its order.

    Of m values, rank i (1 is smallest) gets the least p_(j) * m / j over ranks j >= i.
    """
    ordered = p.sort_values()
    scaled = ordered * len(p) / np.arange(1, len(p) + 1)
    return scaled.iloc[::-1].cummin().reindex(p.index)


def signed_rank(results):
    """Wilcoxon's W+ for model "new" minus "old", paired by dataset, from rows in any order.

    The columns are dataset, model and score. Drop zero differences, rank the rest by magnitude
    (ties share their mean rank), and add the ranks of the positive ones.
    """
    wide = results.pivot(index="dataset", columns="model", values="score")
    differences = wide["new"] - wide["old"]
    differences = differences[differences != 0]
    ranks = differences.abs().rank()
    return ranks[differences > 0].sum()
