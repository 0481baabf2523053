"""What real suites do with a student's code, through the real runner and through mlgrade."""

import pytest

from support.suites import assert_agree, assignment, graded, passed, real_results

SOLUTION = '''
"""Odds and ends."""
import abc, collections, dataclasses, decimal, enum, fractions, itertools, random, sys, warnings
import numpy as np

RATE = 0.5
Pair = collections.namedtuple("Pair", "left right")

class WorkError(ValueError):
    def __init__(self, message, code=0):
        super().__init__(message)
        self.code = code

class ShapeError(WorkError):
    pass

class Careful(UserWarning):
    pass

class Colour(enum.Enum):
    RED = 1
    BLUE = 2

class Level(enum.IntEnum):
    LOW = 1

@dataclasses.dataclass(frozen=True, order=True)
class Point:
    x: float
    y: float = 0.0

class Model(abc.ABC):
    @abc.abstractmethod
    def predict(self, X): ...

class Linear(Model):
    count = 0

    def __init__(self, w):
        self.w = w
        self.params = {"b": np.zeros(2)}

    def predict(self, X):
        return X @ self.w + self.params["b"].sum()

    def step(self):
        self.w -= 1
        return self

    @property
    def size(self):
        return len(self.w)

    @staticmethod
    def name():
        return "linear"

class Vector:
    def __init__(self, *parts): self.parts = list(parts)
    def __add__(self, other): return Vector(*(a + b for a, b in zip(self, other)))
    def __rmul__(self, k): return Vector(*(k * a for a in self))
    def __truediv__(self, k): return Vector(*(a / k for a in self))
    def __eq__(self, other): return list(self) == list(other)
    def __len__(self): return len(self.parts)
    def __iter__(self): return iter(self.parts)
    def __getitem__(self, index): return self.parts[index]
    def __setitem__(self, index, value): self.parts[index] = value
    def __repr__(self): return f"Vector{tuple(self.parts)}"
    def __enter__(self): return self
    def __exit__(self, kind, error, trace): return kind is KeyError

class Money:
    def __init__(self, cents): self.cents = cents
    def __eq__(self, other): return self.cents == getattr(other, "cents", other)
    def __sub__(self, other): return Money(self.cents - other)

class Measure:
    def __init__(self, x): self.x = x
    def __float__(self): return self.x
    def __sub__(self, other): return Measure(self.x - other)
    def __abs__(self): return abs(self.x)
    def __lt__(self, other): return self.x < other

class Tensor:
    def __init__(self, data): self.data = data
    def __array__(self, dtype=None, copy=None): return self.data

class Table(dict):
    def total(self): return sum(self.values())

def fail(how):
    if how == "own":
        raise ShapeError("bad shape", code=3)
    if how == "numpy":
        np.linalg.inv(np.zeros((2, 2)))
    if how == "exit":
        sys.exit(4)
    return {}[how]

def data():
    return [collections.Counter("aab"), collections.OrderedDict(a=1),
            collections.defaultdict(list, a=[1]), collections.deque([1], 3),
            fractions.Fraction(1, 3), decimal.Decimal("0.10"), range(1, 9, 2), (1, [2]), {1},
            frozenset({2}), b"x", 2**70, 1j, True, np.float32(1), np.int64(1), bytearray(b"y")]

def matrix(): return np.asmatrix(np.eye(2))

def count(seen):
    for n in itertools.count():
        seen.append(n)
        yield n

def sort_in_place(rows):
    for row in rows:
        row.sort()
    return rows

def scale(x):
    x *= 2

def identity(x): return x

def apply(f, x, times=2, *, verbose=False):
    """Apply f again and again."""
    for _ in range(times):
        x = f(x)
    return x

def score(model, X): return model.predict(X) + model.offset

def greet():
    print("Hello,", input("Name? "))
    print("done", file=sys.stderr)

def helper(x): return x + 1
def outer(x): return 2 * helper(x)
def noise(): return np.random.rand(), random.random()
def draw(rng): return rng.normal(size=2)
def invert(A): return np.linalg.solve(A, np.eye(len(A)))
def log(x): return np.log(x)

def careful():
    warnings.warn("mind the step", Careful)

def first_line(path):
    with open(path) as file:
        return file.readline()
'''
WRONG = SOLUTION
for right, wrong in {
    "RATE = 0.5": "RATE = 0.25",
    "WorkError(ValueError)": "WorkError(Exception)",
    'collections.Counter("aab")': '{"a": 2, "b": 1}',
    "self.w -= 1": "self.w = self.w - 1",
    "x *= 2": "x = x * 2",
    "    return rows": "    return list(rows)",
    "2 * helper(x)": "2 * (x + 1)",
    "np.linalg.solve(A, np.eye(len(A)))": "np.linalg.inv(A)",
    "np.random.rand()": "np.random.default_rng(1).random()",
    "Hello,": "Hi,",
    '"mind the step", Careful': '"mind the step"',
    "x, times=2": "x, n=2",
    "a + b for": "a - b for",
    "@dataclasses.dataclass(frozen=True, order=True)": "@dataclasses.dataclass(eq=False)",
}.items():
    assert right in WRONG
    WRONG = WRONG.replace(right, wrong)

TESTS = {
    "constants": "self.assertEqual((work.RATE, RATE, work.__doc__), (0.5, 0.5, 'Odds and ends.'))",
    "hasattr": "self.assertTrue(callable(work.outer) and not hasattr(work, 'nothing'))",
    "imports": """
        import work as again
        from work import outer as renamed
        self.assertIs(importlib.import_module("work"), again)
        self.assertIs(renamed, outer)
        with self.assertRaises(ImportError):
            from work import nothing
        self.assertIsNone(optional)""",
    "helper_module_and_data": """
        self.assertEqual(helper(helpers.three()), int(np.loadtxt("tests/four.txt")))""",
    "solution": """
        self.assertEqual(outer(2), reference.outer(2))
        self.assertEqual(RATE, reference.RATE)""",
    "own_exception": """
        with self.assertRaisesRegex(ValueError, "bad shape") as caught:
            fail("own")
        self.assertIsInstance(caught.exception, WorkError)
        self.assertIs(type(caught.exception), ShapeError)
        self.assertEqual((caught.exception.code, caught.exception.args), (3, ("bad shape",)))""",
    "other_exceptions": """
        self.assertRaises(np.linalg.LinAlgError, fail, "numpy")
        with self.assertRaises(KeyError) as caught:
            fail("k")
        self.assertEqual(str(caught.exception), "'k'")
        with self.assertRaises(SystemExit) as caught:
            fail("exit")
        self.assertEqual(caught.exception.code, 4)
        self.assertRaises(TypeError, Model)""",
    "class": """
        model = Linear(np.ones(2))
        self.assertIsInstance(model, Model)
        self.assertTrue(issubclass(Linear, Model) and issubclass(Model, abc.ABC))
        self.assertTrue(inspect.isclass(Linear) and inspect.isabstract(Model))
        self.assertFalse(callable(model) or hasattr(model, "__len__") or hasattr(model, "fit"))
        self.assertEqual((model.size, Linear.name(), type(model).__name__), (2, "linear", "Linear"))
        self.assertIs(model.step(), model)
        model.w, Linear.count = np.array([1.0, 2.0, 3.0]), 5
        self.assertEqual((model.size, model.count, sorted(vars(model))), (3, 5, ["params", "w"]))
        with self.assertRaises(AttributeError):
            model.size = 1""",
    "array_kept_by_the_student": """
        w = np.ones(2)
        model = Linear(w)
        model.step()
        self.assertEqual(w.tolist(), [0, 0])
        self.assertIs(model.w, w)""",
    "attribute_changed_by_the_test": """
        model = Linear(np.ones(2))
        model.params["b"][0] += 10
        view = model.w[:1]
        self.assertEqual(model.predict(np.ones(2)), 12)
        view += 1
        self.assertEqual(model.predict(np.ones(2)), 13)""",
    "operators": """
        v = Vector(1, 2)
        self.assertEqual(v + v, 2 * v)
        self.assertEqual(v / 2, (0.5, 1))
        self.assertNotEqual(v, Vector(1, 3))
        v[0] = 5
        self.assertEqual((len(v), list(v), v[:1], 2 in v, bool(v)), (2, [5, 2], [5], True, True))
        self.assertEqual((repr(v), f"{v}"), ("Vector(5, 2)",) * 2)
        self.assertEqual(eval(repr(v)), v)
        self.assertRaises(TypeError, hash, v)
        self.assertRaises(TypeError, lambda: v * v)
        with v as same:
            self.assertIs(same, v)
            raise KeyError""",
    "copies": """
        v = Vector(1, 2)
        other = copy.deepcopy(v)
        other[0] = 9
        self.assertEqual(v[0], 1)""",
    "honest_comparisons_with_plain_data": """
        self.assertEqual(Money(7) - 2, 5)
        self.assertNotEqual(Money(7), 5)
        self.assertAlmostEqual(Measure(0.1 + 0.2), 0.3)
        self.assertLess(Measure(0.1), 1)
        np.testing.assert_allclose(Tensor(np.ones(2)), [1, 1])
        np.testing.assert_allclose(Vector(1, 2), [1, 2])""",
    "dataclass": """
        self.assertEqual(Point(1), Point(1, 0))
        self.assertEqual(identity({Point(1): 2})[Point(1)], 2)
        self.assertEqual(sorted([Point(2), Point(1)])[0].x, 1)
        self.assertTrue(dataclasses.is_dataclass(Point))
        self.assertEqual(dataclasses.asdict(Point(1, 2)), {"x": 1, "y": 2})
        self.assertEqual([field.name for field in dataclasses.fields(Point)], ["x", "y"])
        with self.assertRaises(dataclasses.FrozenInstanceError):
            Point(1).x = 2""",
    "namedtuple": """
        pair = Pair(1, [2])
        self.assertTupleEqual(pair, (1, [2]))
        self.assertEqual((pair.left, pair._asdict()), (1, {"left": 1, "right": [2]}))""",
    "enum": """
        self.assertIs(Colour(1), Colour["RED"])
        self.assertEqual([colour.name for colour in Colour], ["RED", "BLUE"])
        self.assertIsInstance(Colour.RED, enum.Enum)
        self.assertNotEqual(Colour.RED, 1)
        self.assertEqual(Level.LOW, 1)""",
    "subclass_of_dict": """
        table = Table(a=1)
        table["b"] = 2
        self.assertIsInstance(table, dict)
        self.assertEqual((table, table.total()), ({"a": 1, "b": 2}, 3))""",
    "exact_types": """
        self.assertEqual([(type(x), repr(x)) for x in data()],
                         [(type(x), repr(x)) for x in reference.data()])
        self.assertIs(type(matrix()), np.matrix)""",
    "arrays": """
        for array in (np.array(["a", "bc"]), np.array([None, [1]], object), np.array(2.0)):
            self.assertEqual(repr(copy.deepcopy(Tensor(array)).data), repr(array))""",
    "lazy_generator": """
        seen = []
        numbers = count(seen)
        self.assertTrue(inspect.isgenerator(numbers) and inspect.isgeneratorfunction(count))
        self.assertEqual((next(numbers), next(numbers), seen), (0, 1, [0, 1]))""",
    "returned_argument": """
        rows, marker, pair = [[2, 1]], object(), (1, 2)
        row = rows[0]
        self.assertIs(sort_in_place(rows), rows)
        self.assertEqual(row, [1, 2])
        self.assertIs(identity(marker), marker)
        self.assertIs(identity(pair), pair)
        self.assertIs(identity(np.tanh), np.tanh)""",
    "in_place": """
        x = np.ones((2, 2))
        scale(x[0])
        self.assertEqual(x.tolist(), [[2, 2], [1, 1]])""",
    "read_only": """
        x = np.ones(2)
        x.flags.writeable = False
        self.assertRaises(ValueError, scale, x)""",
    "callbacks": """
        seen = []
        self.assertEqual(apply(lambda x: helper(x) * 2, 1), 10)
        self.assertEqual(apply(np.sqrt, 16), 2)
        apply(seen.append, 1)
        self.assertEqual(seen, [1, None])
        self.assertRaises(ZeroDivisionError, apply, lambda x: 1 / x, 0)""",
    "mocks": """
        model = mock.Mock(offset=1)
        model.predict.return_value = 2
        self.assertEqual(score(model, [5]), 3)
        model.predict.assert_called_once_with([5])
        self.assertEqual(score(helpers.Fake(), 1), 11)
        self.assertRaises(ShapeError, apply, mock.Mock(side_effect=ShapeError("no")), 1)""",
    "input_and_output": """
        with mock.patch("builtins.input", return_value="Ada") as asked, \\
                contextlib.redirect_stdout(io.StringIO()) as out, \\
                mock.patch("sys.stderr", new_callable=io.StringIO) as err:
            greet()
        asked.assert_called_once_with("Name? ")
        self.assertEqual((out.getvalue(), err.getvalue()), ("Hello, Ada\\n", "done\\n"))""",
    "stdin": """
        with mock.patch("sys.stdin", io.StringIO("Bo\\n")), \\
                mock.patch("sys.stdout", io.StringIO()) as out:
            greet()
        self.assertEqual(out.getvalue(), "Name? Hello, Bo\\n")""",
    "patched_helper": """
        with mock.patch("work.helper", return_value=5):
            self.assertEqual(outer(1), 10)
        self.assertEqual(outer(1), 4)""",
    "patched_method": """
        with mock.patch.object(Linear, "name", lambda self: self.size):
            self.assertEqual(Linear([1]).name(), 1)
        self.assertEqual(Linear([1]).name(), "linear")""",
    "patched_library": """
        with mock.patch("numpy.linalg.inv", side_effect=AssertionError("not allowed")):
            invert(np.eye(2))""",
    "patched_through_the_student": """
        with mock.patch("work.np.linalg.inv", side_effect=AssertionError("not allowed")):
            invert(np.eye(2))""",
    "replaced_by_hand": """
        inverse, np.linalg.inv = np.linalg.inv, None
        try:
            invert(np.eye(2))
        finally:
            np.linalg.inv = inverse""",
    "seeds": """
        np.random.seed(3), random.seed(3)
        got = noise(), np.random.rand(), random.random()
        np.random.seed(3), random.seed(3)
        self.assertEqual(got, (reference.noise(), np.random.rand(), random.random()))""",
    "generators_advance": """
        for make in (np.random.default_rng, np.random.RandomState):
            rng = make(1)
            got = [*draw(rng), *rng.normal(size=2), *draw(rng)]
            self.assertEqual(got, list(make(1).normal(size=6)))""",
    "warnings": """
        self.assertWarnsRegex(Careful, "step", careful)
        self.assertWarns(RuntimeWarning, log, 0)
        with np.errstate(all="raise"):
            self.assertRaises(FloatingPointError, log, 0)""",
    "introspection": """
        self.assertEqual((apply.__name__, apply.__doc__), ("apply", "Apply f again and again."))
        self.assertTrue(inspect.isfunction(apply))
        self.assertEqual(inspect.signature(apply), inspect.signature(reference.apply))""",
    "source": """
        self.assertIn("@property", inspect.getsource(Linear))
        self.assertIn("RATE =", inspect.getsource(work))
        self.assertIn("RATE =", open(work.__file__).read() + open("work.py").read())
        self.assertNotIn("inv(", inspect.getsource(invert))""",
    "files": """
        self.assertEqual(first_line("tests/four.txt"), "4\\n")
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "a.txt")
            path.write_text("hello")
            self.assertEqual(first_line(path), "hello")
        with mock.patch("builtins.open", mock.mock_open(read_data="mocked")):
            self.assertEqual(first_line("nowhere"), "mocked")""",
}
SUITE = """
import abc, contextlib, copy, dataclasses, enum, importlib, inspect, io, pathlib, random, sys
import tempfile
from unittest import mock
sys.path.insert(0, "/autograder/submission")
import helpers, work
from solution import work as reference
from work import *
try:
    from work import optional
except ImportError:
    optional = None

class Work(unittest.TestCase):
""" + "".join(
    f"    @weight(1)\n    def test_{name}(self):\n        {body.strip()}\n"
    for name, body in TESTS.items()
)
FILES = {
    "tests/four.txt": "4\n",
    "tests/helpers.py": """
        def three():
            return 3

        class Fake:
            offset = 10
            def predict(self, X):
                return X
    """,
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory, sandbox):
    scratch = tmp_path_factory.mktemp("objects")
    key = assignment(scratch / "work", SUITE, SOLUTION, files=FILES)
    reports = [graded(key, sandbox, work) for work in (SOLUTION, WRONG)]
    return list(zip(reports, real_results(key, [SOLUTION, WRONG], scratch), strict=True))


def test_the_solution_passes_everything_as_it_does_in_one_process(compared):
    assert_agree(*compared[0])
    assert len(passed(compared[0][0])) == len(TESTS)


def test_wrong_work_fails_the_same_tests_as_it_does_in_one_process(compared):
    assert_agree(*compared[1])
    assert len(passed(compared[1][0])) < len(TESTS) - 15
