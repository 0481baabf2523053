"""How a question is put to a worker when one call of one function is not enough."""

from typing import Any

from msgspec import Struct

CACHE = -1  # in a `Step`, in place of an argument's position: what the step before it kept
# What to run a network in. The last is training mode, judged on the statistics of many runs.
EVAL, TRAIN, RANDOM = "eval", "train", "random"
# Further statistics of such a network: its gradients, and its output in eval mode after one batch.
RANDOM_GRADIENT, RANDOM_AFTER = "random gradient", "random after"
SAMPLED = (RANDOM, RANDOM_GRADIENT, RANDOM_AFTER)
GRADIENT = "gradient"
# For each network that is built, the name and the value of each of its parameters.
Weights = tuple[tuple[tuple[str, Any], ...], ...]
# A buffer that a network draws at random: its name, its value, and a sample's size and moments.
Drawn = tuple[str, Any, int, Any]
STANDARD_ERRORS = 7  # by chance, two samples differ by more about once in ten billion


class Setup(Struct, frozen=True, array_like=True):
    """The state in which a case finds torch."""

    seed: int | None = None  # of its global generator
    modes: tuple[str, ...] = ()
    weights: Weights | None = None  # the reference's; without them, networks keep their own
    by_name: bool = False  # whether parameters are matched by name and by layer, before by order
    drawn: tuple[tuple[Drawn, ...], ...] = ()  # the reference's, for each network that is built
    loads_drawn: bool = False  # whether networks get those, or keep their own


class Step(Struct, frozen=True, array_like=True):
    """One call. Its arguments are given by their positions among the request's."""

    module: str  # empty for a method of what the first step made
    name: str
    positional: tuple[int, ...]
    keywords: dict[str, int]


class Plan(Struct, frozen=True, array_like=True):
    """What a worker is to do with the arguments of one request."""

    steps: tuple[Step, ...]
    setup: Setup = Setup()
    through: tuple[str, str] | None = None  # public.py, and its function that makes the calls
    drops_cache: bool = False  # whether the result ends in a cache, which stays behind
    lends_cache: bool = False  # whether to lend the result's last item, in case it is a cache
    gradients: dict[str, int] = {}  # by name, the positions of the arguments to differentiate in
    weight_gradients: bool = False


class Extra(Struct, frozen=True, array_like=True):
    """A further result of a plan."""

    kind: str  # GRADIENT, or the mode in which a network gave this output
    what: str  # for a message
    value: Any


class Performed(Struct, frozen=True, array_like=True):
    """What came of a plan."""

    value: Any = None
    extras: tuple[Extra, ...] = ()
    weights: Weights = ()  # if the plan had none
    random_in_training: bool = False
    cache: Any = None
    names_disagree: bool = False  # whether `by_name` would have matched the weights otherwise
    remembers: bool = False  # whether a run in training mode changed its output in eval mode
    drawn: tuple[tuple[Drawn, ...], ...] = ()  # recorded with the weights


class PlanError(Exception):
    """Student code does not have the form that a plan needs. `id` is the failure's."""

    def __init__(self, id: str, message: str) -> None:
        super().__init__(message)
        self.id = id


def flat(value: Any) -> Any:
    """These records as tuples, which the wire carries."""
    if isinstance(value, Setup | Step | Plan | Extra | Performed):
        opaque = ("value", "cache", "weights")
        fields = ((name, getattr(value, name)) for name in value.__struct_fields__)
        return tuple(part if name in opaque else flat(part) for name, part in fields)
    return tuple(map(flat, value)) if type(value) is tuple else value
