"""Optional parts, off and on."""

import pytest

from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from mlgrade.runners.open_assignment import open_folder
from support.assignments import PAIR, SECRET, grade_source, write_assignment

SOLUTION = f"{PAIR}\n    def zebra(x):\n        return 3 * x\n"
FILES = {
    "more.py": "import work\nfrom checks import question, vectors\n"
    "question(work.zebra, points=5, inputs=vectors)\n",
    "handout.md": "# Example\n\nStart\n### BEGIN PART more\nzebra\n::: written zebra_proof\n:::\n"
    "### ELSE\nwalrus\n### END PART\nend.\n",
    "written.toml": '### BEGIN PART more\n[[question]]\nid = "zebra_proof"\ntitle = "Proof"\n'
    'points = 2\nprompt = "Why?"\n### END PART\n',
    "experiments.py": "def plain(work): ...\n### BEGIN PART more\ndef zebra_plot(work): ...\n"
    "### END PART\n",
    "public.py": "### BEGIN PART more\ndef zebra_judge(call, expected): ...\n### END PART\n",
}


def example(folder, setting, files=None, encode=str.encode):
    write_assignment(folder, SOLUTION, toml=setting)
    for name, text in (FILES | (files or {})).items():
        (folder / name).write_bytes(encode(text))
    return open_folder(folder, SECRET)


def holding(kit, word):
    return {path for path, data in kit.items() if word.encode() in data}


def test_a_part_that_is_off_leaves_no_trace(tmp_path, sandbox):
    opened = example(tmp_path / "hw", "parts.more = false")
    kit = kit_files(opened)
    assert holding(kit, "zebra") == holding(kit, "BEGIN PART") | holding(kit, "END PART") == set()
    assert holding(kit, "walrus") == {"handout.html", "hw.ipynb"}
    assert b"Start\nwalrus\nend." in kit["handout.html"]
    report = grade_source(opened, sandbox, SOLUTION)
    assert (report.score, report.max_score, len(report.written)) == (20, 20, 0)


@pytest.mark.parametrize("encode", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-16")])
def test_a_part_that_is_on_is_in_every_file(tmp_path, sandbox, encode):
    def saved(text):  # Python itself reads no UTF-16
        return text.encode() if "def " in text or "import" in text else encode(text)

    opened = example(tmp_path / "hw", "parts.more = true", encode=saved)
    kit = kit_files(opened)
    students = {"work.py", "answers.md", "handout.html", "hw.ipynb", "experiments.py"}
    assert holding(kit, "zebra") >= {*students, "_checker/public.py"}
    assert holding(kit, "walrus") == holding(kit, "BEGIN PART") | holding(kit, "END PART") == set()
    report = grade_source(opened, sandbox, SOLUTION)
    assert (report.score, report.max_score, len(report.written)) == (25, 25, 1)


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("handout.md", "a\n### BEGIN PART mroe\n### END PART\n", 2),
        ("handout.md", "a\n### BEGIN PART more\nb\n", 2),
        ("handout.md", "a\n\n### END PART\n", 3),
        ("handout.md", "### BEGIN PART more\n### BEGIN PART more\n### END PART\n", 2),
        ("handout.md", "### BEGIN PART more\n### ELSE\n### ELSE\n### END PART\n", 3),
        ("handout.md", "### BEGIN PART more\nb\n### END PART\n::: problem zebra\n:::\n", 4),
        ("written.toml", "### BEGIN PART more\nb\n### END PART\ntitel = 1\n", 4),
        ("experiments.py", "### BEGIN PART more\nb\n### END PART\ndef (\n", 4),
        ("public.py", "### BEGIN PART more\n### ELSE\n### END PART\n", 2),
        ("mistakes.py", "\n### BEGIN PART more\n### END PART\n", 2),
    ],
)
def test_a_slip_is_reported_at_its_line_in_the_authors_file(tmp_path, file, text, line):
    with pytest.raises(StaffError, match=rf"{file}, line {line}:"):
        kit_files(example(tmp_path, "parts.more = false", {file: text}))


@pytest.mark.parametrize("name", ["mroe", "checks", "work"])
def test_a_setting_that_names_no_part_is_refused(tmp_path, name):
    with pytest.raises(StaffError, match=rf"assignment.toml.*'{name}'"):
        example(tmp_path, f"parts.more = false\nparts.{name} = true")
