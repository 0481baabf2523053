"""An assignment that lists no mistakes, and model-written slips whose faulty line ends in `# !`."""

from textwrap import dedent

from mlgrade.grading.grade import grade
from mlgrade.submission import gather

SOLUTION = """
    import numpy as np

    def standardise(X):
        secret_mean = X.mean(axis=0)
        secret_spread = np.sqrt(((X - secret_mean) ** 2).mean(axis=0))
        return (X - secret_mean) / secret_spread

    def discounted(rewards, gamma):
        total = 0.0
        for reward in reversed(rewards):
            total = reward + gamma * total
        return total

    def digits(n):
        return len(str(n))
"""
CHECKS = """
    import work
    from mlgrade import question

    def tables(rng):
        return rng.normal(1, 2, size=(rng.integers(5, 9), rng.integers(2, 5)))

    def episodes(rng):
        return rng.normal(size=rng.integers(4, 8)).tolist(), float(rng.uniform(0.5, 0.9))

    standardise = question(work.standardise, points=10, inputs=tables)
    discounted = question(work.discounted, points=10, inputs=episodes)
    question(work.digits, points=10, inputs=lambda rng: int(10 ** rng.uniform(1, 15)), count=8)
"""
STANDARDISE = dedent("""\
    import numpy as np

    def standardise(X):
        mean = np.sum(X, axis=0) / len(X)
        centred = X - mean
        var = np.sum(centred**2, axis=0) / len(X)
        std = np.sqrt(var)
        return centred / std
""")
DISCOUNTED = dedent("""\
    def discounted(rewards, gamma):
        total = 0
        for t in range(len(rewards)):
            total += gamma**t * rewards[t]
        return total
""")


def slipped(source, *pairs):
    """The source with each old text replaced by the new one after it, and those lines marked."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert source.count(old) == 1
        end = source.index("\n", source.index(old) + len(old))
        source = f"{source[:end]}  # !{source[end:]}".replace(old, new)
    return source


def marked(source):
    return [n for n, line in enumerate(source.split("\n"), 1) if line.endswith("# !")]


def searched(opened, sandbox, files, name, **options):
    """The result of one question, with its line."""
    files = {"work.py": files} if isinstance(files, str) else files
    contents = gather({path: dedent(text).encode() for path, text in files.items()})
    return grade(opened, contents, sandbox, only=[name], **{"lines": True} | options).questions[0]


WRONG_AXIS = slipped(STANDARDISE, "centred**2, axis=0", "centred**2")
