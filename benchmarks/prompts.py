"""Prompted verification on five-digit strings, and how often a replayed recording fails."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
from common import parse_arguments
from speech import ENROLMENT_TAKES, TEST_TAKES, Digits, eer

import balsas
from balsas.audio.detector import shipped_detector
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import Band, Compute
from balsas.core.words import parse_words
from balsas.methods.registry import make_recipe
from balsas.methods.text.adapter import TextMethod
from balsas.system.voiceprint import VoiceFeatures

ALL_DIGITS = "0123456789"
KINDS = "right", "other voice", "other digits", "one digit wrong"


def write_trials(digits, folder, rounds, prompts):
    """Rows of (speaker of the known side, known, questioned, kind, text)."""
    rows = []
    for speaker in digits.speakers:
        for take in ENROLMENT_TAKES:
            said = [
                digits.say(speaker, ALL_DIGITS, [(take + i) % 5], (0.2, 0.4)) for i in range(rounds)
            ]
            soundfile.write(
                folder / f"{speaker}-{take}.wav", np.concatenate([s for s, _ in said]), 16_000
            )
    for speaker in digits.speakers:
        for number in range(prompts):
            text, name = digits.draw_text(), f"{speaker}-prompt-{number}.wav"
            soundfile.write(folder / name, *digits.say(speaker, text, TEST_TAKES))
            while (other := digits.draw_text()) == text:
                pass
            place = digits.rng.integers(5)
            near = list(text)
            near[place] = str((int(text[place]) + digits.rng.integers(1, 10)) % 10)
            claims = [
                (speaker, KINDS[0], text),
                (speaker, KINDS[2], other),
                (speaker, KINDS[3], "".join(near)),
            ]
            claims += [(rival, KINDS[1], text) for rival in digits.speakers if rival != speaker]
            rows += [
                (who, f"{who}-{number % 5}.wav", name, kind, said) for who, kind, said in claims
            ]
    lines = (f"{known} {probe} {text}\n" for _, known, probe, _, text in rows)
    (folder / "trials").write_text("".join(lines))
    return rows


def report(name, accepted, kinds, values=None):
    own = np.isin(kinds, KINDS[:2])
    figure = "" if values is None else f"{eer(values[own], kinds[own] == KINDS[0]):.2f}"
    rates = "".join(f"{100 * accepted[kinds == kind].mean():17.1f}" for kind in KINDS)
    print(f"{name:44}{figure:>7}{rates}", flush=True)


def left_out(checker, rows, folder, rounds):
    """Which trials pass the word check, with its limit set on the other five speakers alone."""
    method = make_recipe(checker).restore({}, Band.NARROW, Compute())
    heard, detector = {}, shipped_detector().expecting(parse_words(ALL_DIGITS))
    for name in {name for row in rows for name in row[1:3]}:
        if found := read_recording(as_source(folder / name), detector).distinct:
            heard[name] = VoiceFeatures({"": method.extract(found[0])}, found[0].condition)
    known = {
        name: method.enrol(heard[name].saying(tuple(ALL_DIGITS * rounds)).bands[""])
        for name in {row[1] for row in rows}
    }
    regrets = np.array([
        method.regrets(known[name], heard[probe].saying(parse_words(text)).bands[""])[0]
        if probe in heard else np.inf
        for _, name, probe, _, text in rows
    ])  # fmt: skip
    speakers, kinds = (np.array([row[column] for row in rows]) for column in (0, 3))
    passed = np.zeros(len(rows), bool)
    for speaker in np.unique(speakers):
        right, wrong = (regrets[(speakers != speaker) & (kinds == KINDS[i])] for i in (0, 2))
        limit = (np.quantile(right.clip(max=99), 0.98) + np.quantile(wrong.clip(max=99), 0.005)) / 2
        passed[speakers == speaker] = regrets[speakers == speaker] < limit
    return passed


def main():
    arguments = parse_arguments(__doc__, render=False, prompts=100)
    for rounds in (1, 3):
        print(f"\nThe ten digits said {rounds}x at enrolment; % accepted at a ratio of 1")
        print(f"{'Voice, words':44}{'EER %':>7}{''.join(f'{kind:>17}' for kind in KINDS)}")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rows = write_trials(Digits(arguments.shared, 2027), folder, rounds, arguments.prompts)
            kinds = np.array([row[3] for row in rows])
            trials, known_text = folder / "trials", ALL_DIGITS * rounds
            for voice, checker in (
                ("neural", "dtw"),
                ("neural", "hmm"),
                ("dtw", "dtw"),
                ("hmm", "hmm"),
            ):
                values = balsas.score(
                    trials, method=voice, known_text=known_text, text_method=checker
                ).values
                report(f"{voice}, {checker}", values > 0, kinds, values)
            with patch.object(TextMethod, "says_its_words", lambda *_: True):
                alone = balsas.score(trials, known_text=known_text).values
            for checker in ("dtw", "hmm"):
                passed = left_out(checker, rows, folder, rounds)
                values = np.where(passed, alone, np.nan)
                report(
                    f"neural, {checker}; each speaker left out; words only", passed, kinds, values
                )


if __name__ == "__main__":
    main()
