import json
import os
import re
import zipfile

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.build.archive import zip_bytes
from mlgrade.build.autograder import autograder_files
from mlgrade.errors import StaffError
from mlgrade.runners.open_assignment import open_assignment, open_folder
from support.assignments import SECRET, make_key, run, write_assignment
from support.gradescope import metadata, strict_json

HALF_RIGHT = "def double(x):\n    return 2 * x\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    key = make_key(folder / "week 1", toml="[late]\npercent_per_day = 10\n")
    (folder / "autograder.zip").write_bytes(zip_bytes(autograder_files(key)))
    return folder / "autograder.zip"


def test_the_two_scripts_are_at_the_top_executable_and_with_lf_line_ends(built):
    with zipfile.ZipFile(built) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = archive.read(name)
            assert script.startswith(b"#!") and b"\r" not in script and b"://" not in script
            assert archive.getinfo(name).external_attr >> 16 & 0o777 == 0o755


def test_a_zip_keeps_its_name_and_rebuilds_to_the_same_bytes(built):
    with open_assignment(str(built)) as key:
        assert (key.assignment.name, key.secret) == ("week 1", SECRET)
        assert zip_bytes(autograder_files(key)) == built.read_bytes()


def test_what_staff_leave_in_the_folder_stays_out_of_the_zip(tmp_path):
    key = make_key(tmp_path / "a")
    clean = autograder_files(key)
    left = """.git/config __pycache__/checks.pyc checks.py~ env/pyvenv.cfg env/lib/x.py marks.csv
        v1/autograder.zip v1/solution/work.py autograder.zip marked/grades.csv marked/results/1.json
        submissions/ada/work.py .mlgrade/secret"""
    for name in left.split():
        (tmp_path / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "a" / name).write_text("left", encoding="utf-8")
    assert autograder_files(key) == clean


def test_linked_data_is_packed_and_a_circle_of_links_ends(tmp_path):
    key = make_key(tmp_path / "a")
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "grades.csv").write_text("1", encoding="utf-8")
    (tmp_path / "shared" / "again").symlink_to(tmp_path / "shared")
    (tmp_path / "a" / "data").symlink_to(tmp_path / "shared")
    packed = [name for name in autograder_files(key) if name.startswith("assignment/data")]
    assert packed == ["assignment/data/grades.csv"]


def test_a_built_in_assignment_brings_its_reference_and_no_other_assignment():
    files = autograder_files(open_folder(built_in()["losses"], SECRET))
    assert "engine/mlref/losses.py" in files and b"mlref" not in files["solution/losses.py"]
    assert [name for name in files if name.endswith("assignment.toml")] == [
        "assignment/assignment.toml"
    ]


def test_every_package_is_pinned_unless_the_assignment_chooses_its_version(tmp_path):
    key = make_key(tmp_path, toml='requirements = ["NumPy<2", "pandas"]')
    lines = re.findall(r"(?m)^[^#\n]+$", autograder_files(key)["requirements.txt"].decode())
    assert lines[-2:] == ["NumPy<2", "pandas"]
    assert all("==" in line and "numpy" not in line for line in lines[:-2])


def test_no_zip_is_made_without_a_secret(tmp_path):
    with pytest.raises(StaffError, match="secret"):
        autograder_files(open_folder(write_assignment(tmp_path), None))


def test_a_rehearsal_gives_the_scores_of_grading_with_the_zip_and_leaves_nothing(built, tmp_path):
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as upload:
        upload.writestr("homework/work.py", HALF_RIGHT)
        upload.writestr("../../../outside.py", "")
    (scratch := tmp_path / "scratch").mkdir()
    late = json.dumps(metadata(hours=30))
    environment = {**os.environ, "TMPDIR": str(scratch)}
    done = run("rehearse", built, tmp_path / "upload.zip", "--metadata", late, env=environment)
    results = strict_json(done.stdout)
    report = json.loads(run("grade", built, tmp_path / "upload.zip", "--json").stdout)
    checks = [check for question in report["questions"] for check in question["checks"]]
    assert [test["score"] for test in results["tests"]] == [check["score"] for check in checks]
    assert (report["score"], results["score"]) == (10, 8)
    assert report["secret_fingerprint"] in results["output"]
    assert not os.listdir(scratch) and not (tmp_path / "outside.py").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.zip work.py", "absent.zip"),
        ("work.py work.py", "not a readable zip"),
        ("ZIP absent.py", "absent.py"),
        ("ZIP work.py --metadata absent.json", "absent.json"),
        ("ZIP work.py --metadata {oops", "valid JSON"),
    ],
)
def test_a_bad_path_is_one_line_and_status_2(built, tmp_path, arguments, cause):
    (tmp_path / "work.py").write_text(HALF_RIGHT, encoding="utf-8")
    done = run("rehearse", *(built if a == "ZIP" else a for a in arguments.split()), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
