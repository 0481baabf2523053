import json
import os
import subprocess

from support.assignments import MLGRADE, SECRET, run
from support.classes import RIGHT, TRIPLED, Course


def test_a_hidden_case_is_saved_in_full_and_replayed_under_any_secret(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": TRIPLED})
    (tmp_path / "secret").write_text(SECRET)
    env = {**os.environ, "MLGRADE_SECRET_FILE": str(tmp_path / "secret")}

    def replay(student, *options, **keywords):
        arguments = (course.assignment, course.source, "--student", student, *options)
        return run("replay", *arguments, cwd=tmp_path, **keywords)

    shown = replay("bo", "--save", "bo.json", env=env).stdout
    saved = json.loads((tmp_path / "bo.json").read_bytes())["cases"]
    (hidden,) = [case for case in saved if "hidden" in case["check"]]
    for part in ("x = array([", "It returned array([", "Expected    array(["):
        assert part in "\n".join(hidden["detail"])
    assert all(line in shown for line in hidden["detail"])

    assert replay("bo", "--cases", "bo.json").stdout.count("exactly as when saved") == len(saved)
    fixed = replay("ada", "--cases", "bo.json").stdout
    assert fixed.count("Passes now") == len(saved)
    assert next(line for line in hidden["detail"] if "x = array" in line) in fixed
    assert "exists" in replay("bo", "--save", "bo.json").stderr
    assert "is not a file from" in replay("bo", "--cases", "secret").stderr


def test_a_property_check_replays_only_under_its_own_secret(tmp_path):
    course = Course(tmp_path, {"bo": RIGHT.replace("np.sum", "np.mean")})
    command = ("replay", course.assignment, course.source / "bo")
    assert "It adds up a secret vector" in run(*command, "--save", "c.json", cwd=tmp_path).stdout
    assert "not as it did" not in (same := run(*command, "--cases", "c.json", cwd=tmp_path).stdout)
    assert "It adds up a secret vector\n  Fails, exactly as when saved." in same
    (tmp_path / "secret").write_text(SECRET)
    env = {**os.environ, "MLGRADE_SECRET_FILE": str(tmp_path / "secret")}
    other = run(*command, "--cases", "c.json", cwd=tmp_path, env=env)
    assert other.returncode == 2
    assert "Give the same autograder.zip" in other.stderr


def test_a_class_is_not_taken_for_one_student(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": TRIPLED})
    command = ("replay", course.assignment, course.source)
    assert "'bo/work.py'" in run(*command, cwd=tmp_path).stderr
    for number, name in enumerate(("ada", "bo")):
        (course.source / name).rename(course.source / f"{name}_{number}_assignsubmission_file")
    done = run(*command, cwd=tmp_path)
    assert (done.returncode, "--student" in done.stderr) == (2, True)


def test_cases_are_saved_even_if_nobody_reads_the_output(tmp_path):
    course = Course(tmp_path, {"bo": TRIPLED})
    command = [*MLGRADE, "replay", course.assignment, course.source / "bo", "--save", "c.json"]
    env = {**os.environ, "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert json.loads((tmp_path / "c.json").read_bytes())["cases"]
