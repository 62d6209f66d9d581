"""Live calls at 8 kHz: error rates over whole calls, takeovers, and how many calls keep up."""

import io
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from common import parse_arguments

import balsas
from balsas.audio.decoding import read_mono
from balsas.audio.source import as_source
from balsas.backend.thresholds import Threshold
from balsas.core.parallel import map_in_order, serial_algebra
from balsas.core.refusals import attempt
from balsas.core.speech import RATE
from balsas.formats.population import read_population
from balsas.gallery import speakers
from balsas.live import claim
from balsas.live.extraction import Extractor
from balsas.live.pieces import PieceCutter
from balsas.live.samples import ByteDecoder, Format


def mulaw(samples):
    file, narrow = io.BytesIO(), soxr.resample(samples, RATE, 8000)
    soundfile.write(file, 0.5 * narrow / np.abs(narrow).max(), 8000, "ULAW", format="RAW")
    return file.getvalue()


def joined(utterances, seconds):
    clips, length = [], 0
    for one in utterances:
        if length < seconds * RATE:
            clips.append(read_mono(as_source(one.path)))
            length += len(clips[-1])
    return np.concatenate(clips)[: int(seconds * RATE)]


def people_of(arguments, population):
    """For each speaker: the sex, the utterances to enrol, and those of each call."""
    is_diverse = population != "audiobooks"
    found = defaultdict(lambda: defaultdict(list))
    for one in read_population(
        arguments.shared / "speech" / ("diverse/" * is_diverse + arguments.split)
    ):
        if not is_diverse:
            found[one.speaker][one.session].append(one)
        elif one.traits["population"] == population:
            found[one.speaker][one.traits["side"] != "known"].append(one)
    groups = {
        name: [own[key] for key in sorted(own)] for name, own in found.items() if len(own) > 1
    }
    chosen = sorted(groups, key=lambda name: -len(groups[name][1]))[:40]
    return {name: (groups[name][0][0].sex, groups[name][0], groups[name][1:]) for name in chosen}


def enrolled(path, people):
    gallery = balsas.Gallery(path)
    for name, (_, known, _) in people.items():
        attempt(partial(gallery.enroll, name), (joined(known, 30), RATE))
    return gallery, [one.name for one in gallery.list().speakers]


def follow(gallery, name, content):
    return list(gallery.listen([content], name, encoding="mulaw"))


def impostors_accepted(gallery, names, rates, content):
    """For each rate, the names that a call would ever be accepted as. It is analysed once."""
    system, extracts, accepted = gallery.system, [], {rate: set() for rate in rates}
    extractor, samples = Extractor(system), ByteDecoder(Format("mulaw", 8000, 1)).feed(content)
    with gallery.database.reading() as transaction:
        view = gallery.finder.view(transaction)
        keys = {speakers.named(transaction, name).voiceprint: name for name in names}
        for piece in PieceCutter(system.detector).feed(samples[:, 0], is_last=True):
            extracts.append(extractor.extract(piece))
            probe = system.prepare(extractor.features(extracts))
            ranking = view.score(list(keys), probe)
            for key, score in zip(ranking.keys.tolist(), ranking.scores, strict=True):
                for rate in rates if score > 0 else ():  # no threshold is lower
                    strangers = view.strangers(probe, key)
                    if Threshold.at(
                        rate, claim.INDEPENDENT_LOOKS, system.own.tail, strangers
                    ).accepts(score):
                        accepted[rate].add(keys[key])
    return accepted


def decisions(arguments, folder):
    for population in arguments.populations:
        people = people_of(arguments, population)
        gallery, names = enrolled(folder / f"{population}.db", people)

        def measure(call, gallery=gallery, names=names, people=people):
            name, content = call[0], mulaw(joined(call[1], 60))
            rivals = [one for one in names if one != name and people[one][0] == people[name][0]]
            false = impostors_accepted(gallery, rivals, (0.01, 0.001), content)
            updates = follow(gallery, name, content)
            when = min(
                (one.speech_seconds for one in updates if one.decision == "accepted"),
                default=np.inf,
            )
            whole = attempt(partial(gallery.verify, name, encoding="mulaw"), content)
            gap = updates[-1].llr - whole.llr if whole and updates[-1].llr is not None else np.nan
            is_alerted = any(one.kind == "speaker_changed" for one in updates[-1].alerts)
            return len(rivals), len(false[0.01]), len(false[0.001]), when, gap, is_alerted

        calls = [(name, own) for name in names for own in people[name][2]]
        rivals, often, seldom, when, gaps, alerted = np.array([*map_in_order(measure, calls, 2)]).T
        print(
            f"{population}, {len(calls)} calls: of {rivals.sum():.0f} impostors' calls, "
            f"{often.sum() / rivals.sum():.2%} are accepted at 1% and "
            f"{seldom.sum() / rivals.sum():.2%} at 0.1%; "
            f"{np.isfinite(when).mean():.0%} of true callers are accepted, "
            f"{np.mean(when <= 3):.0%} within 3 s; {np.sqrt(np.nanmean(gaps**2)):.2f} from verify; "
            f"{alerted.sum():.0f} false alerts of a change",
            flush=True,
        )


def takeovers(arguments, folder):
    people, rng = people_of(arguments, "audiobooks"), np.random.default_rng(0)
    gallery, names = enrolled(folder / "audiobooks.db", people)
    pairs = [
        (
            name,
            rng.choice([one for one in names if one != name and people[one][0] == people[name][0]]),
            rng.uniform(10, 14),
        )
        for name in names * 2
    ]

    def delay(pair):
        first, second = joined(people[pair[0]][2][0], pair[2]), joined(people[pair[1]][2][0], 14)
        content = mulaw(np.r_[first / first.std(), second / second.std()])
        updates = follow(gallery, pair[0], content)
        before = follow(gallery, pair[0], content[: len(first) // 2])[-1]
        if not any(one.decision == "accepted" and one.seconds <= pair[2] for one in updates):
            return np.nan
        alerted = (one for one in updates if one.alerts and one.seconds > pair[2])
        return min((one.speech_seconds - before.speech_seconds for one in alerted), default=np.inf)

    delays = np.array([*map_in_order(delay, pairs, 2)])
    delays = delays[~np.isnan(delays)]
    print(
        f"Of {len(delays)} takeovers, {np.mean(delays <= 6):.0%} are flagged within 6 s of speech"
    )


def capacity(arguments, folder):
    """Calls that two cores follow in real time, from the time that some take at full speed."""
    import sherpa_onnx

    people = people_of(arguments, "audiobooks")
    gallery, names = enrolled(folder / "audiobooks.db", people)
    calls = [(name, mulaw(joined(people[name][2][0], 20))) for name in names]
    model = str(arguments.shared / "models/campplus.onnx")
    peer = sherpa_onnx.SpeakerEmbeddingExtractor(
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=model, num_threads=1)
    )

    def theirs(call):
        samples = Format("mulaw", 8000, 1).decode(call[1])[:, 0]
        for end in range(8000, len(samples) + 1, 8000):
            (stream := peer.create_stream()).accept_waveform(8000, samples[:end])
            stream.input_finished()
            peer.compute(stream)

    def ours(call):
        chunks = (call[1][start : start + 160] for start in range(0, len(call[1]), 160))
        list(gallery.listen(chunks, call[0], encoding="mulaw"))

    rates = []
    for work, some in (theirs, calls[:4]), (ours, calls):
        start = time.perf_counter()
        list(map_in_order(work, some, 2))
        rates.append(sum(len(one[1]) for one in some) / 8000 / (time.perf_counter() - start))
    print(f"Calls: the peer {rates[0]:.1f}, Balsas {rates[1]:.1f}; {rates[1] / rates[0]:.1f}x")


def main():
    parts = {one.__name__: one for one in (decisions, takeovers, capacity)}
    populations = ["audiobooks", "languages", "children", "accented", "emotional"]
    arguments = parse_arguments(
        __doc__, render=False, parts=list(parts), populations=populations, split="eval"
    )
    with tempfile.TemporaryDirectory() as folder, serial_algebra():
        for name in arguments.parts:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
