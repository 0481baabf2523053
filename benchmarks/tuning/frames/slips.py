"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Preparing features with pandas.
"""

SLIPS = [
    {
        "question": "impute",
        "conceptual": False,
        "what": "Comparing with NaN is always false, so nothing is filled.",
        "source": """\
import numpy as np


def impute(df):
    out = df.copy()
    med = out.groupby("city")["income"].median()
    for idx, row in out.iterrows():
        if row["income"] == np.nan:  # FAULT
            out.loc[idx, "income"] = med[row["city"]]
    return out
""",
    },
    {
        "question": "impute",
        "conceptual": True,
        "what": "It fills with the median of the whole column, ignoring the city.",
        "source": """\
def impute(df):
    data = df.copy()
    typical = data["income"].dropna().median()  # FAULT
    missing = data["income"].isna()
    data.loc[missing, "income"] = typical
    return data
""",
    },
    {
        "question": "impute",
        "conceptual": False,
        "what": "It fills the caller's frame instead of a copy.",
        "source": """\
def impute(df):
    for city in df["city"].unique():
        here = df["city"] == city
        m = df.loc[here, "income"].median()
        df.loc[here & df["income"].isnull(), "income"] = m  # FAULT
    return df
""",
    },
    {
        "question": "target_encode",
        "conceptual": True,
        "what": "Unseen cities get the mean of the city means rather than the mean of the rows.",
        "source": """\
def target_encode(train, test):
    lookup = {}
    for city, group in train.groupby("city"):
        lookup[city] = group["label"].mean()
    default = sum(lookup.values()) / len(lookup)  # FAULT
    return test["city"].apply(lambda c: lookup.get(c, default))
""",
    },
    {
        "question": "target_encode",
        "conceptual": False,
        "what": "The result of fillna is thrown away.",
        "source": """\
def target_encode(train, test):
    rates = train.groupby("city").label.mean().to_dict()
    enc = test.city.map(rates)
    enc.fillna(train.label.mean())  # FAULT
    return enc
""",
    },
    {
        "question": "target_encode",
        "conceptual": False,
        "what": "The series is built without the test frame's index.",
        "source": """\
import pandas as pd


def target_encode(train, test):
    values = []
    for c in test["city"]:
        match = train[train["city"] == c]
        if len(match) == 0:
            match = train
        values.append(match["label"].mean())
    return pd.Series(values)  # FAULT
""",
    },
    {
        "question": "past_mean",
        "conceptual": True,
        "what": "The window includes the current value, which leaks it into its own feature.",
        "source": """\
def past_mean(sales, window):
    roller = sales.rolling(window=window, min_periods=window)  # FAULT
    feature = roller.sum() / window
    return feature
""",
    },
    {
        "question": "past_mean",
        "conceptual": False,
        "what": "The shift goes the wrong way.",
        "source": """\
def past_mean(sales, window):
    avg = sales.rolling(window).mean()
    # move by a day so today is not included
    lagged = avg.shift(-1)  # FAULT
    return lagged
""",
    },
    {
        "question": "past_mean",
        "conceptual": False,
        "what": "Slicing with loc includes the end label, so the current value is in the mean.",
        "source": """\
import numpy as np
import pandas as pd


def past_mean(sales, window):
    res = pd.Series(np.nan, index=sales.index)
    for i in range(window, len(sales)):
        history = sales.loc[i - window:i]  # FAULT
        res.loc[i] = history.mean()
    return res
""",
    },
    {
        "question": "drop_outliers",
        "conceptual": False,
        "what": "The two bounds are joined with or, which keeps every row.",
        "source": """\
def drop_outliers(df, column):
    q1 = df[column].quantile(0.25)
    q3 = df[column].quantile(0.75)
    iqr = q3 - q1
    keep = (df[column] >= q1 - 1.5 * iqr) | (df[column] <= q3 + 1.5 * iqr)  # FAULT
    return df[keep]
""",
    },
    {
        "question": "drop_outliers",
        "conceptual": False,
        "what": "np.percentile is given fractions instead of percentages.",
        "source": """\
import numpy as np


def fences(values):
    Q1, Q3 = np.percentile(values, [0.25, 0.75])  # FAULT
    return Q1 - 1.5 * (Q3 - Q1), Q3 + 1.5 * (Q3 - Q1)

def drop_outliers(df, column):
    lower, upper = fences(df[column])
    bad = df.index[(df[column] < lower) | (df[column] > upper)]
    return df.drop(bad)
""",
    },
    {
        "question": "drop_outliers",
        "conceptual": True,
        "what": "The margin is measured from the median instead of from the quartiles.",
        "source": """\
def drop_outliers(df, column):
    stats = df[column].describe()
    spread = stats["75%"] - stats["25%"]
    distance = (df[column] - stats["50%"]).abs()  # FAULT
    return df.loc[distance <= 1.5 * spread]  # FAULT
""",
    },
]
