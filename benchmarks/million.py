"""Search in a gallery of a million synthetic voiceprints, beside FAISS and sherpa-onnx."""

import statistics
import time
from collections import defaultdict

import faiss
import numpy as np
import sherpa_onnx
from common import BALSAS, measure, parse_arguments, processor, side_by_side
from speech import crowd_speech

import balsas
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import STATISTICS, VECTOR
from balsas.core.parallel import serial_algebra
from balsas.gallery import speakers
from balsas.gallery.identification import candidates_of
from balsas.learn.vectors import unit
from balsas.system.voiceprint import VoiceFeatures

PART = "wide"
BATCH, PROBES, EXACT_SHORTLIST = 5000, 500, 2000


class Synthetic:
    """Gaussian embeddings with the spread of real speakers, and real changes between sessions."""

    def __init__(self, system, shared):
        known, probes = crowd_speech(shared)
        self.known = {
            name: system.analyse(read_recording(as_source(audio)).distinct[0])
            for name, audio in known.items()
        }
        self.probes = [(name, system.analyse(speech)) for name, speech, later in probes if later]
        self.models = [*self.known.values()]
        vectors = np.array([*map(vector_of, self.models)])
        self.mean, self.spread = vectors.mean(axis=0), np.linalg.cholesky(np.cov(vectors.T))

    def speaker(self, number):
        rng = np.random.default_rng(number)
        vector = self.mean + self.spread @ rng.standard_normal(len(self.mean))
        return like(self.models[rng.integers(len(self.models))], vector)

    def again(self, number):
        """The same speaker, changed as a real one changed from one session to another."""
        name, probe = self.probes[np.random.default_rng([number, 1]).integers(len(self.probes))]
        before, after = vector_of(self.known[name]), vector_of(probe)
        own, cosine = vector_of(self.speaker(number)), before @ after
        change = after - cosine * before
        return like(probe, cosine * own + change - change @ own * own)


def vector_of(voice):
    return voice.bands[PART][VECTOR]


def like(model, vector):
    # Another person's statistics beside this vector would look like a distortion.
    own = {name: array for name, array in model.bands[PART].items() if name != STATISTICS}
    features = {**own, VECTOR: unit(vector).astype(np.float32)}
    return VoiceFeatures({PART: features}, model.condition)


def fill(gallery, synthetic, count):
    system = gallery.system_to_be()
    gallery.make(system)
    file = {"path": "<synthetic>", "sha256": "", "words": []}
    origin = {"files": [file], "chosen": None, "seconds": 0, "added": ""}
    with gallery.database.reading() as transaction:
        held = gallery.voiceprints.state(transaction).size
    for start in range(held, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        voices = [synthetic.speaker(number) for number in numbers]
        with gallery.database.writing() as transaction:
            keys = gallery.voiceprints.add(transaction, [*map(system.enrol, voices)])
            for number, key, voice in zip(numbers, keys, voices, strict=True):
                row = speakers.save(transaction, None, f"synthetic-{number}", {}, key)
                speakers.add_take(transaction, row, speakers.Take("0", origin, voice))
            gallery.voiceprints.tend(transaction)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return 1000 * (time.perf_counter() - start), result


def approximate(flat, routes, recall):
    """For each of FAISS's approximate indexes, the mean ms at which it reaches a recall."""
    vectors, truth = flat.reconstruct_n(), flat.search(routes, 1)[1][:, 0]
    lists = 2 ** round(np.log2(2 * np.sqrt(len(vectors))))
    for kind, effort in (
        (f"IVF{lists},Flat", "nprobe={}"),
        (f"IVF{lists},PQ{flat.d // 2}x4fs,RFlat", "nprobe={},k_factor_rf=10"),
        (f"PQ{flat.d // 2}x4fs,RFlat", "k_factor_rf={}"),
        ("HNSW32", "efSearch={}"),
    ):
        index = faiss.index_factory(flat.d, kind, faiss.METRIC_INNER_PRODUCT)
        index.train(vectors[: 40 * lists])
        index.add(vectors)
        for step in range(24):
            faiss.ParameterSpace().set_index_parameters(index, effort.format(int(1.5**step)))
            spent, found = zip(*(timed(index.search, one[None], 5) for one in routes), strict=True)
            if np.mean(np.array([rows[0, 0] for _, rows in found]) == truth) >= recall:
                yield f"FAISS, {kind}", spent
                break


def main():
    arguments = parse_arguments(__doc__, render=False, speakers=1_000_000)
    arguments.work.mkdir(parents=True, exist_ok=True)
    count = arguments.speakers
    large, small = (balsas.Gallery(arguments.work / f"synthetic-{n}.db") for n in (count, 10))
    synthetic = Synthetic(large.system_to_be(), arguments.shared)
    fill(small, synthetic, 10)
    fill(large, synthetic, count)
    system, keys = large.system, []
    faiss.omp_set_num_threads(1)
    flat = faiss.IndexFlatIP(system.dimensions)
    manager = sherpa_onnx.SpeakerEmbeddingManager(system.dimensions)
    with large.database.reading() as transaction:
        for batch in large.voiceprints.batches(transaction):
            vectors = np.array([*map(system.route_of, batch.values())])
            flat.add(vectors)
            keys += batch
            for key, vector in zip(batch, vectors, strict=True):
                manager.add(str(key), vector)

    def search(query):
        """From the vector that the others get too, to five names with their exact scores."""
        return large.finder.run("auto", lambda view: candidates_of(view, view.rank(query, 5), 5))[0]

    def exactly(query):
        nearest = [keys[row] for row in flat.search(query.route[None], EXACT_SHORTLIST)[1][0]]
        best = large.finder.run("auto", lambda v: candidates_of(v, v.score(nearest, query), 1))
        return best[0][0].name

    numbers = np.random.default_rng(0).choice(count, PROBES).tolist()
    voices, times, agreed = [*map(synthetic.again, numbers)], defaultdict(list), 0
    search(system.prepare(synthetic.speaker(count)))
    for turn in np.array_split(np.arange(PROBES), 10):  # in turns, so that all meet the same load
        queries = [system.prepare(voices[i]) for i in turn]
        spent, found = zip(*(timed(search, query) for query in queries), strict=True)
        times["balsas"] += spent
        times["FAISS, exact"] += [timed(flat.search, q.route[None], 5)[0] for q in queries[:10]]
        times["sherpa-onnx"] += [timed(manager.search, q.route, 0.5)[0] for q in queries[:10]]
        agreed += sum(own[0].name == exactly(q) for own, q in zip(found, queries, strict=True))
    routes = np.array([system.prepare(voice).route for voice in voices], np.float32)
    times.update(approximate(flat, routes, agreed / PROBES))
    print(
        f"{processor()}; {count:,} synthetic voiceprints, {large.path.stat().st_size / 1e9:.1f} GB"
    )
    for name, spent in times.items():
        ratio = statistics.mean(spent) / statistics.mean(times["balsas"])
        middle = f"median {statistics.median(spent):.2f}"
        print(f"{name:32} mean {statistics.mean(spent):6.2f} ms ({middle}), {ratio:.1f}x")
    print(f"exact best match: {agreed / PROBES:.1%} of {PROBES}")

    clip = arguments.shared / "inputs/known.flac"
    commands = [[BALSAS, "identify", one.path, clip] for one in (small, large)]
    few, many = side_by_side(commands, 7)
    print(
        f"identify: {few:.2f} s among 10, {many:.2f} s among all, {measure(commands[1])[1]:.0f} MB"
    )
    for one in (small, large):
        one.identify(clip)
        added, removed = timed(one.enroll, "new", clip)[0], timed(one.remove, "new")[0]
        print(f"{one.path.name}: enrolling {added:.0f} ms, removing {removed:.0f} ms")


if __name__ == "__main__":
    with serial_algebra():
        main()
