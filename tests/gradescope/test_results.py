import html
import re

from hypothesis import example, given
from hypothesis import strategies as st

from mlgrade.assignment.policy import Penalty
from mlgrade.gradescope import results
from mlgrade.model.report import (
    CheckResult,
    Diagnosis,
    LeaderboardEntry,
    QuestionResult,
    Report,
    WrittenAnswer,
)
from support.gradescope import strict_json, visible_text


def check(visibility, score, **fields):
    fields.setdefault("status", "passed" if score == 10 else "failed")
    return CheckResult(title="Right", visibility=visibility, score=score, max_score=10.0, **fields)


def question(name, *checks, **fields):
    score, status = sum(c.score for c in checks), checks[-1].status
    most = 10.0 * len(checks)
    return QuestionResult(
        name=name, score=score, max_score=most, status=status, checks=checks, **fields
    )


def render(*questions, fraction=0.0, **fields):
    score, most = sum(q.score for q in questions), sum(q.max_score for q in questions)
    report = Report(assignment="a", score=score, max_score=most, questions=questions, **fields)
    return strict_json(results.graded(report, Penalty(fraction, "Late."), []))


def test_a_late_student_sees_a_subtotal_and_nothing_of_the_hidden_score():
    cause = Diagnosis("overflow", "It overflows.")
    hidden = check("after_published", 3.25, diagnosis=cause)
    output = render(question("f", check("visible", 10.0), hidden, diagnosis=cause), fraction=0.2)
    assert output["score"] == 10.6
    assert "Visible tests: 10 / 10" in output["output"]
    assert not re.search(r"3\.25|10\.6|2\.65|overflows", visible_text(output))
    assert "overflows" in output["tests"][1]["output"]


def test_a_note_about_a_helper_waits_for_the_check_that_caught_the_helper():
    note = "Graded with a correct helper in place of yours."
    caller = question("f", check("visible", 10.0), check("after_published", 10.0), notes=(note,))
    for visible_score, shown in ((10.0, False), (0.0, True)):
        helper = question("helper", check("visible", visible_score), check("after_published", 0.0))
        output = render(helper, caller, notes=(f"f: {note}",))
        assert note in str(output["tests"])
        assert (note in visible_text(output)) == shown


def test_a_broken_check_is_shown_as_the_graders_fault():
    output = render(question("f", check("visible", 0.0, status="error")))
    assert "Grader fault" in output["output"] and "Grader fault" in output["tests"][0]["output"]


def test_a_written_answer_reads_the_same_with_its_tags_stripped():
    text = "Since a<b && b>c,\n  the <i>loss</i> is convex."
    output = render(written=(WrittenAnswer("why", "Why convex", 5.0, text),))
    (test,) = output["tests"]
    assert html.unescape(re.sub("<.*?>", "", test["output"])).strip() == text
    assert (test["score"], test["max_score"]) == (0, 0)


def test_the_leaderboard_leaves_out_what_json_cannot_hold():
    entries = (LeaderboardEntry("error", 0.25, "asc"), LeaderboardEntry("speed", float("nan")))
    assert render(leaderboard=entries)["leaderboard"] == [
        {"name": "error", "value": 0.25, "order": "asc"}
    ]


@given(st.text("<>&\n\0\r\ud800x😀", min_size=1, max_size=6), st.sampled_from([1, 2_000, 30_000]))
@example("&", 89_000)
def test_no_student_text_makes_markup_or_passes_the_size_limit(piece, times):
    text = piece * times
    failed = check("visible", 0.0, message=text, output=text, diagnosis=Diagnosis("x", text, text))
    answer = WrittenAnswer("why", "Why", 5.0, text)
    output = render(question("f", failed, notes=(text,)), notes=(text, text), written=(answer,))
    for holder in (output, *output["tests"]):
        assert len(holder["output"]) < 100_000
        assert not re.search("[<>]", re.sub("</?(p|b|br|pre)>", "", holder["output"]))
