"""Prompted digits: the replies that `verify` accepts, and the enrolments that `enroll` refuses."""

import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import soxr
from common import parse_arguments
from speech import ENROLMENT_TAKES, TEST_TAKES, Digits

import balsas
from balsas.audio.source import as_source
from balsas.formats.population import read_population
from balsas.gallery.takes import analyse_together, held_takes
from balsas.gallery.verification import worded_enrolment
from balsas.methods.text.digits import MOST_DIGIT_REGRET, digit_regrets
from balsas.pipeline.exhibits import open_file
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.word_check import with_word_check

TEN = "0123456789"
PAUSES = 0.2, 0.4  # at enrolment
# The sample rate at which white noise is added. The digits themselves were recorded at 8 kHz.
NOISES = {"wide": 16_000, "narrow": 8_000, "none": None}
SNR_DB = 30
WRONG_CLAIMS = 2  # for each reply
TUNED_WRONG_SHARE = 0.05


def say(digits, noise, *what):
    samples, rate = digits.say(*what)
    if not (wanted := NOISES[noise]):
        return samples, rate
    level = samples[samples != 0].std() * 10 ** (-SNR_DB / 20)
    samples = soxr.resample(samples, rate, wanted)
    return samples + level * digits.rng.standard_normal(len(samples), np.float32), wanted


def with_one_wrong(words, rng):
    place = rng.integers(len(words))
    return (
        *words[:place],
        str((int(words[place]) + rng.integers(1, 10)) % 10),
        *words[place + 1 :],
    )


def trials(arguments, digits, noise, gallery):
    """Each reply goes through `verify`, and its features then serve the false claims."""
    system, known = with_word_check(gallery.system_to_be(), arguments.checker), {}
    for speaker in digits.speakers:
        for take in ENROLMENT_TAKES:
            name = f"{speaker} {take}"
            gallery.enroll(name, say(digits, noise, speaker, TEN, [take], PAUSES), text=TEN)
            known[name] = worded_enrolment(system, held_takes(gallery, name), tuple(TEN))
    found = defaultdict(list)
    for number in range(arguments.prompts):
        for speaker in digits.speakers:
            name = f"{speaker} {number % len(ENROLMENT_TAKES)}"
            # Drawn here, as `prompt` would draw them, so that a run can be repeated.
            words = tuple(map(str, digits.rng.permutation(10)[: arguments.length]))
            reply = say(digits, noise, speaker, words, TEST_TAKES)
            result = gallery.verify(name, reply, text="".join(words), text_method=arguments.checker)
            caller = open_file(system, as_source(reply), Role(Part.CALLER, words))
            voice = caller.analyse().features[0]
            rivals = [own for other, own in known.items() if not other.startswith(speaker)]
            *impostors, score = system.voice.score(
                [*rivals, known[name]], system.prepare(voice), system.shift
            ).score
            claims = [words, *(with_one_wrong(words, digits.rng) for _ in range(WRONG_CLAIMS))]
            own, checker = known[name].text, system.checker
            if examples := checker.recipe.kept_examples(own):
                regrets = [digit_regrets(examples, voice.text["frames"], c).max() for c in claims]
                found["regrets"].append(regrets)
                passes = np.less(regrets[1:], MOST_DIGIT_REGRET)
            else:
                passes = [checker.says_its_words(own, voice.saying(c).text) for c in claims[1:]]
            found["speaker"].append(speaker)
            found["reason"].append(result.reason or "accepted")
            found["voice"].append(score >= result.threshold and result.reason != "replayed")
            found["wrong"].append(passes)
            found["impostors"].append(np.subtract(impostors, result.threshold))
    return {name: np.array(values) for name, values in found.items()}


def left_out(found):
    """Which claims pass, with the digit check's limit set on the other five speakers alone."""
    limits = {
        speaker: np.quantile(found["regrets"][found["speaker"] != speaker, 1:], TUNED_WRONG_SHARE)
        for speaker in set(found["speaker"])
    }
    passes = found["regrets"] < np.array([[limits[speaker]] for speaker in found["speaker"]])
    return passes & found["voice"][:, None]


def replies(arguments, folder):
    for noise in arguments.noises:
        gallery = balsas.Gallery(folder / f"{noise}.db", method=arguments.method)
        found = trials(arguments, Digits(arguments.shared, 2027), noise, gallery)
        reasons = zip(*np.unique(found["reason"], return_counts=True), strict=True)
        wrong, margins = found["wrong"] & found["voice"][:, None], found["impostors"]
        print(f"Noise {noise}: {', '.join(f'{count} {reason}' for reason, count in reasons)}")
        print(f"  one digit wrong: {wrong.mean():.1%}; by words alone {found['wrong'].mean():.1%}")
        print(
            f"  impostors, by voice alone: {(margins >= 0).sum()} of {margins.size}; "
            f"the nearest is {margins.max():+.1f} from the threshold"
        )
        if "regrets" in found:
            passes = left_out(found)
            print(f"  left out: right {passes[:, 0].mean():.1%}, wrong {passes[:, 1:].mean():.1%}")


def enrolments(arguments, folder):
    digits, gallery = Digits(arguments.shared, 2028), balsas.Gallery(folder / "e.db", method="vq")
    system, refused = gallery.system_to_be(), defaultdict(list)

    def enrol(case, audio, held=()):
        known = [(as_source(audio), Role(Part.KNOWN, tuple(TEN)))]
        try:
            ((take, _),) = analyse_together(system, known, held, 1, force=False)
        except balsas.InputError:
            take = None
        refused[case].append(take is None)
        return take

    for speaker in digits.speakers:
        for take in ENROLMENT_TAKES:
            spoken = partial(say, digits, [*NOISES][take % len(NOISES)], speaker)
            first = enrol("true, first take", spoken(TEN, [take], PAUSES))
            enrol("true, pauses of 20 to 200 ms", spoken(TEN, TEST_TAKES))
            enrol("true, no pauses", spoken(TEN, TEST_TAKES, (0, 0)))
            for text in TEN[:7], TEN[:9], f"{TEN}4":
                enrol(f"{len(text)} digits", spoken(text, TEST_TAKES, PAUSES))
            swapped, places = np.array([*TEN]), digits.rng.permutation(10)[:2]
            swapped[places] = swapped[places[::-1]]
            for case, text in [("true", TEN), ("two digits swapped", swapped)] if first else []:
                enrol(f"{case}, second take", spoken(text, TEST_TAKES, PAUSES), [first])
    free = read_population(arguments.shared / "speech/diverse/eval")
    for row in digits.rng.permutation(len(free))[:60]:
        enrol("a sentence", free[row].path)
    for case, own in refused.items():
        print(f"Refused as the ten digits: {sum(own)} of {len(own)}, {case}")


def main():
    parts = {part.__name__: part for part in (replies, enrolments)}
    arguments = parse_arguments(
        __doc__,
        render=False,
        parts=list(parts),
        noises=list(NOISES),
        prompts=18,
        length=10,
        method="neural",
        checker="dtw",
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
