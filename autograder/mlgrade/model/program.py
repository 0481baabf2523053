"""Student code as a worker receives it: `submission` makes these records, `sandbox` runs them."""

from typing import Literal

from msgspec import Struct

# "library" is an import from outside the submission, and "stub" an untouched definition.
StepKind = Literal["definition", "stub", "import", "library", "assignment", "other"]


class Obstacle(Struct, frozen=True, array_like=True):
    """Why a name cannot be used."""

    id: str  # a diagnosis id, such as "syntax_error" or "missing_import"
    message: str


class Step(Struct, frozen=True, array_like=True):
    """One top-level statement."""

    id: int  # unique within a program
    where: str  # for messages: "losses.py, line 3" or "hw.ipynb, cell 4, line 3"
    code: bytes  # marshalled, with the student's own file or cell name and line numbers
    kind: StepKind = "other"
    binds: tuple[str, ...] = ()  # "*" stands for names that only running it reveals
    inert: bool = False  # whether it is sure to run none of the student's logic
    reduced: bytes = b""  # only the imports and definitions in it, for when the whole cannot run


class ModuleCode(Struct, frozen=True, array_like=True):
    """One of the student's modules."""

    path: str  # within the worker's folder
    steps: tuple[Step, ...]
    package: bool = False
    lost: dict[str, Obstacle] = {}  # what to say of each of these names, if it is never set
    functions: tuple[str, ...] = ()  # the names that stay functions, whatever data is put in them
    aside: tuple[Step, ...] = ()  # what `import` passes over, such as the `__main__` block
    needs: tuple[str, ...] = ()  # the names that `aside` supplies, if nothing else has set them
    syntax_error: str = ""  # the first one, for an importer that is ready to catch it


class Program(Struct, frozen=True, array_like=True):
    """A submission's code, ready to run."""

    modules: dict[str, ModuleCode]  # the graded modules and the student's helper modules
    graded: dict[str, tuple[str, ...]]  # the modules to import, with the names that are asked for
    sources: dict[str, str] = {}  # the text of each file or cell name, for tracebacks
    forbidden: tuple[str, ...] = ()  # top-level packages that the student may not import
    tried: frozenset[str] = frozenset()  # the places of the imports that stand under a `try`
    home: str = ""  # the folder in which the code runs, within the worker's
    given: frozenset[str] = frozenset()  # those of `sources` that are the course's own
    variables: tuple[str, ...] = ()  # the graded names that hold a value, and are not called
    drawing: bool = False  # whether to keep its figures


class Omissions(Struct, frozen=True, array_like=True):
    """What earlier attempts to load a program have shown must be left out."""

    fatal: dict[int, str] = {}  # the steps that cost a worker, each with what happened
    out_of_time: int | None = None  # the step in which the budget ran out


class LeftOut(Struct, frozen=True, array_like=True):
    """A step that did not run to its end."""

    step: int
    reason: str  # empty when it came after the budget had run out


class LoadResult(Struct, frozen=True, array_like=True):
    """What a worker says of loading a program. Student code can choose all of it."""

    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
