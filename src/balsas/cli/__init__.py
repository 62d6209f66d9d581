"""The `balsas` command: parse, call a workflow, present."""

import os
import sys


def main() -> None:
    # Workflows spread their own threads, and BLAS starts faster without a pool of its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    from balsas.cli.app import app

    app(prog_name="balsas")
