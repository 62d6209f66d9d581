"""One table: each feature through each interface, at two sizes.

Only a feature that runs the network on all its audio is set beside the peer, which does so too.
"""

import os
import sys
import tempfile
import time
from functools import cache, partial
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import sherpa_onnx
import soundfile
from common import BALSAS, parse_arguments, processor, run
from server import TOKEN, started
from speech import samples_of

import balsas
from balsas.core.speech import RATE
from balsas.methods.registry import NAMES, make_recipe, needs_text

SIZES = 1, 10  # of 30 s of audio, or of so many files, speakers or trials
FILES, TRIALS = 10, 20_000


def least_time(work, repeats=2):
    """The first run also fills caches."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def make_inputs(shared, folder, size):
    folder.mkdir()
    own = [*map(samples_of, sorted((shared / "speech/eval/121").rglob("*.opus")))]
    speech, enrolled = np.split(np.concatenate(own), [-20 * RATE])
    soundfile.write(folder / "enrolled.wav", enrolled, RATE)
    soundfile.write(folder / "talk.wav", np.resize(speech, size * 30 * RATE), RATE)
    (folder / "talk.txt").write_text("talk.wav talk.wav")
    (folder / "files").mkdir()
    clips = sorted((shared / "speech/cohort").glob("*.opus"))[: size * FILES]
    for clip in clips:
        soundfile.write(folder / f"files/{clip.stem}.wav", samples_of(clip), RATE)
    (folder / "files.txt").write_text(
        "".join(f"files/{clips[0].stem}.wav files/{c.stem}.wav\n" for c in clips)
    )
    rows = [(f"k{n // 200} q{n % 200}", n // 200 % 50 == n % 50) for n in range(size * TRIALS)]
    values = np.random.default_rng(0).normal([4 * same for _, same in rows])
    (folder / "trials").write_text(
        "".join(f"{pair} {'non' * (not same)}target\n" for pair, same in rows)
    )
    (folder / "scores").write_text(
        "".join(f"{row[0]} {v}\n" for row, v in zip(rows, values, strict=True))
    )


def embed(extractor, *files):
    for file in files:
        stream = extractor.create_stream()
        stream.accept_waveform(RATE, soundfile.read(file, dtype="float32")[0])
        stream.input_finished()
        extractor.compute(stream)


def features(folder, known, post, extractor):
    """For each: its baseline's kind, and how each interface does it."""
    talk, files, numbers = folder / "talk.wav", folder / "files", count()
    gallery, archive = balsas.Gallery(known.with_name("g")), balsas.Archive(known.with_name("a"))

    def cli(*words):
        return partial(run, [BALSAS, *words])

    def new():
        return folder / f"{next(numbers)}.db"

    def enrol_and_remove(enrol):
        return lambda: (enrol(), gallery.remove("new"))

    peer = [sys.executable, folder.parent / "peer.py", os.environ["BALSAS_MODEL"]]
    audio = (
        partial(run, [*peer, folder / "talk.txt"]),
        partial(embed, extractor, talk),
        partial(post, "peer", audio=talk),
    )
    many = (
        partial(run, [*peer, folder / "files.txt"]),
        partial(embed, extractor, *files.iterdir()),
        None,
    )
    alone = None, None, None
    rows = {
        "inspect": (
            alone,
            cli("inspect", talk),
            partial(balsas.inspect, talk),
            partial(post, "inspect", audio=talk),
        ),
        "diarize": (
            alone,
            cli("diarize", talk),
            partial(balsas.diarize, talk),
            partial(post, "diarize", audio=talk),
        ),
        "compare": (
            audio,
            cli("compare", known, talk),
            partial(balsas.compare, known, talk),
            partial(post, "compare", known=known, questioned=talk),
        ),
        "enroll": (
            audio,
            *map(
                enrol_and_remove,
                (
                    cli("enroll", gallery.path, "new", talk),
                    partial(gallery.enroll, "new", talk),
                    partial(post, "speakers/new", audio=talk),
                ),
            ),
        ),
        "verify": (
            audio,
            cli("verify", gallery.path, "caller", talk),
            partial(gallery.verify, "caller", talk),
            partial(post, "verify", audio=talk, name="caller"),
        ),
        "identify": (
            audio,
            cli("identify", gallery.path, talk),
            partial(gallery.identify, talk),
            partial(post, "identify", audio=talk),
        ),
        "search": (
            audio,
            cli("search", archive.path, talk),
            partial(archive.search, talk),
            partial(post, "search", known=talk),
        ),
        "score": (
            many,
            cli("score", folder / "files.txt"),
            partial(balsas.score, folder / "files.txt"),
            None,
        ),
        "gallery import": (
            many,
            cli("gallery", "import", new, files),
            lambda: balsas.Gallery(new()).import_from(files),
            None,
        ),
        "index": (many, cli("index", new, files), lambda: balsas.Archive(new()).index(files), None),
        "evaluate": (
            alone,
            cli("evaluate", folder / "trials", "--scores", folder / "scores"),
            partial(balsas.evaluate, folder / "trials", scores=folder / "scores"),
            None,
        ),
    }
    for name in (name for name in NAMES[1:] if not needs_text(make_recipe(name))):
        rows[f"compare, {name}"] = (
            alone,
            None,
            partial(balsas.compare, known, talk, method=name),
            None,
        )
    return rows


def main():
    arguments = parse_arguments(__doc__, render=False)
    model = os.environ["BALSAS_MODEL"]
    threads = len(os.sched_getaffinity(0))
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=model, num_threads=threads)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("peer.py").symlink_to(
            arguments.shared.resolve() / "bench/peer.py"
        )
        for size in SIZES:
            make_inputs(arguments.shared, folder / str(size), size)
        soundfile.write(
            known := folder / "known.wav", samples_of(folder / "1/enrolled.wav")[: 4 * RATE], RATE
        )
        balsas.Gallery(folder / "g").enroll("caller", folder / "1/enrolled.wav")
        balsas.Archive(folder / "a").index(folder / "1/files")
        with (
            started(BALSAS, "serve", folder / "g", "--archive", folder / "a", "--port") as (
                port,
                _,
            ),
            started(
                sys.executable, Path(__file__).with_name("peer_server.py"), model, known, threads
            ) as (
                other,
                _,
            ),
            httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=600) as client,
        ):

            def post(route, name=None, **files):
                place = f"{other}/v1/verify" if route == "peer" else f"{port}/v1/{route}"
                uploads = {key: file.read_bytes() for key, file in files.items()}
                data = {"name": name} if name else {}
                client.post(
                    f"http://127.0.0.1:{place}", data=data, files=uploads
                ).raise_for_status()

            tables, timed = (
                [features(folder / str(size), known, post, extractor) for size in SIZES],
                cache(least_time),
            )
            print(f"{processor()}\nSeconds (speed over the peer's) at one size and ten times it\n")
            print("| Feature | Command | Python | HTTP |\n|---|---|---|---|")
            for feature in tables[0]:
                cells = []
                for column in range(3):
                    own = [
                        (table[feature][0][column], table[feature][1 + column]) for table in tables
                    ]
                    cells.append(
                        ", ".join(
                            f"{timed(ours):.2f}"
                            + (f" ({timed(base) / timed(ours):.1f}x)" if base else "")
                            for base, ours in own
                            if ours
                        )
                    )
                print(f"| {feature} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
