"""A gallery's decisions on real speech: answers, error rates, prompts and the speaker tree."""

import tempfile
import time
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
from common import parse_arguments
from speech import ENROLMENT_TAKES, TEST_TAKES, Digits, crowd_speech

import balsas
from balsas.audio.source import as_source
from balsas.decisions.rates import Threshold
from balsas.store import speakers
from balsas.workflows.exhibits import analyse_file
from balsas.workflows.roles import Role

SPLITS = 500


def enrol_task(gallery, folder):
    """Each speaker's first known recording. Returns the probes from other sessions."""
    sessions = {}
    for file in sorted((folder / "known").iterdir()):
        speaker, session = file.stem.split("-")[:2]
        if sessions.setdefault(speaker, session) == session:
            gallery.enroll(speaker, file)
    probes = [
        (*file.stem.split("-")[:2], file) for file in sorted((folder / "questioned").iterdir())
    ]
    return [
        (speaker, file) for speaker, session, file in probes if sessions.get(speaker) != session
    ]


def rates(gallery, probes, enrolled, title):
    """A score depends on its pair alone, so one search of everyone serves every split."""
    system, names = gallery.system, [one.name for one in gallery.list().speakers]
    with gallery.database.reading() as transaction:
        keys = [speakers.named(transaction, name).voiceprint for name in names]
        known = [gallery.voiceprints.one(transaction, key) for key in keys]
    heard = (analyse_file(system, as_source(file), Role(False)) for _, file in probes)
    queries = [system.prepare(max(one.voices, key=speech_seconds)) for one in heard]
    scores = np.array([system.weigh(known, query).score for query in queries])
    same = np.array([[speaker == name for name in names] for speaker, _ in probes])

    @cache
    def passes(row, column, rate, comparisons):
        score_at = partial(system.score_at, known=known[column], probe=queries[row])
        score = scores[row, column]
        return score > 0 and score >= Threshold.at(rate, comparisons, 0).for_pair(score_at)

    rng, totals = np.random.default_rng(0), defaultdict(list)
    for _ in range(SPLITS):
        kept = np.flatnonzero(~np.isin(names, rng.choice(enrolled, len(enrolled) // 2, False)))
        best = kept[scores[:, kept].argmax(axis=1)]
        named = np.array([passes(row, one, 0.01, len(kept)) for row, one in enumerate(best)])
        is_in, is_right = same[:, kept].any(axis=1), named & same[np.arange(len(best)), best]
        totals["right"].append(np.where(is_in, is_right, ~named).mean())
        totals["false alarms at 1%"].append(named[~is_in].mean())
        totals["missed"].append(1 - is_right[is_in].mean())
    for rate in (0.01, 0.001):
        accepted = np.reshape(
            [passes(*pair, rate, 1) for pair in np.ndindex(same.shape)], same.shape
        )
        totals[f"false accepts at {rate:.1%}"] = accepted[~same]
        totals[f"rejected at {rate:.1%}"] = ~accepted[same]
    figures = ", ".join(f"{name} {100 * np.mean(values):.3g}%" for name, values in totals.items())
    print(f"{title}, {len(probes)} probes: {figures}", flush=True)


def speech_seconds(voice):
    return voice.condition.speech_seconds


def decisions(arguments, folder):
    for method in arguments.methods:
        for task in arguments.tasks:
            gallery = balsas.Gallery(folder / f"{method}-{task}.db", method=method)
            probes = enrol_task(gallery, arguments.work / task)
            names = [one.name for one in gallery.list().speakers]
            rates(gallery, probes, names, f"{method}, {task}")


def crowd(arguments, folder):
    system = arguments.work / "neural-without-cohort.npz"
    if not system.exists():
        balsas.train(arguments.shared / "speech/train", system, noise=arguments.shared / "noise")
    gallery = balsas.Gallery(folder / "crowd.db", system=system)
    probes = enrol_task(gallery, arguments.work / "clean")
    names = [one.name for one in gallery.list().speakers]
    gallery.import_from(arguments.shared / "speech/cohort")
    rates(gallery, probes, names, f"neural with {len(gallery.list().speakers) - len(names)} more")


def prompts(arguments, folder):
    digits, gallery = Digits(arguments.shared, 0), balsas.Gallery(folder / "digits.db")
    for speaker in digits.speakers:
        takes = [(digit, take) for digit in "0123456789" for take in ENROLMENT_TAKES[:3]]
        gallery.enroll(
            speaker, [digits.files[speaker][k] for k in takes], text=[d for d, _ in takes]
        )
    accepted = defaultdict(list)
    for speaker in digits.speakers * 15:
        other = digits.rng.choice([name for name in digits.speakers if name != speaker])
        for case, caller in ("right", speaker), ("impostor", other), ("replay", speaker):
            asked = gallery.prompt(speaker)
            text = digits.draw_text(6) if case == "replay" else asked.digits.replace(" ", "")
            reply = digits.say(caller, text, TEST_TAKES)
            accepted[case].append(gallery.verify(speaker, reply, prompt=asked.prompt).accepted)
    print("prompts accepted:", {case: f"{sum(own)}/{len(own)}" for case, own in accepted.items()})


def tree(arguments, folder):
    known, probes = crowd_speech(arguments.shared)
    names = np.random.default_rng(0).permutation(list(known)).tolist()
    for method in arguments.methods:
        gallery = balsas.Gallery(folder / f"tree-{method}.db", method=method)
        for number, name in enumerate(names):
            if number == 271:  # the rest is just under the growth that reorganises
                gallery.reorganize()
            gallery.enroll(name, known[name])
        queries = [
            gallery.system.prepare(gallery.system.analyse(speech)) for _, speech, _ in probes
        ]

        def search(way, gallery=gallery, queries=queries):
            start = time.perf_counter()
            found = [gallery.finder.run(way, lambda v, q=q: v.rank(q, 1))[0] for q in queries]
            return found, 1000 * (time.perf_counter() - start) / len(queries)

        search("exhaustive")
        truth, spent = search("exhaustive")
        print(f"{method}: {len(names)} speakers, {len(probes)} probes, exhaustive {spent:.1f} ms")
        for stage, way in ("grown", "tree"), ("reorganised", "tree"), ("with SVMs", "tree-svm"):
            if stage == "reorganised":
                gallery.reorganize()
            search(way)
            found, spent = search(way)
            agreed = np.mean([a.keys[0] == b.keys[0] for a, b in zip(found, truth, strict=True)])
            models = [one.models for one in found]
            print(
                f"  {stage}: depth {gallery.tree().depth}, agrees {agreed:.1%}, "
                f"{np.mean(models):.0f} models (at most {max(models)}), {spent:.1f} ms",
                flush=True,
            )


def main():
    parts = {part.__name__: part for part in (decisions, crowd, prompts, tree)}
    arguments = parse_arguments(
        __doc__, parts=list(parts), methods=["neural", "gmm-ubm"], tasks=["clean", "short", "phone"]
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
