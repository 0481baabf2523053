import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from mlref import KernelSVM

X3, Y3 = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


@pytest.fixture(scope="module")
def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    X = scale(X)
    return X[:300], 2 * y[:300] - 1, X[300:]


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"sigma": 5}, {"gamma": 1 / 50}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        (
            {"kernel": "polynomial", "degree": 2, "c": 9},
            {"kernel": "poly", "degree": 2, "coef0": 9, "gamma": 1},
        ),
    ],
)
def test_decision_values_and_predictions_match_libsvm(cancer, C, ours, theirs):
    X, y, Z = cancer
    model, libsvm = KernelSVM(C, tol=1e-8, **ours).fit(X, y), SVC(C=C, tol=1e-8, **theirs).fit(X, y)
    # libsvm keeps its kernel values in single precision.
    assert_allclose(model.decision_function(Z), libsvm.decision_function(Z), rtol=1e-3, atol=1e-3)
    assert_array_equal(model.predict(Z), libsvm.predict(Z))


def test_an_rbf_model_does_not_depend_on_the_origin(cancer):
    X, y, Z = cancer
    near, far = (KernelSVM(sigma=5, tol=1e-8).fit(X + shift, y) for shift in (0, 1e7))
    assert_allclose(far.decision_function(Z + 1e7), near.decision_function(Z), atol=1e-6)


def test_a_model_with_no_cache_is_the_same_model(cancer):
    X, y, Z = cancer
    cached, bare = (KernelSVM(sigma=5, tol=1e-8, cache_mb=mb).fit(X, y) for mb in (200, 0))
    assert_allclose(bare.decision_function(Z), cached.decision_function(Z), atol=1e-6)


def test_a_hard_margin_model_scores_any_number_of_rows():
    model = KernelSVM(np.inf, "linear").fit(X3, Y3)
    assert_array_equal(model.support_vectors, [[3, 3], [1, 1]])
    for m in (0, 1, 300_000):
        Z = np.random.default_rng(0).normal(size=(m, 2))
        assert_allclose(model.decision_function(Z), Z.sum(axis=1) / 2 - 2, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "value"),
    [("C", 0), ("kernel", "poly"), ("sigma", 0), ("degree", 1.5), ("c", -1), ("tol", 2)],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        KernelSVM(**{name: value}).fit(X3, Y3)


def test_bad_data_is_named():
    with pytest.raises(ValueError, match="fitted first"):
        KernelSVM().predict(X3)
    with pytest.raises(ValueError, match=r"^y must"):
        KernelSVM().fit(X3, [1, 1, 0])
    with pytest.raises(ValueError, match=r"^X must hold only finite"):
        KernelSVM().fit([[1], [np.nan], [2]], Y3)
    with pytest.raises(ValueError, match=r"^X must have shape \(m, d=2\)"):
        KernelSVM().fit(X3, Y3).predict([[1, 2, 3]])


def test_importing_one_assignment_does_not_load_the_classifier():
    code = "import sys; from mlref import losses; sys.exit('mlref.kernel_svm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
