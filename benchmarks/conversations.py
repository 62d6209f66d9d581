"""Diarization error, false support among several voices, and hours of audio."""

import os
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from common import BALSAS, measure, parse_arguments, side_by_side
from pyannote.core import Annotation, Segment
from pyannote.metrics.diarization import DiarizationErrorRate
from speech import samples_of

import balsas
from balsas.core.refusals import attempt
from balsas.core.speech import RATE
from balsas.formats.labels import read_labels
from balsas.formats.population import read_population
from balsas.simulation.chain import Surroundings, draw_chain, draw_noise, render
from balsas.simulation.conversations import draw_conversation, take_turns
from balsas.training.takes import group_sessions

PYANNOTE = {
    "sample_rate": RATE,
    "window_size": 10 * RATE,
    "receptive_field_size": 991,
    "receptive_field_shift": 270,
    "num_speakers": 3,
    "powerset_max_classes": 2,
    "num_classes": 7,
}


def annotation(turns):
    found = Annotation()
    for track, (start, end, speaker) in enumerate(turns):
        found[Segment(start, end), track] = str(speaker)
    return found


def report(name, cases, *, skip_overlap=True):
    """Each case is a recording and its true turns. The collar is 0.25 s on each side."""
    metric, counts = DiarizationErrorRate(collar=0.5, skip_overlap=skip_overlap), []
    for audio, turns in cases:
        result = attempt(balsas.diarize, audio)  # all the speech of a refused file is missed
        found = [(t.start, t.end, t.speaker) for t in result.turns] if result else []
        metric(annotation(turns).support(), annotation(found))
        counts.append(len({turn[2] for turn in found}) == len({turn[2] for turn in turns}))
    confusion = 100 * metric["confusion"] / metric["total"]
    print(
        f"{name:40}{len(counts):6}{confusion:12.1f}"
        f"{100 * abs(metric):8.1f}{100 * np.mean(counts):14.1f}",
        flush=True,
    )


class People:
    def __init__(self, shared):
        self.rng, self.sessions = np.random.default_rng(0), defaultdict(list)
        for session in group_sessions(read_population(shared / "speech/eval")):
            samples = np.concatenate([samples_of(one.path) for one in session.utterances])
            self.sessions[session.sex, session.speaker].append(samples)

    def draw(self, count, returning=1):
        """Of one sex."""
        sex = self.rng.choice(["m", "f"])
        able = [
            key for key, own in self.sessions.items() if key[0] == sex and len(own) >= returning
        ]
        return [able[index] for index in self.rng.permutation(len(able))[:count]]

    def talk(self, keys, seconds, lively=False):
        return draw_conversation(
            [self.sessions[key][-1] for key in keys],
            seconds,
            Surroundings(),
            self.rng,
            lively=lively,
        )

    def known(self, key):
        return self.sessions[key][0][: 30 * RATE], RATE


def accuracy(arguments, people):
    calls = sorted((arguments.work / "dialogue/questioned").glob("*.wav"))
    turns = [
        [(x.start, x.end, x.speaker) for x in read_labels(f.with_suffix(".rttm"))] for f in calls
    ]
    clips = [
        f
        for task in ("clean", "phone")
        for f in sorted((arguments.work / task).glob("*/*.wav"))[::3]
    ]
    talks = [people.talk(people.draw(count), 20 * count) for count in [3, 4, 5, 6] * 10]
    print(f"{'':40}{'files':>6}{'confusion %':>12}{'DER %':>8}{'count right %':>14}")
    report("dialogue", zip(calls, turns, strict=True))
    report("One speaker", ((f, [(0, soundfile.info(f).duration, "")]) for f in clips))
    report("Three to six, of one sex", (((t.samples, RATE), t.turns) for t in talks))


def overlap(arguments, people):
    folder = arguments.shared / "speech/meetings"
    turns = defaultdict(list)
    for label in read_labels(folder / "labels.rttm"):
        turns[folder / f"{label.recording}.flac"].append((label.start, label.end, label.speaker))
    report("Real meetings", turns.items(), skip_overlap=False)
    talks = [people.talk(people.draw(count), 30, lively=True) for count in [2, 3, 4] * 10]
    report("Simulated meetings", (((t.samples, RATE), t.turns) for t in talks), skip_overlap=False)


def speed(arguments, people):
    """sherpa-onnx wants the segmentation model to describe itself, so a copy of it does."""
    import onnx

    model = onnx.load(os.environ["BALSAS_SEGMENTATION"])
    onnx.helper.set_model_props(model, {key: str(value) for key, value in PYANNOTE.items()})
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, described := Path(folder, "segmentation.onnx"))
        peer = [sys.executable, Path(__file__).with_name("peer_diarizer.py"), described]
        for seconds in (30, 300):
            talk = people.talk(people.draw(4), seconds, lively=True).samples
            soundfile.write(file := Path(folder, "talk.wav"), talk / abs(talk).max(), RATE)
            commands = [*peer, os.environ["BALSAS_MODEL"], file], [BALSAS, "diarize", file]
            theirs, ours = side_by_side(commands, 1)
            print(f"{len(talk) / RATE:.0f} s: peer {theirs:.1f} s, Balsas {ours:.1f} s")


def false_support(arguments, people):
    known = {key: people.known(key) for key in people.sessions}
    for count in range(1, 7):
        pairs = []
        for keys in [people.draw(count) for _ in range(25)]:
            call = people.talk(keys, 15 * count).samples, RATE
            pairs += [(known[k], call) for k in known if k not in keys and k[0] == keys[0][0]]
        llrs = balsas.score(pairs).values
        print(
            f"{count} voices, all others: {np.sum(llrs > np.log(100))} of {len(llrs)} above 100",
            flush=True,
        )

    pairs = []
    for _ in range(20):
        guest, *hosts = people.draw(4, returning=2)
        turns = np.array_split(
            np.concatenate([s for key in hosts for s in people.sessions[key]])[: 270 * RATE], 30
        )
        for part in np.array_split(people.sessions[guest][-1][: 30 * RATE], 8):
            turns.append(part)
        call = np.concatenate(
            [turns[i] / turns[i].std() for i in people.rng.permutation(len(turns))]
        )
        chain = draw_chain(people.rng, telephone_share=1)
        call = render(call, draw_noise(len(call), [], people.rng), chain, people.rng).samples
        pairs.append((known[guest], (call, RATE)))
    llrs = np.sort(balsas.score(pairs).values)
    print(f"A tenth of a five-minute call: llrs {llrs.round(1).tolist()}")


def hours(arguments, people):
    """Each of twenty people keeps one session's microphone, and its words come round again."""
    voices = [own[0] for own in people.sessions.values()][:20]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.wav") for name in ("tenth", "whole")]
        writers = [soundfile.SoundFile(file, "w", RATE, 1) for file in files]
        while writers[1].frames < 4 * 3600 * RATE:
            some = [voices[index] for index in people.rng.permutation(20)[:4]]
            minute = 0.04 * take_turns(some, 60, people.rng)[0].sum(axis=0)
            for writer in writers[writers[0].frames >= 1440 * RATE :]:
                writer.write(minute.clip(-1, 1))
        for writer, file in zip(writers, files, strict=True):
            writer.close()
            labels = file.with_suffix(".rttm")
            seconds, memory = measure([BALSAS, "diarize", file, "-o", labels], repeats=1)
            count = len({label.speaker for label in read_labels(labels)})
            print(
                f"{file.stem:6} {seconds:.1f} s, {memory:.0f} MB, {count} voices",
                flush=True,
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "'uem' was approximated")
    parts = {part.__name__: part for part in (accuracy, overlap, false_support, speed, hours)}
    arguments = parse_arguments(__doc__, parts=list(parts))
    for name in arguments.parts:
        parts[name](arguments, People(arguments.shared))
