"""Libraries that are slow to import, and that machine-learning code often does."""

# The template imports these once for all workers, when the assignment or a submission names them.
# It is not confined, so a submission may choose among these exact names and no others.
PRELOADABLE = frozenset(
    {
        *("matplotlib", "matplotlib.pyplot", "pylab", "seaborn", "pandas", "scipy", "sklearn"),
        *(f"scipy.{name}" for name in ("linalg", "optimize", "sparse", "special", "stats")),
        *("scipy.spatial", "scipy.spatial.distance", "scipy.sparse.linalg", "scipy.signal"),
        *(f"sklearn.{name}" for name in ("datasets", "linear_model", "metrics", "model_selection")),
        *(f"sklearn.{name}" for name in ("base", "preprocessing", "svm", "neighbors", "tree")),
        *("torch", "torch.nn", "torch.nn.functional", "torch.optim", "torch.utils.data"),
    }
)
# The template has these already.
PRELOADED = frozenset(
    {"numpy", "numpy.linalg", "numpy.random", "__future__", "collections", "collections.abc"}
    | {"copy", "functools", "itertools", "math", "operator", "os", "random", "re", "sys", "time"}
    | {"typing", "warnings"}
)
