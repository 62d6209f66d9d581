"""The `balsas` command: parse, call a workflow, present."""

import atexit
import gc
import os
import signal
import sys


def main() -> None:
    # Workflows spread their own threads, and BLAS starts faster without a pool of its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        # Windows would give a file or a pipe its own code page.
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]

    # As an exception, so that half-written files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    # Sweeping the libraries' objects, as they load and at exit, would add a tenth to a comparison.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    from balsas.cli.app import app

    app(prog_name="balsas")
