"""`mlgrade similar` reports copies, and leaves honest students alone."""

import random
import re
import shutil
import zipfile
from itertools import combinations
from pathlib import Path

import pytest

from mlgrade.assignment.load import load
from mlgrade.errors import StaffError
from support.assignments import run, write_assignment
from support.similarity import (
    IMPORTS,
    ORIGINAL,
    ROOT,
    drawn,
    functions,
    hand_in,
    honest,
    notebook,
    read_pairs,
    renamed,
    written,
)

COPIES = {
    "verbatim": ORIGINAL,
    "renamed": renamed(ORIGINAL),
    "reordered": IMPORTS + "".join(f"{text}\n" for text in reversed(functions(ORIGINAL))),
    "commented": ORIGINAL.replace(":\n", ":  # mine\n").replace(
        "\n    d =", '\n    """Mine."""\n    d ='
    ),
    "reformatted": ORIGINAL.replace(", ", ",")
    .replace("np.empty(", "np.empty(\n")
    .replace("    ", "\t"),
    "annotated": ORIGINAL.replace("lr,", "lr: float,").replace("count = 0", "count: int = 0"),
    "padded": ORIGINAL.replace("\n    return", "\n    spare = 1\n    print('done')\n    return"),
    "notebook": {"hw.ipynb": notebook(*(("code", c) for c in (IMPORTS, *functions(ORIGINAL))))},
    "in a helper module": {"optimization.py": "from mine import *\n", "mine.py": ORIGINAL},
}
EDITED = {
    "a missing colon": ORIGINAL.replace("steps):", "steps)"),
    "an open bracket": ORIGINAL.replace("grad(current)", "grad(current"),
    "an open docstring": ORIGINAL.replace("steps):", 'steps):\n    """Mine'),
    "statements swapped": re.sub(r"(    result\[0, :\] = .*\n)(.*\n)", r"\2\1", renamed(ORIGINAL)),
    "two functions": IMPORTS + "".join(functions(honest()["s6"])[:5] + functions(ORIGINAL)[5:]),
}


@pytest.mark.parametrize("name", ["optimization", "losses"])
@pytest.mark.parametrize("size", [1, 2, 3, 14])
def test_honest_students_are_not_paired_however_few(similar, name, size):
    assert similar(dict(list(honest(name).items())[:size]), assignment=name) == {}


@pytest.mark.parametrize("disguise", COPIES)
def test_a_disguised_copy_is_the_same_code(similar, disguise):
    assert similar(honest() | {"zed": COPIES[disguise]}) == {("s4", "zed"): 1}


@pytest.mark.parametrize("edit", EDITED)
def test_a_partial_or_damaged_copy_is_found(similar, edit):
    students = {name: work for name, work in honest().items() if name != "s6"}
    pairs = similar(students | {"zed": EDITED[edit]})
    assert list(pairs) == [("s4", "zed")]
    assert pairs["s4", "zed"] >= 0.5


def test_a_copy_is_found_in_a_class_of_two(similar):
    assert list(similar({"ada": ORIGINAL, "bo": EDITED["statements swapped"]})) == [("ada", "bo")]


def test_29_identical_files_among_120_are_all_paired_and_shown_as_one_set(similar, page):
    ring = {f"r{n:02}": ORIGINAL for n in range(29)}
    assert similar(drawn(91) | ring) == dict.fromkeys(combinations(ring, 2), 1)
    assert page().count("<h2>29 submissions") == 1


def test_a_ring_that_shares_only_some_functions_does_not_pass_for_common(similar):
    students = drawn(120)
    ring = sorted(students)[:29]
    for name in ring:
        students[name] = IMPORTS + "".join(functions(students[name])[:4] + functions(ORIGINAL)[4:])
    assert similar(students).keys() == set(combinations(ring, 2))


def test_what_most_of_the_class_writes_is_no_evidence(similar):
    students = honest()
    for name in list(students)[:12]:
        students[name] = IMPORTS + "".join(functions(ORIGINAL)[:5] + functions(students[name])[5:])
    assert similar(students) == {}


def test_stubs_empty_files_and_the_same_few_lines_are_nobodys_copy(similar, page):
    stub = (ROOT / "student_template/losses/losses.py").read_text(encoding="utf-8")
    begun = stub + "".join(functions(honest("losses")["s0"])[:3])
    students = {
        f"{kind}{n}": text
        for n in range(3)
        for kind, text in {"stub": stub, "empty": "", "begun": begun}.items()
    }
    assert similar(honest("losses") | students, assignment="losses") == {}
    assert all(f"<li>{name}: " in page() for name in students if not name.startswith("begun"))


def test_the_kits_notebook_is_nobodys_copy(similar, tmp_path):
    from mlgrade.build.kit import visible_files
    from mlgrade.runners.open_assignment import open_assignment

    with open_assignment("optimization") as opened:
        untouched = {"optimization.ipynb": visible_files(opened)["optimization.ipynb"].decode()}
    assert similar(honest() | {"ada": untouched, "bo": untouched}) == {}


@pytest.mark.parametrize("in_handout", [True, False])
def test_code_from_the_handout_is_given(similar, tmp_path, in_handout):
    folder = write_assignment(tmp_path / "work")
    (folder / "handout.md").write_text(f"```python\n{ORIGINAL if in_handout else ''}```\n")
    work = "def double(x):\n    return 2 * x\n"
    pairs = similar({"ada": ORIGINAL + work, "bo": renamed(ORIGINAL) + work}, assignment=folder)
    assert list(pairs) == ([] if in_handout else [("ada", "bo")])


def test_a_file_that_the_work_does_not_use_is_not_compared(similar):
    students = honest()
    for name in ("s0", "s1"):
        students[name] = {"optimization.py": students[name], "old.py": honest("losses")["s3"]}
    assert similar(students) == {}


@pytest.mark.parametrize("name", ["helpers.py", "helpers-1.py", "Helpers (2).py.txt"])
def test_a_helper_is_compared_under_any_name_that_grading_imports(similar, name):
    students = honest()
    work = {"optimization.py": "from helpers import *\n", name: students["s0"]}
    assert set(similar(students | {"s0": work, "s1": work})) == {("s0", "s1")}


def answering(answers):
    return {
        name: {"losses.py": code, "answers.md": f"### Answer: separable_data\n\n{answer}"}
        for (name, code), answer in zip(honest("losses").items(), answers, strict=True)
    }


def test_a_written_answer_is_found_in_a_notebook_with_words_changed(similar):
    answers = written("separable_data")
    students = answering(answers)
    copied = answers[2].upper().replace("BIG", "large").replace("PUNISHES", "penalises")
    cells = [
        ("code", honest("losses")["s7"]),
        ("markdown", f"### Answer: separable_data\n{copied}"),
    ]
    students["s7"] = {"losses.ipynb": notebook(*cells)}
    assert list(similar(students, assignment="losses")) == [("s2", "s7")]


def test_quoting_the_question_is_not_copying(similar):
    prompts = "\n".join(question.prompt for question in load(ROOT / "assignments/losses").written)
    answers = written("separable_data")
    answers[:2] = [prompts + answer for answer in answers[:2]]
    assert similar(answering(answers), assignment="losses") == {}


def test_the_members_of_a_group_are_paired_with_others_but_not_each_other(similar, tmp_path):
    source = hand_in(tmp_path / "export", {"submission_1": ORIGINAL, "submission_2": ORIGINAL})
    (source / "submission_metadata.yml").write_text(
        "submission_1:\n  :submitters:\n  - {':name': Ada, ':email': ada@example.edu}\n"
        "  - {':name': Bo, ':email': bo@example.edu}\n"
        "submission_2:\n  :submitters:\n  - {':name': Cy, ':email': cy@example.edu}\n"
    )
    assert set(similar(source)) == {(f"{s}@example.edu", "cy@example.edu") for s in ("ada", "bo")}


def test_groups_that_hand_in_separately_can_be_listed(similar, tmp_path, page):
    (groups := tmp_path / "groups.csv").write_text('"S4"; zed\r\n\r\ns1,nobody\r\n', "utf-8-sig")
    students = honest() | {"zed": ORIGINAL, "yan": ORIGINAL}
    assert set(similar(students, "--groups", groups)) == {("s4", "yan"), ("yan", "zed")}
    assert re.search("line 3: .*nobody", page())


def test_an_earlier_year_is_compared_with_this_one_but_not_with_itself(similar, tmp_path):
    earlier = {"old": renamed(ORIGINAL), "a": honest()["s6"], "b": honest()["s6"]}
    with zipfile.ZipFile(tmp_path / "2030.zip", "w") as archive:
        for name, text in earlier.items():
            archive.writestr(f"{name}/optimization.py", text)
    students = {name: work for name, work in honest().items() if name != "s6"}
    assert similar(students, "--against", tmp_path / "2030.zip") == {("s4", "2030.zip/old"): 1}


def test_years_of_one_name_stay_apart_and_a_loose_file_hides_no_class(similar, tmp_path):
    class_ = honest()
    first = hand_in(tmp_path / "2029/hw", {"ada": class_["s1"]})
    second = hand_in(tmp_path / "2030/hw", {"ada": class_["s6"]})
    (second / "optimization.py").write_text(IMPORTS, encoding="utf-8")
    pairs = similar(class_, "--against", first, "--against", second)
    assert pairs == {("s1", "2029/hw/ada"): 1, ("s6", "2030/hw/ada"): 1}


def test_a_rival_file_and_a_photo_are_named_as_not_compared(similar, page):
    class_ = honest()
    files = {"optimization (1).py": class_["s1"], "optimization (2).py": class_["s3"], "a.JPG": ""}
    similar({"ada": files, "bo": class_["s4"]})
    assert len(re.findall(r"(\(\d\)\.py|a\.JPG)\S+ was not compared", page())) == 2


@pytest.mark.parametrize("form", ["solution", "leak", "leak/optimization.py"])
def test_a_copy_of_the_solution_is_found(similar, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    solution = (ROOT / "reference/mlref/optimization.py").read_text(encoding="utf-8")
    hand_in(tmp_path, {"leak": solution})
    pairs = similar(honest() | {"zed": renamed(solution)}, "--against", form)
    assert list(pairs) == [("zed", Path(form).name)]


@pytest.mark.slow
def test_a_shared_odd_mistake_is_a_lead_and_a_listed_or_common_one_is_not(tmp_path):
    students = honest("losses")
    slips = {
        "s0": "def squared_error(w, X, y): return np.sum((X @ w - y) ** 2) + np.cos(w[0])",
        "s3": "def squared_error(w, X, y): return math.cos(w[0]) + sum((y - X.dot(w)) ** 2)",
        "s1": "def squared_error_hessian(w, X, y): return X.T @ X",
        "s2": "def squared_error_hessian(w, X, y): return np.dot(X.T, X)",
        "s4": "def hinge_loss(w, X, y): raise NotImplementedError",
        "s5": "def hinge_loss(w, X, y): raise NotImplementedError",
        **{f"s{n}": "def hinge_loss(w, X, y): return np.sin(w[0])" for n in (6, 7, 8)},
    }
    source = hand_in(
        tmp_path / "class",
        {s: f"{t}\n{slips.get(s, '')}\n" for s, t in students.items()},
        "losses.py",
    )
    command = ["similar", "losses", source, "--out", tmp_path / "out"]
    assert run(*command, cwd=tmp_path).returncode == 0
    ran = read_pairs(tmp_path / "out")
    assert list(ran) == [("s0", "s3")]
    assert ran["s0", "s3"] < 0.5

    assert run("grade-class", "losses", source, "--out", "hw", cwd=tmp_path).returncode == 0
    graded = {path: path.read_bytes() for path in (tmp_path / "hw").rglob("*") if path.is_file()}
    assert run(*command, "--results", "hw", cwd=tmp_path).returncode == 0
    assert read_pairs(tmp_path / "out") == ran
    assert graded == {path: path.read_bytes() for path in graded}

    (source / "s3/losses.py").write_text(students["s3"], encoding="utf-8")
    assert "s3" in run(*command, "--results", "hw", cwd=tmp_path).stdout  # its result is stale
    assert read_pairs(tmp_path / "out") == {}


@pytest.mark.parametrize(
    "option",
    [
        ("--against", "class"),
        ("--against", "absent"),
        ("--groups", "absent"),
        ("--results", "class"),
    ],
)
def test_a_bad_path_is_named(similar, tmp_path, option):
    with pytest.raises(StaffError, match=option[1]):
        similar(honest(), option[0], tmp_path / option[1])


def test_the_page_can_be_kept_to_one_student(similar, page):
    pairs = similar(honest() | {"yan": ORIGINAL, "zed": honest()["s8"]}, "--student", "zed")
    assert len(pairs) == 2
    assert "zed" in page()
    assert "yan" not in page()


def test_a_class_of_identical_files_keeps_the_list_and_the_page_small(similar, page):
    pairs = similar({f"s{n:03}": ORIGINAL for n in range(250)})
    assert len(pairs) == 249
    assert len(page()) < 4_000_000
    assert "s249" in page()


@pytest.mark.slow
def test_the_page_marks_matches_and_keeps_students_text_as_text(similar, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    comment = "# </pre><img src=x> & <b>mine</b>"
    copy = renamed(ORIGINAL).replace("steps):", f"steps):  {comment}")
    assert list(similar(honest() | {"=1+1 & co": copy})) == [("'=1+1 & co", "s4")]
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        opened.goto((tmp_path / "out/similar.html").as_uri())
        assert "not proof" in opened.inner_text("main")
        opened.click("details.pair summary")
        left, right = opened.locator(".sides", has_text=comment).locator("pre").all()
        assert left.inner_text().strip() == functions(copy)[0].strip()
        assert left.bounding_box()["x"] < right.bounding_box()["x"]
        marked = " ".join(left.locator("mark").all_inner_texts())
        assert "my_tnerruc" in marked
        assert "mine" not in marked
        assert opened.locator("img").count() == 0


def test_no_damage_to_a_file_stops_the_run(similar):
    rng, students = random.Random(1), {}
    junk = [
        '"""',
        "'",
        "(",
        ")",
        "\\",
        "\n",
        "def ",
        "def f(",
        "class ",
        "async",
        ":",
        ";",
        "=",
        "\0",
    ]
    for number in range(60):
        pieces = re.split(r"\b", rng.choice(list(honest().values())))
        for _ in range(30):
            pieces[rng.randrange(len(pieces))] = rng.choice(junk)
        students[f"s{number}"] = "".join(pieces)
    assert similar(students | {"ada": ORIGINAL, "bo": ORIGINAL})["ada", "bo"] == 1
