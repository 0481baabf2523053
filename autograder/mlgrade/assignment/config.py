"""assignment.toml and written.toml, read into typed records."""

import re
import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from mlgrade.assignment.policy import LatePolicy, SubmissionLimit
from mlgrade.errors import StaffError
from mlgrade.text import decode

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

T = TypeVar("T")
LARGEST_ARTIFACT_MB = 2000
Points = Annotated[float, Meta(ge=0, le=1e6)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Name = Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]
Hints = Literal["line", "cause", "none"]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    seconds: Seconds = 4.0  # CPU time for one check, unless its question sets another
    load_seconds: Seconds | None = (
        None  # for running the files; by default 10, or `seconds` if more
    )
    memory_mb: Annotated[int, Meta(ge=64)] = 512
    total_seconds: Seconds = 540.0  # wall-clock time for one submission
    artifact_mb: Annotated[float, Meta(gt=0, le=LARGEST_ARTIFACT_MB)] = (
        100.0  # the size of each artifact
    )

    @property
    def artifact_bytes(self) -> int:
        """The largest size of an artifact."""
        return int(self.artifact_mb * 2**20)


# These libraries import more of themselves on first use, and reserve much memory.
_TENSOR_LIMITS = {"seconds": 15.0, "load_seconds": 30.0, "memory_mb": 2048}


class Adjustment(Struct, frozen=True, forbid_unknown_fields=True):
    """An instructor's change to one question."""

    points: Points | None = None
    drop: bool = False
    beside: bool | None = None  # overrules where a suite's test runs


class NotebookFiles(Struct, frozen=True, forbid_unknown_fields=True):
    """What goes with an assignment's source notebook: files and folders that lie beside it."""

    files: tuple[str, ...] = ()  # students get these, and grading uses the course's copies
    grader_files: tuple[str, ...] = ()  # only grading has these


class Config(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    format: Literal[1] = 1
    title: str
    files: Annotated[tuple[str, ...], Meta(min_length=1)]
    given: tuple[str, ...] = ()  # files and folders of solution/ that ship whole
    artifacts: tuple[str, ...] = ()  # files that students hand in for their code to load
    figures: bool | None = None  # whether to keep students'; by default, if the solution draws
    name: Name | None = None  # the folder's name by default
    reference: str | None = None  # an installed module to use in place of solution/
    forbidden_imports: tuple[str, ...] = ()
    hidden_visibility: Literal["hidden", "after_due_date", "after_published"] = "after_published"
    requirements: tuple[str, ...] = ()  # further packages for the kit and for Gradescope
    beside: bool | None = None  # overrules where all of a suite's tests run
    reference_beside: bool = False  # whether a test may take the solution to the student's process
    public_tests: tuple[str, ...] = ()  # the files and folders of a suite that go in the kit
    hints: Hints = "line"  # how much of a diagnosis students see
    parts: dict[str, bool] = {}  # the optional ones, and whether each is on
    notebook: NotebookFiles | None = None  # with this, the first of `files` is the source
    limits: Limits = Limits()
    questions: dict[str, Adjustment] = {}
    late: LatePolicy | None = None
    submissions: SubmissionLimit | None = None

    def needs(self, package: str) -> bool:
        """Whether `requirements` lists it."""
        return any(re.match(rf"(?i)\s*{package}(?![\w.-])", line) for line in self.requirements)

    def __post_init__(self) -> None:
        for file in self.files:
            if not re.fullmatch(r"([\w-]+/)*\w[\w.-]*|[^/\\]+\.ipynb", file):
                raise ValueError(f"`files` holds {file!r}; give a plain name such as 'losses.py'")
        for file in self.artifacts:
            if file.endswith((".py", ".ipynb")) or file in self.files:
                raise ValueError(f"`artifacts` holds {file!r}, which belongs in `files` alone")


class Written(Struct, frozen=True, forbid_unknown_fields=True):
    """A question that staff mark by hand. The rubric and the answer are for staff alone."""

    id: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*$")]
    title: str
    points: Points
    prompt: str
    rubric: str = ""
    answer: str = ""


class _WrittenFile(Struct, forbid_unknown_fields=True):
    question: tuple[Written, ...] = ()


_HOMES: dict[Any, str] = {
    Config: "at the top, above the first [table]",
    Limits: "under [limits]",
    NotebookFiles: "under [notebook]",
    Adjustment: "under [questions.NAME]",
    LatePolicy: "under [late]",
    SubmissionLimit: "under [submissions]",
}
# What TOML makes of \beta, \frac, \rho, \theta or \nabla between double quotes.
_EATEN = re.compile(r"[\b\f]|\$[^$]*?(\r[a-z]|\t(heta|imes|ext|op|au|ilde)|\nabla)")


def read_config(folder: Path, *, torch: bool = False) -> Config:
    """The settings. With `torch`, or with torch or JAX required, unset limits are higher."""
    config = read_toml(path := folder / "assignment.toml", Config, _HOMES)
    if not (torch or config.needs("torch") or config.needs("jax")):
        return config
    chosen = tomllib.loads(decode(path.read_bytes())).get("limits", {})
    return replace(config, limits=msgspec.convert(_TENSOR_LIMITS | chosen, Limits))


def read_written(folder: Path, choose: Callable[[str], str] = str) -> tuple[Written, ...]:
    path = folder / "written.toml"
    homes = {Written: "under a [[question]]"}
    written = read_toml(path, _WrittenFile, homes, choose).question if path.exists() else ()
    ids = [question.id for question in written]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise StaffError(f"{path}: two questions have the id '{repeated[0]}'.")
    for question in written:
        if any(map(_EATEN.search, (question.prompt, question.rubric, question.answer))):
            text = decode(path.read_bytes())
            start = re.search(rf"""(?m)^\s*id\s*=\s*["']{question.id}["']""", text)
            where = f", line {text.count(chr(10), 0, start.end()) + 1}" if start else ""
            raise StaffError(
                f"{path}{where}: double quotes have turned LaTeX in '{question.id}' into control "
                "characters. Put ''' around the text."
            )
    return written


def setting_place(folder: Path, word: str) -> str:
    """assignment.toml, at the first line that holds `word` other than in its title or a comment."""
    path = folder / "assignment.toml"
    for number, line in enumerate(decode(path.read_bytes()).split("\n"), 1):
        if word in line.partition("#")[0] and not line.lstrip().startswith("title"):
            return f"{path}, line {number}"
    return str(path)


def suggestion(name: str, known: list[str]) -> str:
    """' Did you mean ...?' when `name` looks like a slip for a known one."""
    import difflib

    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def read_toml(
    path: Path, record: type[T], homes: dict[Any, str], choose: Callable[[str], str] = str
) -> T:
    """The file as a record, after `choose` has blanked the lines that do not count.

    `homes` says where each table's settings go, for the error message.
    """
    try:
        text = choose(decode(path.read_bytes()))
        return msgspec.convert(tomllib.loads(text), record)
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise StaffError(f"{path} is not valid TOML: {error}.{_pasted(text, str(error))}") from None
    except msgspec.ValidationError as error:
        raise StaffError(_explain(path, text, record, homes, str(error))) from None


def _pasted(text: str, problem: str) -> str:
    """Names a curly quote or an invisible space, which a word processor leaves."""
    at = re.search(r"line (\d+), column (\d+)", problem)
    found = (
        "".join(text.split("\n")[int(at[1]) - 1 : int(at[1])])[int(at[2]) - 1 :][:1] if at else ""
    )
    name = "" if found.isascii() else unicodedata.name(found, "").lower()
    return f" The character there is a {name}." * bool(name)


def _explain(path: Path, text: str, record: type, homes: dict[Any, str], problem: str) -> str:
    line = _line(text, record, problem)
    where = f"{path}, line {line}" if line else str(path)
    unknown = re.search(r"unknown field `(.+?)`", problem)
    if not unknown:
        return f"{where}: {problem.replace('`$.', '`')}."
    name = unknown[1]
    if own := [home for table, home in homes.items() if name in table.__struct_fields__]:
        return f"{where}: '{name}' belongs {own[0]}."
    known = [field for table in homes for field in table.__struct_fields__]
    return f"{where}: unknown setting '{name}'.{suggestion(name, known)}"


def _line(text: str, record: type, problem: str) -> int | None:
    """The first line by which the file has this problem. A name alone may be on many lines."""
    if "missing" in problem and "`$" not in problem:
        return None
    lines, start, missing = text.split("\n"), 0, r"required field `\w+`"
    # These are found only once their table is complete.
    late = re.match(r"`(due|zone|files|artifacts)`|the extension for '(.*?)'", problem)
    for end in range(len(lines)):
        if late:
            key = rf"""(^|[\s{{,."']){re.escape(late[1] or late[2])}["']?\s*[=.]"""
            if re.search(key, lines[end].partition("#")[0]):
                return end + 1
            continue
        try:
            msgspec.convert(tomllib.loads("\n".join(lines[: end + 1]) + "\n"), record)
        except tomllib.TOMLDecodeError:
            continue  # it is in the middle of a value
        except msgspec.ValidationError as error:
            if re.sub(missing, "", str(error)) == re.sub(missing, "", problem):
                return start + 1
        start = end + 1
    return None
