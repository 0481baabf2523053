"""Names by which a test shows that it looks at more than values.

Apart from the student's code it would see nothing, and so might pass whatever that code did.
"""

import ast
import re
from collections.abc import Collection

# A log or a counter, as it starts out.
_EMPTY = re.compile(
    r"\[0?\]|\{('\w+': 0,? ?)*\}|[\w.]*(list|dict|set|Counter|deque)\((int|list)?\)"
)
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


def reason_to_be_beside(words: Collection[str], shared: Collection[str], *, torch: bool) -> str:
    """Why a test with these words belongs there, if it does. See also `shared_names`."""
    # `torch.Generator().manual_seed(1)` has no name before its dot, and seeds nothing global.
    if {word for word in words if word.endswith(".manual_seed")} == {".manual_seed"}:
        words = set(words) - {"manual_seed"}
    for reason, signs in (_WITH_TORCH | _SIGNS if torch else _SIGNS).items():
        if found := next((sign for sign in signs.split() if sign in words), None):
            return f"it {reason} ({found.lstrip('.')})"
    name = min((name for name in shared if name in words), default=None)
    return f"it shares the course's {name} with the student's code" if name else ""


def shared_names(module: ast.Module) -> set[str]:
    """Its classes, the variables that change as it is used, and the functions that use those."""
    state = {n for node in ast.walk(module) if isinstance(node, ast.Global) for n in node.names}
    for node in module.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            state.update(
                map(ast.unparse, targets if _EMPTY.fullmatch(ast.unparse(node.value)) else ())
            )
    users = (
        node.name
        for node in module.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
        and (
            type(node) is ast.ClassDef or any(getattr(n, "id", "") in state for n in ast.walk(node))
        )
    )
    return state.union(users)
