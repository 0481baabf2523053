"""Records an answer key at build time: its cases for the zip, and its public part for the kit."""

import msgspec
from msgspec.structs import replace

from mlgrade.assignment.config import Config
from mlgrade.assignment.model import Assignment, CaseCheck, PropertyCheck, Question, in_kit
from mlgrade.diagnosis.alterations import work_out_all
from mlgrade.errors import StaffError
from mlgrade.grading.trials import Case
from mlgrade.runners.authored.checks import why_beside
from mlgrade.runners.authored.key import Key, Name
from mlgrade.runners.authored.recording import Recording, pack
from mlgrade.runners.authored.slopes import find_antiderivative
from mlgrade.values import wire


def record_cases(key: Key) -> bytes:
    """Every case, public and hidden, so that the zip grades alike on any machine."""
    entries = {}
    for question in key.assignment.questions:
        for check in question.checks:
            if isinstance(check, PropertyCheck) and question.torch:  # finding out takes a run
                reason = why_beside(key, question, check)
                entries[repr(("beside", question.name, check.title))] = pack(reason, key.assignment)
            if isinstance(check, CaseCheck):
                try:
                    packed = pack(key.cases(question, check), key.assignment)
                except wire.WireError:
                    continue  # a hidden check may use any function, and is then drawn afresh
                entries[repr(("cases", question.name, check.title))] = packed
    return msgspec.msgpack.encode(Recording(1, key.kit_id, entries, key.assignment.name))


def record_kit(assignment: Assignment) -> bytes:
    """The public checks alone, with all that their diagnosis needs."""
    questions = []
    entries: dict[str, bytes] = {}
    for question in assignment.questions:
        if assignment.config.hints == "none":  # students can read whatever the kit holds
            question = replace(question, mistakes=())
        key = Key(assignment, None, find_antiderivative=find_antiderivative)
        checks = [check for check in question.checks if in_kit(check)]
        for check in (check for check in checks if isinstance(check, CaseCheck)):
            for index in range(len(key.cases(question, check))):
                for mistake in question.mistakes:
                    key.mistaken(question, mistake, check, index)
            work_out_all(key, question, check)
        if checks:
            key.antiderivative(question)
        if question.variable and not any(getattr(check, "main", False) for check in checks):
            question = replace(question, mistakes=())
            key.answers = _without_values(key)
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
            workspace="",
        )
        try:
            pack(public, assignment)
            entries |= {repr(name): pack(value, assignment) for name, value in key.answers.items()}
        except wire.WireError as error:
            raise StaffError(
                f"A public check of {question.name} cannot go in the student kit: {error}."
            ) from None
        questions.append(public)
    config = assignment.config
    config = Config(
        title=config.title,
        files=config.files,
        artifacts=config.artifacts,
        forbidden_imports=config.forbidden_imports,
        requirements=config.requirements,
        hints=config.hints,
        limits=config.limits,
    )
    packed = pack(tuple(questions), assignment)
    return msgspec.msgpack.encode(
        Recording(
            1, assignment.outline.kit_id, entries, assignment.name, config, packed, assignment.given
        )
    )


def _without_values(key: Key) -> dict[Name, list[Case]]:
    """The cases alone, and those without the answer that the hidden check compares with."""
    cases = {name: value for name, value in key.answers.items() if name[0] == "cases"}
    return {name: [replace(case, answer=None) for case in own] for name, own in cases.items()}


def _names(questions: tuple[Question, ...]) -> list[str]:
    return [question.name for question in questions]
