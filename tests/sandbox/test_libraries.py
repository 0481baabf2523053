"""Everyday calls of common libraries, which look at the machine or start processes."""

import pytest

from support.assignments import PAIR, by_name, grade_source, make_key

pytestmark = pytest.mark.slow

SKLEARN = "from sklearn import cluster, ensemble, mixture, model_selection, svm"
CALLS = {
    "k-means": (SKLEARN, "cluster.KMeans(2).fit(X)"),
    "a mixture": (SKLEARN, "mixture.GaussianMixture(2).fit(X)"),
    "a forest on all cores": (SKLEARN, "ensemble.RandomForestClassifier(3, n_jobs=-1).fit(X, y)"),
    "folds on two cores": (SKLEARN, "model_selection.cross_val_score(svm.SVC(), X, y, n_jobs=2)"),
    "a workbook": ("import pandas as pd", "pd.DataFrame(X).to_excel('x.xlsx')"),
    "a bag of embeddings": ("import torch", "torch.nn.EmbeddingBag(3, 2)(torch.tensor([[0, 1]]))"),
    "half precision": ("import torch", "torch.tensor(X).half() @ torch.tensor(X).half().T"),
    "compiling": ("import torch", "assert torch.compile(lambda t: t + 1)(torch.ones(1)) == 2"),
    "a loader with workers": (
        "import torch",
        "loader = torch.utils.data.DataLoader(X, 10, num_workers=2, persistent_workers=True); "
        "assert (len(list(loader)), loader.num_workers) == (3, 2)",
    ),
}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(
        tmp_path_factory.mktemp("pair"), toml="[limits]\nseconds = 60\nmemory_mb = 2048"
    )


@pytest.mark.parametrize(("imports", "call"), CALLS.values(), ids=CALLS)
def test_it_works_in_a_worker(key, sandbox, imports, call):
    double = f"""
        {imports}
        def double(x):
            X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2
            {call}
            return 2 * x
    """
    report = grade_source(key, sandbox, PAIR, double, only=["double"])
    assert (by_name(report)["double"].status, report.flags) == ("passed", ())
