"""Experiments that set your bounds against what really happens. Each one returns a figure."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

_DATA = Path(__file__).parent / "data"


def _number(value):
    return float(np.asarray(value).item())


def _vector(value):
    return np.asarray(value, dtype=float).ravel()


def _table(name):
    return np.loadtxt(_DATA / f"{name}.csv", delimiter=",", skiprows=1, encoding="utf-8-sig")


def _thresholds(cuts, x):
    """The prediction matrix of the rules "+1 where x is at least the cut"."""
    return np.where(x >= cuts[:, None], 1.0, -1.0)


def deviation_against_hoeffding(work):
    """Observed deviations against Hoeffding's bound."""
    rng = np.random.default_rng(0)
    n, trials = 200, 200_000
    gaps = {
        "fair coin": np.abs(rng.binomial(n, 0.5, trials) - 100) / n,
        "coin with 5% heads": np.abs(rng.binomial(n, 0.05, trials) - 10) / n,
        "10 fair flips, each copied 20 times": np.abs(rng.binomial(10, 0.5, trials) - 5) / 10,
    }
    ts = np.arange(1, 41) / n
    bound = [min(1, _number(work.hoeffding_bound(n, t, 0, 1))) for t in ts]
    print(f"Your bound at n = {n}, t = 0.1: {_number(work.hoeffding_bound(n, 0.1, 0, 1)):.4f}")
    figure, panel = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    panel.semilogy(ts, bound, "k", label="your Hoeffding bound")
    for name, gap in gaps.items():
        shares = np.array([np.mean(gap >= t) for t in ts])
        # A share that rests on a handful of trials is mostly noise.
        seen = shares >= 10 / trials
        panel.semilogy(ts[seen], shares[seen], ".-", label=name)
        print(f"{name}: off by 0.1 or more in a share {np.mean(gap >= 0.1):.4f} of the trials")
    needed = _number(work.hoeffding_sample_size(0.1, 0.05, 0, 1))
    print(f"Flips needed for t = 0.1 and delta = 0.05: {needed:.0f}")
    panel.set(xlabel="t", ylabel="share of trials off by t or more", ylim=(1e-7, 2))
    panel.set_title(f"The mean of {n} values, in {trials:,} trials")
    panel.legend(loc="lower left")
    return figure


def luckiest_guesser(work):
    """The best of many hypotheses that know nothing."""
    rng = np.random.default_rng(1)
    m, trials, sizes = 50, 60, [4**k for k in range(5)]
    P = rng.choice([-1.0, 1.0], size=(sizes[-1], m))
    risks = np.array(
        [_vector(work.empirical_risks(P, y)) for y in rng.choice([-1.0, 1.0], size=(trials, m))]
    )
    radii = np.array([_number(work.finite_class_radius(size, m, 0.05)) for size in sizes])
    winners = np.array([risks[:, :size].min(axis=1) for size in sizes])
    for size, radius, lowest in zip(sizes, radii, winners, strict=True):
        truth = np.full(size, 0.5)
        held = sum(bool(work.is_representative(row[:size], truth, radius)) for row in risks)
        print(
            f"Class of {size}: lowest sample risk {lowest.mean():.2f} on average; "
            f"{held} of {trials} samples are {radius:.2f}-representative"
        )
    figure, panel = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    spread = np.outer(sizes, np.exp(rng.uniform(-0.2, 0.2, trials)))
    panel.semilogx(spread.ravel(), winners.ravel(), ".", alpha=0.5, label="the winner of a trial")
    panel.axhline(0.5, color="0.5", label="every hypothesis's true risk")
    panel.plot(sizes, 0.5 - radii, "k", label="0.5 − your radius for the class")
    panel.axhline(0.5 - radii[0], color="C3", linestyle="--", label="0.5 − your radius for one")
    panel.set(xlabel="hypotheses in the class", ylabel="sample risk", ylim=(0.1, 0.75))
    panel.set_title(f"Fitting {m} coin flips (δ = 0.05)")
    panel.legend(loc="upper right")
    return figure


def bias_against_variance(work):
    """Approximation error against estimation error, as the class grows."""
    rng = np.random.default_rng(2)
    # The whole population: 20 individuals at each of 8 places, this many of them positive.
    positives = np.array([4, 4, 4, 16, 16, 16, 16, 7])
    places = np.repeat(np.arange(8), 20)
    labels = np.where(np.tile(np.arange(20), 8) < positives[places], 1.0, -1.0)
    P = np.array([[1.0 if h >> place & 1 else -1.0 for place in range(8)] for h in range(256)])
    changes = np.count_nonzero(np.diff(P, axis=1), axis=1)
    true_risks = _vector(work.empirical_risks(P[:, places], labels))
    limits = np.arange(8)
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.2), sharey=True, layout="constrained")
    for panel, (m, trials) in zip(panels, [(15, 120), (150, 15)], strict=True):
        errors = np.zeros((len(limits), 2))
        for drawn in rng.integers(len(places), size=(trials, m)):
            risks = _vector(work.empirical_risks(P[:, places[drawn]], labels[drawn]))
            # A new order each time, so that ties favour no hypothesis.
            order = rng.permutation(len(P))
            for limit in limits:
                members = order[changes[order] <= limit]
                errors[limit] += _vector(
                    work.error_decomposition(risks[members], true_risks[members])
                )
        approximation, estimation = errors.T / trials
        total = approximation + estimation
        panel.plot(limits, approximation, "o-", label='approximation error ("bias")')
        panel.plot(limits, estimation, "s-", label='mean estimation error ("variance")')
        panel.plot(limits, total, "k.-", label="their sum, the mean true risk")
        panel.set(xlabel="changes of sign allowed", title=f"m = {m}")
        print(f"m = {m}: mean true risk by limit: {' '.join(f'{risk:.3f}' for risk in total)}")
    panels[0].set_ylabel("risk")
    panels[1].legend()
    return figure


def growth_against_sauer(work):
    """The growth of four classes against Sauer's bound."""
    names = ["thresholds", "intervals", "half_planes", "rectangles"]
    ms = range(1, 9)
    figure, panels = plt.subplots(1, 4, figsize=(12, 3.9), sharey=True, layout="constrained")
    for panel, name in zip(panels, names, strict=True):
        P = _table(name)
        d = int(_number(work.vc_dimension(P)))
        growth = [int(_number(work.growth_function(P, m))) for m in ms]
        sauer = [int(_number(work.sauer_bound(m, d))) for m in ms]
        polynomial = {m: _number(work.sauer_polynomial_bound(m, d)) for m in ms if m >= d >= 1}
        print(f"{name}: VC dimension {d}, growth {growth}, Sauer {sauer}")
        panel.semilogy(ms, [2**m for m in ms], ":", color="0.5", label="$2^m$")
        panel.plot(list(polynomial), list(polynomial.values()), "--C1", label="$(em/d)^d$")
        panel.plot(ms, sauer, "k", label="Sauer's sum")
        panel.plot(ms, growth, "oC0", label="growth function")
        panel.set(title=f"{name.replace('_', '-')}, d = {d}", xlabel="points m", xticks=ms)
    panels[0].set_ylabel("labellings")
    panels[0].legend(loc="upper left")
    return figure


def one_parameter_fits_anything(work):
    """A sine wave through any labels, and what it says about the next point."""
    rng = np.random.default_rng(3)
    points = 2.0 ** -np.arange(1, 12)
    fitted, guessed = [], []
    for y in rng.choice([-1.0, 1.0], size=(300, 11)):
        signs = np.sign(np.sin(_number(work.sine_parameter(y[:10])) * points))
        fitted.append(np.mean(signs[:10] == y[:10]))
        guessed.append(signs[10] == y[10])
    print(f"Right on {np.mean(fitted):.0%} of 10 random labels, {np.mean(guessed):.0%} of the 11th")
    x = np.geomspace(2**-5.4, 2**-0.9, 4000)
    figure, panels = plt.subplots(2, 1, figsize=(9, 5), sharex=True, layout="constrained")
    for panel, y in zip(panels, np.array([[1.0, -1, -1, 1, 1], [-1, 1, -1, 1, -1]]), strict=True):
        theta = _number(work.sine_parameter(y))
        panel.semilogx(x, np.sin(theta * x), color="0.5", linewidth=1, base=2)
        for label, style in [(1, "^C0"), (-1, "vC3")]:
            chosen = points[:5][y == label]
            panel.plot(chosen, np.sin(theta * chosen), style, markersize=9, label=f"{label:+d}")
        panel.axhline(0, color="k", linewidth=0.8)
        panel.set(title=f"θ = {theta:.2f}", ylabel="sin θx")
    panels[0].legend(title="label", loc="upper left", bbox_to_anchor=(1, 1))
    panels[1].set_xlabel("x")
    return figure


def rademacher_against_massart(work):
    """The Rademacher complexity of thresholds against Massart's bound."""
    rng = np.random.default_rng(4)
    small, ms = range(1, 9), [1, 2, 4, 8, 16, 32, 64]
    exact = []
    for m in small:
        rules = [lambda z, cut=cut: 1.0 if z >= cut else -1.0 for cut in range(m + 1)]
        exact.append(_number(work.empirical_rademacher(rules, np.arange(m, dtype=float))))
    classes = [_thresholds(np.arange(m + 1), np.arange(m)) for m in ms]
    estimates = [_number(work.rademacher_estimate(A, 300, rng)) for A in classes]
    massart = [_number(work.massart_bound(A)) for A in classes]
    repeated = [_number(work.massart_bound(np.tile(A, (20, 1)))) for A in classes]
    print(f"Exact complexity at m = 1 and m = 2: {exact[0]:.3f} and {exact[1]:.3f}")
    for name, A in [("once", classes[2]), ("20 times", np.tile(classes[2], (20, 1)))]:
        R, bound = _number(work.rademacher_complexity(A)), _number(work.massart_bound(A))
        print(f"m = 4, each row {name}: complexity {R:.3f}, Massart {bound:.3f}")
    figure, panel = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    panel.loglog(ms, repeated, "--", color="0.5", label="Massart, each row 20 times")
    panel.plot(ms, massart, "k", label="Massart")
    panel.plot(small, exact, "o-", label="exact")
    panel.plot(ms, estimates, "x", markersize=9, label="estimate from 300 draws")
    panel.set(xlabel="points m", ylabel="R(A)", title="Thresholds on m points")
    panel.set_xticks(ms, map(str, ms))
    panel.set_yticks([0.2, 0.5, 1, 2], ["0.2", "0.5", "1", "2"])
    panel.minorticks_off()
    panel.legend()
    return figure


def certify_a_penguin_rule(work):
    """Three guarantees for one rule about penguins."""
    rng = np.random.default_rng(5)
    flippers, gentoo = rng.permutation(_table("penguins")).T
    y, delta = 2 * gentoo - 1, 0.05
    cuts = np.arange(170, 234)
    P = _thresholds(cuts, flippers)
    ms = [20, 40, 80, 160, len(y)]
    observed, bounds = [], {"finite class": [], "VC": [], "Rademacher": []}
    for m in ms:
        risks = _vector(work.empirical_risks(P[:, :m], y[:m]))
        risk = risks.min()
        # The losses of the class are half as complex as its predictions, so 2R is R(P).
        complexity = _number(work.rademacher_estimate(P[:, :m], 50, rng))
        observed.append(risk)
        bounds["finite class"].append(risk + _number(work.finite_class_radius(len(P), m, delta)))
        bounds["VC"].append(risk + _number(work.vc_radius(1, m, delta)))
        bounds["Rademacher"].append(risk + complexity + 3 * np.sqrt(np.log(2 / delta) / 2 / m))
    cut = cuts[risks.argmin()]
    print(f"Gentoo if the flipper is {cut} mm or more: wrong on {risk:.1%} of {len(y)} penguins")
    for name, values in bounds.items():
        print(f"{name}: true risk at most {values[-1]:.1%}")
    print("Target: a guarantee below 15%")
    for name, confidence in [
        ("VC", np.sqrt(np.log(1 / delta) / 2 / m)),
        ("Rademacher", 3 * np.sqrt(np.log(2 / delta) / 2 / m)),
    ]:
        rest = bounds[name][-1] - risk - confidence
        print(f"{name} adds {rest:.1%} for complexity and {confidence:.1%} for confidence")
    agnostic = _number(work.uniform_convergence_sample_size(len(P), 0.025, delta))
    realizable = _number(work.pac_sample_size(len(P), 0.05, delta))
    print(f"Penguins needed to come within 0.05 of the best rule: {agnostic:,.0f}")
    print(f"The same, if one of the rules were perfect: {realizable:,.0f}")

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    for name, members in [("Adélie or Chinstrap", y < 0), ("Gentoo", y > 0)]:
        left.hist(flippers[members], bins=cuts[1::2] - 0.5, alpha=0.6, label=name)
    left.axvline(cut - 0.5, color="k", label="the best threshold")
    left.set(xlabel="flipper length (mm)", ylabel="penguins", title="The sample")
    left.margins(y=0.3)
    left.legend(loc="upper left")
    for name, values in bounds.items():
        right.semilogx(ms, values, "o-", label=f"{name} bound")
    right.plot(ms, observed, "k.-", label="sample risk")
    right.axhline(0.15, color="0.5", linestyle=":", label="target")
    right.set(xlabel="penguins m", ylabel="risk", title="What holds with probability 0.95")
    right.set_xticks(ms, map(str, ms))
    right.minorticks_off()
    right.legend()
    return figure


### BEGIN PART harder
def a_learner_against_its_bound(work):
    """The true risk of your decision lists against the PAC bound."""
    rng, d, delta, trials = np.random.default_rng(6), 10, 0.05, 60
    cube = np.where(np.arange(2**d)[:, None] >> np.arange(d) & 1, 1.0, -1.0)
    chances = np.prod(np.where(cube > 0, 0.2, 0.8), axis=1)

    def predict(rules):
        rules = np.asarray(list(rules), dtype=int).reshape(-1, 3)
        return np.select([cube[:, j] == s for j, s, _ in rules], list(rules[:, 2]), -1) * 1.0

    truth = predict([(j, 1, (-1) ** k) for k, j in enumerate(rng.permutation(d))])
    size, ms, worst = (4 * d + 1) ** (2 * d), [40, 75, 150, 300], []
    figure, panel = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    for m in ms:
        samples = rng.choice(len(cube), (trials, m), p=chances)
        lists = [work.learn_decision_list(cube[drawn], truth[drawn]) for drawn in samples]
        risks = np.array([chances @ (predict(rules) != truth) for rules in lists])
        worst.append(np.quantile(risks, 1 - delta))
        panel.loglog(m * np.exp(rng.uniform(-0.05, 0.05, trials)), risks, ".C0", alpha=0.4)
        print(f"m = {m}: mean true risk {risks.mean():.3f}, 95th percentile {worst[-1]:.3f}")
    panel.plot(ms, worst, "o-C1", label="95th percentile of your lists")
    panel.plot(ms, np.log(float(size) / delta) / np.array(ms), "k", label="PAC bound")
    panel.set(xlabel="examples m", ylabel="true risk")
    panel.legend()
    return figure


def choosing_the_class(work):
    """Choosing the number of switches, by a bound and on held-out data."""
    rng, m, delta, ks = np.random.default_rng(12), 200, 0.05, np.arange(21)

    def truth(x):
        return (-1.0) ** np.searchsorted([0.15, 0.4, 0.55, 0.85], x)

    x, held = np.sort(rng.random(m)), rng.random(200)
    y, y_held = (truth(z) * rng.choice([1, -1], len(z), p=[0.8, 0.2]) for z in (x, held))
    fits = np.array([_vector(work.fit_switches(y.copy(), int(k))) for k in ks])
    # A new point gets the label of the nearest training point.
    grid, middles = np.linspace(0, 1, 20001), (x[1:] + x[:-1]) / 2
    sample_risks = _vector(work.empirical_risks(fits, y))
    radii = [_number(work.vc_radius(int(k) + 1, m, delta / len(ks))) for k in ks]
    curves = {
        "sample risk": sample_risks,
        "VC bound": sample_risks + radii,
        "held-out risk": np.mean(fits[:, np.searchsorted(middles, held)] != y_held, axis=1),
        "true risk": 0.2 + 0.6 * np.mean(fits[:, np.searchsorted(middles, grid)] != truth(grid), 1),
    }
    figure, panel = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    for name, curve in curves.items():
        k = curve.argmin()
        print(f"{name}: least at k = {k}, {curve[k]:.3f}; true risk {curves['true risk'][k]:.3f}")
        panel.plot(ks, curve, ".-", label=name)
    panel.set(xlabel="switches allowed k", ylabel="risk", xticks=ks[::2])
    panel.legend()
    return figure


### END PART
