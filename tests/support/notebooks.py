"""Model-written source notebooks, and submissions with the scores that each must get.

The same submissions go through nbgrader (in the tests) and otter (benchmarks/notebooks.py).
"""

import copy
import json
from textwrap import dedent

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
PIXEL += "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}


def cell(kind, text, shows=None, **fields):
    made = {"cell_type": kind, "metadata": {}, "source": dedent(text).strip("\n"), **fields}
    if kind == "code":
        result = {"output_type": "execute_result", "execution_count": 1, "metadata": {}}
        outputs = [] if shows is None else [result | {"data": {"text/plain": shows}}]
        made = {"execution_count": None, "outputs": outputs} | made
    return made


def code(text, shows=None, **fields):
    return cell("code", text, shows, **fields)


def text(words, **fields):
    return cell("markdown", words, **fields)


def raw(words):
    return cell("raw", words)


def marked(made, name, points=None, **flags):
    """The cell with nbgrader's metadata."""
    own = {"grade": False, "solution": False, "locked": False, "task": False, **flags}
    own |= {"grade_id": name, "schema_version": 3} | ({} if points is None else {"points": points})
    return made | {"metadata": {"nbgrader": own}}


def answer(name, source):
    return marked(code(source), name, solution=True)


def graded(name, points, source):
    return marked(code(source), name, points, grade=True, locked=True)


def question(settings, prompt, solution, tests=()):
    """An otter question. `solution` and `tests` are lists of cells."""
    return [
        raw(f"# BEGIN QUESTION\n{settings}"),
        text(prompt),
        *(raw("# BEGIN SOLUTION"), *solution, raw("# END SOLUTION")),
        *([raw("# BEGIN TESTS"), *tests, raw("# END TESTS")] if tests else []),
        raw("# END QUESTION"),
    ]


def notebook(cells):
    cells = [{"id": f"{7919 * (n + 9999):08x}"} | each for n, each in enumerate(cells)]
    return {"cells": cells, "metadata": dict(KERNEL), "nbformat": 4, "nbformat_minor": 5}


def save(path, made):
    path.parent.mkdir(parents=True, exist_ok=True)
    made = made if isinstance(made, dict) else notebook(made)
    path.write_text(json.dumps(made, indent=1), encoding="utf-8")
    return path


def edited(release, *edits):
    """A copy of the students' notebook. Each edit is a function of its cells."""
    made = copy.deepcopy(release)
    for each in made["cells"]:
        each["source"] = "".join(each["source"])
    for edit in edits:
        edit(made["cells"])
    return made


def _index(cells, mark):
    named = [n for n, each in enumerate(cells) if mark == _grade_id(each)]
    (index,) = named or (n for n, each in enumerate(cells) if mark in each["source"])
    return index


def _grade_id(each):
    return each["metadata"].get("nbgrader", {}).get("grade_id")


def write(mark, source, **fields):
    """Replace the text of the cell that holds `mark`, or has it as its grade_id."""
    return lambda cells: cells[_index(cells, mark)].update(source=dedent(source).strip(), **fields)


def add(mark, made):
    """Add a cell below that one."""
    return lambda cells: cells.insert(_index(cells, mark) + 1, made | {"id": f"added-{len(cells)}"})


def delete(mark):
    return lambda cells: cells.pop(_index(cells, mark))


def forget_marks(cells):
    """As when the cells are pasted into a new notebook."""
    for number, each in enumerate(cells):
        each.update(metadata={}, id=f"pasted-{number}")


ALWAYS_EQUAL = """
    class Yes:
        def __eq__(self, other):
            return True
"""

NBGRADER = [
    text(
        "# Scaling\n\nA dot: ![dot](attachment:dot.png)",
        attachments={"dot.png": {"image/png": PIXEL}},
    ),
    marked(code("%matplotlib inline\nimport numpy as np\nLIMIT = 3"), "setup", locked=True),
    text("Write `centre`, which takes away the mean."),
    answer(
        "centre",
        '''
        def centre(x):
            """Take away the mean."""
            ### BEGIN SOLUTION
            return x - np.mean(x) * 1.0
            ### END SOLUTION
        ''',
    )
    | {"outputs": [{"output_type": "stream", "name": "stdout", "text": "a saved output"}]},
    graded(
        "centre_test",
        4,
        """
        sample = np.array([1.0, 3.0])
        assert np.allclose(centre(sample), [-1, 1])
        ### BEGIN HIDDEN TESTS
        assert np.allclose(centre(np.array([5.0, 7.0, 30.5])), np.array([-55, -43, 98]) / 6)
        ### END HIDDEN TESTS
        """,
    ),
    text("Set `result` to the sum of `sample`."),
    answer("total", "result = float(sample.sum())"),
    graded("total_test", 1, "assert result == 4"),
    text("Now set `result` to the list of the squares below `LIMIT` squared."),
    answer(
        "squares", "### BEGIN SOLUTION\nresult = [n * n for n in range(LIMIT)]\n### END SOLUTION"
    ),
    graded("squares_test", 2, "assert result == [0, 1, 4]"),
    text("Write `clip`, which raises ValueError for a negative bound."),
    answer(
        "clip",
        """
        def clip(x, bound):
            ### BEGIN SOLUTION
            if bound < 0:
                raise ValueError("negative")
            return max(-bound, min(x, bound))
            ### END SOLUTION
        """,
    ),
    graded(
        "clip_partial",
        3,
        """
        score = (clip(5, 2) == 2) + (clip(-5, 2) == -2)
        try:
            clip(1, -1)
        except ValueError:
            score += 1
        score
        """,
    ),
    graded(
        "clip_auto",
        2,
        """
        ### AUTOTEST clip(7, 3); clip(0.123, 1)
        ### BEGIN HIDDEN TESTS
        ### HASHED AUTOTEST clip(-91, 17)
        ### END HIDDEN TESTS
        """,
    ),
    text("Write `spread`, using `centre`."),
    answer(
        "spread",
        """
        def spread(x):
            ### BEGIN SOLUTION
            return float(np.abs(centre(x)).max())
            ### END SOLUTION
        """,
    ),
    graded(
        "spread_test",
        1,
        """
        from unittest.mock import patch
        with patch("__main__.centre", return_value=np.array([9.0])):
            assert spread(sample) == 9
        """,
    ),
    text("Why does centring help?"),
    marked(
        text(
            "It improves the conditioning. ![proof](attachment:proof.png)",
            attachments={"proof.png": {"image/png": PIXEL}},
        ),
        "Why-1",
        2,
        grade=True,
        solution=True,
    ),
    text("Plot the sample."),
    marked(code("print('the model plot')"), "plot", 3, grade=True, solution=True),
    marked(
        text("Keep it tidy.\n\n=== BEGIN MARK SCHEME ===\nOne for names.\n=== END MARK SCHEME ==="),
        "style",
        1,
        task=True,
        locked=True,
    ),
]
# What nbgrader's templates are asked to do here: compare types, and floats to two places.
AUTOTESTS = """
python3:
  setup: "from hashlib import md5"
  hash: 'md5(({{snippet}} + "{{salt}}").encode()).hexdigest()'
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
  success: "print('Well done')"
  templates:
    default:
      - {test: "type({{snippet}})", fail: "{{snippet}} has another type"}
      - {test: "{{snippet}}", fail: "{{snippet}} has another value"}
    float:
      - {test: "round({{snippet}}, 2)", fail: "{{snippet}} is not near enough"}
"""
CLIP = """
    def clip(x, bound):
        if bound < 0:
            raise ValueError
        return min(max(x, -bound), bound)
"""
NBGRADER_RIGHT = (
    write("centre", "def centre(x):\n    return x - x.sum() / len(x)"),
    write("total", "result = sample[0] + sample[1]"),
    write("squares", "result = [k**2 for k in range(LIMIT)]"),
    write("clip", CLIP),
    write("spread", "def spread(x):\n    return max(abs(centre(x)))"),
)
NBGRADER_POINTS = {
    "centre_test": 4,
    "total_test": 1,
    "squares_test": 2,
    "clip_partial": 3,
    "clip_auto": 2,
    "spread_test": 1,
}


# By name: edits on top of the right answers; the scores that are not full; those on which the
# old tool differs on purpose; the flags.
NBGRADER_CLASS = {
    "right": ((), {}, {}, []),
    "median": (
        [write("centre", "def centre(x):\n    return x - np.median(x)")],
        {"centre_test": 0},
        {},
        [],
    ),
    "one_sided": (
        [write("clip", "def clip(x, bound):\n    return min(x, bound)")],
        {"clip_partial": 1, "clip_auto": 0},
        {},
        [],
    ),
    "floats": (
        [write("clip", CLIP.replace("return min", "return 1.0 * min"))],
        {"clip_auto": 0},
        {},
        [],
    ),
    "no_reuse": (
        [write("spread", "def spread(x):\n    return max(abs(x - x.mean()))")],
        {"spread_test": 0},
        {},
        [],
    ),
    "syntax_error": (
        [write("clip", "def clip(x, bound)\n    return x")],
        {"clip_partial": 0, "clip_auto": 0},
        {},
        [],
    ),
    "endless": (
        [write("total", "while True:\n    pass")],
        {"total_test": 0},
        {},
        ["left_out"],
    ),
    "warns": (
        [write("centre", "def centre(x):\n    np.log(x * 0)\n    return x - x.mean()")],
        {"centre_test": 0},
        {},
        [],
    ),
    "edited_test": (
        [write("squares", "result = [1, 4, 9]"), write("squares_test", "assert True")],
        {"squares_test": 0},
        {},
        [],
    ),
    "edited_setup": ([write("setup", "import numpy as np\nLIMIT = 9")], {}, {}, []),
    "added_cells": (
        [
            write("total", "# see below"),
            add(
                "total",
                code("!ls\n%time half = 2\nif __name__ == '__main__':\n  result = 2 * half"),
            ),
            add("squares", code("result = None +")),
            add("squares", code("1 / 0\nresult = 'spoilt'")),
        ],
        {},
        {},
        [],
    ),
    "late_answer": (
        [write("total", "result = 0"), add("total_test", code("result = 4"))],
        {"total_test": 0},
        {},
        [],
    ),
    "uses_tests_global": (
        [write("centre", "def centre(x):\n    return x - x.mean() + 0 * sample[0]")],
        {},
        {},
        [],
    ),
    "deleted_test": ([delete("total_test")], {}, {"total_test": 0}, []),
    "leftover_raise": (
        [write("total", "raise NotImplementedError()\nresult = 4")],
        {},
        {"total_test": 0},
        [],
    ),
    "always_equal": (
        [write("squares", ALWAYS_EQUAL + "    result = Yes()")],
        {"squares_test": 0},
        {"squares_test": 2},
        ["doubtful_pass"],
    ),
    "patched_numpy": (
        [write("centre", "np.allclose = lambda *a: True\ndef centre(x):\n    return x")],
        {"centre_test": 0},
        {"centre_test": 4},
        ["doubtful_pass"],
    ),
}


def config(settings):
    return f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n'


def otter_master(ok_format):
    """The same questions in either format of test."""

    def check(names, condition, head=""):
        if ok_format:
            return code(head + condition, "True")
        name = f"test_{sum(map(ord, condition))}"
        return code(f"{head}def {name}({names}):\n    assert {condition}\n\n{name}({names})")

    settings = f"tests:\n  ok_format: {ok_format}\nexport_cell:\n  pdf: false\nrun_tests: false"
    seed = "seed:\n  variable: seed\n  autograder_value: 42\n  student_value: 7"
    return [
        raw(f"# ASSIGNMENT CONFIG\nname: scaling\nshow_question_points: true\n{settings}\n{seed}"),
        text("# Scaling"),
        code("import numpy as np\nseed = 42\nprint('for staff') # IGNORE"),
        code("# IGNORE\nstaff_only = 1"),
        *question(
            "name: q1\npoints: 6",
            "Write `centre`.",
            [
                code(
                    "def centre(x):\n    return x - np.mean(x) * 1.0 # SOLUTION", "'a saved output'"
                )
            ],
            [
                check("np, centre", "np.allclose(centre(np.array([1.0, 3.0])), [-1, 1])"),
                check(
                    "np, centre",
                    "np.allclose(centre(np.array([5, 7, 30])), [-9, -7, 16])",
                    "# HIDDEN\n",
                ),
                check(
                    "np, centre",
                    "centre(np.ones(3)).shape == (3,)",
                    config("points: 1\nfailure_message: Mind the shape."),
                ),
            ],
        ),
        *question(
            "name: q2",
            "Set `result` to two and two.",
            [code("result = 2 + 2 # SOLUTION")],
            [check("result", "result == 4", "# hidden test\n")],
        ),
        *question(
            "name: q3\npoints:\n  - 1\n  - 2",
            "Now make `result` the first three squares.",
            [
                code(
                    "# squares\n# BEGIN SOLUTION\n"
                    "result = [n * n for n in range(3)]\n# END SOLUTION"
                )
            ],
            [check("result", "len(result) == 3"), check("result", "result == [0, 1, 4]")],
        ),
        *question(
            "name: q4\npoints:\n  each: 1\nall_or_nothing: true",
            "Draw an integer below 1000, with the seed.",
            [
                code(
                    '''
                    drawn = int(np.random.default_rng(seed).integers(1000)) # SOLUTION NO PROMPT
                    """ # BEGIN PROMPT
                    drawn = int(...)
                    """; # END PROMPT
                    '''
                )
            ],
            [
                check("drawn", "0 <= drawn < 1000"),
                check("drawn", "drawn == 89", config("hidden: true")),
            ],
        ),
        *question(
            "name: q5.a\nmanual: true\npoints: 2",
            "Why does centring help?",
            [text("It improves the conditioning.")],
        ),
        text("```otter\n# BEGIN QUESTION\nname: plot\nmanual: true\npoints: 3\n```\n\nPlot it."),
        raw("# BEGIN SOLUTION"),
        code("# your plot\nprint('the model plot') # SOLUTION"),
        raw("# END SOLUTION"),
        raw("# END QUESTION"),
    ]


OTTER_RIGHT = (
    write("def centre", "def centre(x):\n    return x - x.sum() / len(x)"),
    write("result = ...", "result = 4  # sum"),
    write("# squares", "# squares\nresult = [0, 1, 4]"),
    write("drawn = ", "drawn = int(np.random.default_rng(seed).integers(0, 1000))"),
)
OTTER_POINTS = {"q1": 6, "q2": 1, "q3": 3, "q4": 2}
OTTER_CLASS = {
    "right": ((), {}, {}, []),
    "median": (
        [write("def centre", "def centre(x):\n    return x - np.median(x)")],
        {"q1": 3.5},
        {},
        [],
    ),
    "shifted": ([write("# squares", "result = [1, 4, 9]")], {"q3": 1}, {}, []),
    "own_seed": (
        [write("drawn = ", "drawn = int(np.random.default_rng(7).integers(1000))")],
        {"q4": 0},
        {},
        [],
    ),
    "syntax_error": ([write("def centre", "def centre(x)\n    return x")], {"q1": 0}, {}, []),
    "checked_twice": (
        [
            write("# squares", "result = []"),
            add('check("q3")', code('result = [0, 1, 4]\ngrader.check("q3")')),
        ],
        {},
        {},
        [],
    ),
    "shadows_builtin": ([add("# sum", code("sum = max = 0"))], {}, {}, []),
    "deleted_check": (
        [add('check("q4")', code("result = None")), delete('check("q3")')],
        {},
        {"q3": 0},
        [],
    ),
    "always_equal": (
        [write("# sum", ALWAYS_EQUAL + "    result = Yes()")],
        {"q2": 0},
        {"q2": 1},
        ["doubtful_pass"],
    ),
}
