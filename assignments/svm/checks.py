import numpy as np

from mlgrade import as_array, as_number, close, expect, expect_close, question
from mlref import svm

import public

# n, d and their small multiples all differ, so that a stray factor can be named. The square case
# makes X-for-Xᵀ give a wrong value, and not just an exception.
SIZES = [(7, 3), (11, 5), (5, 5), (5, 7), (29, 3)]


def signs(rng, n):
    """Unbalanced labels, with both present."""
    return rng.permutation(np.where(np.arange(n) % 3, 1.0, -1.0)) * rng.choice([-1, 1])


def plane(rng, d):
    """A hyperplane that misses the origin, and whose normal is far from unit length."""
    w = rng.uniform(0.4, 1.2, d) * rng.choice([-1, 1], d)
    w *= rng.uniform(1.4, 1.9) / np.linalg.norm(w)
    return w.round(2), round(float(rng.uniform(0.6, 1.4) * rng.choice([-1, 1])), 2)


def points_scoring(rng, w, b, scores):
    """Rounded points whose scores are within 0.03 of these."""
    X = rng.normal(0.3, 1.2, (len(scores), len(w)))
    return (X + np.outer(scores - b - X @ w, w) / (w @ w)).round(2)


def unlabelled(rng):
    """Scores of both signs, some so small that b decides the answer."""
    for n, d in SIZES:
        w, b = plane(rng, d)
        small = rng.uniform(0.1, 0.4, 2) * [1, -1]
        scores = np.append(small, rng.uniform(0.6, 4, n - 2) * signs(rng, n - 2))
        yield w, b, points_scoring(rng, w, b, rng.permutation(scores))


def on_the_boundary(rng):
    """Whole numbers times a power of two, so that a zero is exact however it is computed."""
    for n, unit in ((5, 1.0), (7, 1.0), (6, 2.0**-20)):
        w, b = np.append(1.0, rng.choice([-3, -2, 2, 3], 2)), float(rng.choice([-3, -2, 2, 3]))
        X = rng.integers(-4, 5, (n, 3)).astype(float)
        X[:, 0] += rng.permutation([0, 0, -1, 1, -2, 3, -3][:n]) - b - X @ w
        yield w * unit, b * unit, X


predict = question(svm.predict, points=6, inputs=unlabelled)
predict.cases("Gives +1 for a score of exactly 0", on_the_boundary, points=2)


def quarters(rng, shape):
    """Sums and products of these are exact, so rounding never decides a tie."""
    return rng.integers(-9, 13, shape) / 4


def unsettled(rng):
    """Runs that their last pass still changes, starting from each label in turn."""
    for k, (n, d, epochs) in enumerate([(7, 2, 1), (11, 3, 2), (5, 5, 3), (13, 2, 5), (29, 3, 7)]):
        while True:
            X, y = quarters(rng, (n, d)), signs(rng, n)
            y *= y[0] * (-1) ** k
            before, (w, b), after = (svm.perceptron(X, y, epochs + more) for more in (-1, 0, 1))
            if b and w.all() and np.any(w != before[0]) and np.any(w != after[0]):
                yield X, y, epochs
                break


def nearly_touching(rng):
    """Two close points far from the origin take hundreds of passes to separate."""
    x = rng.integers(44, 60) / 4
    yield np.array([[x, 1], [x + 0.25, 1], [-1, 0.5]]), np.array([1.0, -1, 1]), 260


def tied_or_settled(rng):
    """The second row has a margin of exactly 0; then separable data, with passes to spare."""
    for first, second in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        X, y = quarters(rng, (4, 3)), np.array([first, second, -first, -second], dtype=float)
        X[0, 0] = 1
        X[1, 0] -= X[0] @ X[1] + 1
        yield X, y, 1
    y = signs(rng, 9)
    yield quarters(rng, (9, 2)) + np.outer(y, [3, -2]), y, 20


perceptron = question(svm.perceptron, points=9, inputs=unsettled, uses=["functional_margin"])
perceptron.cases("Updates at a margin of 0, and not above it", tied_or_settled, points=2)
perceptron.cases("Makes every pass that is asked for", nearly_touching, points=1)


def worst_example(rng):
    """The smallest margin has each sign, belongs to each label, and sits first, last or between."""
    layouts = [(-1, -1, 2), (1, 1, 0), (1, -1, -1), (-1, 1, -1), (-1, -1, 0)]
    for (n, d), (side, label, row) in zip(SIZES, layouts, strict=True):
        (w, b), y = plane(rng, d), signs(rng, n)
        y *= y[row] * label
        if label == side == 1:  # here a subtracted b shows, and brackets that leave b out do not
            b = abs(b)
        margins = rng.uniform(1.9, 4, n)
        margins[row] = side * rng.uniform(1.1, 1.7) / (2 if label == side == 1 else 1)
        if side < 0:  # neither the nearest point nor the only misclassified one
            margins[[1, 3]] = rng.uniform(0.2, 0.4), -rng.uniform(0.5, 0.9)
        yield w, b, points_scoring(rng, w, b, y * margins), y


functional_margin = question(svm.functional_margin, points=6, inputs=worst_example)
geometric_margin = question(
    svm.geometric_margin, points=7, inputs=worst_example, uses=[functional_margin]
)


@geometric_margin.check(points=1)
def is_a_distance(student, rng):
    """It ignores the scale of (w, b), and grows with the scale of the picture."""
    for w, b, X, y in worst_example(rng):
        margin, k = as_number(student(w, b, X, y)), rng.choice([0.125, 3, 20])
        expect(margin != 0, "Your margin is 0, although no point is on the boundary.")
        what = f"your result, with w and b multiplied by {k:g},"
        expect_close(student(k * w, k * b, X, y), margin, what=what)
        what = f"your result, with X and b multiplied by {k:g},"
        expect_close(student(w, k * b, k * X, y), k * margin, what=what)


def trespassers(rng):
    """Margins that are negative, inside (0, 1) and beyond 1."""
    for n, d in SIZES:
        (w, b), y = plane(rng, d), signs(rng, n)
        margins = np.resize([-1.2, 0.5, 4.5, 1.5], n) + rng.uniform(-0.35, 0.35, n)
        yield w, b, points_scoring(rng, w, b, y * rng.permutation(margins)), y


def priced(rng):
    for problem, C in zip(trespassers(rng), (0.3, 4.3, 1.6, 0.07, 37), strict=True):
        yield *problem, round(C * rng.uniform(0.9, 1.1), 2)


primal_objective = question(svm.primal_objective, points=8, inputs=priced)


def multipliers(rng, y):
    """An α with one zero, and with Σ αᵢyᵢ far enough from 0 for b to matter."""
    while True:
        alpha = rng.permutation(np.append(0, rng.uniform(0.1, 1.8, len(y) - 1))).round(2)
        if abs(alpha @ y) > 0.3:
            return alpha


def saddle_inputs(rng):
    for w, b, X, y in trespassers(rng):
        while abs(svm.lagrangian(w, b, alpha := multipliers(rng, y), X, y)) < 0.2:
            pass
        yield w, b, alpha, X, y


lagrangian = question(svm.lagrangian, points=8, inputs=saddle_inputs)


def weighted_examples(rng):
    for n, d in SIZES:
        y = signs(rng, n)
        yield multipliers(rng, y), rng.normal(0.3, 1.2, (n, d)).round(2), y


primal_weights = question(
    svm.primal_weights, points=5, inputs=weighted_examples, judge=close(atol=1e-9)
)


def gram(rng, n, d):
    X = rng.normal(0.2, 0.8, (n, d)).round(1)
    return (X @ X.T).round(2)


def dual_inputs(rng):
    for n, d in ((5, 3), (7, 2), (3, 5), (11, 4), (13, 3)):
        while True:
            y = signs(rng, n)
            problem = multipliers(rng, y), gram(rng, n, d), y
            if abs(svm.dual_objective(*problem)) > 0.2:
                yield problem
                break


dual_objective = question(
    svm.dual_objective, points=8, inputs=dual_inputs, uses=["decision_function"]
)


@dual_objective.check(points=1)
def meets_the_primal(student, rng):
    """At the optimum it equals the primal objective, as strong duality promises."""
    for C in (0.4, 2.5):
        alpha, y, margins = optimum(rng, C, "+0 +f +C -0 -f -f -C")
        K = gram_with(rng, alpha, y, margins, 0.7)
        primal = (alpha @ margins) / 2 + C * np.maximum(0, 1 - margins).sum()
        expect_close(student(alpha, K, y), primal)


def optimum(rng, C, layout):
    """α, y and margins that meet the KKT conditions.

    Each word of `layout` is an example: its label, then whether α is 0, free (f) or C. Margins
    that need not be 1 are far from it, unless the word ends in "!".
    """
    words = layout.split()
    y = np.array([float(word[0] + "1") for word in words])
    zero, free, bound = (np.array([word[1] == kind for word in words]) for kind in "0fC")
    top = C if np.isfinite(C) else 4.0
    alpha = top * bound
    while free.any():
        alpha[free] = top * rng.integers(3, 18, free.sum()) / 20
        if abs(alpha @ y) < 1e-9:
            break
    tight = [word.endswith("!") for word in words]
    room = np.where(tight, rng.uniform(0.02, 0.05, len(y)), rng.uniform(0.6, 0.8, len(y)))
    return alpha, y, 1 + room * zero - room * bound


def gram_with(rng, alpha, y, margins, b):
    """A well-conditioned Gram matrix on which (α, b) has exactly these margins.

    One feature runs along w and supplies the scores. The others are orthogonal to αy, so they add
    nothing to w.
    """
    beta, scores = alpha * y, y * margins - b
    others = rng.normal(0, 1, (len(y), 3 * len(y))) / np.sqrt(3 * len(y) * alpha.max())
    others -= np.outer(beta, beta @ others) / (beta @ beta)
    return np.outer(scores, scores) / (beta @ scores) + others @ others.T


def planted(rng, C, alpha, y, margins):
    """(α, b, K, y, C) with those margins, in a random order."""
    b = round(float(rng.uniform(0.4, 1.2) * rng.choice([-1, 1])), 2)
    if b * (alpha @ y) > 0:  # or else ‖w‖², which is Σ αᵢ(mᵢ − yᵢb), could be negative
        b = -b
    order = rng.permutation(len(y))
    alpha, y, margins = alpha[order], y[order], margins[order]
    return alpha, b, gram_with(rng, alpha, y, margins, b), y, C


def price(rng, about):
    return round(about * rng.uniform(0.85, 1.15), 2)


def new_points(rng):
    """A square K_test is not symmetric, and there may be a single test point."""
    for m, n in ((3, 7), (11, 5), (5, 5), (1, 7), (13, 29)):
        y, (_, b) = signs(rng, n), plane(rng, 1)
        yield multipliers(rng, y), b, y, rng.normal(0.3, 1.2, (m, n)).round(2)


decision_function = question(
    svm.decision_function, points=5, inputs=new_points, judge=close(atol=1e-9)
)


@decision_function.check(points=1)
def agrees_with_the_primal(student, rng):
    """With inner products for a kernel, it is the score w·z + b."""
    for alpha, X, y in weighted_examples(rng):
        Z, (_, b) = rng.normal(0, 1, (4, X.shape[1])).round(2), plane(rng, 1)
        scores = as_array(student(alpha, b, y, Z @ X.T), (4,))
        expect_close(scores, Z @ svm.primal_weights(alpha, X, y) + b)


def violations(rng):
    """Near-optimal points, each with a different condition broken the most."""
    # The example that is disturbed, and what is added to its α (in units of C) and its margin.
    for C, row, to_alpha, to_margin in (
        (2.5, 0, 0, -1.3),  # α = 0, inside the street
        (1.6, 5, 0, 1.3),  # α = C, beyond its kerb
        (2.5, 1, 0.12, 0),  # Σ αᵢyᵢ > 0
        (2.5, 4, 0.12, 0),  # Σ αᵢyᵢ < 0
        (0.4, 3, 0, -2.5),  # the clip at C decides the size
        (0.4, 2, 0, 2.5),  # the clip at 0 decides the size
        (3.5, 4, 0, -0.35),  # a free vector off its kerb
    ):
        C = price(rng, C)
        alpha, y, margins = optimum(rng, C, "+0 +f +C -0 -f -C")
        alpha[row] += C * to_alpha * rng.uniform(0.8, 1.2)
        margins[row] += to_margin * rng.uniform(0.9, 1.1)
        yield planted(rng, C, alpha, y, margins + rng.uniform(-0.05, 0.05, 6))


def optimal_or_extreme(rng):
    """Two optima, a violation with a hard margin, and an α outside its box on each side."""
    for C, layout in ((price(rng, 0.7), "+0 +f +C -0 -f -C"), (np.inf, "+0 +f +f -0 -f")):
        yield planted(rng, C, *optimum(rng, C, layout))
    alpha, y, margins = optimum(rng, np.inf, "+0 +f +f -0 -f")
    margins[3] -= rng.uniform(2.5, 4)
    yield planted(rng, np.inf, alpha, y, margins)
    for rows, side in (([0, 3], -1), ([2, 5], 1)):
        C = price(rng, 1.6)
        alpha, y, margins = optimum(rng, C, "+0 +f +C -0 -f -C")
        alpha[rows] += side * rng.uniform(0.1, 0.2)
        yield planted(rng, C, alpha, y, margins)


kkt_violation = question(
    svm.kkt_violation,
    points=10,
    inputs=violations,
    judge=close(atol=1e-9),
    uses=[decision_function],
)
kkt_violation.cases(
    "Handles an optimum, a hard margin and α outside its box", optimal_or_extreme, points=2
)


def with_intercept_lost(rng, layouts):
    for C, layout in layouts:
        C = price(rng, C) if np.isfinite(C) else C
        alpha, _, K, y, _ = planted(rng, C, *optimum(rng, C, layout))
        yield alpha, K, y, C


def some_free(rng):
    """Bound vectors lean to one label, so their errors cannot cancel. So may the free ones."""
    layouts = [
        (0.6, "+0 +C -0 -f -f"),
        (2.5, "+0 +f +f -0 -C"),
        (0.3, "+0 +0 +f +f +f +C -0 -f -C -C"),
        (np.inf, "+0 +0 +f +f -0 -f"),
        (7.0, "+0 +f +C +C -0 -0 -0 -f -f -f -C"),
    ]
    yield from with_intercept_lost(rng, layouts)


def none_free(rng):
    """Each kind of example in turn sets an end of a narrow interval; last, every α is C."""
    layouts = [
        (0.3, "+0! +C! +C -0 -C -C"),
        (0.1, "+0 +C +C -0! -C! -C"),
        (0.6, "+0! +0 +C +C -0! -C -C"),
        (1.6, "+0 +C! +C -0 -0 -C! -C"),
        (0.3, "+0! +C! -C"),
        (0.3, "+C -0! -C!"),
        (0.1, "+C! +C! +C! -C! -C -C"),
    ]
    yield from with_intercept_lost(rng, layouts)


def kkt_interval(alpha, K, y, C):
    on_margin = y - K @ (alpha * y)
    floors, ceilings = (np.where(side * y > 0, alpha < C, alpha > 0) for side in (1, -1))
    return float(on_margin[floors].max()), float(on_margin[ceilings].min())


intercept = question(
    svm.intercept,
    points=10,
    inputs=some_free,
    judge=public.judge_intercept,
    expected=kkt_interval,
    uses=[kkt_violation, decision_function],
)
intercept.cases("Finds an intercept when no support vector is free", none_free, points=4)


def rbf_gram(X, sigma):
    return np.exp(-np.sum((X[:, None] - X) ** 2, axis=2) / (2 * sigma**2))


def soft_margins(rng):
    """Unbalanced classes. The first problem has every kind of multiplier under each label."""
    C = price(rng, 0.6)
    yield planted(rng, C, *optimum(rng, C, "+0 +0 +f +f +f +C -0 -f -C -C"))[2:]
    y = signs(rng, 60)
    yield rbf_gram(rng.normal(0, 1, (60, 4)) + 0.4 * y[:, None], 1.0), y, price(rng, 1.6)


def repeated_rows(rng):
    """Twins with opposite labels come first, where a solver starts; twins that agree follow."""
    for n, linear in ((5, True), (13, False)):
        y = np.append(1.0, signs(rng, n - 1))
        X = (rng.normal(0.2, 0.8, (n, 4)) + 0.3 * y[:, None]).round(1)
        K, rows = X @ X.T if linear else rbf_gram(X, 1.0), [0, *range(n), 1, 2, 2]
        yield K[np.ix_(rows, rows)], np.append(-1.0, y[rows[1:]]), price(rng, 0.6)


def extreme_prices(rng):
    """A hard margin with multipliers well above 1, and a C so small that none is free."""
    layout = "+0 +0 +0 +f +f +f -0 -f -f"
    yield planted(rng, np.inf, *optimum(rng, np.inf, layout))[2:]
    y = rng.permutation(np.repeat([1.0, -1.0], [6, 4]))
    X = (rng.normal(0.3, 0.7, (10, 2)) + 0.3 * y[:, None]).round(2)
    yield X @ X.T, y, price(rng, 5) / 100


def narrow_ridge(rng):
    """The dual is 160 times as curved in 15 directions as in the others, so SMO zigzags.

    By either rule for its pairs, it takes 700 to 1,500 steps to come within 0.1%, and under 6,000
    to finish. Gradient methods suffer less, so that no sound method runs out of time.
    """
    steep = np.linalg.qr(rng.normal(size=(60, 15)))[0]
    yield 4 * steep @ steep.T + 0.025 * np.eye(60), signs(rng, 60), price(rng, 50)


def expansion(K, y, C):
    """The dual objective about an optimum: best + slope·δ − ‖bend δ‖², which is exact."""
    alpha, Q = svm.solve_dual(K, y, C), np.outer(y, y) * K
    values, vectors = np.linalg.eigh(Q)
    return {
        "optimum": alpha,
        "best": svm.dual_objective(alpha, K, y),
        "slope": 1 - Q @ alpha,
        "bend": (vectors * np.sqrt(np.maximum(values, 0) / 2)).T,
    }


# The limit is for a check. None has over two problems, and the stub promises 10 seconds for each.
solve_dual = question(
    svm.solve_dual,
    points=18,
    inputs=soft_margins,
    judge=public.judge_multipliers,
    expected=expansion,
    seconds=21,
    uses=[dual_objective, kkt_violation, intercept, decision_function],
)
solve_dual.cases("Copes with repeated rows", repeated_rows, points=4)
solve_dual.cases("Copes with a hard margin and a small C", extreme_prices, points=4)
solve_dual.cases("Keeps going when progress is slow", narrow_ridge, points=4)
