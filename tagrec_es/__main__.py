"""Runs the `tagrec-es` command in a process of its own."""

import atexit
import gc

from tagrec_es.cli import main


def run() -> None:
    """Run the command. It spares the garbage collector most of its passes over the libraries' objects."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    main(prog_name="tagrec-es")


if __name__ == "__main__":
    run()
