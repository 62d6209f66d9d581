"""A gallery's decisions on real speech: answers, error rates and the speaker tree."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import DIVERSE, parse_arguments
from speech import crowd_speech

import balsas
from balsas.audio.source import as_source
from balsas.backend.tail import Strangers
from balsas.backend.thresholds import Threshold
from balsas.core.parallel import map_in_order
from balsas.core.refusals import attempt
from balsas.gallery import speakers
from balsas.pipeline.exhibits import open_file
from balsas.pipeline.roles import Part, Role
from balsas.store.search import SAMPLE

SPLITS = 200


def enrol_task(gallery, folder):
    """Each speaker's first known recording. Returns the probes from other sessions."""
    sessions = {}
    for file in sorted((folder / "known").iterdir()):
        speaker, session = file.stem.split("-")[:2]
        if speaker not in sessions and attempt(partial(gallery.enroll, speaker), file):
            sessions[speaker] = session
    probes = [
        (*file.stem.split("-")[:2], file) for file in sorted((folder / "questioned").iterdir())
    ]
    return [
        (speaker, file) for speaker, session, file in probes if sessions.get(speaker) != session
    ]


class Scores:
    """A score depends on its pair alone, so one search of everyone serves every smaller gallery."""

    def __init__(self, gallery, probes):
        system, self.names = gallery.system, [one.name for one in gallery.list().speakers]
        with gallery.database.reading() as transaction:
            keys = [speakers.named(transaction, name).voiceprint for name in self.names]
            known = [gallery.voiceprints.one(transaction, key) for key in keys]

        def hear(source):
            return open_file(system, source, Role(Part.QUESTIONED)).analyse()

        heard = map_in_order(lambda probe: attempt(hear, as_source(probe[1])), probes, None)
        voices = [(who, one) for (who, _), one in zip(probes, heard, strict=True) if one]
        queries = [system.prepare(max(one.features, key=speech_seconds)) for _, one in voices]
        self.tail = system.own.tail
        self.probes = np.array([system.score(known, query).score for query in queries])
        self.among = np.array([system.score(known, system.as_probe(one)).score for one in known])
        self.same = np.array([[who == name for name in self.names] for who, _ in voices])

    def passes(self, row, column, kept, rate, comparisons):
        """As `verify` and `identify` decide, in a gallery of the `kept` columns."""
        if (score := self.probes[row, column]) < 0:  # no threshold is lower
            return False
        others = np.setdiff1d(kept[:: -(-len(kept) // SAMPLE)], column)
        strangers = Strangers(self.probes[row, others], self.among[column, others])
        return Threshold.at(rate, comparisons, self.tail, strangers).accepts(score)

    def verified(self, kept, rate):
        """The shares of impostors who are accepted, and of true callers who are not."""
        rows, same = range(len(self.probes)), self.same[:, kept]
        accepted = np.array([[self.passes(r, one, kept, rate, 1) for one in kept] for r in rows])
        return accepted[~same].mean(), 1 - accepted[same].mean()

    def identified(self, kept):
        """At 1%: the shares of strangers who get a name, and of the enrolled who are missed."""
        best = kept[self.probes[:, kept].argmax(axis=1)]
        named = np.array([self.passes(r, one, kept, 0.01, len(kept)) for r, one in enumerate(best)])
        is_in, is_right = self.same[:, kept].any(axis=1), self.same[np.arange(len(best)), best]
        return named[~is_in].mean(), 1 - (named & is_right)[is_in].mean()


def rates(scores, optional, title):
    """`optional` names those whom a gallery may lack; the rest are always in it."""
    rng, everyone = np.random.default_rng(0), np.arange(len(scores.names))
    drawn = [rng.permutation(everyone[np.isin(scores.names, optional)]) for _ in range(SPLITS)]
    halves = [np.setdiff1d(everyone, order[: len(order) // 2]) for order in drawn]
    fives = [order[:5] for order in drawn]
    for size, verifying, identifying in ("all", [everyone], halves), ("5", fives, fives):
        columns = []
        for rate in (0.01, 0.001):
            accepts, rejects = np.nanmean(
                [scores.verified(kept, rate) for kept in verifying], axis=0
            )
            columns.append(f"at {rate:.1%} false accepts {accepts:.3%}, rejects {rejects:.1%}")
        alarms, misses = np.nanmean([*map(scores.identified, identifying)], axis=0)
        columns.append(f"false alarms {alarms:.2%}, missed {misses:.1%}")
        print(f"{title}, {size} of {len(everyone)}: {'; '.join(columns)}", flush=True)


def speech_seconds(voice):
    return voice.condition.speech_seconds


def decisions(arguments, folder):
    for method in arguments.methods:
        for task in arguments.tasks:
            gallery = balsas.Gallery(folder / f"{method}-{task}.db", method=method)
            probes = enrol_task(gallery, arguments.work / task)
            names = [one.name for one in gallery.list().speakers]
            rates(Scores(gallery, probes), names, f"{method}, {task}")


def crowd(arguments, folder):
    system = arguments.work / "neural-without-cohort.npz"
    if not system.exists():
        balsas.train(arguments.shared / "speech/train", system, noise=arguments.shared / "noise")
    gallery = balsas.Gallery(folder / "crowd.db", system=system)
    probes = enrol_task(gallery, arguments.work / "clean")
    names = [one.name for one in gallery.list().speakers]
    gallery.import_from(arguments.shared / "speech/cohort")
    rates(
        Scores(gallery, probes),
        names,
        f"neural with {len(gallery.list().speakers) - len(names)} more",
    )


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
    parts = {part.__name__: part for part in (decisions, crowd, tree)}
    arguments = parse_arguments(
        __doc__,
        parts=list(parts),
        methods=["neural", "gmm-ubm"],
        tasks=["clean", "short", "phone", *DIVERSE],
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
