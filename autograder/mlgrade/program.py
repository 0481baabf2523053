"""Student code as a worker receives it: `submission` makes these records, `sandbox` runs them."""

from msgspec import Struct


class Step(Struct, frozen=True):
    """One top-level statement."""

    id: int  # unique within a submission
    where: str  # for messages: "losses.py, line 3" or "hw.ipynb, cell 4, line 3"
    code: bytes  # marshalled, with the student's own file or cell name and line numbers
    binds: tuple[str, ...] = ()
    risky: bool = False  # whether it runs anything that could hang or crash


class Program(Struct, frozen=True):
    """The statements that some names depend on, in the order in which to run them."""

    modules: dict[str, tuple[Step, ...]]  # the graded modules and the student's helper modules
    sources: dict[str, str]  # the text of each file or cell name, for tracebacks
    files: dict[str, bytes] = {}  # data files, put in the worker's folder under these paths
    forbidden: tuple[str, ...] = ()  # top-level packages that the student may not import
