"""Names by which a test shows that it looks at more than values.

Apart from the student's code it would see nothing, and so might pass whatever that code did.
"""

from collections.abc import Collection

_SIGNS = {
    "runs a program": "subprocess os.system os.popen runpy",
    "loads a pickle": "pickle.loads",
    "looks at shared memory": "shares_memory may_share_memory data_ptr .base owndata OWNDATA",
    "looks at the log": "assertLogs assertNoLogs caplog getLogger",
    "looks at the process's output": "capfd capfdbinary",
    "uses temporary files": (
        "tmp_path tmpdir tmp_path_factory tmpdir_factory TemporaryDirectory NamedTemporaryFile "
        "mkdtemp mkstemp"
    ),
    "changes or looks at the process's state": (
        "environ putenv setenv delenv chdir sys.modules sys.argv reload monkeypatch.delattr "
        "monkeypatch.setitem monkeypatch.delitem patch.dict settrace setprofile addaudithook "
        "active_count weakref getrefcount geterr get_printoptions warnings.filters"
    ),
    "measures time or memory": (
        "perf_counter process_time time.time monotonic timeit tracemalloc getrusage psutil"
    ),
    "looks at figures": "gcf gca get_fignums",
}
_WITH_TORCH = {
    "uses autograd or torch's global state": (
        "backward .grad grad_fn requires_grad requires_grad_ autograd no_grad inference_mode optim "
        "manual_seed get_rng_state set_default_dtype register_forward_hook"
    ),
}


def reason_to_be_beside(words: Collection[str], classes: Collection[str], *, torch: bool) -> str:
    """Why a test with these words belongs there, if it does. The course gives out `classes`."""
    for reason, signs in (_WITH_TORCH | _SIGNS if torch else _SIGNS).items():
        if found := next((sign for sign in signs.split() if sign in words), None):
            return f"it {reason} ({found.lstrip('.')})"
    shared = min((name for name in classes if name in words), default=None)
    return f"it shares the class {shared} with the student's code" if shared else ""
