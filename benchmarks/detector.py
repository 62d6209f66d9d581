"""How much unseen noise the speech detector refuses: each class is left out of training in turn.

python benchmarks/detector.py ../shared
"""

import sys
from pathlib import Path

from balsas import InputError
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.parallel import map_in_order, serial_algebra
from balsas.core.progress import silent
from balsas.pipeline.analysis import usable_speech
from balsas.training.detector import draw_scenes, fit_detector
from balsas.training.rebuild import read_speech, read_training_data


def is_refused(path, detector):
    try:
        usable_speech(read_recording(as_source(path), detector), None)
    except InputError:
        return True
    return False


def main(data):
    sessions, noises, rooms = read_training_data(data)
    scenes = draw_scenes(read_speech(sessions, None, silent), noises, rooms)

    def leave_out(name):
        detector = fit_detector([s for other in scenes if other != name for s in scenes[other]])
        return [is_refused(path, detector) for path in (data / "noise" / name).iterdir()]

    pooled = []
    for name, refused in zip(scenes, map_in_order(leave_out, scenes, None), strict=True):
        print(f"{name:16}{sum(refused)} of {len(refused)} refused", flush=True)
        pooled += refused
    print(f"{'pooled':16}{sum(pooled)} of {len(pooled)} refused ({sum(pooled) / len(pooled):.1%})")


if __name__ == "__main__":
    with serial_algebra():
        main(Path(sys.argv[1]))
