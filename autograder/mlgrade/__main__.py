"""The `mlgrade` command."""

import atexit
import gc
import os
import signal
import sys

from mlgrade.errors import StaffError
from mlgrade.text import print_any_character


def main() -> None:
    for library in ("OPENBLAS", "OMP", "MKL"):  # the arrays are small, and a class uses every core
        os.environ[f"{library}_NUM_THREADS"] = "1"
    print_any_character()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    # Imports make many objects and no garbage, and at exit the system takes all memory back.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    from mlgrade.cli import app

    try:
        app(prog_name="mlgrade")
    except StaffError as error:
        print(f"mlgrade: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
