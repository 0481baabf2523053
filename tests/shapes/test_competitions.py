"""Hidden data, artifacts, and a score that scales."""

import io

import numpy as np
import pytest

from mlgrade.audit.data import misplaced_files
from mlgrade.audit.leaks import leaked_files
from mlgrade.build.autograder import autograder_files
from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from mlgrade.grading.grade import grade
from mlgrade.model.report import to_json
from mlgrade.submission import files as limits
from mlgrade.submission import gather
from support.assignments import run
from support.templates import edited, from_template, graded, solved

# Right on the first `share` of the rows, and wrong on the rest.
PARTLY = """
def predict(X):
    y = np.linalg.norm(X[:, None] - np.load("model.npz")["centres"], axis=2).argmin(axis=1)
    y[int({share} * len(y)):] = 7
    print(X)
    return y
"""


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    return from_template(tmp_path_factory.mktemp("seeds"), "competition")


def with_code(opened, code):
    return solved(opened) | {"seeds.py": f"import numpy as np\n{code}"}


def test_hidden_data_is_in_the_zip_and_not_in_the_kit(seeds):
    data = (seeds.assignment.folder / "hidden/test.csv").read_bytes()
    assert autograder_files(seeds)["assignment/hidden/test.csv"] == data
    first = np.loadtxt(io.BytesIO(data), delimiter=",")[0, :4].tobytes()
    kit = kit_files(seeds)
    assert not [p for p, own in kit.items() if data[:40] in own or first in own]
    assert "model.npz" not in kit


def test_student_code_cannot_read_hidden_data(seeds, sandbox):
    whole = (seeds.assignment.folder / "hidden/test.csv").as_posix()
    for path in ("hidden/test.csv", *[whole] * ("landlock" in sandbox.layers)):
        code = f"def predict(X):\n    return np.loadtxt({path!r}, delimiter=',')[:len(X), -1]"
        assert graded(seeds, sandbox, with_code(seeds, code)).score == 0


@pytest.mark.parametrize("share", [0.5, 0.7, 0.8, 1])
def test_the_score_is_a_straight_line_between_the_thresholds(seeds, sandbox, share):
    report = graded(seeds, sandbox, with_code(seeds, PARTLY.format(share=share)))
    (entry,) = report.leaderboard
    assert (entry.name, entry.order) == ("Accuracy", "desc") and share - 0.05 < entry.value <= share
    assert report.score == pytest.approx(10 * np.clip((entry.value - 0.6) / 0.3, 0, 1))
    target = report.questions[0].checks[-1]
    assert (target.visibility, target.output) == ("visible", "")
    assert f"{entry.value:.5g}" in target.message


@pytest.mark.parametrize(
    ("figure", "earned"),
    [("0.1", 10), ("0.2 + 0.1", 10), ("0.4", 5), ("9", 0), ("np.nan", 0), ("-np.inf", 0)],
)
def test_an_error_scales_downwards(tmp_path, sandbox, figure, earned):
    changes = ("zero=0.6, full=0.9", "zero=0.5, full=0.3")
    changes += ("return np.mean(as_array(student(X), y.shape) == y)", "return np.min(student(X))")
    opened = from_template(tmp_path, "competition", {"checks.py": changes})
    report = graded(opened, sandbox, with_code(opened, f"def predict(X):\n    return {figure}"))
    assert (report.score, report.questions[0].status != "error") == (earned, True)
    assert {entry.order for entry in report.leaderboard} <= {"asc"}


def test_no_hidden_input_comes_back_in_an_error_or_a_later_check(seeds, sandbox):
    code = "def predict(X):\n    raise ValueError(str(X[0].tolist()) * (len(X) > 30))"
    first = np.loadtxt(seeds.assignment.folder / "hidden/test.csv", delimiter=",")[0, :4]
    report = graded(seeds, sandbox, with_code(seeds, code), lines=True)
    assert str(first.tolist()).encode() not in to_json(report)


def test_a_target_that_the_solution_misses_is_the_graders_fault(tmp_path, sandbox):
    opened = from_template(tmp_path, "competition", {"checks.py": ("full=0.9", "full=0.999")})
    assert graded(opened, sandbox, solved(opened)).questions[0].status == "error"


@pytest.mark.parametrize("slip", ["zero=0.6", "zero=0.9, full=0.9", "zero='a', full=1"])
def test_a_slip_in_a_target_gets_its_line(tmp_path, slip):
    with pytest.raises(StaffError, match=r"checks\.py, line \d+"):
        from_template(tmp_path, "competition", {"checks.py": ("zero=0.6, full=0.9", slip)})


@pytest.mark.parametrize("name", ["model.npz", "model (1).npz", "runs/3/model.npz"])
def test_an_artifact_is_found_as_people_hand_it_in(seeds, sandbox, name):
    files = solved(seeds)
    files[name] = files.pop("model.npz")
    assert graded(seeds, sandbox, files).score == 10


@pytest.mark.parametrize(
    ("name", "size", "flag"),
    [
        ("model.npz", 1 << 20, "refused_file"),
        ("other.bin", 1 << 20, "refused_file"),
        ("other.bin", 9, "missing_file"),
    ],
)
def test_an_artifact_that_is_missing_or_too_large_is_flagged(seeds, sandbox, name, size, flag):
    files = solved(seeds)
    np.savez(
        heavy := io.BytesIO(),
        pad=np.zeros(size, "u1"),
        **np.load(io.BytesIO(files.pop("model.npz"))),
    )
    code = (
        files["seeds.py"]
        if size == 9
        else edited(files["seeds.py"], 'load("model.npz")', f'load("{name}")')
    )
    report = graded(seeds, sandbox, {"seeds.py": code, name: heavy.getvalue()})
    assert report.score == 0 and flag in {each.kind for each in report.flags if each.holds}


def test_the_limit_on_an_artifact_may_be_above_the_usual_one(seeds, sandbox, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    files = {k: v.encode() if isinstance(v, str) else v for k, v in solved(seeds).items()}
    assert gather(files).unread == ("model.npz",)
    assert (
        grade(seeds, gather(files, seeds.assignment.config.limits.artifact_bytes), sandbox).score
        == 10
    )


@pytest.mark.parametrize(
    "setting", [("model.npz", "model.pt"), ("= 1", "= 0.0001"), ("model.npz", "seeds.py")]
)
def test_a_slip_in_the_artifacts_gets_its_line(tmp_path, setting):
    with pytest.raises(StaffError, match=r"assignment\.toml, line 3"):
        from_template(tmp_path, "competition", {"assignment.toml": setting})


LABELS = {"data/labels.csv": "1,2,3,4,0\n" * 3}
AT_THE_TOP = ("predict = question", 'TEST = examples("data/" + "labels.csv")\npredict = question')


@pytest.mark.parametrize(
    ("edit", "rule"),
    [
        ((), None),
        (("hidden/test.csv", "data/labels.csv"), "data_ships"),
        (('examples("hidden/test.csv")', "TEST", *AT_THE_TOP), "data_ships"),
        (
            (
                'examples("hidden/test.csv")',
                "TEST",
                '[examples("data/valid.csv")[0]]',
                "[TEST[0]]",
                *AT_THE_TOP,
            ),
            "data_ships",
        ),
        (('[examples("data/valid.csv")', '[examples("hidden/test.csv")'), "hidden_shown"),
        (
            (
                'target(points=10, zero=0.6, full=0.9, leaderboard="Accuracy")',
                "check(points=10, partial=True)",
            ),
            "hidden_shown",
        ),
    ],
)
def test_a_file_in_the_wrong_folder_is_noticed(tmp_path, edit, rule):
    opened = from_template(tmp_path, "competition", LABELS | {"checks.py": edit})
    public = "[TEST[0]]" in edit
    assert [f.rule for f in misplaced_files(opened)] == [rule] * bool(rule and not public)


def test_a_copy_of_a_hidden_file_in_data_is_a_leak(tmp_path):
    opened = from_template(
        tmp_path, "competition", LABELS | {"hidden/y.csv": LABELS["data/labels.csv"]}
    )
    assert [finding.level for finding in leaked_files(opened, kit_files(opened))] == ["failure"]


@pytest.mark.slow
def test_build_lists_the_data_and_warns_of_a_file_for_hidden_checks(tmp_path, seeds):
    test = (seeds.assignment.folder / "hidden/test.csv").read_text(encoding="utf-8")
    changes = {"data/secret.csv": test + "\n", "checks.py": ("hidden/test", "data/secret")}
    folder = from_template(tmp_path, "competition", changes).assignment.folder
    done = run("build", folder, "--out", tmp_path / "out")
    assert done.returncode == 0 and "data/train.csv" in done.stdout
    assert "Warning: data/secret.csv" in done.stdout
