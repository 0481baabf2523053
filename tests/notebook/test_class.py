"""Whole submissions get the old tool's scores, but for the differences that the manual lists."""

import pytest

from support import notebooks as n


def scores(report):
    return {question.name: question.score for question in report.questions}


@pytest.mark.parametrize("name", n.NBGRADER_CLASS)
def test_an_nbgrader_submission_gets_its_scores_and_flags(nbgrader, name):
    edits, lost, _, flags = n.NBGRADER_CLASS[name]
    report = nbgrader.grade(*n.NBGRADER_RIGHT, *edits)
    assert scores(report) == n.NBGRADER_POINTS | lost
    assert [flag.kind for flag in report.flags] == flags


@pytest.mark.parametrize("name", n.OTTER_CLASS)
def test_an_otter_submission_gets_its_scores_and_flags(otter, name):
    edits, lost, _, flags = n.OTTER_CLASS[name]
    report = otter.grade(*n.OTTER_RIGHT, *edits)
    assert scores(report) == n.OTTER_POINTS | lost
    assert [flag.kind for flag in report.flags] == flags


def test_cells_that_have_lost_their_metadata_keep_their_places(nbgrader, otter):
    report = nbgrader.grade(*n.NBGRADER_RIGHT, n.forget_marks)
    assert (scores(report), report.flags) == (n.NBGRADER_POINTS, ())
    report = otter.grade(*n.OTTER_RIGHT, n.forget_marks)
    assert (scores(report), report.flags) == (n.OTTER_POINTS, ())


def test_an_untouched_notebook_earns_nothing_and_holds_nobody_up(nbgrader, otter):
    for report in (nbgrader.grade(), otter.grade()):
        assert report.score == 0
        assert {question.diagnosis.id for question in report.questions} == {"not_implemented"}
        assert [(flag.kind, flag.holds) for flag in report.flags] == [("no_work", False)]


def test_only_a_test_that_needs_the_students_process_rests_on_it(nbgrader, otter):
    def beside(report):
        return [q.name for q in report.questions if any(check.beside for check in q.checks)]

    assert beside(nbgrader.grade(*n.NBGRADER_RIGHT)) == ["spread_test"]
    assert beside(otter.grade(*n.OTTER_RIGHT)) == []
