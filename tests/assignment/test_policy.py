from datetime import datetime, timedelta, timezone

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlgrade.assignment.config import Config, read_config
from mlgrade.assignment.policy import (
    LatePolicy,
    Penalty,
    late_penalty,
    parse_extension,
    parse_time,
    zone_of,
)
from mlgrade.errors import StaffError

DUE = datetime(2031, 3, 4, 23, 59, tzinfo=timezone(timedelta(hours=-8)))
POLICY = LatePolicy(10, due=DUE, grace_minutes=15, max_percent=35)


def after(**span):
    return (DUE + timedelta(**span)).astimezone(timezone.utc)


def configure(folder, text):
    (folder / "assignment.toml").write_text(f'title = "T"\nfiles = ["a.py"]\n{text}', "utf-8")
    return read_config(folder)


@pytest.mark.parametrize(
    ("submitted", "fraction"),
    [
        (after(days=-3), 0),
        (after(), 0),
        (after(minutes=15), 0),
        (after(minutes=15, microseconds=1), 0.1),
        (after(days=1, minutes=15), 0.1),
        (after(days=1, minutes=16), 0.2),
        (after(days=30), 0.35),
    ],
)
def test_each_day_begun_after_the_grace_period_costs_its_share_up_to_the_cap(submitted, fraction):
    assert late_penalty(POLICY, submitted).fraction == fraction


def test_the_explanation_gives_the_lateness_the_due_date_and_the_rule():
    assert late_penalty(POLICY, after(days=4, hours=1)).explanation == (
        "Submitted 4 days 1 hour after the due date (2031-03-04 23:59 -0800): "
        "35% off (5 days at 10% a day, capped at 35%)."
    )


def test_the_penalty_is_a_share_of_the_score_earned_and_never_raises_it():
    assert Penalty(0.1).apply(92.0) == 82.8
    assert Penalty(0.5).apply(-2.0) == -2.0


def test_a_missing_time_or_due_date_costs_nothing_and_is_said():
    assert late_penalty(None, after(days=9)) == Penalty()
    no_time, no_due = late_penalty(POLICY, None), late_penalty(LatePolicy(10), after(days=9))
    assert no_time.fraction == no_due.fraction == 0
    assert "time is unknown" in no_time.explanation
    assert "no due date" in no_due.explanation


def test_the_platforms_due_date_counts_only_when_the_policy_has_none():
    submitted, platform = after(days=2), after(days=1)
    assert late_penalty(LatePolicy(10), submitted, platform_due=platform).fraction == 0.1
    assert late_penalty(POLICY, submitted, platform_due=platform).fraction == 0.2


def test_an_extension_belongs_to_its_student_and_to_that_students_group():
    policy = LatePolicy(10, due=DUE, extensions={"Ada@Example.edu": 1, "007": after(days=2)})

    def lost(*ids, **more):
        return late_penalty(policy, after(days=3), ids=ids, **more).fraction

    assert lost("someone", "") == 0.3
    assert lost("ada@example.edu") == 0.2
    assert lost("ada@example.edu", "007") == 0.1
    assert lost("007", extensions=[3.0]) == 0
    assert lost(extensions=[after(days=-5)]) == 0.3


@pytest.mark.parametrize(
    ("due", "submitted", "extension", "days"),
    [
        ("2031-11-01 23:59", "2031-11-02 23:30 -08:00", 1, 0),  # a day of 25 hours
        ("2031-11-01 23:59", "2031-11-02 23:30 -08:00", 0, 1),
        ("2031-11-01 23:59", "2031-11-03 00:00 PST", 0, 2),
        ("2031-03-08 23:59", "2031-03-10 00:30 PDT", 0, 2),  # a day of 23 hours
        ("2031-11-02 01:30 PDT", "2031-11-02 01:10 PST", 0, 1),  # in the hour that comes twice
    ],
)
def test_days_are_counted_on_the_zones_calendar(due, submitted, extension, days):
    policy = LatePolicy(10, due=due, zone="America/Los_Angeles")
    time = parse_time(submitted, zone_of(policy))
    assert late_penalty(policy, time, extensions=[extension]).days == days


def test_lateness_that_is_known_without_a_time_needs_no_due_date():
    assert late_penalty(LatePolicy(10), timedelta(days=2, hours=3), extensions=[1]).days == 2
    assert late_penalty(POLICY, timedelta(days=3), extensions=[after(days=2)]).days == 1


@given(st.integers(-(10**4), 10**5), st.integers(0, 10**4), st.floats(0, 100))
def test_submitting_later_never_costs_less(minutes, more, percent):
    policy = LatePolicy(percent, due=DUE, grace_minutes=5)
    first, second = (late_penalty(policy, after(minutes=m)) for m in (minutes, minutes + more))
    assert 0 <= first.fraction <= second.fraction <= 1


@pytest.mark.parametrize(
    "due",
    [
        "2031-03-04T23:59:00-08:00",
        "2031-03-05 07:59:00Z",
        '"2031-03-04T23:59:00.000000000-08:00"',
        '"2031-03-04 23:59 -0800"',
        '"2031-03-05 7:59 UTC"',
        '"2031-03-05 13:29 UTC+05:30"',
    ],
)
def test_a_due_date_may_be_a_toml_datetime_or_a_string(tmp_path, due):
    assert configure(tmp_path, f"[late]\npercent_per_day = 10\ndue = {due}").late.due == DUE


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("due = 2031-03-04T23:59:00", "`due`.* has no time zone"),
        ('due = "2031-03-04 23:59"', "has no time zone"),
        ("due = 2031-03-04", "no time of day and time zone"),
        ('due = "03/04/2031"', "not a date and time"),
        ('due = "2031-02-30 10:00Z"', "that exists"),
        ("extensions = {ada = 2031-03-09T10:00:00}", "'ada'.* has no time zone"),
        ("extensions = {ada = -1}", "neither a number of days"),
        ("extensions = {ada = true}", "neither a number of days"),
        ("extensions = {ada.example = 1}", "quotes"),
        ("zone = 'Eastern'", "`zone`: 'Eastern' is not a zone"),
        ("zone = 'Europe/Paris'\ndue = '2031-03-04 23:59 PST'", "not a time in Europe/Paris"),
        ("max_percent = 150", "max_percent"),
        ("max_percent =\u00a050", "no-break space"),
        ("due = “2031-03-04 23:59Z”", "left double quotation mark"),
        ("[submissions]\nlimit = 0", "limit"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(tmp_path, setting, cause):
    with pytest.raises(StaffError, match=cause):
        configure(tmp_path, f"[late]\npercent_per_day = 10\n{setting}")


@pytest.mark.parametrize("text", ["1.5", "1,5", "+1.5 Days", "36h", "36 hours"])
def test_extra_time_may_be_given_in_days_or_hours(text):
    assert parse_extension(text) == 1.5


def test_a_policy_survives_a_trip_through_json():
    late = LatePolicy(10, due=DUE, extensions={"a": "36 hours", "b": after(days=2), "c": 0})
    config = Config(title="T", files=("a.py",), late=late)
    assert msgspec.json.decode(msgspec.json.encode(config), type=Config) == config


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ("[questions]\na.points = 1\nb.points = '2'", "Expected `float"),
        ("[late]\npercent_per_day = 10\nhidden_visibility = 'hidden'", "above the first"),
        ("[late]\npercent_per_day = 10\nlimit = 5", "under [submissions]"),
        (
            "[late]\npercent_per_day = 10\n[late.extensions]\nada = 1\n'b@x.edu' = 'two'",
            "'b@x.edu'",
        ),
        ("[late]\npercent_per_day = 10\ndue = 2031-03-04T23:59:00", "no time zone"),
    ],
)
def test_a_slip_on_the_last_line_is_reported_there(tmp_path, tables, said):
    with pytest.raises(StaffError) as raised:
        configure(tmp_path, tables)
    last = len((tmp_path / "assignment.toml").read_text("utf-8").splitlines())
    assert f"line {last}:" in str(raised.value) and said in str(raised.value)
