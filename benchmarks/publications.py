"""Both publications' experiments on our data. The scores are raw, as theirs were."""

from collections import defaultdict

import numpy as np
from common import parse_arguments
from speech import ENROLMENT_TAKES, TEST_TAKES, Digits, eer, samples_of

import balsas
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import Band, Compute
from balsas.core.parallel import map_in_order, serial_algebra
from balsas.core.speech import HOP, RATE
from balsas.formats.population import read_population
from balsas.formats.trials import read_trials
from balsas.methods.frames.front_end import usable_rows
from balsas.methods.phonetic.classifier import classifier_input
from balsas.methods.phonetic.labels import CLASSES, NON_SPEECH, Aligner, rule_labels
from balsas.methods.registry import make_recipe
from balsas.pipeline.systems import open_raw

MFCC = {"features": "mfcc", "coefficients": 13, "normalise": "none"}
FIRST = {
    "Group delay, as published": ("group-delay:published", {}),
    "MFCC-VQ": ("vq", MFCC),
    "MFCC-GMM": ("gmm", MFCC),
    "Formant and antiformant GMM": ("gmm:formants", {"features": "formants+antiformants"}),
    "Phonemic": ("phonetic-gmm:phonemic", {}),
    "Group delay, published features, pooled": ("group-delay:published", {"score": "pooled"}),
    "Group delay, our default": ("group-delay", {}),
}
ENROL_SECONDS, TEST_SECONDS = 60, 5


def top_one(values, probes, is_target):
    """The share of probes, in percent, whose best trial is a target."""
    best = {}
    for value, probe, truth in zip(np.nan_to_num(values, nan=-1e9), probes, is_target, strict=True):
        best[probe] = max(best.get(probe, (-np.inf, False)), (value, truth))
    answerable = {probe for probe, truth in zip(probes, is_target, strict=True) if truth}
    return 100 * np.mean([best[probe][1] for probe in answerable])


def fixed_phrases(shared):
    """As in RUSBASE: five phrases, three takes to enrol, and fifteen to test."""
    digits, pairs, truth = Digits(shared, 0), [], []
    for text in [digits.draw_text() for _ in range(5)]:
        known = {
            who: (
                np.concatenate([digits.say(who, text, [t])[0] for t in ENROLMENT_TAKES[:3]]),
                RATE,
            )
            for who in digits.speakers
        }
        for speaker in digits.speakers:
            for probe in [digits.say(speaker, text, [take]) for take in TEST_TAKES]:
                pairs += [(recording, probe) for recording in known.values()]
                truth += [who == speaker for who in known]
    return pairs, np.array(truth)


def group_delay_experiment(shared, work):
    pairs, truth = fixed_phrases(shared)
    clean = read_trials(work / "clean/trials.txt")
    print(f"{'':42}{'Fixed phrases':>22}{'Free text':>22}\n{'':42}{'      EER %    top 1 %' * 2}")
    for name, (method, settings) in FIRST.items():
        row = f"{name:42}"
        for trials, is_target in ((pairs, truth), (clean, np.array(clean.is_target))):
            found = balsas.score(trials, method=method, settings=settings, raw=True)
            first = top_one(found.values, found.trials.questioned, is_target)
            row += f"{eer(found.values, is_target):11.1f}{first:11.1f}"
        print(row, flush=True)


def read_sessions(folder):
    """Each session's samples, and a force-aligned class for each 10 ms: −1 where there is none."""
    aligner, parts = Aligner(), defaultdict(list)
    for utterance in read_population(folder):
        samples = samples_of(utterance.path)
        samples = samples[: len(samples) // HOP * HOP]
        labels = aligner.labels(samples, utterance.text)
        labels = np.full(len(samples) // HOP, -1) if labels is None else labels
        parts[utterance.speaker, utterance.session].append((samples, labels))
    return {key: tuple(map(np.concatenate, zip(*own, strict=True))) for key, own in parts.items()}


def cut(session, start, seconds, classifier):
    """The published features of a stretch's loud speech, and their classes from three sources."""
    samples, aligned = (
        array[rate * start : rate * (start + seconds)]
        for array, rate in zip(session, (RATE, RATE // HOP), strict=True)
    )
    recipe, rows_of, offset = make_recipe("phonetic-gmm:published"), defaultdict(list), 0
    for block in read_recording(as_source((samples, RATE))).distinct[0].blocks():
        table, heard = recipe.table(block, Band.WIDE), classifier_input(block, Band.WIDE)
        rows = usable_rows(table[: len(block.filterbank)], block)
        guessed, known = classifier.classify(heard[rows]), aligned[offset + rows]
        rows_of["frames"].append(table[rows])
        rows_of["classifier"].append(guessed)
        rows_of["rules"].append(rule_labels(block.samples, heard[:, 0])[rows])
        rows_of["alignment"].append(np.where(known < 0, guessed, known))
        offset += len(block.filterbank)
    return {name: np.concatenate(found) for name, found in rows_of.items()}


def phonetic_experiment(folder):
    def grown(**settings):
        opened = open_raw("phonetic-gmm:published", None, settings, Compute(), None)
        return opened.analyser.methods[Band.WIDE]

    sessions, classifier = read_sessions(folder), grown().sorter.classifier
    seconds = {key: len(samples) // RATE for key, (samples, _) in sessions.items()}
    enrolled = {key[0]: key for key in sorted(sessions, reverse=True) if seconds[key] >= 65}
    known = [cut(sessions[key], 0, ENROL_SECONDS, classifier) for key in enrolled.values()]
    tests = [
        (list(enrolled).index(key[0]), own, cut(sessions[key], start, TEST_SECONDS, classifier))
        for key in sessions
        if key[0] in enrolled
        for own in [key == enrolled[key[0]]]
        for start in range(ENROL_SECONDS * own, seconds[key] - TEST_SECONDS + 1, TEST_SECONDS)
    ]
    truth, same_session = (np.array([test[column] for test in tests]) for column in (0, 1))

    def errors(methods, source):
        """For each way to score the same voiceprints, in the same session and in others."""

        def features(take):
            kept = take[source] != NON_SPEECH
            return {"frames": take["frames"][kept], "labels": take[source][kept]}

        voiceprints = list(map_in_order(lambda take: methods[0].enrol(features(take)), known, None))
        row = ""
        for scorer in (method.scorer(voiceprints) for method in methods):
            wrong = np.array([scorer(features(test[2])).argmax() for test in tests]) != truth
            row += (
                f"{100 * wrong[same_session].mean():9.1f}{100 * wrong[~same_session].mean():9.1f}"
            )
        return row

    print(
        f"\n{len(known)} speakers; {same_session.sum()} tests from the enrolled session, ", end=""
    )
    print(f"{(~same_session).sum()} from others. Identification errors, %")
    print(f"{'':36}{'Mean density':>18}{'Mean log':>18}{'Clipped':>18}")
    print(f"{'':36}{'     same    other' * 3}")
    plain = [
        make_recipe("gmm", {**MFCC, "components": 20, "score": score}).restore(
            {}, Band.WIDE, Compute()
        )
        for score in ("mean-density", "density")
    ]
    print(f"{'Plain, 20 components':36}{errors(plain, 'classifier')}", flush=True)
    rows = [
        (f"Four classes, by {source}", CLASSES, source)
        for source in ("classifier", "alignment", "rules")
    ]
    for name, classes, source in rows + [(name, [name], "classifier") for name in CLASSES]:
        methods = [
            grown(classes=classes, score=s) for s in ("mean-density", "log-ratio", "clipped")
        ]
        print(f"{name:36}{errors(methods, source)}", flush=True)


def main():
    arguments = parse_arguments(__doc__, speech="eval", parts=["group-delay", "phonetic"])
    if "group-delay" in arguments.parts:
        group_delay_experiment(arguments.shared, arguments.work)
    if "phonetic" in arguments.parts:
        with serial_algebra():
            phonetic_experiment(arguments.shared / "speech" / arguments.speech)


if __name__ == "__main__":
    main()
