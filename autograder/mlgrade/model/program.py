"""Student code as a worker receives it: `submission` makes these records, `sandbox` runs them."""

from msgspec import Struct


class Obstacle(Struct, frozen=True):
    """Why a name cannot be used."""

    id: str  # "syntax_error", "missing", "load_error", "missing_import" or "forbidden_import"
    message: str


class Step(Struct, frozen=True):
    """One top-level statement."""

    id: int  # unique within a submission
    where: str  # for messages: "losses.py, line 3" or "hw.ipynb, cell 4, line 3"
    code: bytes  # marshalled, with the student's own file or cell name and line numbers
    binds: tuple[str, ...] = ()  # "*" stands for names that only running it reveals
    risky: bool = False  # whether it runs anything that could hang or crash
    guards: tuple[str, ...] = ()  # functions and modules that it may not replace with data
    keeps: tuple[str, ...] = ()  # names that it may not replace at all
    catches: bool = False  # whether it is a try statement


class Program(Struct, frozen=True):
    """The statements that some names depend on, in the order in which to run them."""

    modules: dict[str, tuple[Step, ...]]  # the graded modules and the student's helper modules
    sources: dict[str, str]  # the text of each file or cell name, for tracebacks
    files: dict[str, bytes] = {}  # data files, put in the worker's folder under these paths
    forbidden: tuple[str, ...] = ()  # top-level packages that the student may not import
    wanted: dict[str, tuple[str, ...]] = {}  # module -> the names that were asked for
    lost: dict[str, dict[str, Obstacle]] = {}  # module -> names whose statement is left out
    packages: tuple[str, ...] = ()  # those of the modules that hold others
