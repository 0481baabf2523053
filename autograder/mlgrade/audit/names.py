"""A check may use only those of the student's names that the stub asks for or gives."""

from collections.abc import Iterator, Mapping

from mlgrade.audit.record import Finding, failure
from mlgrade.audit.running import place
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.grade import wanted
from mlgrade.grading.work import Submitted
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import find, gather

_ADVICE = "Make it a question, or give it to students: with solution markers, or in a `given` file."


def missing_names(key: Key, stub: Mapping[str, str], sandbox: Sandbox) -> Iterator[Finding]:
    """Those that checks took from the reference, and that no student would know to define."""
    assignment = key.assignment
    asked = {question.name for question in (*assignment.questions, *assignment.dropped)}
    others = [
        (question, module, name)
        for question in assignment.questions
        for module, name in sorted(key.names_used(question))
        if name not in asked
    ]
    if not others:
        return
    files = gather({name: text.encode() for name, text in stub.items()})
    worker = Submitted(find(files, wanted(assignment)), sandbox, assignment.config).load({}, NEVER)
    for question, module, name in others:
        if (lack := worker.request("get", module, name).failure) and lack.id == "missing":
            message = f"A check ({place(assignment, question)}) uses {name}, which the stub lacks."
            yield failure("not_in_stub", question.name, message, _ADVICE)
    worker.close()
