"""A function that takes paths, judged on the file that it writes."""

import io

import numpy as np
import pytest

from mlgrade import input_file
from mlgrade.errors import StaffError
from mlgrade.sandbox.scripts import parse
from support.templates import edited, from_template, graded, solved

SAVE = "np.savetxt(save_path, X_valid @ weights)"


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return from_template(tmp_path_factory.mktemp("script"), "script")


@pytest.mark.parametrize(
    ("ending", "score", "cause"),
    [
        ("np.savetxt(save_path, [X_valid @ weights], '%.5f', ',', header='p')", 10, None),
        ("np.savetxt(save_path, X_valid @ weights, newline='\\r\\n', encoding='utf-16')", 10, None),
        (f"import os; os.chdir(os.path.dirname(save_path)); {SAVE}", 10, None),
        ("np.savetxt(save_path, -X_valid @ weights)", 0, "wrong_sign"),
        ("np.savetxt(save_path, X @ weights)", 0, "wrong_set"),
        ("return X_valid @ weights", 0, "no_output"),
        ("np.savetxt('predictions.txt', X_valid @ weights)", 0, "no_output"),
        (f"{SAVE}; np.savetxt(train_path, X)", 9, "modified_argument"),
    ],
)
def test_a_script_is_judged_on_what_it_writes(script, sandbox, ending, score, cause):
    code = edited(solved(script)["regression.py"], SAVE, ending)
    (result,) = graded(script, sandbox, {"regression.py": code}).questions
    assert (result.score, result.diagnosis and result.diagnosis.id) == (score, cause)


def test_a_changed_input_is_called_a_file(script, sandbox):
    code = edited(solved(script)["regression.py"], SAVE, f"{SAVE}; np.savetxt(train_path, X)")
    (result,) = graded(script, sandbox, {"regression.py": code}).questions
    assert "the file at train_path" in result.diagnosis.message


def test_one_calls_output_does_not_stand_in_for_the_next(script, sandbox):
    once = f"if not hasattr(main, 'ran'): main.ran = True; {SAVE}"
    code = edited(solved(script)["regression.py"], SAVE, once)
    (result,) = graded(script, sandbox, {"regression.py": code}).questions
    assert (result.score, result.diagnosis.id) == (0, "no_output")


def test_a_target_can_read_what_a_script_writes_for_hidden_files(tmp_path, sandbox):
    target = """
@main.target(points=4, zero=1, full=0.01)
def error(student, rng):
    data = input_file("hidden/line.csv")
    return np.abs(student(data, data, save_path=output_file("p.csv")) - [1, 3, 5]).max()

@main.variant"""
    changes = {"checks.py": ("@main.variant", target), "hidden/line.csv": "x,y\n0,1\n1,3\n2,5\n"}
    opened = from_template(tmp_path, "script", changes)
    assert graded(opened, sandbox, solved(opened)).score == 10


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("p.txt", "1 2\n\n3,4e0\n", [[1, 2], [3, 4]]),
        ("p.csv", 'id,"label"\r\n1,"a, b"\r\n', {"id": [1], "label": ["a, b"]}),
        ("p.txt", "spam\nham\n", ["spam", "ham"]),
        ("p.tsv", "a b\t1\nc\t2.0\n", [("a b", 1), ("c", 2)]),
        ("p.txt", "1 2\n3\n", [(1, 2), 3]),
        ("p.json", '\ufeff{"a": [1]}', {"a": [1]}),
        ("p.txt", "", []),
    ],
)
def test_an_output_is_read_whatever_its_layout(name, text, value):
    np.testing.assert_equal(parse(name, text.encode()), value)


def test_an_output_is_never_unpickled():
    np.save(stream := io.BytesIO(), np.array([{}]), allow_pickle=True)
    with pytest.raises(ValueError, match="pickle"):
        parse("p.npy", stream.getvalue())


@pytest.mark.parametrize("name", ["x.csv", "x.tsv", "x.txt", "x.npy", "x.json"])
def test_an_input_keeps_every_digit(name):
    table = np.random.default_rng(0).normal(size=(3, 2))
    np.testing.assert_array_equal(parse(name, input_file(name, table).content), table)


def test_a_file_cannot_be_named_outside_its_folder(tmp_path):
    slip = ("def paths", 'output_file("../p.txt")\ndef paths')
    with pytest.raises(StaffError, match=r"checks\.py, line 10"):
        from_template(tmp_path, "script", {"checks.py": slip})
