"""Two steps of `nbgrader autograde`, which the course's nbgrader_config.py puts in place."""

import re
from pathlib import Path
from typing import Any

from nbformat import from_dict
from nbgrader import utils
from nbgrader.preprocessors import Execute, OverwriteCells

from mlgrade.errors import StaffError
from mlgrade.nbgrader import AUTOGRADERS, grade_folder, outcome

_CALL = re.compile(r'^mlgrade\.nbgrader\.score\("(.+)", "(.+)", \S+\)$', re.MULTILINE)


class RestoreCells(OverwriteCells):
    """Puts deleted graded cells back. nbgrader's own way fails if the cell above is gone too."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        # nbgrader empties the metadata of a cell that was copied, and then trips over it.
        for cell in nb.cells:
            if "nbgrader" in cell.metadata and not cell.metadata.nbgrader.get("grade_id"):
                del cell.metadata["nbgrader"]
        return super().preprocess(nb, resources)

    def add_missing_grade_cells(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        source = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        texts = {cell.name: cell for cell in source.source_cells}
        answers = {cell.name for cell in source.solution_cells}
        if not any(_CALL.search(cell.source or "") for cell in texts.values()):
            return super().add_missing_grade_cells(nb, resources)
        present = {cell.metadata.nbgrader["grade_id"] for cell in nb.cells if utils.is_grade(cell)}
        restore: Any = self.missing_cell_transform
        for number, graded in enumerate(source.grade_cells):
            if graded.name not in present:
                manual = graded.name in answers
                cell = restore(texts[graded.name], graded.max_score, manual)
                if (nb.nbformat, nb.nbformat_minor) >= (4, 5):
                    cell["id"] = f"restored-{number}"
                nb.cells.append(cell)
        return nb, resources


class Grade(Execute):
    """Answers mlgrade's hidden cells from one grading, and runs none of the student's cells.

    So no cell can hang, or change how a later one is scored. Other notebooks run as usual.
    """

    def preprocess(self, nb: Any, resources: Any = None, km: Any = None) -> tuple[Any, Any]:
        tests = [c for c in nb.cells if utils.is_grade(c) and not utils.is_solution(c)]
        calls = [(cell, call) for cell in tests if (call := _CALL.search(cell.source))]
        if not calls:
            return super().preprocess(nb, resources, km)
        if len(calls) < len(tests):
            raise StaffError("A notebook cannot mix mlgrade's test cells with others.")
        folder = Path(resources["metadata"]["path"]).resolve()
        course = Path(self.config.CourseDirectory.get("root", Path.cwd()))
        report = grade_folder(course / AUTOGRADERS / f"{calls[0][1][1]}.zip", folder)
        asked = {call[2] for _, call in calls}
        for question in report.questions:
            if question.name not in asked:
                raise StaffError(f"The notebook has no test cell for {question.name}.")
        for reason in report.review:
            self.log.warning("%s needs a look: %s", resources["nbgrader"]["student"], reason)
        own = {f"{q.name}: {note}" for q in report.questions for note in q.notes}
        general = [f"Note: {n}" for n in report.notes if n not in own and "Graded '" not in n[:8]]
        for count, (cell, call) in enumerate(calls, 1):
            value, feedback = outcome(report, call[2], float(cell.metadata.nbgrader["points"]))
            text = "\n".join([feedback, *general * (count == 1)])
            result = {"data": {"text/plain": repr(value)}, "metadata": {}, "execution_count": count}
            cell.execution_count = count
            cell.outputs = [
                from_dict({"output_type": "stream", "name": "stdout", "text": f"{text}\n"}),
                from_dict({"output_type": "execute_result", **result}),
            ]
        return nb, resources
