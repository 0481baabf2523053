"""Plants copies in model-written classes, and counts what `mlgrade similar` and copydetect find.

    python benchmarks/similarity.py [--seed N] [accuracy] [padding] [answers] [speed]

classes/ holds the independent solutions. A "written" class is those solutions as they are. A
"mixed" class has more students than that, so each draws every function from the solutions, the
correct ones of slips/ included, with popular ones drawn most, and respells it in a style of their
own. Its honest students therefore share many functions exactly, but draw them independently.
"""

import argparse
import ast
import contextlib
import csv
import io
import json
import logging
import random
import re
import tempfile
import time
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from mlgrade.cli.similar import similar

HERE = Path(__file__).parent
ROOT = HERE.parent
IMPORTS = "import itertools\nimport math\n\nimport numpy as np\n\n\n"
DISGUISES = ("verbatim", "renamed", "notebook", "padded", "respelled", "half", "one function")
PADDING = ("unused = 0", "print('here')", "assert True")
# Other kinds, for `padding`. ARG stands for the function's first argument.
PADDINGS = {
    "dead variables": ("spare = 0; other = spare + 1", "tally = 0; tally += 1"),
    "no-ops": ("ARG = ARG", "len([1, 2])"),
    "calls": ("logging.debug('here')", "notes = []; notes.append(1)"),
    "branches": ("if ARG is None: raise ValueError('none')", "if False: ARG = 0"),
}
# Equivalent spellings, as different students would choose them.
SPELLINGS = [
    (r"range\((\w+)\)", r"range(0, \1)"),
    (r"\b(\w+) \+= (\w+)$", r"\1 = \1 + \2"),
    (r"\b(\w+) \*= (\w+)$", r"\1 = \1 * \2"),
    (r"(?<![\w.])(\w+)\.copy\(\)", r"np.copy(\1)"),
    (r"len\((w0|x0|w|y)\)", r"\1.shape[0]"),
    (r"np\.array\((\w+)\)", r"np.asarray(\1)"),
    (r"np\.zeros\(\(", r"np.empty(("),
    (r"\bX @ w\b", r"np.dot(X, w)"),
    (r"^    return (.*[-+*/@(].*[^,(\[])$", r"    result = \1\n    return result"),
    (r"lr \* grad\(w\)", r"grad(w) * lr"),
]


def texts(name):
    return (HERE / "classes" / f"{name}.txt").read_text(encoding="utf-8").split("====\n")[1:]


def functions(source):
    """Each function's text by name, without its docstring."""
    found = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            node.body = node.body[bool(ast.get_docstring(node)) :]
            found[node.name] = ast.unparse(node)
    return found


def respell(text, rules):
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def mixed_students(assignment, count, rng):
    pool = defaultdict(list)
    for solution in texts(assignment):
        for name, text in functions(solution).items():
            pool[name].append(text)
    slips = (HERE / "slips" / f"{assignment}.py").read_text(encoding="utf-8")
    for name, text in functions(slips).items():
        if "__right" in name and not re.search(r"\b_\w+\(", text):
            question = name.partition("__")[0]
            pool[question].append(text.replace(name, question))
    for _ in range(count):
        style = [rule for rule in SPELLINGS if rng.random() < 0.25]
        yield {
            name: respell(rng.choices(each, [1 / (n + 2) for n in range(len(each))])[0], style)
            for name, each in pool.items()
        }


def rename(text, rng):
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    names = {name: f"{rng.choice('abcdkmpq')}{n}" for n, name in enumerate(sorted(own))}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names[node.arg]
    return ast.unparse(tree)


def insert(text, line, chance, rng):
    """With `line` put before some of the function's lines."""
    head, *body = text.split("\n")
    for number in reversed(range(len(body))):
        if rng.random() < chance and not re.match(r"\s*(else|elif|$)", body[number]):
            body.insert(number, re.match(" *", body[number])[0] + line)
    return "\n".join([head, *body])


def pad(work, lines, rng):
    padded = {}
    for name, text in work.items():
        text = rename(text, rng)
        argument = re.search(r"\((\w+)", text)[1]
        for line in lines:
            text = insert(text, line.replace("ARG", argument), 0.15, rng)
        padded[name] = text
    return padded


def disguise(kind, original, own, rng):
    """The copier's functions. All but a verbatim copy are renamed, commented and reordered."""
    if kind == "verbatim":
        return original
    if kind in PADDINGS:
        return pad(original, PADDINGS[kind], rng)
    longest = sorted(original, key=lambda name: -len(original[name]))
    taken = longest[: {"half": len(longest) // 2, "one function": 1}.get(kind)]
    copy = dict(own)
    for name in taken:
        text = respell(original[name], SPELLINGS) if kind == "respelled" else original[name]
        text = rename(text, rng)
        for line in PADDING if kind == "padded" else ():
            text = insert(text, line, 0.1, rng)
        copy[name] = insert(text, "# worked this out on paper", 0.3, rng)
    return dict(rng.sample(sorted(copy.items()), len(copy)))


def hand_in(folder, assignment, work, notebook=False):
    folder.mkdir(parents=True)
    if notebook:
        cells = [{"cell_type": "code", "source": text} for text in (IMPORTS, *work.values())]
        (folder / "work.ipynb").write_text(json.dumps({"cells": cells}), encoding="utf-8")
    else:
        text = IMPORTS + "\n\n\n".join(work.values()) + "\n"
        (folder / f"{assignment}.py").write_text(text, encoding="utf-8")


def plant(folder, assignment, students, kinds, rng, ring=0, ring_kinds=("padded",)):
    """Write the class, in which some have copied. Returns the kind of each guilty pair."""
    order, guilty = rng.sample(range(len(students)), len(students)), {}
    students, notebooks = list(students), set()
    for kind in kinds:
        source, copier = order.pop(), order.pop()
        students[copier] = disguise(kind, students[source], students[copier], rng)
        guilty[frozenset((f"s{source}", f"s{copier}"))] = kind
        if kind == "notebook":
            notebooks.add(copier)
    for member in order[1:ring]:
        kind = rng.choice(["verbatim", "renamed", *ring_kinds])
        students[member] = disguise(kind, students[order[0]], students[member], rng)
    guilty |= {frozenset((f"s{a}", f"s{b}")): "ring" for a, b in combinations(order[:ring], 2)}
    for number, work in enumerate(students):
        hand_in(folder / f"s{number}", assignment, work, number in notebooks)
    return guilty


def mlgrade(assignment, folder):
    """The scores by pair, the CPU seconds, and the page's size."""
    out, before = folder.with_name("out"), time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        similar(assignment, folder, out, run=False)
    seconds = time.process_time() - before
    with open(out / "pairs.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    scores = {frozenset((row["student"], row["other"])): float(row["score"]) for row in rows}
    return scores, seconds, (out / "similar.html").stat().st_size


def copydetect(assignment, folder):
    """Its similarity for each pair, with its default settings and the stub as boilerplate."""
    from copydetect import CopyDetector

    logging.disable(logging.WARNING)
    for path in folder.glob("*/*.ipynb"):  # it reads no notebooks, so it is given their code
        cells = json.loads(path.read_bytes())["cells"]
        path.with_suffix(".py").write_text("\n\n".join(cell["source"] for cell in cells))
    stub = str(ROOT / "student_template" / assignment)
    detector = CopyDetector([str(folder)], boilerplate_dirs=[stub], extensions=["py"], silent=True)
    with contextlib.redirect_stdout(io.StringIO()):
        detector.run()
    names = [Path(file).parent.name for file in detector.test_files]
    references = [Path(file).parent.name for file in detector.ref_files]
    return {
        frozenset((first, second)): max(detector.similarity_matrix[i, j])
        for i, first in enumerate(names)
        for j, second in enumerate(references)
        if first != second
    }


def classes(kind, assignment, rng):
    """Each class's students, the copies to plant, and the size of its ring."""
    written = [functions(solution) for solution in texts(assignment)]
    if kind == "written":
        yield written, [], 0
        yield from ((written, [each], 0) for each in DISGUISES * 2)
    elif kind == "4 written":
        yield from ((rng.sample(written, 4), [each], 0) for each in DISGUISES * 2)
    else:
        yield list(mixed_students(assignment, 120, rng)), DISGUISES * 2, 0
        yield list(mixed_students(assignment, 120, rng)), DISGUISES, 29


def tally(pairs, guilty):
    """The pairs of each kind. A ring counts its members, since a link to any other exposes one."""
    counts = Counter(guilty.get(pair, "false") for pair in pairs)
    counts["ring"] = len({s for pair in pairs if guilty.get(pair) == "ring" for s in pair})
    return counts


def accuracy(seed):
    print("Class", "Tool", *DISGUISES, "ring", "false alarms", sep=" | ")
    for assignment in ("optimization", "losses"):
        for kind in ("written", "4 written", "120 mixed"):
            rng, planted, found = random.Random(seed), Counter(), defaultdict(Counter)
            for students, kinds, ring in classes(kind, assignment, rng):
                with tempfile.TemporaryDirectory() as scratch:
                    folder = Path(scratch, "class")
                    guilty = plant(folder, assignment, students, kinds, rng, ring)
                    ours = mlgrade(assignment, folder)[0]
                    theirs = copydetect(assignment, folder)
                planted.update(tally(guilty, guilty))
                planted["false"] += len(students) * (len(students) - 1) // 2 - len(guilty)
                # In hindsight: the threshold just above its highest honest pair in this class.
                best = max(score for pair, score in theirs.items() if pair not in guilty)
                for tool, pairs in {
                    "mlgrade": ours,
                    "copydetect": [pair for pair, score in theirs.items() if score > 0.33],
                    "copydetect, best threshold": [p for p, s in theirs.items() if s > best],
                }.items():
                    found[tool].update(tally(pairs, guilty))
            for tool, counts in found.items():
                cells = [f"{counts[k]}/{planted[k]}" for k in (*DISGUISES, "ring", "false")]
                print(f"{assignment}, {kind}", tool, *cells, sep=" | ", flush=True)


def padding(seed):
    """Mixed classes with other padding, and honest ones in which a work may lie within another."""
    rng, planted, found = random.Random(seed), Counter(), Counter()
    habits = [(), *PADDINGS.values()]
    for assignment in ("optimization", "losses") * 2:
        drawn = [list(mixed_students(assignment, 120, rng)) for _ in range(4)]
        for students, kinds, ring in (
            (drawn[0], [*PADDINGS] * 2, 0),
            (drawn[1], [], 29),
            ([pad(work, rng.choice(habits), rng) for work in drawn[2]], [], 0),
            ([dict(list(work.items())[: rng.randint(3, 12)]) for work in drawn[3]], [], 0),
        ):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, "class")
                guilty = plant(folder, assignment, students, kinds, rng, ring, PADDINGS)
                found.update(tally(mlgrade(assignment, folder)[0], guilty))
            planted.update(tally(guilty, guilty))
            planted["false"] += len(students) * (len(students) - 1) // 2 - len(guilty)
    print("\nPadding:", {k: f"{found[k]}/{planted[k]}" for k in (*PADDINGS, "ring", "false")})


def answers(seed):
    """Written answers alone, beside untouched stubs. copydetect is not meant for prose."""
    rng, honest, counts = random.Random(seed), texts("separable_data"), Counter()
    for kind in ("verbatim", "a word in ten changed", "two sentences") * 4:
        source, copier = rng.sample(range(len(honest)), 2)
        written, words = list(honest), honest[source].split()
        if kind == "two sentences":
            written[copier] += ". ".join(honest[source].split(". ")[:2])
        else:
            changed = 0.1 if kind != "verbatim" else 0
            written[copier] = " ".join("thus" if rng.random() < changed else w for w in words)
        with tempfile.TemporaryDirectory() as scratch:
            for number, text in enumerate(written):
                hand_in(folder := Path(scratch, "class", f"s{number}"), "losses", {})
                (folder / "answers.md").write_text(f"### Answer: separable_data\n\n{text}", "utf-8")
            pairs = mlgrade("losses", Path(scratch, "class"))[0]
        guilty = frozenset((f"s{source}", f"s{copier}"))
        counts[f"{kind}, of 4"] += guilty in pairs
        counts["false alarms"] += len(pairs.keys() - {guilty})
    print("\nWritten answers:", dict(counts))


def speed(seed):
    print("\nStudents | CPU seconds | Page, MB | Copies found | False alarms")
    words = [word for text in texts("separable_data") for word in text.split()]
    for count in (250, 500, 1000):
        rng = random.Random(seed)
        with tempfile.TemporaryDirectory() as scratch:
            students = list(mixed_students("losses", count, rng))
            folder = Path(scratch, "class")
            guilty = plant(folder, "losses", students, DISGUISES * (count // 125), rng, ring=29)
            for student in sorted(folder.iterdir()):  # 300 words of nonsense, as work to be done
                text = " ".join(rng.choices(words, k=300))
                (student / "answers.md").write_text(f"### Answer: hinge_kink\n\n{text}", "utf-8")
            mlgrade("losses", folder)  # the first run pays for the imports
            pairs, seconds, size = mlgrade("losses", folder)
        copies = {pair for pair, kind in guilty.items() if kind != "ring"}
        found, false = f"{len(copies & pairs.keys())}/{len(copies)}", len(pairs.keys() - guilty)
        print(count, f"{seconds:.1f}", f"{size / 1e6:.1f}", found, false, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", help="accuracy, padding, answers, speed; all by default"
    )
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    parts = {"accuracy": accuracy, "padding": padding, "answers": answers, "speed": speed}
    for name in options.parts or parts:
        parts[name](options.seed)


if __name__ == "__main__":
    main()
