"""Started by run_autograder, with Gradescope's folder as its argument."""

import os
import sys
from pathlib import Path

from mlgrade.gradescope.run import run

if __name__ == "__main__":
    run(Path(sys.argv[1]))
    sys.stdout.flush()
    os._exit(0)  # everything is written, and an orderly exit takes a noticeable while
