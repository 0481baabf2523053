from functools import partial
from itertools import pairwise
from pathlib import Path

import nettools
import networks
import numpy as np
import torch

from mlgrade import close, question

import public

SECONDS = 15  # `forbid` would allow four times as long, which nothing here needs


def normal(rng, *shape):
    return rng.normal(size=shape).round(2)


def signed(rng, low, high, *shape):
    return (rng.uniform(low, high, shape) * rng.choice([-1, 1], shape)).round(2)


def with_dout(forward, inputs):
    """Cases for a backward pass: the forward pass's arguments, and then dout."""

    def cases(rng):
        for args in inputs(rng):
            yield *args, signed(rng, 0.3, 2, *forward(*args)[0].shape)

    return cases


def layers(rng):
    """In the square one, a missing transpose raises no error."""
    for n, d, m in [(2, 3, 4), (3, 3, 3), (5, 4, 2), (1, 2, 3), (4, 1, 1)]:
        yield signed(rng, 0.2, 2, n, d), signed(rng, 0.2, 2, d, m), signed(rng, 0.2, 2, m)


affine_forward = question(networks.affine_forward, points=2, inputs=layers, seconds=SECONDS)
affine_backward = question(
    networks.affine_backward,
    points=6,
    inputs=with_dout(networks.affine_forward, layers),
    after=affine_forward,
    seconds=SECONDS,
)


def gates(rng):
    for n, m in [(2, 2), (3, 3), (4, 2), (1, 4), (3, 1)]:
        yield (signed(rng, 0.2, 2, n, 2 * m),)


def saturated_gates(rng):
    """One row has an a or a g at which exp overflows, or a 0 that a shortcut might divide by."""
    for row in ([0.5, -0.7, 900, -900], [900, -900, 0.3, -0.4], [0, 0.6, 0.8, 0]):
        yield (np.vstack([row, signed(rng, 0.2, 2, 4)]),)


gate_forward = question(networks.gate_forward, points=4, inputs=gates, seconds=SECONDS)
gate_forward.cases("Handles entries of ±900, and of 0", saturated_gates, points=1, extreme=True)

gate_backward = question(
    networks.gate_backward,
    points=8,
    inputs=with_dout(networks.gate_forward, gates),
    after=gate_forward,
    seconds=SECONDS,
)
gate_backward.cases(
    "Handles entries of ±900, and of 0",
    with_dout(networks.gate_forward, saturated_gates),
    points=2,
    extreme=True,
)


def scored(rng):
    """One is square, and in the last the highest class is nobody's label.

    No probability is small, so that an ε in the logarithm costs the same under every secret.
    """
    for n, classes, used in [(2, 3, 3), (4, 4, 4), (7, 2, 2), (1, 5, 5), (5, 4, 2)]:
        y = rng.permutation(np.resize(rng.permutation(used), n))
        yield signed(rng, 0, 1.5, n, classes), y


def large_scores(rng):
    """No one shift can serve all rows of the first. In the second, a label has p = e⁻²⁰⁰⁰."""
    y = rng.integers(3, size=3)
    yield normal(rng, 3, 3) + np.array([[1000], [0], [-1000]]), y
    yield normal(rng, 3, 3) - 2000 * np.eye(3)[y] * [[1], [0], [0]], y


softmax_cross_entropy = question(
    networks.softmax_cross_entropy, points=12, inputs=scored, seconds=SECONDS
)
softmax_cross_entropy.cases(
    "Stays exact for scores of ±1000",
    large_scores,
    points=4,
    judge=public.judge_large_scores,
    extreme=True,
)


def network_problem(rng, n, d, width, classes, repeats):
    params = {}
    for k, (rows, columns) in enumerate([(d, width), (width, 2 * width), (width, classes)], 1):
        params[f"W{k}"] = signed(rng, 0.2, 0.9, rows, columns)
        params[f"b{k}"] = signed(rng, 0.1, 0.5, columns)
    return params, signed(rng, 0.2, 1.5, n, d), rng.integers(classes, size=n), repeats


def shallow(rng):
    for sizes in [(2, 3, 2, 3, 1), (4, 2, 3, 2, 1), (3, 3, 3, 3, 1), (5, 4, 2, 3, 0)]:
        yield network_problem(rng, *sizes)


def deep(rng):
    for sizes in [(2, 3, 2, 3, 2), (4, 2, 3, 2, 3), (1, 3, 3, 4, 6)]:
        yield network_problem(rng, *sizes)


parts = [affine_forward, affine_backward, gate_forward, gate_backward, softmax_cross_entropy]
backpropagate = question(
    networks.backpropagate,
    points=14,
    inputs=shallow,
    seconds=SECONDS,
    uses=parts,
)
backpropagate.cases("Is right when the block is repeated", deep, points=7)

for by_hand in (*parts, backpropagate):
    by_hand.forbid("torch")


def constructions(rng):
    """No two parameters have one shape, so the layers may be made in any order."""
    for d, width, classes, repeats in [(4, 3, 2, 2), (6, 2, 3, 1), (2, 4, 5, 4), (5, 3, 4, 0)]:
        yield d, width, classes, repeats, torch.tensor(2 * normal(rng, 3, d), dtype=torch.float32)


network = question(networks.Network, points=8, inputs=constructions)


def ripple_product(grad, w, v):
    """A step along the imaginary axis subtracts nothing, so it can be tiny."""
    return grad(w + 1e-40j * v).imag / 1e-40


def ripple(rng, d, length):
    """A central step of 1e-8 to 2e-4 will do. One of 1e-3, or a one-sided 1e-6, will not."""
    while True:
        grad = partial(public.ripple_slope, signed(rng, 0.4, 1.4, d + 1, d))
        w, u = signed(rng, 0.2, 1, d), signed(rng, 0.3, 1, d)
        u /= np.linalg.norm(u)
        exact = ripple_product(grad, w, u)

        def error(ahead, behind, grad=grad, w=w, u=u, exact=exact):
            slope = (grad(w + ahead * u) - grad(w - behind * u)) / (ahead + behind)
            return np.linalg.norm(slope - exact) / np.linalg.norm(exact)

        good, bad = [(1e-8, 1e-8), (2e-4, 2e-4), (1e-8, 0)], [(1e-3, 1e-3), (1e-6, 0)]
        if max(error(*h) for h in good) < 3e-8 and min(error(*h) for h in bad) > 2e-7:
            return grad, w, length * u


def ripples(rng):
    for d, length in [(3, 1.3), (2, 0.8), (5, 1.2), (4, 0.7)]:
        yield ripple(rng, d, length)


def far_from_unit(rng):
    for d, length in [(3, 1e7), (4, 1e-9), (2, 1e-14), (3, 0)]:
        yield ripple(rng, d, length)


hvp_by_differences = question(
    networks.hvp_by_differences,
    points=6,
    inputs=ripples,
    judge=public.judge_difference,
    expected=ripple_product,
)
hvp_by_differences.cases("Handles a v that is huge, tiny or zero", far_from_unit, points=3)


def hills(rng, sizes=(2, 3, 5, 4)):
    for d in sizes:
        parts = signed(rng, 0.3, 1.5, d + 1, d), signed(rng, 0.2, 1, d), signed(rng, 0.3, 2, d)
        yield tuple(map(torch.tensor, parts))


hvp_by_autograd = question(
    networks.hvp_by_autograd,
    points=8,
    inputs=hills,
    through=public.product,
    judge=public.judge_exact,
    seconds=SECONDS,
)
hvp_by_autograd.cases(
    "Is right when w requires gradients already, and v is w",
    lambda rng: [(A, w) for A, w, _ in hills(rng, (3, 4))],
    points=1,
    through=public.product_along_w,
    judge=public.judge_exact,
)
hvp_by_autograd.cases(
    "Does not form the Hessian",
    partial(hills, sizes=(8, 9)),
    points=3,
    through=public.product_and_passes,
    judge=public.judge_passes,
)
hvp_by_autograd.forbid(
    "torch.autograd.functional", "torch.func.hessian", "torch.func.jacrev", "torch.func.jacfwd"
)


def matrix_and_v(rng, values):
    """H has these eigenvalues, and v has a fair share of each eigenvector."""
    Q = np.linalg.qr(rng.normal(size=(len(values), len(values))))[0]
    H = (Q * values) @ Q.T
    return torch.tensor((H + H.T) / 2), torch.tensor((Q @ signed(rng, 0.7, 2, len(Q))).round(2))


def system(rng, values):
    """hvp, v and a damping, which together have these eigenvalues."""
    damping = round(rng.uniform(0.3, 0.8), 2)
    H, v = matrix_and_v(rng, np.asarray(values) - damping)
    return partial(public.times, H), v, damping


def early_iterates(rng):
    for d, max_iter in [(3, 2), (4, 1), (5, 3), (4, 4), (9, 5)]:
        yield *system(rng, np.linspace(1, rng.uniform(6, 10), d)), 1e-10, max_iter


def stops(rng):
    """tol lies well between two residuals, and ‖v‖ is far from 1, on both sides."""
    for scale, steps in [(100, 3), (0.01, 2), (1e-7, 4)]:
        while True:
            hvp, v, damping = system(rng, np.linspace(1, rng.uniform(4, 8), 10))
            v = scale * v
            path = (networks.conjugate_gradient(hvp, v, damping, 0, k) for k in (steps - 1, steps))
            before, after = (float((hvp(x) + damping * x - v).norm() / v.norm()) for x in path)
            if after < 0.7 * before:
                yield hvp, v, damping, float(f"{(before * after) ** 0.5:.2g}"), 8
                break
    yield hvp, 0 * v, damping, 1e-8, 5


def long_solves(rng):
    """Rounding makes the first take over d steps. The second takes about 280, which is below d."""
    yield *system(rng, np.geomspace(1, 1e5, 24)), 1e-8, 200
    values = 1 + 899 * np.sin(np.linspace(0, np.pi / 2, 320)) ** 2
    mirror, v = normal(rng, 320), signed(rng, 0.7, 2, 320)
    parts = map(torch.tensor, (values - 0.5, mirror / np.linalg.norm(mirror)))
    yield partial(public.times_mirrored, *parts), torch.tensor(v), 0.5, 1e-8, 1000


def saddles(rng):
    """The first direction of the second has positive curvature, and that of the last exactly 0."""
    yield *matrix_and_v(rng, [-9, -6, 1]), 0.5
    yield *matrix_and_v(rng, [-1.5, 6, 9, 14]), 0.5
    yield *matrix_and_v(rng, [-3, -2, 1]), 4.0
    flat = torch.diag(torch.tensor([1.0, -3.0], dtype=torch.float64))
    yield flat, float(rng.integers(1, 99)) * torch.ones(2, dtype=torch.float64), 1.0


conjugate_gradient = question(
    networks.conjugate_gradient, points=10, inputs=early_iterates, judge=public.judge_iterate
)
conjugate_gradient.cases("Stops as soon as the residual is small enough", stops, points=1.5)
conjugate_gradient.cases(
    "Goes on for as long as an ill-conditioned system needs",
    long_solves,
    points=2,
    judge=public.judge_residual,
    expected=lambda hvp, v, damping, tol, max_iter: None,
)
conjugate_gradient.cases(
    "Raises ValueError at a direction without positive curvature, and only then",
    saddles,
    points=2,
    through=public.solution_or_refusal,
    judge=public.judge_refusal,
)


def examples(rng, n, d, classes, scales=1):
    labels = rng.permutation(np.resize(rng.permutation(classes), n))
    return torch.tensor(signed(rng, 0.2, 1.5, n, d) * scales), torch.tensor(labels)


def weights(rng, sizes, scale=1):
    return [
        (torch.tensor(scale * signed(rng, 0.2, 1, m, d)), torch.tensor(signed(rng, 0.1, 0.5, m)))
        for d, m in pairwise(sizes)
    ]


def lowest_curvature(model, X, y):
    scores, w = nettools.as_function(model)
    H = torch.func.hessian(lambda u: torch.nn.functional.cross_entropy(scores(u, X), y))(w)
    return float(torch.linalg.eigvalsh(H)[0])


def small_networks(rng):
    """The ridge or the damping would do alone, so to forget one gives a number and no error."""
    for n, tests, sizes in [(4, 2, (2, 3, 2)), (6, 1, (3, 2, 3)), (5, 3, (2, 2, 3))]:
        own = weights(rng, sizes)
        train, test = (examples(rng, count, sizes[0], sizes[-1]) for count in (n, tests))
        least = -lowest_curvature(public.classifier(own), *train)
        yield own, *train, *test, round(least + 0.15, 2), round(least + 0.4, 2)


def stiff_models(rng):
    """A linear model on features of unlike scales. A solve that stops at 100 steps is far off."""
    scales = np.geomspace(0.05, 30, 20).round(2)
    train, test = examples(rng, 40, 20, 4, scales), examples(rng, 2, 20, 4, scales)
    yield weights(rng, (20, 4), 0.2 / scales), *train, *test, 0.004, 0.001


removal_effects = question(
    networks.removal_effects,
    points=12,
    inputs=small_networks,
    through=public.effects,
    judge=close(rtol=1e-4),
    uses=[hvp_by_autograd, conjugate_gradient],
)
removal_effects.cases("Solves an ill-conditioned system to the end", stiff_models, points=3)


def spirals(rng, n):
    """Three spiral arms in a plane and six directions of noise, turned, stretched and moved."""
    y, radius = rng.integers(3, size=n), 2 * np.sqrt(rng.uniform(0.02, 1, n))
    angle = 2 * np.pi * y / 3 + 3 * radius + rng.normal(0, 0.25, n)
    Z = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), rng.normal(size=(n, 6))])
    # A cosine transform is orthogonal, and is the same on every machine.
    turn = np.cos(np.pi / 8 * np.outer(np.arange(8) + 0.5, np.arange(8) + 0.5)) / 2
    return (np.roll(Z, 3, axis=1) @ turn + 3) * [20, 0.05, 200, 1, 0.2, 60, 5, 0.5], y


def table(name):
    rows = np.loadtxt(Path(__file__).parent / "data" / name, delimiter=",", skiprows=1)
    return torch.tensor(rows[:, :-1], dtype=torch.float32), torch.tensor(rows[:, -1]).long()


classify = question(networks.classify, points=10, seconds=60, uses=[network])
classify.cases(
    "Gets at least 85% of the validation set right, which is where points start",
    [(*table("train.csv"), table("valid.csv")[0])],
    expected=lambda X, y, X_new: table("valid.csv")[1],
    judge=public.judge_validation,
    points=0,  # students have these labels
)


@classify.target(points=10, zero=0.85, full=0.96, leaderboard="Accuracy")
def accuracy(student, rng):
    """Accuracy on 10,000 hidden examples."""
    # They come from the course secret: a file of them would be as public as this assignment is.
    X_new, labels = spirals(rng, 10_000)
    answer = student(*table("train.csv"), torch.tensor(X_new, dtype=torch.float32))
    return public.accuracy(answer, labels)
