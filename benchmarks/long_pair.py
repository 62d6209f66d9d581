"""Every free-text method on a pair of five-minute recordings: whole-process time and memory."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
from common import BALSAS, measure, parse_arguments, processor
from speech import samples_of

from balsas.methods.registry import make_recipe, needs_text, shipped_labels


def main():
    free = [label for label in shipped_labels() if not needs_text(make_recipe(label))]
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
