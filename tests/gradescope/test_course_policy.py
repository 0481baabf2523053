import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlgrade.assignment.policy import LatePolicy, Penalty, SubmissionLimit
from mlgrade.gradescope import attempts, results
from mlgrade.gradescope import metadata as facts
from mlgrade.model.report import CheckResult, QuestionResult, Report
from support.gradescope import at, metadata, strict_json

TWO_A_DAY = SubmissionLimit(2)
TEN_PERCENT = LatePolicy(10)
TIMEOUT = {"score": 0, "output": "Your submission timed out."}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("metadata") / "submission_metadata.json"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return facts.read(path)

    return read


def report(score, status="failed"):
    points = {"score": score, "max_score": 100.0, "status": status}
    check = CheckResult(title="Right", visibility="hidden", **points)
    question = QuestionResult(name="f", checks=(check,), **points)
    return Report(assignment="a", score=score, max_score=100.0, questions=(question,))


def submit(known, graded, limit=TWO_A_DAY):
    ledger = attempts.ledger(known, limit)
    if refusal := attempts.refusal(known, ledger, limit):
        return strict_json(results.refused(refusal, graded, ledger))
    return strict_json(results.graded(graded, Penalty(), ledger))


def play(read, *submissions):
    """The results of each (hour, report) in turn. Only the latest results ever come back."""
    history, outputs = [], []
    for hour, graded in submissions:
        latest = graded if graded is TIMEOUT else submit(read(metadata(hour, history)), graded)
        history = [{**entry, "results": None} for entry in history]
        entry = {"submission_time": at(hour), "score": str(latest["score"]), "results": latest}
        history.insert(len(history) // 2, entry)
        outputs.append(latest)
    return outputs


def scores(outputs):
    return [output["score"] for output in outputs]


def user(sid, due):
    return {"sid": sid, "email": f"{sid}@example.edu", "assignment": {"due_date": at(due)}}


@pytest.mark.parametrize(
    ("policy", "hour", "users", "lost"),
    [
        (TEN_PERCENT, 0, [user("1", 0)], 0),
        (TEN_PERCENT, 25, [], 0.2),
        (TEN_PERCENT, 25, [user("1", 24)], 0.1),
        (TEN_PERCENT, 25, [user("1", 0), user("2", 48)], 0),
        (LatePolicy(10, extensions={"2": 2}), 25, [user(1, 0), user(2, 0)], 0),
        (LatePolicy(10, extensions={"1@Example.edu": 1}), 25, [user("1", 0)], 0.1),
        (LatePolicy(10, due=at(-24)), -1, [user("1", 0)], 0.1),
        (LatePolicy(10, grace_minutes=90), 1, [user("1", 0)], 0),
    ],
)
def test_lateness_counts_from_the_groups_latest_due_date(read, policy, hour, users, lost):
    assert facts.penalty(read(metadata(hour, users=users)), policy).fraction == lost


def test_refused_submissions_keep_the_score_and_do_not_prolong_the_wait(read):
    hours = [0, 1, 2, 23, 24, 24.5, 25]
    outputs = play(read, *((hour, report(10.0 + n)) for n, hour in enumerate(hours)))
    assert scores(outputs) == [10, 11, 11, 11, 14, 14, 16]
    assert outputs[3]["tests"] == outputs[1]["tests"]
    assert outputs[3]["output"].count("Not graded") == 1
    assert "2031-03-05 23:59 -0800" in outputs[3]["output"]


@pytest.mark.parametrize("fault", [report(0.0, "error"), TIMEOUT], ids=["fault", "timeout"])
def test_a_fault_is_remembered_after_its_results_stop_coming_back(read, fault):
    outputs = play(read, (0, fault), (1, report(1.0)), (2, report(2.0)), (3, report(3.0)))
    assert scores(outputs) == [0, 1, 2, 2]


def test_gradescopes_own_errors_use_no_attempt(read):
    history = [{"submission_time": at(h), "score": 0, "autograder_error": True} for h in (-3, -2)]
    assert submit(read(metadata(0, history)), report(7.0))["score"] == 7


def test_a_regrade_ignores_itself_and_later_submissions(read):
    history = [{"submission_time": at(hour), "score": 1} for hour in (-1, 0, 1, 2)]
    assert submit(read(metadata(0, history)), report(7.0))["score"] == 7


def test_the_score_is_kept_when_no_results_come_back(read):
    history = [
        {"submission_time": at(-1), "score": None, "results": {}},
        {"submission_time": at(-2), "score": "42.5"},
    ]
    assert submit(read(metadata(0, history)), report(7.0))["score"] == 42.5


def test_repeated_tests_lose_their_nulls_and_stay_hidden(read):
    test = {"name": "t", "score": "1.5", "max_score": 2, "visibility": None, "tags": None}
    earlier = {"score": None, "visibility": "hidden", "tests": [test], "leaderboard": None}
    history = [{"submission_time": at(-1), "score": None, "results": earlier}]
    again = submit(read(metadata(0, history)), report(7.0), SubmissionLimit(1))
    assert again["score"] == 1.5
    assert again["tests"] == [
        {"name": "t", "score": 1.5, "max_score": 2, "status": "failed", "visibility": "hidden"}
    ]


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"null", b'{"created_at": 3}', b"[" * 99999])
def test_unusable_metadata_costs_nothing(read, content):
    assert facts.penalty(read(content), TEN_PERCENT).fraction == 0
    assert submit(read(content), report(7.0))["score"] == 7


KEYS = """score tests output leaderboard extra_data mlgrade ledger outcome time name value max_score
    tags visibility assignment due_date sid"""
ODD = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["", "\0\ud800", "NaN", at(-1)]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=12,
)


@given(score=ODD, earlier=ODD, test=ODD, member=ODD)
def test_any_shape_of_metadata_gives_valid_results(read, score, earlier, test, member):
    history = [
        {"submission_time": at(-3), "score": 5, "results": {"tests": [test]}},
        {"submission_time": at(-2), "score": score, "results": earlier},
    ]
    known = read(metadata(0, history, [member]))
    assert facts.penalty(known, TEN_PERCENT).fraction in (0, 0.1)
    assert isinstance(submit(known, report(7.0), SubmissionLimit(1))["score"], float)
