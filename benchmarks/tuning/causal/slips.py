"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Estimating treatment effects with pandas.
"""

SLIPS = [
    {
        "question": "stratified_effect",
        "conceptual": True,
        "what": "The strata are weighted by their treated rows, which gives the ATT.",
        "source": """\
def stratified_effect(df):
    ate = 0.0
    for _, block in df.groupby("stratum"):
        t = block[block.treated == 1]
        c = block[block.treated == 0]
        weight = len(t) / df.treated.sum()  # FAULT
        ate += weight * (t.y.mean() - c.y.mean())
    return ate
""",
    },
    {
        "question": "stratified_effect",
        "conceptual": False,
        "what": "Sizes in order of frequency are paired with effects in order of name.",
        "source": """\
import numpy as np


def stratified_effect(df):
    table = df.pivot_table(index="stratum", columns="treated", values="y", aggfunc="mean")
    effects = (table[1] - table[0]).values
    sizes = df["stratum"].value_counts().values  # FAULT
    return np.average(effects, weights=sizes)
""",
    },
    {
        "question": "stratified_effect",
        "conceptual": False,
        "what": "DataFrame.size counts cells, not rows.",
        "source": """\
def stratified_effect(df):
    pieces = []
    for name in df["stratum"].unique():
        rows = df.loc[df["stratum"] == name]
        avg = rows.groupby("treated")["y"].mean()
        pieces.append((avg[1] - avg[0]) * rows.shape[0])
    n = df.size  # FAULT
    return sum(pieces) / n
""",
    },
    {
        "question": "ipw_effect",
        "conceptual": True,
        "what": "Each weighted sum is averaged over its own group, not over all the rows.",
        "source": """\
import numpy as np


def ipw_effect(df, eps):
    d = df.assign(ps=np.clip(df["propensity"], eps, 1 - eps))
    exposed = d.query("treated == 1")
    unexposed = d.query("treated == 0")
    mu1 = (exposed["y"] / exposed["ps"]).mean()  # FAULT
    mu0 = (unexposed["y"] / (1 - unexposed["ps"])).mean()  # FAULT
    return mu1 - mu0
""",
    },
    {
        "question": "ipw_effect",
        "conceptual": False,
        "what": "The clipped column is not kept.",
        "source": """\
def ipw_effect(df, eps):
    data = df.copy()
    data["propensity"].clip(lower=eps, upper=1 - eps)  # FAULT
    data["a"] = data["treated"] * data["y"] / data["propensity"]
    data["b"] = (1 - data["treated"]) * data["y"] / (1 - data["propensity"])
    return data["a"].mean() - data["b"].mean()
""",
    },
    {
        "question": "ipw_effect",
        "conceptual": False,
        "what": "Brackets are missing round the control's denominator.",
        "source": """\
def ipw_effect(df, eps):
    acc = 0
    for row in df.itertuples():
        p = min(max(row.propensity, eps), 1 - eps)
        if row.treated == 1:
            acc += row.y / p
        else:
            acc -= row.y / 1 - p  # FAULT
    return acc / len(df)
""",
    },
    {
        "question": "matched_effect",
        "conceptual": True,
        "what": "A control that is matched several times counts only once.",
        "source": """\
def matched_effect(df):
    cases = df[df.treated == 1]
    pool = df[df.treated == 0]
    used = []
    for _, case in cases.iterrows():
        gap = (pool.propensity - case.propensity).abs()
        used.append(gap.idxmin())
    matched = pool[pool.index.isin(used)]  # FAULT
    return cases.y.mean() - matched.y.mean()
""",
    },
    {
        "question": "matched_effect",
        "conceptual": False,
        "what": "A position among the controls is looked up in the whole frame.",
        "source": """\
import numpy as np


def matched_effect(df):
    is_t = df["treated"] == 1
    ctrl = df[~is_t]
    diffs = []
    for score, outcome in zip(df.loc[is_t, "propensity"], df.loc[is_t, "y"]):
        j = np.argmin(np.abs(ctrl["propensity"].to_numpy() - score))
        diffs.append(outcome - df["y"].iloc[j])  # FAULT
    return np.mean(diffs)
""",
    },
    {
        "question": "matched_effect",
        "conceptual": False,
        "what": "The distance has no absolute value.",
        "source": """\
def matched_effect(df):
    left = df[df["treated"] == 1].reset_index()
    right = df[df["treated"] == 0]
    pairs = left.merge(right, how="cross", suffixes=("_t", "_c"))
    pairs["dist"] = pairs["propensity_t"] - pairs["propensity_c"]  # FAULT
    best = pairs.sort_values("dist").drop_duplicates("index")
    return (best["y_t"] - best["y_c"]).mean()
""",
    },
    {
        "question": "diff_in_diff",
        "conceptual": True,
        "what": "The common trend is taken from everyone, the treated included.",
        "source": """\
def change(rows, start):
    before = rows.loc[rows["year"] < start, "y"].mean()
    after = rows.loc[rows["year"] >= start, "y"].mean()
    return after - before


def diff_in_diff(panel, start):
    observed = change(panel[panel["treated"] == 1], start)
    trend = change(panel, start)  # FAULT
    return observed - trend
""",
    },
    {
        "question": "diff_in_diff",
        "conceptual": False,
        "what": "The first year of treatment is counted as before.",
        "source": """\
import numpy as np


def diff_in_diff(panel, start):
    p = panel.copy()
    p["period"] = np.where(p["year"] > start, "post", "pre")  # FAULT
    m = p.groupby(["period", "treated"])["y"].mean()
    gap_post = m["post", 1] - m["post", 0]
    gap_pre = m["pre", 1] - m["pre", 0]
    return gap_post - gap_pre
""",
    },
    {
        "question": "diff_in_diff",
        "conceptual": False,
        "what": "Brackets are missing round the control group's change.",
        "source": """\
def diff_in_diff(panel, start):
    T = panel.treated == 1
    post = panel.year >= start
    y11 = panel.y[T & post].mean()
    y10 = panel.y[T & ~post].mean()
    y01 = panel.y[~T & post].mean()
    y00 = panel.y[~T & ~post].mean()
    did = y11 - y10 - y01 - y00  # FAULT
    return did
""",
    },
    {
        "question": "balance",
        "conceptual": True,
        "what": "It averages the standard deviations instead of the variances.",
        "source": """\
def balance(df, columns):
    g1 = df.loc[df["treated"] == 1, columns]
    g0 = df.loc[df["treated"] == 0, columns]
    s1 = g1.std()
    s0 = g0.std()
    pooled = (s1 + s0) / 2  # FAULT
    smd = (g1.mean() - g0.mean()) / pooled
    return smd.to_dict()
""",
    },
    {
        "question": "balance",
        "conceptual": False,
        "what": "np.var gives the population variance.",
        "source": """\
import numpy as np


def balance(df, columns):
    report = {}
    for col in columns:
        a = df[col][df["treated"] == 1].to_numpy()
        b = df[col][df["treated"] == 0].to_numpy()
        spread = np.sqrt((np.var(a) + np.var(b)) / 2)  # FAULT
        report[col] = (a.mean() - b.mean()) / spread
    return report
""",
    },
    {
        "question": "balance",
        "conceptual": False,
        "what": "The groups are unpacked as if the treated came first.",
        "source": """\
import math


def balance(df, columns):
    out = {}
    for feature in columns:
        stats = df.groupby("treated")[feature].agg(["mean", "var"])
        mean_t, mean_c = stats["mean"]  # FAULT
        out[feature] = (mean_t - mean_c) / math.sqrt(stats["var"].sum() / 2)
    return out
""",
    },
]
