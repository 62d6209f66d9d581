"""The `balsas` command: parse, call a workflow, present."""

import os
import signal
import sys


def main() -> None:
    # Workflows spread their own threads, and BLAS starts faster without a pool of its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    # As an exception, so that half-written files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    from balsas.cli.app import app

    app(prog_name="balsas")
