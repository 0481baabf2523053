import re
import socket
import subprocess
import sys

from support.assignments import run
from support.marking import TOKEN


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
