import ast
import inspect
from pathlib import Path

import pytest

from mlgrade.assignment.config import read_config
from mlgrade.assignment.load import built_in
from mlgrade.build.sources import lengths, solution_files, stub_files
from mlgrade.build.standalone import standalone
from mlgrade.build.templates import template_files
from mlgrade.errors import StaffError
from mlgrade.runners.open_assignment import open_folder
from support.assignments import course
from support.kits import small_key, write_folder

SUITE = "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): pass\n"
AS_SUITE = {"checks.py": None, "tests/test_it.py": SUITE}
TEMPLATES = Path(__file__).parents[2] / "student_template"


@pytest.mark.parametrize("name", course())
def test_the_committed_stubs_are_fresh(name):
    """If not, run `make stubs`."""
    paths = [path for path in TEMPLATES.glob(f"{name}/*") if path.suffix in (".py", ".md")]
    found = {p.relative_to(TEMPLATES).as_posix(): p.read_text(encoding="utf-8") for p in paths}
    assert found == template_files([str(built_in()[name])])


def test_a_stub_keeps_the_interface_and_nothing_else(tmp_path):
    solution = r'''
        import functools
        import math
        from hints import giveaway

        STEP: float = 1e-3
        TRICK = 7

        class Refused(ValueError):
            pass

        @functools.cache
        def f(a: int, /, b: float = STEP, *rest, c=math.inf, **more) -> int:
            r"""Give \alpha, said "he"

            Solution: the trick.

            More of it.
            """
            return giveaway(TRICK)

        class Model:
            def __init__(self, k=3):
                self.k = k
            def _inner(self): ...
            @staticmethod
            def fit(X, *, y): ...
    '''
    files = {"solution/stats.py": solution, "solution/hints.py": "giveaway = abs"}
    stub = stub_files(small_key(tmp_path, AS_SUITE | files))["stats.py"]
    names = {}
    exec(stub, names)
    assert str(inspect.signature(names["f"])) == "(a, /, b=0.001, *rest, c=inf, **more)"
    assert names["f"].__doc__.strip() == r'Give \alpha, said "he"'
    assert issubclass(names["Refused"], ValueError)
    with pytest.raises(NotImplementedError, match=r"^Model\.fit$"):
        names["Model"].fit(1, y=2)
    for private in ("giveaway", "TRICK", "trick", "More", "_inner", "cache", "self.k", "float"):
        assert private not in stub


def test_a_default_that_is_solution_code_is_refused(tmp_path):
    solution = "def _answer(x):\n    return x\n\ndef f(g=_answer):\n    return g\n"
    with pytest.raises(StaffError, match=r"stats\.py, line 1: .*_answer"):
        stub_files(small_key(tmp_path, AS_SUITE | {"solution/stats.py": solution}))


def test_a_dropped_question_stays_in_the_stub(tmp_path):
    toml = 'title = "T"\nfiles = ["stats.py"]\n[questions.centred]\ndrop = true\n'
    assert (
        "def centred(x):" in stub_files(small_key(tmp_path, {"assignment.toml": toml}))["stats.py"]
    )


def test_a_length_counts_private_helpers_but_not_other_questions(tmp_path):
    assert lengths(small_key(tmp_path).assignment) == {"centred": 1, "spread": 2}


@pytest.mark.parametrize("name", [n for n, at in built_in().items() if read_config(at).reference])
def test_a_built_in_solution_stands_alone(name):
    assignment = open_folder(built_in()[name], None, variants=False).assignment
    (source,) = solution_files(assignment).values()
    names = {}
    exec(source, names)
    assert "mlref" not in source and "validated(" not in source
    for question in assignment.questions:
        assert inspect.getdoc(names[question.name]) == inspect.getdoc(question.reference)


@pytest.fixture
def package(tmp_path, monkeypatch, request):
    name = f"package_{abs(hash(request.node.name))}"
    monkeypatch.syspath_prepend(tmp_path)

    def make(**modules):
        files = {f"{module}.py": text.replace("PKG", name) for module, text in modules.items()}
        write_folder(tmp_path / name, {"__init__.py": "", **files})
        return f"{name}.main"

    return make


def test_package_code_is_inlined_and_its_decorators_are_dropped(package):
    main = package(
        guards="def guard(*limits):\n    return lambda f: f\n",
        deep="import math\nROOT = math.sqrt(9)\nUNUSED = 1\n",
        near="from .deep import ROOT\ndef triple(x):\n    return ROOT * x\n",
        main="""
            import functools
            from PKG.guards import guard
            from PKG.near import triple

            _usual = guard(1)

            # About the guard.
            @guard(
                2,
            )
            @functools.cache
            @_usual
            def f(x):
                return triple(x)
        """,
    )
    source, names = standalone(main), {}
    exec(source, names)
    assert names["f"](2) == 6 and "@functools.cache" in source
    assert not any(word in source for word in ("guard", "_usual", "UNUSED", "package_"))
    assert [n.name for n in ast.parse(source).body if hasattr(n, "name")] == ["f", "triple"]


def test_helpers_that_share_a_name_are_refused(package):
    main = package(
        near="_K = 1\ndef g():\n    return _K\n",
        main="from PKG.near import g\n_K = 2\ndef f():\n    return g() + _K\n",
    )
    with pytest.raises(StaffError, match="both define _K"):
        standalone(main)
