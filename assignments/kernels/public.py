"""Test functions and judges of the public checks. None of them solves a question."""

import numpy as np

from mlgrade import as_array, expect, expect_close, show

TARGET = 0.9


def likeness(left, right, x, z):
    """A function of two rows, which is symmetric only when `left` and `right` are equal."""
    u, v = left @ np.ravel(x), right @ np.ravel(z)
    return float(3 * np.sin(u) * np.sin(v) + u + v)


def judge_features(call, recorded):
    """Φ has the recorded inner products and width, whatever the order and signs of its columns."""
    K, width = recorded["K"], recorded["width"]
    features = as_array(call.value, (len(K), None))
    products, columns = np.einsum("ik,jk->ij", features, features), features.shape[1]
    right = agree(products, K)
    slips = [name for name, theirs in recorded["slips"] if agree(products, theirs)]
    cause = slips[0] if len(set(slips)) == 1 and not right else None
    expect(
        columns == width,
        f"Your Φ has {columns} columns, where {width} were expected.",
        cause="repeated_monomials" if right and columns > width else cause,
    )
    i, j = np.unravel_index(np.abs(products - K).argmax(), K.shape)
    expect(
        cause is None,
        f"Rows {i} and {j} of your Φ have the inner product {products[i, j]:.7g}, but the kernel "
        f"of those two points is {K[i, j]:.7g}.",
        cause=cause,
    )
    expect_close(products, K, what="the matrix ΦΦᵀ of your features")


def agree(ours, theirs):
    return np.linalg.norm(ours - theirs) <= 1e-6 * np.linalg.norm(theirs)


def judge_witness(call, is_kernel):
    """None for a kernel matrix, and otherwise any vector that proves it is not one."""
    K = call["K"]
    if is_kernel:
        found = show(call.value)
        expect(call.value is None, f"K is a kernel matrix, so None was expected, not {found}.")
        return
    expect(call.value is not None, "You returned None, but this K is not a kernel matrix.")
    v = as_array(call.value, (len(K),))
    size = np.abs(v).max()
    expect(size > 0, "Your v is zero, so vᵀKv is 0. A witness makes it negative.")
    v = v / size  # so that a very long or short witness neither overflows nor underflows
    image = K @ v
    value = v @ image
    stretched = value > 0 and agree(value / (v @ v) * v, image)
    expect(
        value < 0,
        f"Your v gives vᵀKv = {value * size**2:.7g}. A witness makes it negative.",
        cause="wrong_eigenvector" if stretched else None,
    )


def accuracy(value, truth):
    """The share of right predictions, each of which must be −1 or +1."""
    predictions = as_array(value, truth.shape)
    odd = predictions[np.abs(np.abs(predictions) - 1) > 1e-9]
    if len(odd):
        kinds = set(predictions.tolist())
        cause = "zero_one_labels" if kinds == {0, 1} else None
        cause = "scores_not_labels" if len(kinds) > len(truth) / 2 else cause
        expect(False, f"You predicted {odd[0]:.7g}, which is neither −1 nor +1.", cause=cause)
    return float(np.mean(predictions * truth > 0))


def judge_accuracy(call, truth):
    share = accuracy(call.value, truth)
    if share < TARGET:
        predictions = np.sign(as_array(call.value, truth.shape))
        message = f"Your accuracy is {share:.1%}, and full marks need {TARGET:.0%}."
        expect(False, message, cause=symptom(predictions, share, call["X_test"]))


def symptom(predictions, share, X):
    """What poor predictions look like, if that is plain."""
    positive = np.mean(predictions > 0)
    if share <= 1 - TARGET:
        return "labels_swapped"
    if min(positive, 1 - positive) < 0.02:
        return "one_label"
    if share > 0.8:
        return None
    if nearly_flat(predictions, X):
        return "straight_boundary"
    # Neighbours along one feature are far apart in the others, unless those are being ignored.
    along = predictions[np.argsort(X[:, np.ptp(X, axis=0).argmax()])]
    if np.mean(along[1:] != along[:-1]) < positive * (1 - positive):
        return "largest_feature_decides"
    return None


def nearly_flat(predictions, X):
    """Whether a threshold on one fitted direction reproduces almost all of the predictions."""
    centred = X - X.mean(axis=0)
    direction = np.linalg.lstsq(centred, predictions, rcond=None)[0]
    ordered = predictions[np.argsort(centred @ direction)]
    return np.sum(ordered != np.sort(predictions)) < 0.1 * min(np.bincount(predictions > 0))
