"""How a fitted model would change if one training example counted for more or less.

The weights w minimise a sum L(w) = Σᵢ ℓᵢ(w), plus any penalty, and `hvp(u)` returns H·u for the
Hessian H of that whole objective at w. An example's influence is a derivative with respect to ε
at 0, when ε·ℓᵢ is added to L. Removing the example is ε = −1, so its effect is about minus the
influence. For a singular H, a positive `damping` λ puts H + λI in its place.
"""

from collections.abc import Callable

import numpy as np

from mlref._types import Array
from mlref._validation import array, number, validated
from mlref.hessians import conjugate_gradient


@validated(gradient=array("d"), damping=number(at_least=0))
def influence_on_weights(
    hvp: Callable[[Array], Array], gradient: Array, damping: float = 0.0
) -> Array:
    """dw/dε = −H⁻¹∇ℓᵢ(w), of shape (d,), for the example whose loss has this gradient at w."""

    def damped(u: Array) -> Array:
        return hvp(u) + damping * u

    x = conjugate_gradient(damped, gradient, 100 * len(gradient), 1e-10)
    if not np.linalg.norm(damped(x) - gradient) <= 1e-4 * np.linalg.norm(gradient):
        raise ValueError("hvp is too close to singular to invert: raise damping")
    return -x


@validated(train_gradients=array("n", "d"), test_gradient=array("d"), damping=number(at_least=0))
def influence_on_loss(
    hvp: Callable[[Array], Array],
    train_gradients: Array,
    test_gradient: Array,
    damping: float = 0.0,
) -> Array:
    """dℓ_test/dε = −∇ℓ_test(w)ᵀ H⁻¹ ∇ℓᵢ(w) for each training example, of shape (n,).

    Row i of train_gradients is ∇ℓᵢ(w). H is symmetric, so one solve serves all n examples.
    """
    return train_gradients @ influence_on_weights(hvp, test_gradient, damping)
