import re
import socket
import subprocess
import sys

from mlgrade.web.app import create_app
from support.assignments import run
from support.marking import RIGHT, TOKEN, Class, Marker


def test_no_route_answers_without_the_token(app, maya):
    maya.open()  # having had the link once gives a browser no further rights
    rules = list(app.url_map.iter_rules())
    assert len(rules) > 15
    for rule in rules:
        path = re.sub(r"<.*?>", "1", rule.rule)
        for method in rule.methods:
            for query in ("", "?token=", "?token=wrong", "?token=é"):
                response = maya.client.open(path + query, method=method, headers={"X-Marking": "1"})
                assert response.status_code == 403


def test_a_plain_form_changes_nothing_even_with_the_token(maya):
    assert (
        maya.client.post(f"/do/blanks?token={TOKEN}", data={"question": "why"}).status_code == 403
    )
    assert maya.answer("cy").score == "–"


def test_only_the_outputs_can_be_fetched_from_the_folder(maya):
    statuses = [
        maya.client.get(f"/outputs/{name}?token={TOKEN}").status_code
        for name in ("grades.csv", "marking.sqlite", "..%2Fpair%2Fchecks.py")
    ]
    assert statuses == [200, 404, 404]


def test_a_port_in_use_is_named(course):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run("mark", course.out, "--no-open", "--port", port)
    assert (done.returncode, f"port {port}" in done.stderr) == (2, True)


def test_other_commands_do_not_load_the_web_framework():
    code = "import sys, mlgrade.cli, mlgrade.classroom.publish; sys.exit('flask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_link_leads_somewhere_for_odd_students_and_with_no_written_question(tmp_path):
    odd = {"\"'><b>é #1%": {"<i>.py": RIGHT}, "empty": {"x.ipynb": "{", "a.docx": "?"}}
    if sys.platform == "win32":  # which allows none of "<> in a file's name
        odd = {"'&é #1%": {"&lt.py": RIGHT}, "empty": odd["empty"]}
    course = Class(tmp_path, odd)
    (tmp_path / "roster.csv").write_text("ID,Name\nivy,Ivy Absent\n")
    for _ in ("with written questions", "without"):
        course.grade("--roster", "roster.csv")
        maya = Marker(create_app(course.out, TOKEN), "Maya")
        maya.student("Ivy").send("#override", points="3", reason="By email.")
        waiting, seen = [f"/?token={TOKEN}"], set()
        while waiting:
            seen.add(address := waiting.pop())
            links = maya.open(address).page.select("a[href^='/']:not([download])")
            waiting = list({*waiting, *(link["href"] for link in links)} - seen)
        assert len(seen) > 10
        (course.assignment / "written.toml").write_text("")
