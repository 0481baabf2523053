"""A download is split into students, with every file accounted for."""

import io
import pickle
import sys
import zipfile
from datetime import datetime, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlgrade.classroom.download import read_handin, read_source
from mlgrade.errors import StaffError
from mlgrade.submission import read_files
from mlgrade.submission.files import MAX_FILE_BYTES

METADATA = """\
---
submission_901:
  :submitters:
  - :name: Ada Example
    :sid: 00123
    :email: ada@example.edu
  - :name: !binary |-
      Wm/DqyBTYW1wbGU=
    :sid:
    :email: zoe@example.edu
  :results:
    output: |
      ...
      :created_at: 1999-01-01 00:00:00 Z
  :created_at: 2031-03-04 21:05:09.120000000 -08:00
  :history:
  - :id: 900
    :created_at: 2031-03-01 19:00:00.000000000 -08:00
...
submission_902:
  :submitters:
  - :name: Bo Sample
    :sid: '456'
    :email: bo@example.edu
  :created_at: 2031-03-06 01:00:00.000000000 Z
"""


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def save(path, files):
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir()
        else:
            (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(source, **options):
    return read_source(source, "losses", ["losses.py"], **options)


def contents(download):
    handins = pickle.loads(pickle.dumps(download.handins))
    return {
        handin.id: {name: data.decode() for name, data in read_handin(handin).contents.items()}
        for handin in handins
    }


A, B = {"losses.py": "a"}, {"losses.py": "b"}
LAYOUTS = {
    "folders": (
        {"ada/losses.py": "a", "Zoë S/src/losses.py": "b", "cy/": "", "di/.DS_Store": ""},
        {"ada": A, "Zoë S": {"src/losses.py": "b"}, "cy": {}, "di": {}},
    ),
    "files": (
        {"ada.py": "a", "ada.md": "w", "bo@example.edu.zip": zipped(B), "c.y.py.txt": "c"},
        {"ada": {"ada.py": "a", "ada.md": "w"}, "bo@example.edu": B, "c.y": {"c.y.py.txt": "c"}},
    ),
    "canvas": (
        {
            "exampleada_4021_90001_losses.py": "a",
            "exampleada_4021_90002_my_notes.md": "w",
            "samplezoë_LATE_4022_90003_losses-1.py": "b",
            "team_1_4023_90004_losses.py": "a",
            "samplecy_4024_90005_1_losses.py": "c",
            "sampledi_4025_text.html": "d",
        },
        {
            "4021": A | {"my_notes.md": "w"},
            "4022": {"losses-1.py": "b"},
            "4023": A,
            "4024": {"1_losses.py": "c"},
            "4025": {"text.html": "d"},
        },
    ),
    "moodle": (
        {
            "Ada Example_71_assignsubmission_file/losses.py": "a",
            "Ada Example_71_assignsubmission_onlinetext/onlinetext.html": "w",
            "Zoë Sample_72_assignsubmission_file_/losses.py": "b",
            "Cy O'Sample_73_assignsubmission_file_losses.py": "b",
        },
        {"71": A | {"onlinetext.html": "w"}, "72": B, "73": B},
    ),
    "gradescope": (
        {
            "submission_metadata.yml": METADATA,
            "submission_901/losses.py": "a",
            "submission_902/losses.py": "b",
        },
        {"00123": A, "zoe@example.edu": A, "456": B},
    ),
    "nbgrader": (
        {
            "nbgrader_config.py": "",
            "source/losses/losses.py": "solution",
            "submitted/ada/losses/losses.py": "a",
            "submitted/ada/losses/timestamp.txt": "2031-03-05 05:05:09.120000 UTC",
            "submitted/ada/svm/svm.py": "other",
            "submitted/bo/losses/losses.py": "b",
            "submitted/cy/svm/svm.py": "other",
        },
        {"ada": A, "bo": B},
    ),
}


@pytest.mark.parametrize("wrapper", ["", "Downloads/hw 1/"])
@pytest.mark.parametrize("form", ["class", "class.zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_recognised_and_every_file_accounted_for(tmp_path, layout, form, wrapper):
    files, expected = LAYOUTS[layout]
    files = {wrapper + name: data for name, data in (files | {"README.txt": ""}).items()}
    files |= {"__MACOSX/x/._losses.py": "", ".DS_Store": ""}
    download = read(save(tmp_path / form, files))

    assert download.layout == layout
    assert contents(download) == expected
    assigned = {member.path for handin in download.handins for _, member in handin.files}
    listed = [*assigned, *(file.path for file in download.unassigned), *download.ignored]
    assert sorted(listed) == sorted(name for name in files if not name.endswith("/"))
    assert wrapper + "README.txt" in [file.path for file in download.unassigned]


def test_names_groups_times_and_late_flags_come_from_the_download(tmp_path):
    def handins(layout):
        return {h.id: h for h in read(save(tmp_path / layout, LAYOUTS[layout][0])).handins}

    time = datetime(2031, 3, 5, 5, 5, 9, 120000, timezone.utc)
    zoe = handins("gradescope")["zoe@example.edu"]
    assert (zoe.name, zoe.submitted, zoe.group) == ("Zoë Sample", time, ("00123", zoe.id))
    assert [h.submitted for h in handins("nbgrader").values()] == [time, None]
    assert [h.id for h in handins("canvas").values() if h.late] == ["4022"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["ada/losses.py"], ["ada"]),
        (["class/ada/losses.py", "class/ada/helpers.py"], ["ada"]),
        (["ada/losses/losses.py"], ["ada"]),
        (["losses/ada/losses.py", "losses/bo/losses.py"], ["ada", "bo"]),
        (["ada/losses.py", "ada/old/losses.py", "bo.py"], ["ada", "bo"]),
        (["ada/losses.py", "ada /losses.py"], ["ada", "ada (2)"]),
        (["run.py", "class/ada/losses.py", "class/bo/losses.py"], ["ada", "bo"]),
        (["losses.py", "ada/losses.py", "bo/losses.py"], ["ada", "bo"]),
        (["submitted/ada/losses.py", "submitted/bo/losses/losses.py"], ["ada", "bo"]),
        (["ada/hw/timestamp.txt", "ada/hw/losses.py", "bo/losses.py"], ["ada", "bo"]),
        (["ada/ps1/timestamp.txt", "ada/ps1/losses.ipynb", "ada/ps2/svm.ipynb"], ["ada"]),
        (["ada_2031_03_a.py", "bo_2031_03_a.py"], ["ada_2031_03_a", "bo_2031_03_a"]),
        (["anon_aB3xZ_901_losses.py", "LATE_anon_12345_902_losses.py"], ["12345", "aB3xZ"]),
    ],
)
def test_a_student_is_told_from_a_wrapping_folder_and_a_stray_file(tmp_path, files, expected):
    download = read(save(tmp_path / "class.zip", dict.fromkeys(files, "")))
    assert [handin.id for handin in download.handins] == expected


def test_submissions_that_share_an_id_stay_apart_and_are_pointed_out(tmp_path):
    files = {"ada.py": "1", "ada.ipynb": "2", "ada/losses.py": "3", "Ada.py": "4", "bo.py": "5"}
    download = read(save(tmp_path / "class.zip", files))
    work = {name: list(own.values()) for name, own in contents(download).items()}
    assert work == {"ada": ["3"], "ada (2)": ["2"], "ada (3)": ["1"], "Ada": ["4"], "bo": ["5"]}
    assert [handin.id for handin in download.handins if not handin.flags] == ["bo"]


def test_a_folder_that_holds_a_whole_section_is_pointed_out(tmp_path):
    names = ["mon/ada/losses.py", "mon/bo/losses.py", "tue/cy/losses.py"]
    download = read(save(tmp_path / "class", dict.fromkeys(names, "")))
    assert [flag.kind for flag in download.handins[0].flags] == ["several_students"]
    assert list(contents(read(tmp_path / "class", pattern="*/{student}/{file}"))) == [
        *("ada", "bo", "cy")
    ]


def test_of_two_canvas_files_with_one_name_the_newer_is_graded(tmp_path):
    download = read(save(tmp_path / "c", {"a_40_1000_losses.py": "a", "a_40_999_losses.py": "b"}))
    assert contents(download) == {"40": A}
    assert [file.path for file in download.unassigned] == ["a_40_999_losses.py"]
    assert [(f.kind, f.holds) for f in download.handins[0].flags] == [("same_file_name", True)]


@pytest.mark.parametrize("form", ["class", "class.zip"])
def test_two_equal_files_with_one_name_hold_nothing_up(tmp_path, form):
    files = {"a_40_1000_losses.py": "a", "a_40_999_losses.py": "a"}
    (flag,) = read(save(tmp_path / form, files)).handins[0].flags
    assert not flag.holds


def test_the_roster_settles_a_canvas_name_that_reads_two_ways(tmp_path):
    source = save(tmp_path / "class", {"cohort_2031_4023_90004_losses.py": "a"})
    assert read(source).handins[0].flags[0].kind == "unsure_owner"
    assert contents(read(source, canvas_ids=["4023"])) == {"4023": A}


@pytest.mark.parametrize("given_pattern", [True, False])
@pytest.mark.parametrize(
    ("pattern", "template", "times"),
    [
        (
            "Homework 1_{student}_attempt_{time}_{file}",
            "Homework 1_{}_attempt_{}_losses.py",
            ("2031-03-04-09-05-00", "2031-03-04-21-05-00"),
        ),
        (
            "{student}-* - {name} - {time} - {file}",
            "{}-88 - Ada Example - {} - losses.py",
            ("Mar 4, 2031 1205 AM", "Mar 4, 2031 905 AM"),
        ),
        (
            "{student}-* - {name} - {time}/{file}",
            "{}-88 - Ada Example - {}/losses.py",
            ("Mar 30, 2031 905 PM", "Apr 1, 2031 105 AM"),
        ),
    ],
)
def test_a_pattern_grades_the_last_attempt(tmp_path, pattern, template, times, given_pattern):
    old, new = (f"wrap/{template.format('11', time)}" for time in times)
    files = {old: "b", new: "a", f"wrap/{template.format('12', times[0])}": "b"}
    download = read(save(tmp_path / "c.zip", files), pattern=pattern if given_pattern else None)
    assert contents(download) == {"11": A, "12": B}
    assert [(f.path, f.reason) for f in download.unassigned] == [(old, "an earlier attempt")]
    assert download.handins[0].submitted is None


def brightspace(*uploads):
    return {f"11-88 - Ada Example - Mar 4, 2031 {t} PM - {name}": t for t, name in uploads}


@pytest.mark.parametrize(
    ("uploads", "graded", "holds"),
    [
        ([("905", "losses.py"), ("907", "answers.md")], {"losses.py", "answers.md"}, False),
        ([("905", "losses.py"), ("1007", "losses (1).ipynb")], {"losses (1).ipynb"}, False),
        ([("905", "util.py"), ("907", "losses.py")], {"util.py", "losses.py"}, False),
        ([("905", "losses.py"), ("907", "final.py")], {"losses.py", "final.py"}, True),
    ],
)
def test_brightspace_gives_the_newest_copy_of_each_file(tmp_path, uploads, graded, holds):
    download = read(save(tmp_path / "c.zip", brightspace(*uploads) | {"index.html": ""}))
    assert set(contents(download)["11"]) == graded
    assert [flag.holds for flag in download.handins[0].flags] == [holds]
    assert (len(download.unassigned), download.ignored) == (2 - len(graded), ("index.html",))


@pytest.mark.parametrize(
    ("first", "second", "graded"),
    [
        (
            {"losses.zip": {"losses.py": "old", "answers.md": "old"}},
            {"losses.py": "new"},
            {"losses.py": "new", "answers.md": "old"},
        ),
        (
            {"hw.zip": {"hw/losses.py": "old", "hw/answers.md": "old"}},
            {"losses (1).py": "new"},
            {"hw/losses (1).py": "new", "hw/answers.md": "old"},
        ),
        (
            {"losses.zip": {"losses.py": "old", "answers.md": "old"}},
            {"losses.zip": {"answers.md": "new"}},
            {"losses.py": "old", "answers.md": "new"},
        ),
        (
            {"losses.py": "old", "util.py": "old"},
            {"losses.zip": {"hw/util.py": "new"}},
            {"losses.py": "old", "hw/util.py": "new"},
        ),
        (
            {"losses.ipynb": "old"},
            {"losses.py": "new"},
            {"losses.ipynb": "old", "losses.py": "new"},
        ),
    ],
)
def test_a_brightspace_upload_replaces_only_its_own_files(tmp_path, first, second, graded):
    files = {
        f"11-88 - Ada Example - Mar 4, 2031 {time} PM - {name}": (
            zipped(content) if name.endswith(".zip") else content
        )
        for time, upload in (("905", first), ("907", second))
        for name, content in upload.items()
    }
    download = read(save(tmp_path / "c.zip", files))
    (handin,) = download.handins
    found = read_handin(handin).contents
    assert {name: data.decode() for name, data in found.items() if ".zip" not in name} == graded
    assert not download.unassigned and not any(flag.holds for flag in handin.flags)


@pytest.mark.parametrize("earlier", ["losses.zip", "hw.zip", "losses.ipynb"])
def test_a_script_that_follows_what_may_have_held_answers_waits_for_staff(tmp_path, earlier):
    names = (f"09-05-00_{earlier}", "09-07-00_losses.py")
    files = {f"HW_ada_attempt_2031-03-04-{name}": "" for name in names}
    (flag,) = read(save(tmp_path / "c", files)).handins[0].flags
    assert flag.holds and earlier in flag.message


@pytest.mark.parametrize("students", [["ada"], ["ada", "bo_s"], ["s_ada", "s_bo"]])
def test_blackboard_ids_survive_underscores_and_receipts_are_no_work(tmp_path, students):
    files = {}
    for name in students:
        stem = f"HW_1_{name}_attempt_2031-03-04-21-05-09"
        files |= {f"{stem}.txt": f"Name: A Student ({name})\n", f"{stem}_losses.py": "a"}
    download = read(save(tmp_path / "c.zip", files))
    assert contents(download) == dict.fromkeys(students, A)
    assert (download.unassigned, len(download.ignored)) == ((), len(students))
    assert f"1_{students[0]}" in download.handins[0].ids  # as in the first release's marks.csv


def test_a_blackboard_receipt_is_handed_in_if_the_student_typed_into_it(tmp_path):
    typed = {"ada": "It is convex.", "bo": "There is no student submission text data for this."}
    files = {}
    for who, text in typed.items():
        files[f"HW_{who}_attempt_2031-03-04-09-05-00_losses.py"] = ""
        files[f"HW_{who}_attempt_2031-03-04-09-05-00.txt"] = f"Submission Field:\n{text}\n"
    found = {who: set(own) for who, own in contents(read(save(tmp_path / "c", files))).items()}
    assert found == {"ada": {"losses.py", "submission_text.txt"}, "bo": {"losses.py"}}


def test_a_last_attempt_that_lacks_the_code_waits_for_staff(tmp_path):
    files = [
        "HW_ada_attempt_2031-03-04-09-05-00_losses.py",
        "HW_ada_attempt_2031-03-04-09-07-00_answers.md",
    ]
    (flag,) = read(save(tmp_path / "c", dict.fromkeys(files, ""))).handins[0].flags
    assert (flag.kind, flag.holds) == ("several_attempts", True)


def test_a_helper_that_canvas_renamed_gets_its_name_back(tmp_path):
    files = {"a_40_9_helpers-0a1b2c3d-1111-4222-8333-0123456789ab.py": "h", "a_40_8_losses.py": "a"}
    assert contents(read(save(tmp_path / "c", files))) == {"40": A | {"helpers.py": "h"}}


def test_moodles_default_group_is_graded_and_flagged(tmp_path):
    files = {
        "Default group_assignsubmission_file/losses.py": "a",
        "B_7_assignsubmission_file/losses.py": "b",
    }
    download = read(save(tmp_path / "c", files))
    assert contents(download) == {"Default group": A, "7": B}
    assert [flag.kind for flag in download.handins[1].flags] == ["unsure_owner"]


def test_attempts_that_cannot_be_ordered_are_all_graded(tmp_path):
    source = save(tmp_path / "c", {"ada_monday_losses.py": "a", "ada_friday_losses.py": "b"})
    assert contents(read(source, pattern="{student}_{time}_{file}")) == {"ada": B, "ada (2)": A}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437", "cp1252"])
def test_zip_names_without_the_utf8_flag_keep_their_accents(tmp_path, encoding):
    name = "José Müller".encode(encoding)
    data = zipped({"X" * len(name) + "\\losses.py": "a", "bo\\losses.py": "b"})
    (tmp_path / "c.zip").write_bytes(data.replace(b"X" * len(name), name))
    assert contents(read(tmp_path / "c.zip")) == {"José Müller": A, "bo": B}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_links_and_escaping_entries_are_refused_for_their_student_alone(tmp_path):
    folder = save(tmp_path / "class", {"ada/losses.py": "a", "bo/": ""})
    (folder / "bo/losses.py").symlink_to("../ada/losses.py")
    (folder / "cy").symlink_to("ada")
    link = zipfile.ZipInfo("bo/losses.py")
    link.external_attr = 0o120777 << 16
    files = {"ada/losses.py": "a", link: "../ada", "cy/../ada/losses.py": "b", "../up.py": ""}
    for source in folder, save(tmp_path / "class.zip", files):
        download = read(source)
        assert contents(download) == {"ada": A, "bo": {}, "cy": {}}
        assert all("was not read" in read_handin(h).notes[0] for h in download.handins[1:])
    assert [file.path for file in download.unassigned] == ["../up.py"]


def test_a_student_in_a_class_is_read_exactly_as_they_would_be_alone(tmp_path):
    own = {
        "work.zip": zipped(A),
        "data.npy": bytes(MAX_FILE_BYTES + 1),
        "venv/x.py": "",
        "notes.md": "w",
    }
    own["plots/"] = ""
    files = {f"ada/{name}": data for name, data in own.items()} | {"bo/losses.py": "b"}
    alone = read_files(save(tmp_path / "ada", own))
    assert alone.unread == ("data.npy",)
    for form in "class", "class.zip":
        assert read_handin(read(save(tmp_path / form, files)).handins[0]) == alone


def test_a_damaged_download_is_an_error_and_not_an_empty_submission(tmp_path):
    source = tmp_path / "class.zip"
    with zipfile.ZipFile(source, "w") as archive:
        archive.writestr("ada/losses.py", "original")
        archive.writestr("bo/losses.py", "b")
    source.write_bytes(source.read_bytes().replace(b"original", b"damaged!"))
    ada, bo = read(source).handins
    with pytest.raises(StaffError, match="damaged"):
        read_handin(ada)
    assert read_handin(bo).contents == {"losses.py": b"b"}


def test_the_output_folder_is_not_a_student(tmp_path):
    save(tmp_path, {"ada/losses.py": "a", "bo/losses.py": "b", "out/grades.csv": ""})
    assert contents(read(tmp_path, exclude=[tmp_path / "out"])) == {"ada": A, "bo": B}


@pytest.mark.parametrize(
    ("files", "pattern", "cause"),
    [
        ({}, None, "Cannot read"),
        ({".DS_Store": ""}, None, "empty"),
        (A, None, "mlgrade grade"),
        (A, "{student}_{file}", "matches no file.*losses.py"),
        (A, "{user}_{file}", "unknown field"),
        (A, "{file}", "needs {student}"),
        ({"submission_metadata.yml": "a: [", "s/losses.py": ""}, None, "submission_metadata"),
        ({"a/svm/timestamp.txt": "", "b/svm/timestamp.txt": ""}, None, "only svm"),
    ],
)
def test_a_source_without_students_is_refused_with_its_cause(tmp_path, files, pattern, cause):
    with pytest.raises(StaffError, match=cause):
        read(save(tmp_path / "class", files), pattern=pattern)


def test_a_cut_off_zip_is_refused(tmp_path):
    (tmp_path / "class.zip").write_bytes(zipped(A)[:-30])
    with pytest.raises(StaffError, match="download it again"):
        read(tmp_path / "class.zip")


PARTS = ["ada", "Ada", "ada.py", "losses", "losses.py", "submitted", "timestamp.txt", "..", ".git"]
PARTS += ["a_40_900_losses.py", "A_7_assignsubmission_file", "x.md", "", "source", "ada (2)"]


@given(st.lists(st.lists(st.sampled_from(PARTS), min_size=1, max_size=4), min_size=1, max_size=8))
def test_no_arrangement_of_files_loses_one_or_repeats_an_id(tmp_path_factory, paths):
    files = dict.fromkeys(("/".join(parts) + "/f.py" * (not parts[-1]) for parts in paths), "")
    files |= {"bo/losses.py": "", "cy/losses.py": ""}
    download = read(save(tmp_path_factory.getbasetemp() / "any.zip", files))
    members = [member for handin in download.handins for _, member in handin.files]
    assigned = [member for member in members if not member.path.endswith("/")]
    assert len(assigned) + len(download.unassigned) + len(download.ignored) == len(files)
    assert len({handin.id for handin in download.handins}) == len(download.handins)
