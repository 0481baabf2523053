"""The last step of setup.sh: fails unless the given results.json has full marks."""

import json
import sys
from pathlib import Path

from mlgrade.model.report import total


def main(path: Path) -> None:
    results = json.loads(path.read_bytes())
    tests = results["tests"]
    lost = [test for test in tests if test["score"] < test["max_score"]]
    for test in lost:
        print(f"{test['name']}: {test['score']:g} / {test['max_score']:g}")
        print(test.get("output", "")[:2_000])
    score = f"{results['score']:g} / {total(test['max_score'] for test in tests):g}"
    if results["extra_data"]["mlgrade"]["outcome"] != "graded":
        sys.exit("mlgrade: the grader failed on the solution; the cause is printed above.")
    if lost:
        sys.exit(f"mlgrade: the solution earned {score} here, so this autograder is not usable.")
    print(f"mlgrade: the solution earned {score}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
