"""Libraries that are slow to import, and that machine-learning code often does."""

import re
from collections.abc import Collection, Iterable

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
_LATE_IN_TORCH = re.compile(r"optim\b|[oO]ptimi[sz]er|assert_close")


def with_late_imports(libraries: Collection[str], code: Iterable[str]) -> list[str]:
    """These modules, and what they would import only when this code first calls them.

    torch's optimisers and `assert_close` do so for a second or more, in every new worker.
    """
    torch = any(name.partition(".")[0] == "torch" for name in libraries)
    late = ["torch._dynamo"] if torch and any(map(_LATE_IN_TORCH.search, code)) else []
    return [*sorted(libraries), *late]
