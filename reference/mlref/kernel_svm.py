"""A support vector machine to fit and predict with, for experiments and instructors."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mlref._types import Array
from mlref._validation import both_labels, finite, integer, number, validated
from mlref.kernels import linear_kernel, polynomial_kernel, rbf_kernel
from mlref.smo import smo

# About this many kernel values are computed at a time, at most, to bound their memory.
_BLOCK = 2**18


@dataclass(eq=False)
class KernelSVM:
    """A classifier for labels in {−1, +1}, trained by SMO.

    The kernel is "rbf", exp(−‖x − z‖² / (2σ²)); "polynomial", (c + x·z)^degree; or "linear". C may
    be `inf`, for a hard margin. Training keeps at most `cache_mb` MiB of the Gram matrix, and
    stops when the margins meet the KKT conditions to within `tol`. It raises
    `mlref.smo.ConvergenceError` if they cannot, or do not within `max_steps`.

    `fit` sets `alpha`, with one entry for each example, `b` and `support_vectors`.
    """

    C: float = 1.0
    kernel: Literal["rbf", "polynomial", "linear"] = "rbf"
    sigma: float = 1.0
    degree: int = 3
    c: float = 1.0
    tol: float = 1e-3
    max_steps: int = 2_000_000
    cache_mb: float = 200

    alpha: Array = field(init=False, repr=False)
    b: float = field(init=False, repr=False)
    support_vectors: Array = field(init=False, repr=False)

    @validated(X=finite("n", "d"), y=both_labels("n"))
    def fit(self, X: Array, y: Array) -> "KernelSVM":
        """Train on the rows of X, of shape (n, d), with labels y. Returns the model itself."""
        self._check_settings()
        row, diagonal = self._gram(X)
        self.alpha, self.b = smo(
            row,
            diagonal,
            y,
            self.C,
            tol=self.tol,
            max_steps=int(self.max_steps),
            cache_bytes=int(self.cache_mb * 2**20),
        )
        self.support_vectors = X[self.alpha > 0]
        self._weights = (self.alpha * y)[self.alpha > 0]
        return self

    def decision_function(self, X: Array) -> Array:
        """f(x) = Σⱼ αⱼ yⱼ K(xⱼ, x) + b for each row of X."""
        if not hasattr(self, "alpha"):
            raise ValueError("the model must be fitted first: call fit(X, y)")
        count, d = self.support_vectors.shape
        try:
            X = finite("m", "d")(X, {"d": d})
        except ValueError as error:
            raise ValueError(f"X {error}") from None
        blocks = np.array_split(X, 1 + len(X) * count // _BLOCK)
        sums = [self._kernel(block, self.support_vectors) @ self._weights for block in blocks]
        return np.concatenate(sums) + self.b

    def predict(self, X: Array) -> Array:
        """−1 or +1 for each row of X; a score of exactly 0 gives +1."""
        return np.where(self.decision_function(X) >= 0, 1.0, -1.0)

    def _check_settings(self) -> None:
        if self.kernel not in ("rbf", "polynomial", "linear"):
            raise ValueError(f"kernel must be 'rbf', 'polynomial' or 'linear', not {self.kernel!r}")
        _check_numbers(
            self.C, self.sigma, self.degree, self.c, self.tol, self.max_steps, self.cache_mb
        )

    def _kernel(self, X: Array, Z: Array) -> Array:
        if self.kernel == "rbf":
            return rbf_kernel(X, Z, self.sigma)
        if self.kernel == "polynomial":
            return polynomial_kernel(X, Z, self.degree, self.c)
        return linear_kernel(X, Z)

    def _gram(self, X: Array) -> tuple[Callable[[int], Array], Array]:
        """The Gram matrix as SMO wants it: a function that computes one row, and the diagonal."""
        if self.kernel != "rbf":
            c, degree = (self.c, self.degree) if self.kernel == "polynomial" else (0, 1)
            return lambda i: (c + X @ X[i]) ** degree, (c + np.sum(X**2, axis=1)) ** degree
        # −½‖x − z‖² = (x, −½‖x‖², 1)·(z, 1, −½‖z‖²), so a row is one product and one exp.
        U = (X - np.mean(X, axis=0)) / self.sigma
        half, ones = -np.sum(U**2, axis=1) / 2, np.ones(len(X))
        left = np.column_stack([U, half, ones])
        right = np.ascontiguousarray(np.vstack([U.T, ones, half]))
        if len(X) ** 2 <= min(_BLOCK, self.cache_mb * 2**20 / 8):
            # A short row costs more in calls than in arithmetic, so compute them all at once.
            return np.exp(left @ right).__getitem__, ones
        return lambda i: np.exp(left[i].dot(right)), ones


@validated(
    C=number(above=0, below=None),
    sigma=number(above=0),
    degree=integer(),
    c=number(at_least=0),
    tol=number(above=0, below=1),
    max_steps=integer(at_least=1),
    cache_mb=number(at_least=0),
)
def _check_numbers(
    C: float, sigma: float, degree: int, c: float, tol: float, max_steps: int, cache_mb: float
) -> None:
    """Raise a ValueError that names the first setting out of range."""
