"""Estimating treatment effects with pandas. The column treated is 0 or 1; y is the outcome."""


def stratified_effect(df):
    """The ATE: treated minus control mean of y in each stratum, weighted by the stratum's size."""
    means = df.groupby(["stratum", "treated"])["y"].mean().unstack()
    shares = df["stratum"].value_counts(normalize=True)
    return float(((means[1] - means[0]) * shares).sum())


def ipw_effect(df, eps):
    """The Horvitz-Thompson (unnormalised) ATE, with propensity clipped to [eps, 1 - eps]."""
    e = df["propensity"].clip(eps, 1 - eps)
    signed = df["treated"] / e - (1 - df["treated"]) / (1 - e)
    return float((signed * df["y"]).mean())


def matched_effect(df):
    """The ATT, matching each treated row to the control nearest in propensity, with replacement."""
    treated, control = df[df["treated"] == 1], df[df["treated"] == 0]
    partners = [(control["propensity"] - e).abs().idxmin() for e in treated["propensity"]]
    return float(treated["y"].mean() - control.loc[partners, "y"].mean())


def diff_in_diff(panel, start):
    """The difference-in-differences of mean y. Rows whose year is start or later are 'after'."""
    after = panel["year"] >= start
    late = panel[after].groupby("treated")["y"].mean()
    early = panel[~after].groupby("treated")["y"].mean()
    change = late - early
    return float(change[1] - change[0])


def balance(df, columns):
    """A dict of each column's standardised mean difference, treated minus control. The scale is
    the square root of the plain average of the two groups' sample variances."""
    groups = df.groupby("treated")[columns]
    means = groups.mean()
    return ((means.loc[1] - means.loc[0]) / groups.var().mean() ** 0.5).to_dict()
