"""Ratios when both sides of every `clean` trial share one rare distortion."""

from dataclasses import replace

import numpy as np
import soxr
from common import parse_arguments
from scipy import signal
from speech import samples_of

from balsas.audio.recording import survey
from balsas.audio.source import as_source
from balsas.core.method import Compute
from balsas.formats.trials import read_trials
from balsas.metrics.summary import summarise
from balsas.simulation.codecs import Codec, transmit
from balsas.simulation.oddities import ODDITIES
from balsas.workflows.parallel import map_in_order
from balsas.workflows.systems import open_system

RATE = 16_000


def in_time(samples):
    return np.arange(len(samples)) / RATE


def through(*codec):
    return lambda x: transmit(0.7 * x / np.abs(x).max(), Codec(*codec))


def cheap_microphone(samples):
    peaks = (signal.iirpeak(*peak, fs=RATE) for peak in ((1200, 3), (3100, 6)))
    return sum(signal.lfilter(*peak, samples) for peak in peaks)


def in_babble(samples):
    """The same crowd behind every speaker, 12 dB down."""
    crowd = sum(
        np.resize(np.roll(clip, 9000 * n), len(samples)) / clip.std()
        for n, clip in enumerate(CROWD)
    )
    return samples + crowd * samples.std() / crowd.std() / 4


CROWD = []
# Each with the groups of the cohort that are like it. One with none is in no training at all.
DISTORTIONS = {
    "AC-3 at 32 kbit/s": (through("ac3", "ac3", 32_000, 32_000), []),
    "babble": (in_babble, []),
    "a cheap microphone": (cheap_microphone, ["tinny"]),
    "an echo": (lambda x: x + 0.7 * np.roll(x, 2400), []),
    "played backward": (lambda x: x[::-1], []),
    "speed × 0.8": (lambda x: soxr.resample(x, 0.8 * RATE, RATE), ["much slower", "slower"]),
    "speed × 1.25": (
        lambda x: soxr.resample(x, 1.25 * RATE, RATE),
        ["faster", "much faster", "fastest"],
    ),
    "30 dB into clipping": (
        lambda x: np.clip(31.6 * x / np.abs(x).max(), -1, 1),
        ["clipped", "crushed"],
    ),
    "a comb filter": (lambda x: x + 0.95 * np.roll(x, 90), ["combed"]),
    "aliasing": (lambda x: np.repeat(x[::4], 4), ["aliased"]),
    "flutter": (lambda x: x * (1 + 0.9 * np.sin(2 * np.pi * 9 * in_time(x))), ["fluttering"]),
    "MP2 at 8 kbit/s": (through("mp2", "mp2", RATE, 8000), ["starved"]),
}


def without(system, kinds):
    """The system with those groups taken out of its cohort."""
    ((band, backend),) = system.backends.items()
    rows = [row for row, name in enumerate(sorted(ODDITIES)) if name not in kinds]
    normaliser = replace(backend.normaliser, odd_members=backend.normaliser.odd_members[rows])
    return replace(system, backends={band: replace(backend, normaliser=normaliser)})


def main():
    arguments = parse_arguments(__doc__)
    listed = read_trials(arguments.work / "clean/trials.txt")
    CROWD.extend(map(samples_of, sorted((arguments.shared / "speech/cohort").glob("*.opus"))[:8]))
    # One piece of each questioned session is enough.
    rows = [row for row, name in enumerate(listed.questioned) if name.endswith("-0.wav")]
    pairs = [(listed.known[row], listed.questioned[row]) for row in rows]
    names, shipped = sorted(set(sum(pairs, ()))), open_system(None, None, None, Compute(2, False))
    assert len(next(iter(shipped.backends.values())).normaliser.odd_members) == len(ODDITIES)
    for label, (distort, kinds) in DISTORTIONS.items():

        def analyse(name, distort=distort):
            samples = distort(samples_of(listed.locate(name))[: 15 * RATE]).astype(np.float32)
            return [*map(shipped.analyse, survey(as_source((samples, RATE))).distinct)]

        voices = {
            name: own[0]
            for name, own in zip(names, map_in_order(analyse, names, None), strict=True)
            if own
        }
        heard = [row for row, pair in enumerate(pairs) if set(pair) <= voices.keys()]
        is_target, figures = np.array(listed.is_target)[rows][heard], []
        for system in [shipped, without(shipped, kinds)] if kinds else [shipped]:
            known, probes = (
                {name: make(voice) for name, voice in voices.items()}
                for make in (system.enrol, system.prepare)
            )
            llrs = np.array(
                [
                    system.weigh([known[pairs[row][0]]], probes[pairs[row][1]]).llr[0]
                    for row in heard
                ]
            )
            found, misled = (
                summarise(llrs, is_target, 0.01),
                np.mean(llrs[~is_target] > np.log(100)),
            )
            figures.append(f"Cllr {found.cllr:.2f} ({found.min_cllr:.2f}), above 100 {misled:.2%}")
        print(
            f"{label:22}{'; left out: '.join(figures)}; refused {1 - len(heard) / len(pairs):.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
