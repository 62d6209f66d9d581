"""Announcements, replays, known sides of two people, and single speakers who are split."""

import csv
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from common import DIVERSE, parse_arguments
from speech import samples_of

import balsas
from balsas.audio.fingerprint import Fingerprint, find_matches
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import Compute
from balsas.core.parallel import map_in_order, serial_algebra
from balsas.core.refusals import attempt
from balsas.core.speech import RATE
from balsas.pipeline.exhibits import open_file
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.systems import open_system
from balsas.pipeline.voices import least_support
from balsas.simulation.codecs import TELEPHONE_CODECS, WIDEBAND_CODECS, transmit

CODECS = TELEPHONE_CODECS + WIDEBAND_CODECS


def one_each(folder):
    """A file of each speaker."""
    return [*{file.name.split("-")[0]: file for file in sorted(folder.iterdir())}.values()]


def sent(rng, *parts):
    """One after another, each at its own level, through a random codec."""
    levelled = [0.04 * part / part.std() * 10 ** rng.uniform(-0.3, 0.3) for part in parts]
    call = np.concatenate([np.zeros(rng.integers(RATE // 2)), *levelled]).astype(np.float32)
    return transmit(call, CODECS[rng.integers(len(CODECS))]), RATE


def announcements(arguments):
    rng = np.random.default_rng(0)
    files = one_each(arguments.work / "clean/known")
    for row, seconds in enumerate([0, 1.5, 3, 6, 15]):
        spoken = read_recording(as_source(files[row])).distinct[0].intervals[0][0]
        announcement = [samples_of(files[row])[int(spoken * RATE) :][: int(seconds * RATE)]]
        calls = [
            sent(rng, *announcement * bool(seconds), samples_of(file)[: rng.integers(3, 9) * RATE])
            for file in files[5:25]
        ]
        llrs = balsas.score(list(combinations(calls, 2))).values
        print(
            f"{seconds:4} s announcement: {np.sum(llrs > np.log(100))} of {len(llrs)} pairs of "
            f"strangers above 100, {np.isnan(llrs).sum()} refused",
            flush=True,
        )


def replays(arguments):
    rng, reasons = np.random.default_rng(0), defaultdict(int)
    with tempfile.TemporaryDirectory() as folder:
        for task in ("clean", "phone"):
            gallery = balsas.Gallery(Path(folder, task))
            for file in one_each(arguments.work / task / "known"):
                gallery.enroll(file.stem, file)
                for seconds in (3, 3, 4, 8):
                    excerpt = samples_of(file)[rng.integers(20 * RATE) :][: seconds * RATE]
                    found = attempt(
                        lambda x, g=gallery, f=file: g.verify(f.stem, x), sent(rng, excerpt)
                    )
                    reasons[(found.reason or "accepted") if found else "refused"] += 1
    print("Re-encoded excerpts of an enrolment:", dict(reasons), flush=True)


def same_sentences(arguments):
    """The actors of `emotional` all read the same ten sentences, several times each."""
    folder = arguments.shared / "speech/diverse/eval"
    with (folder / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = [
            r for r in csv.DictReader(manifest, delimiter="\t") if r["population"] == "emotional"
        ]
    prints = [
        Fingerprint.of(read_recording(as_source(folder / row["path"])).distinct) for row in rows
    ]
    taken = sum(
        sum(map(bool, find_matches(prints[:row], probe, thorough=True)))
        for row, probe in enumerate(prints)
    )
    print(f"Pairs of {len(rows)} readings that are taken for shared audio: {taken}", flush=True)


def known_sides(arguments):
    """A task's two sides as the two known files, judged as `compare` judges them."""
    system = open_system(None, None, None, Compute(2, exact=False))
    for task in ("clean", "phone"):
        trials = arguments.work / task / "trials.txt"
        is_refused = ~(balsas.score(trials).values >= least_support(system))
        is_target = np.array([line.split()[2] == "target" for line in trials.open()])
        print(
            f"{task}: refused as one known side: {is_refused[~is_target].mean():.1%} of pairs of "
            f"people, {is_refused[is_target].mean():.1%} of one person's pairs",
            flush=True,
        )


def splits(arguments):
    system = open_system(None, None, None, Compute(2, exact=False))

    def voices(file):
        return len(open_file(system, as_source(file), Role(Part.QUESTIONED)).analyse().voices)

    for task in DIVERSE:
        files = sorted((arguments.work / task / "questioned").iterdir())
        counts = np.array([n for n in map_in_order(lambda f: attempt(voices, f), files, None) if n])
        print(f"{task}: {np.sum(counts > 1)} of {len(counts)} are split", flush=True)


if __name__ == "__main__":
    every = announcements, replays, same_sentences, known_sides, splits
    parts = {part.__name__: part for part in every}
    arguments = parse_arguments(__doc__, parts=list(parts))
    with serial_algebra():
        for name in arguments.parts:
            parts[name](arguments)
