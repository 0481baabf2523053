"""Training time of mlref.KernelSVM against scikit-learn's SVC (libsvm), as a Markdown table.

    python benchmarks/svm.py [N ...]

Both solve the same RBF problem in 20 dimensions to the same tolerance, with a 200 MiB kernel
cache and one BLAS thread. Times are CPU time, the best of a few runs. The exit status is 1 when a
ratio misses its target or the two models disagree.
"""

import argparse
import math
import time
from collections.abc import Callable

import numpy as np
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from mlref import KernelSVM
from mlref._types import Array

D = 20
SIZES = [200, 500, 1000, 2000, 5000, 10_000]
TARGETS = {1: 2, 100: 4}  # for each C, the largest acceptable ratio of times
AGREEMENT = 0.01  # ten times the tolerance at which both solvers stop


def sample(n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Two classes with a curved boundary and some overlap."""
    X = rng.normal(size=(n, D))
    score = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + 0.3 * rng.normal(size=n)
    return X, np.where(score > 0, 1.0, -1.0)


def cpu_seconds(fit: Callable[[Array, Array], object], X: Array, y: Array) -> float:
    start = time.process_time()
    fit(X, y)
    return time.process_time() - start


def compare(n: int, C: int) -> bool:
    """Print one row of the table, and say whether it meets the target."""
    rng = np.random.default_rng(n)
    X, y = sample(n, rng)
    ours, theirs = KernelSVM(C=C, sigma=math.sqrt(D / 2)), SVC(C=C, gamma=1 / D)
    # The solvers take turns, so that a busy spell on the machine slows both.
    runs: list[list[float]] = []
    while len(runs) < 50 and np.sum(runs) < 2:
        runs.append([cpu_seconds(model.fit, X, y) for model in (ours, theirs)])
    our_time, their_time = np.min(runs, axis=0)
    Z, _ = sample(200, rng)
    difference = np.max(np.abs(ours.decision_function(Z) - theirs.decision_function(Z)))
    ratio = our_time / their_time
    met = bool(ratio <= TARGETS[C] and difference <= AGREEMENT)
    print(
        f"| {n:,} | {C} | {len(ours.support_vectors):,} | {1000 * our_time:,.1f} "
        f"| {1000 * their_time:,.1f} | {ratio:.2f} | {difference:.0e} "
        f"| {TARGETS[C]}×, {'met' if met else 'MISSED'} |",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description="Time mlref.KernelSVM against sklearn.svm.SVC.")
    parser.add_argument("sizes", metavar="N", type=int, nargs="*", default=SIZES)
    sizes = parser.parse_args().sizes
    print(
        "| n | C | Support vectors | KernelSVM (ms) | SVC (ms) | Ratio "
        "| Largest score difference | Target |\n|--:|--:|--:|--:|--:|--:|--:|---|"
    )
    with threadpool_limits(1):
        met = [compare(n, C) for C in TARGETS for n in sizes]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
