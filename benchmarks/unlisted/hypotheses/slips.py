"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Hypothesis tests with pandas.
"""

SLIPS = [
    {
        "question": "conversion_rates",
        "conceptual": True,
        "what": "The visit is taken as the unit of analysis instead of the user.",
        "source": """\
import pandas as pd


def conversion_rates(visits):
    rates = {}
    for arm in sorted(visits["arm"].unique()):
        part = visits[visits["arm"] == arm]
        successes = part["converted"].sum()  # FAULT
        trials = len(part)  # FAULT
        rates[arm] = successes / trials
    return pd.Series(rates)
""",
    },
    {
        "question": "conversion_rates",
        "conceptual": False,
        "what": "An ascending sort leaves each user's worst visit as the one kept.",
        "source": """\
def conversion_rates(visits):
    v = visits.sort_values("converted")  # FAULT
    one_each = v.drop_duplicates(subset="user")  # FAULT
    return one_each.groupby("arm").converted.mean()
""",
    },
    {
        "question": "conversion_rates",
        "conceptual": False,
        "what": "Users who converted twice are counted twice.",
        "source": """\
def conversion_rates(visits):
    everyone = visits.groupby("arm")["user"].nunique()
    bought = visits.query("converted == 1")
    buyers = bought.groupby("arm")["user"].count()  # FAULT
    share = buyers / everyone
    return share.fillna(0)
""",
    },
    {
        "question": "welch_t",
        "conceptual": True,
        "what": "The variances are pooled, which is Student's test.",
        "source": """\
def welch_t(df):
    clean = df.dropna(subset=["spend"])
    a = clean.loc[clean.arm == "A", "spend"]
    b = clean.loc[clean.arm == "B", "spend"]
    na, nb = len(a), len(b)
    sp2 = ((na - 1) * a.var() + (nb - 1) * b.var()) / (na + nb - 2)  # FAULT
    se = (sp2 * (1 / na + 1 / nb)) ** 0.5  # FAULT
    return (b.mean() - a.mean()) / se
""",
    },
    {
        "question": "welch_t",
        "conceptual": False,
        "what": "The group sizes include rows with a missing spend.",
        "source": """\
import math


def welch_t(df):
    g = df.groupby("arm")["spend"]
    mu = g.mean()
    sd = g.std()
    n = g.size()  # FAULT
    denom = math.sqrt(sd["A"] ** 2 / n["A"] + sd["B"] ** 2 / n["B"])
    return (mu["B"] - mu["A"]) / denom
""",
    },
    {
        "question": "welch_t",
        "conceptual": False,
        "what": "numpy's variance divides by n.",
        "source": """\
import numpy as np


def summary(df, label):
    x = df[df["arm"] == label]["spend"].dropna().values
    return np.mean(x), np.var(x) / len(x)  # FAULT


def welch_t(df):
    m0, v0 = summary(df, "A")
    m1, v1 = summary(df, "B")
    t = (m1 - m0) / np.sqrt(v0 + v1)
    return t
""",
    },
    {
        "question": "chi_square",
        "conceptual": True,
        "what": "Independence is taken to mean that every cell is equally likely.",
        "source": """\
def chi_square(df, a, b):
    tab = df.groupby([a, b]).size().unstack(fill_value=0)
    r, c = tab.shape
    E = len(df) / (r * c)  # FAULT
    contributions = (tab - E) ** 2 / E
    return contributions.sum().sum(), (r - 1) * (c - 1)
""",
    },
    {
        "question": "chi_square",
        "conceptual": False,
        "what": "Combinations that never occur are left out of the sum.",
        "source": """\
def chi_square(df, a, b):
    rows = df[a].value_counts()
    cols = df[b].value_counts()
    cells = df.groupby([a, b]).size()  # FAULT
    chi2 = 0
    for (u, v), obs in cells.items():  # FAULT
        exp = rows[u] * cols[v] / len(df)
        chi2 += (obs - exp) ** 2 / exp
    dof = (len(rows) - 1) * (len(cols) - 1)
    return chi2, dof
""",
    },
    {
        "question": "chi_square",
        "conceptual": False,
        "what": "The degrees of freedom count the margins as categories.",
        "source": """\
import pandas as pd


def chi_square(df, a, b):
    ct = pd.crosstab(df[a], df[b], margins=True)
    stat = 0.0
    for i in ct.index[:-1]:
        for j in ct.columns[:-1]:
            e = ct.loc[i, "All"] * ct.loc["All", j] / ct.loc["All", "All"]
            stat += (ct.loc[i, j] - e) ** 2 / e
    freedom = (len(ct.index) - 1) * (len(ct.columns) - 1)  # FAULT
    return (stat, freedom)
""",
    },
    {
        "question": "adjust_bh",
        "conceptual": True,
        "what": "Each value is scaled by its own rank, with no step to make the result monotone.",
        "source": """\
def adjust_bh(p):
    m = p.size
    position = p.rank(method="first")
    q = p * m / position  # FAULT
    return q.clip(upper=1.0)  # FAULT
""",
    },
    {
        "question": "adjust_bh",
        "conceptual": False,
        "what": "The sorted values are given the labels of the original order.",
        "source": """\
import pandas as pd


def adjust_bh(p):
    s = p.sort_values()
    m = len(s)
    adj = [val * m / i for i, val in enumerate(s, start=1)]
    for i in range(m - 2, -1, -1):
        adj[i] = min(adj[i], adj[i + 1])
    return pd.Series(adj, index=p.index)  # FAULT
""",
    },
    {
        "question": "adjust_bh",
        "conceptual": False,
        "what": "The running minimum goes from the smallest p-value upwards.",
        "source": """\
import pandas as pd


def adjust_bh(p):
    t = pd.DataFrame({"p": p})
    t["rank"] = t["p"].rank()
    t = t.sort_values("rank")  # FAULT
    t["raw"] = t["p"] * len(t) / t["rank"]
    t["adj"] = t["raw"].cummin()  # FAULT
    return t.loc[p.index, "adj"]
""",
    },
    {
        "question": "signed_rank",
        "conceptual": True,
        "what": "Scores are paired by order of appearance rather than by dataset.",
        "source": """\
import pandas as pd


def signed_rank(results):
    new = results[results.model == "new"].score.to_numpy()  # FAULT
    old = results[results.model == "old"].score.to_numpy()  # FAULT
    d = pd.Series(new - old)  # FAULT
    d = d[d.ne(0)]
    r = d.abs().rank(method="average")
    return float(r[d.gt(0)].sum())
""",
    },
    {
        "question": "signed_rank",
        "conceptual": False,
        "what": "The filtered frame is not kept, so zero differences take up ranks.",
        "source": """\
def signed_rank(results):
    left = results[results["model"] == "new"]
    right = results[results["model"] == "old"]
    both = left.merge(right, on="dataset", suffixes=("_new", "_old"))
    both["gain"] = both["score_new"] - both["score_old"]
    both.drop(both[both["gain"] == 0].index)  # FAULT
    both["r"] = both["gain"].abs().rank()
    return both.loc[both["gain"] > 0, "r"].sum()
""",
    },
    {
        "question": "signed_rank",
        "conceptual": False,
        "what": "The signed differences are ranked instead of their magnitudes.",
        "source": """\
import pandas as pd


def signed_rank(results):
    gaps = []
    for name, rows in results.groupby("dataset"):
        s = rows.set_index("model")["score"]
        if s["new"] != s["old"]:
            gaps.append(s["new"] - s["old"])
    order = pd.Series(gaps).rank()  # FAULT
    W = 0
    for gap, rk in zip(gaps, order):
        if gap > 0:
            W += rk
    return W
""",
    },
]
