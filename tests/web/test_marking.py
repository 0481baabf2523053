import shutil
import sqlite3
from contextlib import closing

import pytest

from mlgrade.classroom.rubric import parse_rubric
from mlgrade.classroom.workbooks import write_workbook
from mlgrade.errors import StaffError
from mlgrade.web.app import create_app
from support.marking import BLUE, RIGHT, TOKEN, WRITTEN, Marker, answers, body_of, picture


def test_items_parts_and_an_adjustment_add_up_within_the_questions_points(maya):
    scores = []
    for key in ("1", "2", "Shift+1", "Shift+1", "1", "2", "1", "0", "f", "x"):
        maya.answer("ada").press(key)
        scores.append(maya.score)
    assert scores == ["3", "5", "4", "3", "5", "3", "–", "0", "6", "–"]
    maya.press("2")
    for typed, score in (("-0,5", "1.5"), ("6", "6"), ("−3", "0"), ("", "2")):
        maya.send("form:has(#adjustment)", points=typed)
        assert maya.score == score
    for slip in ("two", "7", "nan"):
        assert slip in maya.send("form:has(#adjustment)", 422, points=slip)
    assert maya.score == "2"


def test_the_button_writes_what_the_command_does_without_the_download(course, maya):
    maya.answer("ada").press("1", "3")
    maya.send("#commenting", text="Say why $2 = 1 + 1$.")
    maya.answer("ada", "how").press("f")
    maya.student("bo").send("#lateness", days_late="3", extension="2 days")
    shutil.move(course.source, away := course.folder / "away")
    maya.write_grades()
    ada = course.row("ada")
    assert (ada["written_why"], ada["total"], ada["status"]) == ("4", "28", "final")
    assert (course.row("bo")["late_percent"], course.row("bo")["total"]) == ("10", "9")
    by_button = course.files()
    shutil.move(away, course.source)
    assert "Graded 0 of 7" in course.grade()
    assert course.files() == by_button


def test_editing_an_item_rescores_everyone_who_has_it_and_can_be_undone(maya):
    maya.answer("ada").press("1", "2")
    maya.answer("bo").press("2")
    maya.send(".edit:nth-of-type(2) form", points="0.5")
    assert (maya.score, maya.answer("ada").score) == ("0.5", "3.5")
    maya.send(".edit:nth-of-type(2) form:last-child")
    assert (maya.score, maya.answer("bo").text("#standing .tag")) == ("3", "unmarked")
    maya.press("u", "u")
    assert (maya.score, maya.answer("ada").score) == ("2", "5")
    maya.send("#edit-new form", points="-1", text="No units.")
    maya.press("4")
    assert maya.score == "4"


def test_marks_follow_their_items_when_written_toml_is_edited(course, maya):
    maya.answer("ada").press("2", "3")
    course.edit(
        "written.toml", "- 2 points: names the identity.\n- 1 point: gives an example.\n", ""
    )
    course.edit("written.toml", "- 3 points", "- 1.5 points: names this identity.\n- 3 points")
    assert "no longer has the item 'gives an example.'" in course.grade()
    assert course.row("ada")["written_why"] == maya.answer("ada").score == "2.5"


def test_a_rubric_that_only_takes_points_off_starts_from_full_marks(course, maya):
    course.edit("written.toml", "the sum.'", "the sum.'\nrubric = '- -1: no base case'")
    course.grade()
    scores = []
    for key in "10f":
        maya.answer("ada", "how").press(key)
        scores.append(maya.score)
    assert scores == ["3", "0", "4"]


def give_how(course, points, rubric):
    """Rewrite the question 'how', and run grade-class."""
    text = WRITTEN.replace("points = 4", f"points = {points}") + f"rubric = '''{rubric}'''"
    (course.assignment / "written.toml").write_text(text, encoding="utf-8")
    course.grade()


def marks_for_how(course, *students):
    """Each mark, with a '?' if the grade is held."""
    rows = map(course.row, students)
    return [row["written_how"] + "?" * (row["status"] == "needs review") for row in rows]


def test_a_mark_keeps_its_meaning_or_is_flagged_when_the_question_changes(course, maya):
    everyone = ("ada", "bo", "cy", "di", "gus")
    maya.answer("ada", "how").press("f")
    maya.answer("bo", "how").send("form:has(#adjustment)", points="0.5")
    maya.open("/questions/how").send("form[action*=blanks]")
    give_how(course, 4, "- -1: no base case")
    maya.answer("di", "how").press("1")
    maya.answer("gus", "how").press("0")
    maya.write_grades()
    assert marks_for_how(course, *everyone) == ["4", "0.5", "0", "3", "0"]

    give_how(course, 4, "- -1: no base case\n- 0.5: a good example")
    assert marks_for_how(course, *everyone) == ["4", "0.5", "0", "3?", "0"]
    maya.answer("di", "how").press("y", "2")
    assert (maya.score, maya.text("#standing .tag")) == ("3.5", "marked")
    maya.press("u", "u")

    give_how(course, 8, "- -1: no base case")
    assert marks_for_how(course, *everyone) == ["8", "0.5?", "0", "7?", "0"]
    assert "out of 4, not 8" in maya.answer("bo", "how").text("#warnings")
    maya.press("y")
    maya.write_grades()
    assert marks_for_how(course, "bo") == ["0.5"]


def test_full_marks_and_a_zero_outlast_edits_of_the_rubric_in_the_app(maya):
    maya.answer("ada").press("f")
    assert len(maya.page.select(".item.on")) == 3
    maya.answer("bo").press("0")
    maya.answer("di").press("f", "3")
    maya.send(".edit:nth-of-type(1) form", points="2")
    maya.send("#edit-new form", points="1", text="Is brief.")
    maya.send(".edit:nth-of-type(2) form:last-child")
    assert [maya.answer(student).score for student in ("ada", "bo", "di")] == ["6", "0", "2"]


@pytest.mark.parametrize(
    ("line", "points"),
    [
        ("- 2 points: the proof", 2),
        ("- 3: the proof", 3),
        ("* **1 pt** the proof", 1),
        ("1. (0,5 marks) the proof", 0.5),
        ("2 points - the proof", 2),
        ("- the proof (2 points).", 2),
        ("- the proof [2]", 2),
        ("- the proof: 2 points", 2),
        ("- 2 points: the\n  proof", 2),
        ("-1 the proof", -1),
        ("- −1 point: the proof", -1),
    ],
)
def test_a_rubrics_line_is_read_as_people_write_it(line, points):
    assert parse_rubric(f"Be kind.\n{line}\n") == ([(points, "the proof")], "Be kind.")


@pytest.mark.parametrize("line", ["Total: 8 points", "- 2 examples", "- a (1), b (1)", "- 0-2: a"])
def test_a_line_without_clear_points_is_guidance(line):
    assert parse_rubric(line) == ([], line)


def test_one_action_zeroes_blank_answers_but_no_photo_and_no_stray_text(course, maya):
    course.hand_in("hal", {"work.py": RIGHT, "proofs.md": "It is x + x."})
    course.grade()
    maya.open("/questions/why").send("form[action*=blanks]")
    marked = [row.a.text for row in maya.page.select("#answers tr:has(.marked)")]
    assert marked == ["cy"]
    maya.press("u")
    assert not maya.page.select("#answers .marked")


def test_markers_are_sent_to_different_answers_and_none_overwrites_another(maya, noor):
    assert [m.open("/questions/why/next").text("#whose h2") for m in (maya, noor)] == ["ada", "bo"]
    noor.answer("ada")
    maya.press("1")
    assert "Maya" in noor.press("2", status=409)
    assert noor.score == "3"
    noor.press("2")
    assert "Not undone" in maya.press("u", status=409)
    assert maya.score == "5"
    rows = [row("td")[1].text for row in maya.open("/history").page.select("tr:has(a)")]
    assert rows == ["Noor", "Maya"]
    assert maya.open().text("#questions tr:first-child th.number") == "Noor"


def test_two_apps_on_one_folder_lose_no_update(course, maya):
    noor = Marker(create_app(course.out, TOKEN), "Noor").answer("ada")
    maya.answer("ada").press("1")
    noor.press("2", status=409)
    assert noor.score == "3"


def test_a_resubmitted_answer_keeps_its_mark_but_is_not_final_until_read_again(course, maya, noor):
    for student in ("ada", "bo", "ed"):
        for question in ("why", "how"):
            maya.answer(student, question).press("f")
    noor.answer("ada")
    course.hand_in("ada", {"answers.md": answers("Because.", "One by one.")})
    course.hand_in("bo", {"work.py": RIGHT})
    course.hand_in("ed", {"IMG 1.JPG": picture("JPEG", (0, 0, 250))})
    (course.out / "marks.csv").write_text("student,reviewed\nada,yes\n")
    course.grade()
    assert "resubmitted" in noor.press("1", status=409)
    status = course.column("status")
    assert [status[who] for who in ("ada", "bo", "ed")] == ["needs review", "final", "needs review"]
    assert maya.answer("ada", "how").text("#standing .tag") == "marked"
    assert maya.answer("ed").pictures("figure img") == [BLUE]
    assert maya.answer("ada").text("#standing .tag") == "changed"
    maya.press("y")
    maya.write_grades()
    assert (course.row("ada")["status"], course.row("ada")["total"]) == ("final", "30")


def test_a_sheets_mark_and_an_override_for_earlier_work_wait_among_the_flags(course, maya):
    (course.out / "marks.csv").write_text("student,why,how\nada,5,4\n")
    maya.student("bo").send("#override", points="12", reason="Ill")
    course.hand_in("ada", {"answers.md": answers("No idea.", "One by one.")})
    course.hand_in("bo", {"work.py": RIGHT})
    course.grade("--no-lines")
    assert [course.row(who)["status"] for who in ("ada", "bo")] == ["needs review"] * 2
    assert "why has changed since a sheet gave it 5" in maya.open("/flags").text(".flag")
    for student in ("ada", "bo"):
        maya.student(student).send(".flag button")
    course.grade("--no-lines")
    rows = map(course.row, ("ada", "bo"))
    assert [(row["status"], row["total"]) for row in rows] == [
        ("final", "29"),
        ("overridden", "12"),
    ]


def test_sheets_merge_and_a_disputed_mark_counts_only_once_someone_chooses(course, maya):
    sheet = "student,why,how,comment\nada,4,,First.\nbo,1,2,\n"
    (course.out / "marks.csv").write_text(sheet)
    (course.out / "marks-noor.csv").write_text("student;how;comment\nada;2,5;Second.\nbo;2;\n")
    maya.answer("ada").press("1")
    maya.write_grades()
    ada, bo = course.row("ada"), course.row("bo")
    assert (ada["written_why"], ada["written_how"], ada["status"]) == (
        "unmarked",
        "2.5",
        "needs review",
    )
    assert "3 in the marking app but 4 in marks.csv" in ada["review"]
    assert ada["comment"].split() == ["First.", "Second."]
    assert (bo["total"], bo["status"]) == ("13", "final")

    maya.open("/flags").send("form:has([value='marks.csv'])")
    maya.write_grades()
    assert (course.row("ada")["total"], course.row("ada")["status"]) == ("26.5", "final")
    assert (course.out / "marks.csv").read_text() == sheet
    maya.answer("ada").press("2")
    assert maya.text("#standing .tag") == "disputed"


def test_a_disputed_override_for_missing_work_is_not_a_zero(course, maya):
    (course.folder / "roster.csv").write_text("ID\nivy\n")
    for sheet, total in (("marks.csv", 20), ("marks (1).csv", 25)):
        (course.out / sheet).write_text(f"student,override,reason\nivy,{total},By email.\n")
    assert "20 in marks.csv but 25 in" in course.grade("--roster", "roster.csv", "--missing-zero")
    assert "ivy" not in course.column()
    maya.open("/flags").send("form:has([value='25'])")
    maya.write_grades()
    assert course.row("ivy")["total"] == "25"


def test_a_slip_in_a_sheet_stops_the_grades_but_not_the_marking(course, maya):
    (course.out / "marks.csv").write_text("student,why\nada,lots\n")
    maya.answer("bo").press("1")
    assert "row 2 (ada)" in maya.text("#problem")
    assert "row 2 (ada)" in maya.open().send("#outputs form", 422)


@pytest.mark.parametrize("name", ["marks.xlsx", "marks-noor.xlsx"])
def test_the_running_app_follows_a_workbook(course, maya, name):
    for mark in (1, 2):
        write_workbook(course.out / name, {"Marks": [["student", "why"], ["ada", mark]]})
        maya.write_grades()
        assert course.row("ada")["written_why"] == str(mark)
    (course.out / name).unlink()
    assert maya.answer("ada").score == "–"
    (course.out / name).with_suffix(".ods").write_bytes(b"PK\x03\x04")
    assert "Save it" in maya.open().send("#outputs form", 422)


def test_the_running_app_follows_a_store_that_is_put_back_from_a_backup(course, maya):
    store = course.out / "marking.sqlite"
    maya.answer("ada").press("1")
    backup = store.read_bytes()
    maya.press("2")
    store.write_bytes(backup)
    maya.write_grades()
    assert course.row("ada")["written_why"] == "3"
    store.unlink()
    assert maya.answer("ada").score == "–"


def test_an_override_needs_a_reason_which_the_student_never_sees(course, maya):
    maya.student("bo").send("#override", 422, points="25")
    maya.send("#override", 422, points="31", reason="Too many.")
    maya.send("#override", points="25", reason="PRIVATE")
    maya.write_grades()
    assert (course.row("bo")["total"], course.row("bo")["status"]) == ("25", "overridden")
    assert "PRIVATE" not in body_of(course.out / "feedback/bo.html")


def test_feedback_has_typeset_answers_and_comments_and_the_items_only_if_chosen(course, maya):
    maya.answer("ada").press("2")
    maya.send("#commenting", text="Nearly.")
    maya.student("ada").send("#line form", listing=":work.py", line="5", text="Neat line.")
    assert "Give a line" in maya.send("#line form", 422, listing=":work.py", line="99", text="?")
    maya.write_grades()
    page = body_of(course.out / "feedback/ada.html")
    assert all(part in page for part in ("<math", "Nearly.", "Neat line.", "return 2 * x"))
    assert "identity" not in page
    assert "data:image/png" in body_of(course.out / "feedback/flo.html")
    maya.send("button[name=shown]")
    maya.write_grades()
    page = body_of(course.out / "feedback/ada.html")
    assert "names the identity" in page
    assert not any(text in page for text in ("an example", "MODEL ANSWER", "Maya"))


def test_a_choice_among_rival_files_regrades_lasts_and_can_be_undone(course, maya):
    course.hand_in("bo", {"work (1).py": RIGHT})
    course.grade()
    assert (course.row("bo")["score"], course.row("bo")["status"]) == ("10", "needs review")
    (course.folder / "typer.py").write_text("raise SystemExit('a stray file was imported')")
    maya.open("/flags").send("button[name=path]")
    (course.folder / "typer.py").unlink()
    assert (course.row("bo")["score"], course.row("bo")["status"]) == ("20", "unmarked")
    assert "Graded 0 of 7" in course.grade()
    course.grade("--force", "--student", "bo")
    assert course.row("bo")["score"] == "20"
    maya.press("u")
    assert (course.row("bo")["score"], course.row("bo")["status"]) == ("10", "needs review")

    # Without the download the choice cannot be applied, and the old score must not pass as final.
    shutil.move(course.source, away := course.folder / "away")
    assert "next run" in maya.open("/flags").send("button[name=path]", 422)
    maya.send("button[name=settled]")
    maya.write_grades()
    assert course.row("bo")["status"] == "needs review"
    shutil.move(away, course.source)
    course.grade()
    assert (course.row("bo")["score"], course.row("bo")["status"]) == ("20", "unmarked")


def test_an_accepted_flag_stays_settled_until_the_files_change(course, maya):
    course.hand_in("bo", {"work (1).py": RIGHT})
    course.grade()
    maya.open("/flags").send("#flags section:has([name=path]) button[name=settled]")
    assert not maya.page.select("[name=path]")
    course.grade()
    assert (course.row("bo")["score"], course.row("bo")["status"]) == ("10", "unmarked")
    course.hand_in("bo", {"work (1).py": RIGHT + "# again"})
    course.grade()
    assert course.row("bo")["status"] == "needs review"


def test_the_diagnosed_line_is_highlighted(maya):
    assert maya.student("cy").text(".diagnosed code") == "return x.nothing"


def test_hidden_names_appear_neither_on_the_page_nor_in_its_address(maya):
    address = maya.answer("di").address
    maya.client.set_cookie("mlgrade-hidden", "1")
    assert "di" not in maya.open(address).text("main").split() + address.split("/")
    assert "scan.pdf" not in str(maya.page)


def test_each_count_on_the_start_page_matches_the_list_behind_it(maya):
    for question in ("why", "how"):
        maya.answer("ada", question).press("f")
    links = maya.open().page.select("#return a.tag, #questions td.number a")
    assert len(links) >= 4
    for link in links:
        assert len(maya.open(link["href"]).page.select(".rows .tag")) == int(link.text.split()[0])


def test_a_folder_that_cannot_be_marked_says_what_to_do(course, maya):
    with closing(sqlite3.connect(course.out / "marking.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(StaffError, match="newer mlgrade"):
        create_app(course.out, TOKEN)
    shutil.rmtree(course.out / ".mlgrade-cache")
    with pytest.raises(StaffError, match="Run `mlgrade grade-class"):
        create_app(course.out, TOKEN)
