"""Preparing features with pandas."""


def impute(df):
    """A copy of df in which each missing "income" is the median income of its "city"."""
    medians = df.groupby("city")["income"].transform("median")
    return df.assign(income=df["income"].fillna(medians))


def target_encode(train, test):
    """For each row of test, the mean "label" of its "city" in train, as a series with test's index.

    A city that train lacks gets the mean label of all the rows of train.
    """
    means = train.groupby("city")["label"].mean()
    return test["city"].map(means).fillna(train["label"].mean())


def past_mean(sales, window):
    """At each place of a series, the mean of the window values before it; NaN if too few."""
    return sales.shift(1).rolling(window).mean()


def drop_outliers(df, column):
    """The rows whose column is within 1.5 interquartile ranges of the quartiles; labels kept."""
    low, high = df[column].quantile([0.25, 0.75])
    margin = 1.5 * (high - low)
    return df[df[column].between(low - margin, high + margin)]
