"""Whatever a function returns, the report is whole and the failure is the student's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from mlgrade.assignment.load import built_in
from mlgrade.grading.grade import make_report, select
from mlgrade.grading.work import InProcess
from mlgrade.model.report import from_json, to_json
from mlgrade.report import terminal
from mlgrade.runners.open_assignment import open_folder
from support.assignments import PAIR, course, grade_source, make_key

answers = st.recursive(
    st.one_of(
        st.sampled_from([None, True, 10**400, 1j, b"\xff", "\ud800", object(), len, np.str_("a")]),
        st.floats(),
        arrays.arrays(
            st.sampled_from(["f8", "f2", "i8", "?", "c16", "U2", "S2"]),
            arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
        ),
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.dictionaries(st.text(max_size=1), inner, max_size=2),
        st.lists(inner, max_size=3).map(lambda items: np.fromiter(items, dtype=object)),
    ),
    max_leaves=5,
)


@pytest.mark.parametrize("name", course())
def test_no_answer_breaks_a_check_of_the_course(name):
    key = open_folder(built_in()[name], None)
    questions = [question.name for question in key.assignment.questions]

    @settings(max_examples=25)
    @given(st.sampled_from(list(questions)), st.lists(answers, min_size=1, max_size=3))
    def grade_answers(asked, values):
        supply = iter(values * 10_000)
        work = InProcess({asked: lambda *args: next(supply)})
        report = make_report(key, key.runner.run(work, select(key, [asked])))
        assert report.questions[0].status == "failed"
        assert from_json(to_json(report)) == report
        assert asked.encode() in terminal.render(report).encode()

    grade_answers()


@pytest.mark.parametrize("huge", ["np.zeros(3_000_000)", "['x' * 200_000, *[''] * 20_000]"])
def test_a_huge_answer_is_dropped_and_not_kept_as_evidence(tmp_path, sandbox, huge):
    report = grade_source(make_key(tmp_path), sandbox, PAIR, f"def double(x): return {huge}")
    assert [question.score for question in report.questions] == [0, 10]
    assert len(to_json(report)) < 20_000
