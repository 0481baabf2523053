"""An answer key as data, made at build time.

Arguments are stored themselves, because a seed gives other bits under another numpy or BLAS. A
function among them, or a judge, is stored as its name in the assignment's public.py.
"""

import functools
import importlib
import importlib.util
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, astuple, replace

from mlgrade.assignment.config import Config
from mlgrade.assignment.model import (
    Assignment,
    CaseCheck,
    Mistake,
    Question,
    UnchangedCheck,
    in_kit,
)
from mlgrade.errors import StaffError
from mlgrade.grading.trials import Behaviour, Case
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.worker import Handle
from mlgrade.values import wire

FILE = "cases.msgpack"
_LIBRARIES = ("mlgrade.expectations.basic", "math", "numpy", "builtins")
_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (Case, Behaviour, Question, CaseCheck, UnchangedCheck, Mistake)
}


class _Recording(Struct, frozen=True):
    format: int
    kit: str
    entries: dict[str, bytes]
    name: str = ""
    config: Config | None = None
    questions: bytes = b""


def record_cases(key: Key) -> bytes:
    """Every case, public and hidden, so that the zip grades alike on any machine."""
    entries = {}
    for question in key.assignment.questions:
        for check in question.checks:
            if isinstance(check, CaseCheck):
                try:
                    packed = pack(key.cases(question, check), key.assignment)
                except wire.WireError:
                    continue  # a hidden check may use any function, and is then drawn afresh
                entries[repr(("cases", question.name, check.title))] = packed
    return msgspec.msgpack.encode(_Recording(1, key.kit, entries, key.assignment.name))


def record_kit(assignment: Assignment) -> bytes:
    """The public checks alone, with all that their diagnosis needs."""
    from mlgrade.diagnosis.alterations import work_out_all
    from mlgrade.diagnosis.derivatives import antiderivative

    key = Key(assignment, None)
    questions = []
    entries: dict[str, bytes] = {}
    for question in assignment.questions:
        key.known.clear()
        checks = [check for check in question.checks if in_kit(check)]
        for check in (check for check in checks if isinstance(check, CaseCheck)):
            for index in range(len(key.cases(question, check))):
                for mistake in question.mistakes:
                    key.mistaken(question, mistake, check, index)
            work_out_all(key, question, check)
        if checks:
            antiderivative(key, question)
        bare = [
            replace(c, inputs=None, expected=None) if isinstance(c, CaseCheck) else c
            for c in checks
        ]
        public = replace(
            question,
            points=round(sum(check.points for check in checks), 6),
            checks=tuple(bare),
            reference=None,
            uses=tuple(name for name in question.uses if name not in _names(assignment.dropped)),
            mistakes=tuple(replace(mistake, function=None) for mistake in question.mistakes),
            variants=(),
        )
        try:
            pack(public, assignment)
            entries |= {repr(name): pack(value, assignment) for name, value in key.known.items()}
        except wire.WireError as error:
            raise StaffError(
                f"A public check of {question.name} cannot go in the student kit: {error}."
            ) from None
        questions.append(public)
    config = assignment.config
    config = Config(
        title=config.title,
        files=config.files,
        forbidden_imports=config.forbidden_imports,
        limits=config.limits,
    )
    packed = pack(tuple(questions), assignment)
    return msgspec.msgpack.encode(_Recording(1, key.kit, entries, assignment.name, config, packed))


def _names(questions: tuple[Question, ...]) -> list[str]:
    return [question.name for question in questions]


def recorded_key(assignment: Assignment, secret: str | None, data: bytes) -> Key:
    recording = msgspec.msgpack.decode(data, type=_Recording)
    # A zip loses the name of the assignment's folder.
    return _key(replace(assignment, name=recording.name or assignment.name), secret, recording)


def kit_key(checker: Path, kit: Path) -> Key:
    """The key of a student kit, from the recording and the public.py in its `checker` folder."""
    recording = msgspec.msgpack.decode((checker / FILE).read_bytes(), type=_Recording)
    assert recording.config
    modules = {}
    if (checker / "public.py").exists():
        spec = importlib.util.spec_from_file_location("public", checker / "public.py")
        assert spec and spec.loader
        modules["public"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(modules["public"])
    assignment = Assignment(
        name=recording.name,
        folder=kit,
        config=recording.config,
        questions=unpack(recording.questions, modules),
        modules=modules,
    )
    return _key(assignment, None, recording)


def _key(assignment: Assignment, secret: str | None, recording: _Recording) -> Key:
    def recorded(name: tuple[Any, ...]) -> Any:
        return unpack(recording.entries[repr(name)], assignment.modules)

    return Key(assignment, secret, recorded, recording.kit)


def pack(value: Any, assignment: Assignment) -> bytes:
    def refer(item: Any) -> Any:
        if type(item).__name__ in _RECORDS:
            fields = list(astuple(item)) if isinstance(item, Case | Behaviour) else asdict(item)
            return wire.Reference(("record", type(item).__name__, fields))
        if isinstance(item, functools.partial):
            return wire.Reference(("partial", item.func, (item.args, item.keywords)))
        if isinstance(item, Handle):
            return repr(item)
        name = getattr(item, "__name__", type(item).__name__)
        for home in ("public", *_LIBRARIES):
            if getattr(_module(home, assignment.modules), name, None) is item:
                return wire.Reference(("function", home, name))
        if code := getattr(item, "__code__", None):
            name += f" ({Path(code.co_filename).name}, line {code.co_firstlineno})"
        raise wire.WireError(
            f"{name} is neither plain data nor a function of public.py (or a partial of one)"
        )

    return wire.encode(value, refer)


def unpack(data: bytes, modules: Mapping[str, ModuleType]) -> Any:
    def resolve(key: tuple[str, Any, Any]) -> Any:
        kind, name, details = key
        if kind == "partial":
            return functools.partial(name, *details[0], **details[1])
        if kind == "function":
            return getattr(_module(name, modules), details)
        return _RECORDS[name](**details) if isinstance(details, dict) else _RECORDS[name](*details)

    return wire.decode(data, resolve, wire.trusted)


def _module(name: str, modules: Mapping[str, ModuleType]) -> ModuleType | None:
    return modules.get(name) if name == "public" else importlib.import_module(name)
