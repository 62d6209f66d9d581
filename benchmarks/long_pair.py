"""Every free-text method on a pair of five-minute recordings: whole-process time and memory."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from common import BALSAS, parse_arguments, processor
from speech import samples_of

from balsas.methods.registry import SHIPPED, make_recipe, needs_text


def measure(command):
    """The least time of three runs, and the peak resident memory in MB."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)


def main():
    free = [label for label in SHIPPED if not needs_text(make_recipe(label))]
    arguments = parse_arguments(__doc__, render=False, methods=free, minutes=5)
    with tempfile.TemporaryDirectory() as folder:
        for speaker in ("1272", "174"):
            files = sorted((arguments.shared / "speech/train" / speaker).glob("*/*.opus"))
            speech = np.resize(
                np.concatenate([*map(samples_of, files)]), arguments.minutes * 960_000
            )
            soundfile.write(Path(folder, f"{speaker}.wav"), speech, 16_000)
        Path(folder, "pair").write_text("1272.wav 174.wav\n")
        print(f"{processor()}, one thread")
        for method in arguments.methods:
            seconds, memory = measure(
                [BALSAS, "score", f"{folder}/pair", "--threads=1", f"--method={method}"]
            )
            print(f"{method:26}{seconds:7.2f} s{memory:7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
