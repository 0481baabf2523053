"""Started by run_autograder, with Gradescope's folder as its argument."""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()  # until the imports, which make no garbage, are done
    from mlgrade.sandbox.processes import start_ahead

    sandbox = start_ahead()  # before anything is read that a worker must not hold
    from mlgrade.gradescope.run import run

    run(sys.argv[1], sandbox)
    sys.stdout.flush()
    os._exit(0)  # everything is written, and an orderly exit takes a noticeable while
