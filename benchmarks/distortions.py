"""Ratios when both sides share one distortion, with its family left out of training."""

from dataclasses import replace

import numpy as np
from common import parse_arguments
from corpus import kept, refitted, shipped, training_takes, voice_in
from speech import samples_of

from balsas.core.parallel import serial_algebra
from balsas.formats.population import read_population
from balsas.metrics.detection import cllr
from balsas.simulation.distortions import FAMILIES, distort
from balsas.training.takes import group_sessions

RATE = 16_000
SECONDS = 15, 10  # known, and questioned
FIRST_SEED = 1200  # far past those of training


def people(shared):
    """Each returning speaker's sex, and a clip from each of two sessions."""
    found = {}
    for session in group_sessions(read_population(shared / "speech/eval")):
        clip = np.concatenate([samples_of(one.path) for one in session.utterances[:4]])
        found.setdefault((session.speaker, session.sex), []).append(clip)
    return [
        (sex, [clip[: length * RATE] for clip, length in zip(clips, SECONDS, strict=False)])
        for (_, sex), clips in found.items()
        if len(clips) > 1
    ]


def through(family, speakers):
    """For each member of the family, every speaker's two voices."""
    seeds = range(FIRST_SEED, FIRST_SEED + len(FAMILIES[family]))
    return [
        [[voice_in((distort(clip, family, seed), RATE)) for clip in clips] for _, clips in speakers]
        for seed in seeds
    ]


def figures(system, channels, sexes):
    genuine, impostor = [], []
    for voices in channels:
        rows = [row for row, own in enumerate(voices) if all(own)]
        known = [system.enrol(voices[row][0]) for row in rows]
        for row in rows:
            llrs = system.score(known, system.prepare(voices[row][1])).llr
            genuine += llrs[np.equal(rows, row)].tolist()
            impostor += llrs[np.not_equal(rows, row) & (sexes[rows] == sexes[row])].tolist()
    above = np.mean(np.array(impostor) > np.log(100))
    return f"Cllr {cllr(np.array(genuine), np.array(impostor)):.2f}, above 100 {above:6.2%}"


def main():
    arguments = parse_arguments(__doc__, families=[*FAMILIES])
    speakers, takes = people(arguments.shared), training_takes(arguments)
    sexes = np.array([sex for sex, _ in speakers])
    for family in arguments.families:
        channels = kept(arguments.work / f"{family}.pickle", lambda f=family: through(f, speakers))
        system = refitted([t for t in takes if not t.distortion or t.distortion.family != family])
        unguarded = {
            band: replace(one, shared_channel=None) for band, one in system.backends.items()
        }
        systems = {
            "shipped": shipped(),
            "left out": system,
            "without the stage": replace(system, backends=unguarded),
        }
        refused = np.mean([not all(own) for voices in channels for own in voices])
        columns = (f"{name}: {figures(one, channels, sexes)}" for name, one in systems.items())
        print(f"{family:16}{'; '.join(columns)}; speakers refused {refused:.0%}", flush=True)


if __name__ == "__main__":
    with serial_algebra():
        main()
