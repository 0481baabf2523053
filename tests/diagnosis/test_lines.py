"""The search for the faulty line, through real workers."""

import re
from pathlib import Path
from textwrap import dedent
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from mlgrade.diagnosis.lines import search
from mlgrade.model.repairs import KINDS
from mlgrade.model.report import to_json
from mlgrade.runners.authored import lines
from mlgrade.runners.open_assignment import open_folder
from mlgrade.sandbox.limits import OutOfTime
from support.assignments import grade_source, make_key
from support.handin import notebook
from support.lines import (
    CHECKS,
    DISCOUNTED,
    SOLUTION,
    STANDARDISE,
    WRONG_AXIS,
    marked,
    searched,
    slipped,
)

RANGE = slipped(STANDARDISE, "np.sqrt(var)", "X.max(axis=0) - X.min(axis=0)")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("lines"), SOLUTION, CHECKS)


@pytest.mark.parametrize(
    ("source", "old", "new", "kind"),
    [
        (STANDARDISE, "centred**2, axis=0", "centred**2", "axis"),
        (STANDARDISE, "np.sum(X, axis=0)", "X.sum(-1)", "axis"),
        (STANDARDISE, "X - mean", "X + mean", "sign"),
        (STANDARDISE, "centred**2", "X**2", "name"),
        (STANDARDISE, "centred**2", "centred**3", "constant"),
        (STANDARDISE, "np.sqrt(var)", "np.square(var)", "function"),
        (STANDARDISE, "centred / std", "std / centred", "order"),
        (STANDARDISE, "centred / std", "(centred / std).T", "transpose"),
        (STANDARDISE, "X - mean", "np.abs(X - mean)", "extra_step"),
        (DISCOUNTED, "total +=", "total =", "update"),
        (DISCOUNTED, "range(len(rewards))", "range(len(rewards) - 1)", "extra_step"),
        (DISCOUNTED, "gamma**t", "gamma*t", "operator"),
        (DISCOUNTED, "    return total", "        return total", "placement"),
    ],
)
def test_a_slip_gets_its_line_and_its_kind(opened, sandbox, source, old, new, kind):
    work = slipped(source, old, new)
    name = "standardise" if source is STANDARDISE else "discounted"
    found = searched(opened, sandbox, work, name).diagnosis
    assert (found.file, [found.line], found.cell) == ("work.py", marked(work), None)
    assert found.repair == f"repair_{kind}"
    assert found.code == work.split("\n")[found.line - 1].strip()


@pytest.mark.parametrize(
    ("old", "new"),
    [("np.sqrt(var)", "var"), ("centred**2, axis=0) / len(X)", "centred**2, axis=0)")],
)
def test_of_several_lines_that_admit_a_repair_the_faulty_one_is_chosen(opened, sandbox, old, new):
    work = slipped(STANDARDISE, old, new)
    assert [searched(opened, sandbox, work, "standardise").diagnosis.line] == marked(work)


def test_a_repair_is_the_diagnosis_where_there_was_none(opened, sandbox):
    assert not searched(opened, sandbox, WRONG_AXIS, "standardise", lines=False).diagnosis
    found = searched(opened, sandbox, WRONG_AXIS, "standardise").diagnosis
    assert found.id == "repair_axis"
    assert found.message == "Line 6: check which axis this sum runs over."


def test_two_slips_get_both_lines(opened, sandbox):
    work = slipped(STANDARDISE, "X - mean", "X + mean", "centred / std", "centred * std")
    found = searched(opened, sandbox, work, "standardise").diagnosis
    assert found.repair.startswith("repair_")
    assert all(f"ine {line}" in found.advice for line in marked(work))


def test_a_wrong_idea_is_found_by_its_values(opened, sandbox):
    work = slipped(STANDARDISE, "np.sqrt(var)", "np.percentile(X, 75, axis=0) + var")
    found = searched(opened, sandbox, work, "standardise").diagnosis
    assert (found.id, [found.line]) == ("values_diverge", marked(work))
    assert "`var` on line 6" in found.message


def test_a_variant_clears_the_steps_that_the_reference_does_not_take(tmp_path, sandbox):
    steps = dedent("""\
        import numpy as np

        def standardise(X):
            squares = (X * X).sum(axis=0)
            second = squares * (1 / len(X))
            first = np.square(X.mean(axis=0))
            var = second - first
            return (X - X.mean(axis=0)) / np.sqrt(var)
    """)
    variant = steps.replace("def standardise", "@checks.standardise.variant\ndef by_moments")
    work = slipped(steps, "np.square(X.mean(axis=0))", "np.ptp(X, axis=0) / 9 - np.cos(X[0])**2")
    alone = make_key(tmp_path / "alone", SOLUTION, CHECKS)
    folder = make_key(tmp_path / "with", SOLUTION, CHECKS, variants=f"import checks\n{variant}")
    lazily = open_folder(folder.assignment.folder, "5e" * 24, variants=False)
    assert (
        "line" not in searched(lazily, sandbox, work, "standardise").diagnosis.advice.split(".")[0]
    )
    assert [searched(lazily, sandbox, work, "standardise").diagnosis.line] == marked(work)
    unsure = searched(alone, sandbox, work, "standardise").diagnosis
    assert not unsure or " or on line" in unsure.advice


def test_calls_are_followed_into_helpers_in_other_files(opened, sandbox):
    helper = """
        import functools

        @functools.lru_cache
        def weight(gamma, t):
            return gamma ** (t + 1)
    """
    work = "from tools import weight\n" + DISCOUNTED.replace("gamma**t", "weight(gamma, t)")
    found = searched(opened, sandbox, {"work.py": work, "tools.py": helper}, "discounted").diagnosis
    assert (found.file, found.line) == ("tools.py", 6)


def test_a_notebook_gets_the_cell_and_the_line_within_it(opened, sandbox):
    cells = notebook(("markdown", "Hello"), "import numpy as np", WRONG_AXIS.split("\n\n")[1])
    found = searched(opened, sandbox, {"hw.ipynb": cells}, "standardise").diagnosis
    assert (found.file, found.cell, found.line) == ("hw.ipynb", 3, 4)


def test_a_line_keeps_its_number_among_comments_and_other_scripts(opened, sandbox):
    work = '''\
        def discounted(rewards, γ):
            """Σ γᵗ r.

            for each step:
            """
            print(f"γ = {γ}")  # a check
            return sum(
                γ**t
                * r
                for t, r in enumerate(rewards, 1)
            )
    '''
    assert searched(opened, sandbox, work, "discounted").diagnosis.line in (8, 10)


def test_an_exception_has_its_line_without_any_search(opened, sandbox):
    work = slipped(DISCOUNTED, "rewards[t]", "rewards[t].value")
    result = searched(opened, sandbox, work, "discounted", lines=False)
    places = {
        (c.diagnosis.id, c.diagnosis.file, c.diagnosis.line) for c in result.checks if c.diagnosis
    }
    assert places == {("exception", "work.py", *marked(work))}


def test_an_exception_is_traced_back_to_the_line_that_caused_it(opened, sandbox):
    work = slipped(STANDARDISE, "X, axis=0", "X, axis=1")
    found = searched(opened, sandbox, work, "standardise").diagnosis
    assert (found.id, found.repair, [found.line]) == ("exception", "repair_axis", marked(work))


def test_a_listed_mistake_keeps_its_message_and_gains_a_line(tmp_path, sandbox):
    mistakes = """
        from checks import standardise

        @standardise.mistake("You divided by the range.")
        def by_range(X):
            return (X - X.mean(axis=0)) / (X.max(axis=0) - X.min(axis=0))
    """
    listed = make_key(tmp_path, SOLUTION, CHECKS, mistakes=mistakes)
    found = searched(listed, sandbox, RANGE, "standardise").diagnosis
    assert (found.id, found.message) == ("by_range", "You divided by the range.")
    assert [found.line] == marked(RANGE)


def test_a_changed_argument_gets_the_line_that_writes_to_it(opened, sandbox):
    work = slipped(STANDARDISE, "centred = X - mean", "centred = X\n    centred -= mean")
    found = searched(opened, sandbox, work, "standardise").diagnosis
    assert (found.id, found.repair) == ("modified_argument", "writes_argument")
    assert [found.line] == marked(work)


def test_an_alias_that_spoils_the_values_is_named(opened, sandbox):
    work = STANDARDISE.replace(
        "    var =", "    squares = centred\n    squares *= squares\n    var ="
    )
    found = searched(
        opened, sandbox, work.replace("centred**2", "squares"), "standardise"
    ).diagnosis
    assert found.repair == "repair_copy" and found.line in (6, 7)


def test_an_endless_loop_gets_its_line(tmp_path, sandbox):
    quick = make_key(tmp_path, SOLUTION, CHECKS, toml="[limits]\nseconds = 0.3")
    work = """\
        def digits(n):
            count = 0
            while n >= 0:
                n //= 10
                count += 1
            return count
    """
    found = searched(quick, sandbox, work, "digits").diagnosis
    assert (found.id, found.repair, found.line) == ("time_limit", "repair_comparison", 3)


def test_code_that_is_wrong_throughout_gets_no_line(opened, sandbox):
    work = """
        import numpy as np

        def standardise(X):
            ranks = np.argsort(np.argsort(X, axis=0), axis=0) + 0.5
            shares = np.tanh(ranks / 3) * np.cos(X)
            pulled = np.cumsum(shares, axis=0) ** 3
            mixed = np.arctan(pulled) + np.sin(shares)
            return np.sinh(mixed) / 7
    """
    found = searched(opened, sandbox, work, "standardise").diagnosis
    assert not found or found.line is None


def test_the_search_changes_nothing_but_diagnoses_and_repeats_exactly(opened, sandbox):
    def bare(report):
        questions = (
            replace(q, diagnosis=None, checks=tuple(replace(c, diagnosis=None) for c in q.checks))
            for q in report.questions
        )
        return replace(report, questions=tuple(questions))

    work = RANGE, slipped(DISCOUNTED, "total +=", "total -=")
    plain = grade_source(opened, sandbox, *work)
    first, second = (grade_source(opened, sandbox, *work, lines=True) for _ in range(2))
    assert first == second != plain
    assert bare(first) == bare(plain) == bare(grade_source(opened, sandbox, *work))
    assert b"secret_mean" not in to_json(first) and b"secret_spread" not in to_json(first)


def test_a_passing_question_is_not_searched(opened, sandbox, monkeypatch):
    asked = []
    monkeypatch.setattr(lines, "search", lambda case: asked.extend(case.names) or [])
    grade_source(opened, sandbox, STANDARDISE, slipped(DISCOUNTED, "+=", "-="), lines=True)
    assert set(asked) == {"discounted"}


@pytest.mark.parametrize("fault", [ZeroDivisionError, OutOfTime])
def test_a_fault_in_the_search_costs_only_the_line(opened, sandbox, monkeypatch, fault):
    monkeypatch.setattr(search, "all_edits", Mock(side_effect=fault))
    expected = searched(opened, sandbox, WRONG_AXIS, "standardise", lines=False)
    assert searched(opened, sandbox, WRONG_AXIS, "standardise") == expected


def test_edits_that_end_the_worker_cost_only_the_line(opened, sandbox):
    work = "import os\n" + slipped(
        DISCOUNTED, "total += gamma**t * rewards[t]", "total += 1 if gamma > 0 else os._exit(1)"
    )
    expected = searched(opened, sandbox, work, "discounted", lines=False)
    assert searched(opened, sandbox, work, "discounted").score == expected.score == 0
    assert searched(opened, sandbox, WRONG_AXIS, "standardise").diagnosis.line == 6


def test_a_question_is_searched_with_the_helpers_that_it_was_graded_with(tmp_path, sandbox):
    solution = "def square(x):\n    return x * x\n\ndef energy(x):\n    return square(x) / 2 + x\n"
    checks = """
        import work
        from mlgrade import question

        for name, uses in (("square", []), ("energy", [work.square])):
            question(getattr(work, name), points=5, inputs=lambda rng: rng.normal(), uses=uses)
    """
    work = solution.replace("x * x", "x * x * x").replace("2 + x", "2 - x")
    report = grade_source(make_key(tmp_path, solution, checks), sandbox, work, lines=True)
    assert [question.diagnosis.line for question in report.questions] == [2, 5]


def test_methods_callbacks_and_property_checks_are_searched(tmp_path, sandbox):
    solution = dedent("""\
        class Base:
            def __init__(self, rate):
                self.rate = rate

        class Descent(Base):
            def __init__(self, rate):
                super().__init__(rate / 2)

            def run(self, slope, x):
                for _ in range(3):
                    x = x - self.rate * slope(x)
                return x
    """)
    checks = """
        import work
        from mlgrade import expect_close, question

        @question(work.Descent, points=5).check(points=5)
        def descends(student, rng):
            for rate, x in rng.uniform(0.1, 0.4, (3, 2)).tolist():
                expect_close(student(rate).run(lambda v: 2 * v, x), x * (1 - rate) ** 3)
    """
    key = make_key(tmp_path, solution, checks)
    assert searched(
        key, sandbox, solution.replace("x - self", "x + self"), "Descent"
    ).diagnosis.line in (7, 11)
    assert (
        searched(key, sandbox, solution.replace("range(3)", "range(2)"), "Descent").diagnosis.line
        == 10
    )


def test_every_kind_of_edit_has_words():
    sources = "".join(
        path.read_text(encoding="utf-8") for path in Path(search.__file__).parent.glob("*.py")
    )
    made = set(re.findall(r'(?:Change|Edit)\(\s*"(\w+)"', sources)) - {"values"}
    assert len(made) > 15 and {f"repair_{kind}" for kind in made} <= set(KINDS)


@pytest.mark.slow
def test_torch_and_pandas_questions_are_searched(tmp_path, sandbox):
    solution = dedent("""\
        import torch

        def totals(frame):
            paid = frame[frame["paid"]]
            return paid.groupby("shop")["price"].sum()

        def surprise(logits, y):
            logp = torch.log_softmax(logits, dim=1)
            return -logp[torch.arange(len(y)), y].mean()
    """)
    checks = """
        import pandas as pd, torch, work
        from mlgrade import question

        def sales(rng):
            paid = [True] * 9 + [False] * 3
            return pd.DataFrame({"shop": [*"abc"] * 4, "price": rng.random(12), "paid": paid})

        def batches(rng):
            return torch.tensor(rng.normal(size=(5, 3))), torch.tensor(rng.integers(0, 3, 5))

        question(work.totals, points=5, inputs=sales)
        question(work.surprise, points=5, inputs=batches)
    """
    key = make_key(tmp_path, solution, checks, toml='requirements = ["pandas", "torch"]')
    work = solution.replace(".sum()", ".mean()").replace("dim=1", "dim=0")
    found = [q.diagnosis for q in grade_source(key, sandbox, work, lines=True).questions]
    assert [(d.line, d.repair) for d in found] == [(5, "repair_function"), (8, "repair_axis")]
