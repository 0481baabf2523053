"""Made-up classes for `mlgrade similar`, from the model-written solutions in benchmarks/classes."""

import csv
import json
import random
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORTS = "import itertools\nimport math\nimport numpy as np\n\n"


def written(name):
    return (ROOT / f"benchmarks/classes/{name}.txt").read_text("utf-8").split("====\n")[1:]


def functions(source):
    return re.split(r"(?m)^(?=def )", source)[1:]


def honest(name="optimization"):
    return {f"s{n}": IMPORTS + text for n, text in enumerate(written(name))}


def renamed(source):
    for old in ("result", "current", "gradient", "lr", "step", "block", "w0", "count", "mask"):
        source = re.sub(rf"(?<!\.)\b{old}\b", f"my_{old[::-1]}", source)
    return source.replace("numpy as np", "numpy").replace("np.", "numpy.")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]})


def hand_in(folder, students, file="optimization.py"):
    for student, work in students.items():
        (folder / student).mkdir(parents=True)
        for name, text in ({file: work} if isinstance(work, str) else work).items():
            (folder / student / name).write_text(text, encoding="utf-8")
    return folder


def read_pairs(out):
    with open(out / "pairs.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["student", "other", "score"]
    scores = [float(score) for *_, score in rows]
    assert scores == sorted(scores, reverse=True)
    return {(student, other): float(score) for student, other, score in rows}


def drawn(count):
    """Students who each take every function from any solution but ORIGINAL, independently."""
    rng = random.Random(0)
    choices = list(zip(*(functions(t) for t in honest().values() if t != ORIGINAL), strict=True))
    return {f"h{n}": IMPORTS + "\n".join(map(rng.choice, choices)) for n in range(count)}


ORIGINAL = honest()["s4"]
