"""The reference in place of a student's helper, in code that autograd has to follow."""

import pickle
import sys
from collections.abc import Callable
from typing import Any

# Passed by keyword to a helper in the grader, to ask for its gradients in place of its result.
BACKWARD = "the gradients of its outputs"


def usable(override: Any) -> Any:
    """What the grader sent in place of a helper, as the student's code should find it."""
    if isinstance(override, bytes):  # the code itself, which assignment.toml has allowed
        return pickle.loads(override)
    return _differentiable(override) if "torch" in sys.modules else override


def _differentiable(remote: Callable[..., Any]) -> Callable[..., Any]:
    torch = sys.modules["torch"]

    def function(*args: Any, **kwargs: Any) -> Any:
        live = _live((*args, *kwargs.values()))
        result = remote(*args, **kwargs)
        if not (live and torch.is_grad_enabled()):
            return result

        class Graft(torch.autograd.Function):  # type: ignore[misc, name-defined]
            @staticmethod
            def forward(_: Any, *inputs: Any) -> Any:
                return tuple(output.detach() for output in _live(_parts(result)))

            @staticmethod
            def backward(_: Any, *gradients: Any) -> Any:
                return tuple(remote(*args, **kwargs, **{BACKWARD: gradients}))

        grafted = iter(Graft.apply(*live))
        parts = [next(grafted).clone() if _live([part]) else part for part in _parts(result)]
        return type(result)(parts) if isinstance(result, tuple | list) else parts[0]

    return function


def answer(helper: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """In the grader: the helper's result, or its gradients if those are asked for."""
    if (gradients := kwargs.pop(BACKWARD, None)) is None:
        return helper(*args, **kwargs)
    torch = sys.modules["torch"]
    with torch.enable_grad():
        pairs = zip(_live(_parts(helper(*args, **kwargs))), gradients, strict=True)
        terms = [(output * gradient).sum() for output, gradient in pairs]
        return torch.autograd.grad(terms, _live((*args, *kwargs.values())), allow_unused=True)


def _parts(result: Any) -> Any:
    return result if isinstance(result, tuple | list) else [result]


def _live(values: Any) -> list[Any]:
    return [x for x in values if sys.modules["torch"].is_tensor(x) and x.requires_grad]
