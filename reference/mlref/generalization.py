"""A risk bound from the data, and simulations of both things called "bias and variance"."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlref._types import Array
from mlref._validation import array, filled, integer, labels, number, validated
from mlref.learning_theory import empirical_risks, error_decomposition


class Decomposition(NamedTuple):
    """The two parts of the expected true risk of empirical risk minimisation."""

    approximation: float
    estimation: float


class BiasVariance(NamedTuple):
    """The two parts of a learner's expected squared distance from the truth."""

    squared_bias: float
    variance: float


@validated(
    sample_risk=number(at_least=0),
    complexity=number(),
    m=integer(at_least=1),
    delta=number(above=0, below=1),
)
def rademacher_risk_bound(sample_risk: float, complexity: float, m: int, delta: float) -> float:
    """The number sample_risk + 2·complexity + 3·√(log(2/δ) / (2m)).

    With probability at least 1 − δ over m independent examples, it bounds the true risk of every
    hypothesis at once. Losses lie in [0, 1], and `complexity` is R(A) for the array A of each
    hypothesis's losses on the sample. For the 0-1 loss that is half of R(P).
    """
    return sample_risk + 2 * complexity + 3 * math.sqrt(math.log(2 / delta) / (2 * m))


@validated(
    P=filled(labels("hypotheses", "points")),
    eta=array("points"),
    m=integer(at_least=1),
    trials=integer(at_least=1),
)
def simulate_decomposition(
    P: Array, eta: Array, m: int, trials: int, rng: np.random.Generator
) -> Decomposition:
    """The approximation error of the class P, and its mean estimation error over `trials` samples.

    A sample is m of the points, drawn uniformly with replacement. Each time that point j is
    drawn, its label is +1 with probability eta[j].
    """
    if not np.all((eta >= 0) & (eta <= 1)):
        raise ValueError("eta must hold probabilities, from 0 to 1")
    true_risks = np.mean(np.where(P > 0, 1 - eta, eta), axis=1)
    errors = []
    for _ in range(trials):
        drawn = rng.integers(len(eta), size=m)
        y = np.where(rng.random(m) < eta[drawn], 1.0, -1.0)
        errors.append(error_decomposition(empirical_risks(P[:, drawn], y), true_risks))
    return Decomposition(*np.mean(errors, axis=0).tolist())


@validated(truth=filled(array("points")), trials=integer(at_least=2))
def simulate_bias_variance(
    learn: Callable[[np.random.Generator], Array],
    truth: Array,
    trials: int,
    rng: np.random.Generator,
) -> BiasVariance:
    """A learner's squared bias and variance under squared loss, averaged over test points.

    `learn(rng)` draws a training set, fits it and returns its predictions at the test points,
    where the noiseless targets are `truth`. The parts add up to the mean of (prediction − truth)²
    over the trials. Add the variance of the noise to get the error on noisy targets.
    """
    predictions = np.array([np.array(learn(rng), dtype=float) for _ in range(trials)])
    if predictions.shape[1:] != truth.shape:
        raise ValueError(f"learn must return shape {truth.shape}, not {predictions.shape[1:]}")
    squared_bias = np.mean((predictions.mean(axis=0) - truth) ** 2)
    return BiasVariance(float(squared_bias), float(np.mean(predictions.var(axis=0))))
