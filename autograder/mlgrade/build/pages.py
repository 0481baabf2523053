"""The handout and the staff's rubric, each as one HTML file that needs no network."""

import re
from collections.abc import Callable

from mlgrade.assignment.model import Assignment
from mlgrade.build.filling import fill
from mlgrade.build.handout import Part, points
from mlgrade.report.html.markdown import renderer


def handout_page(assignment: Assignment, parts: list[Part]) -> str:
    render = renderer(assignment.folder)
    pieces = []
    for part in parts:
        if part.kind == "text":
            pieces.append(render(part.body))
            continue
        advice = {
            "problem": f"`python check.py {part.name}`" * part.checked,
            "written": f"answer under `### Answer: {part.name}` in `answers.md`",
            "experiment": f"`python experiments.py {part.name}`",
        }[part.kind]
        stub = re.sub(r"\n *raise NotImplementedError.*", "", part.stub)
        body = part.body or (stub and f"````python\n{stub}\n````")
        pieces.append(_section(render, part.kind, part.heading, [*part.facts, advice], body))
    pieces.append(render(_closing(assignment)))
    return fill("page.html", title=assignment.config.title, body="".join(pieces))


def _closing(assignment: Assignment) -> str:
    files = [
        *assignment.config.files,
        *assignment.config.artifacts,
        *["answers.md"] * bool(assignment.written),
    ]
    return (
        f"## Handing in\n\nHand in {' and '.join(f'`{file}`' for file in files)}. The kit's "
        "`README.md` says how to set up and check your work, and what else is accepted."
    )


def rubric_page(assignment: Assignment) -> str:
    render = renderer(assignment.folder)
    title = f"{assignment.config.title}: rubric and model answers"
    pieces = [render(f"# {title}\n\nFor staff only.")]
    for written in assignment.written:
        pieces += [
            render(f"## {written.title}"),
            _section(
                render, "written", f"`{written.id}`", [points(written.points)], written.prompt
            ),
            render(f"### Rubric\n\n{written.rubric}") * bool(written.rubric),
            render(f"### Model answer\n\n{written.answer}") * bool(written.answer),
        ]
    return fill("page.html", title=title, body="".join(pieces))


def _section(
    render: Callable[[str], str], kind: str, heading: str, facts: list[str], body: str
) -> str:
    return (
        f'<section class="{kind}">\n{render(f"### {heading}")}'
        f'<div class="facts">{render(" · ".join(filter(None, facts)))}</div>\n'
        f"{render(body)}</section>\n"
    )
