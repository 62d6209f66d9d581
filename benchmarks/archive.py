"""Indexing and searching: precision, speed on one machine and a cluster, memory, and scale."""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import faiss
import numpy as np
import soundfile
from common import BALSAS, measure, parse_arguments, run, side_by_side
from million import BATCH, Synthetic, timed
from speech import samples_of

import balsas
from balsas.archive import recordings
from balsas.core.parallel import serial_algebra
from balsas.core.speech import RATE

LISTING = (
    "import os, sys\nfor d, _, names in os.walk(sys.argv[1]):\n"
    "    for n in names: print(n, os.path.getsize(os.path.join(d, n)))"
)


def precision(arguments, folder):
    task = arguments.work / "dialogue"
    archive = balsas.Archive(folder / "precision.db")
    calls = archive.index(task / "questioned").indexed
    talkers = {
        labels.stem: {line.split()[7] for line in labels.read_text().splitlines()}
        for labels in (task / "questioned").glob("*.rttm")
    }
    trials = {
        tuple(Path(name).stem for name in line.split()[:2]) for line in (task / "trials.txt").open()
    }
    precisions, false, expected = [], 0, 0
    for known in sorted((task / "known").iterdir()):
        speaker, found = known.stem.split("-")[0], archive.search(known, top=calls)
        ranked = [Path(hit.path).stem for hit in found.hits]
        # A call that was cut from the query's own session is too easy, and is left out.
        truth = np.array(
            [
                speaker in talkers[c]
                for c in ranked
                if speaker not in talkers[c] or (known.stem, c) in trials
            ]
        )
        if truth.any():
            precisions.append((np.cumsum(truth) / np.arange(1, len(truth) + 1))[truth].mean())
        positive = [hit for hit in found.hits if hit.llr > 0]
        false += sum(speaker not in talkers[Path(hit.path).stem] for hit in positive)
        expected += archive.search(known).expected_false_hits
    print(f"mean average precision {np.mean(precisions):.3f} over {len(precisions)} queries")
    print(f"false hits: {false}, where {expected:.0f} were expected")
    groups = [
        [talkers[Path(hit.path).stem] for hit in one.hits] for one in archive.recurring().speakers
    ]
    pure = sum(
        max(sum(name in call for call in own) for name in set().union(*own)) for own in groups
    )
    print(f"recurring: {len(groups)} groups, {pure} of their {sum(map(len, groups))} calls right")


def speed(arguments, folder):
    calls = arguments.work / "dialogue/questioned"
    files = sorted(calls.resolve().glob("*.wav"))
    known = min((arguments.work / "dialogue/known").resolve().iterdir())
    (folder / "trials").write_text("".join(f"{known} {file}\n" for file in files))
    scoring, indexing = [], []
    for number in range(2):
        scoring += side_by_side([[BALSAS, "score", folder / "trials"]], 1)
        indexing += side_by_side([[BALSAS, "index", folder / f"{number}.db", calls]], 1)
    hours = sum(soundfile.info(file).duration for file in files) / 3600
    print(f"{hours:.2f} h: score {min(scoring):.1f} s, index {min(indexing):.1f} s")


def cluster(arguments, folder):
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    (folder / "tasks").mkdir()
    for task in ("clean", "phone", "dialogue"):
        (folder / "tasks" / task).symlink_to((arguments.work / task).resolve())
    for count in (1, 2):
        with ExitStack() as stack:

            def start(*words, stack=stack):
                process = subprocess.Popen(
                    [sys.executable, "-m", "dask", *words, *local], stderr=subprocess.DEVNULL
                )
                stack.callback(process.wait)
                stack.callback(process.terminate)

            with socket.create_server(("127.0.0.1", 0)) as free:
                port = str(free.getsockname()[1])
            start("scheduler", "--port", port)
            start(
                "worker",
                address := f"tcp://127.0.0.1:{port}",
                "--nworkers",
                str(count),
                "--nthreads",
                "1",
            )
            time.sleep(4)
            command = [
                BALSAS,
                "index",
                folder / f"cluster-{count}.db",
                folder / "tasks",
                "--scheduler",
                address,
            ]
            print(f"{count} workers: {side_by_side([command], 1)[0]:.1f} s", flush=True)


def growth(arguments, folder):
    """Distinct files of under a second, and then hard links to them."""
    samples = samples_of(arguments.shared / "inputs/known.flac")[RATE : int(1.8 * RATE)]
    for count in (1000, 10_000):
        for number in range(count):
            (place := folder / f"{count}/{number // 100}").mkdir(parents=True, exist_ok=True)
            soundfile.write(place / f"{number}.wav", np.pad(samples, (0, number)), RATE)
        seconds, peak = measure([BALSAS, "index", folder / f"{count}.db", folder / str(count)], 1)
        print(f"{count} files: {seconds:.0f} s, {peak:.0f} MB in the largest process", flush=True)
    for number, file in enumerate(sorted((folder / "10000").rglob("*.wav")) * 9):
        (place := folder / f"10000/links/{number // 100}").mkdir(parents=True, exist_ok=True)
        os.link(file, place / f"{number}.wav")
    run(again := [BALSAS, "index", folder / "10000.db", folder / "10000"])
    listings = [sys.executable, "-c", LISTING, folder / "10000"], ["ls", "-lR", folder / "10000"]
    spent = side_by_side([again, *listings], 3)
    print(
        "100,000 unchanged: {:.2f} s; listing takes {:.2f} s in Python, {:.2f} s by ls".format(
            *spent
        )
    )


def scale(arguments, folder):
    archive = balsas.Archive(arguments.work / f"synthetic-archive-{arguments.voices}.db")
    archive.make(system := archive.system_to_be())
    synthetic = Synthetic(system, arguments.shared)
    with archive.database.reading() as transaction:
        held = archive.voiceprints.state(transaction).size
    voice = recordings.DiarizedSpeaker("voice-1", 0, 20, [(n, n + 0.5) for n in range(20)])
    for start in range(held, arguments.voices, BATCH):
        made = [system.enrol(synthetic.speaker(number)) for number in range(start, start + BATCH)]
        with archive.database.writing() as transaction:
            for key in archive.voiceprints.add(transaction, made):
                content = recordings.add_content(transaction, f"{key:064}", key, 30, None, None)
                recordings.put_file(transaction, f"/synthetic/{key}", (0, 0), content)
                recordings.add_voice(transaction, key, content, voice)
            archive.voiceprints.tend(transaction)
    flat, keys = faiss.IndexFlatIP(system.dimensions), []
    with archive.database.reading() as transaction:
        for batch in archive.voiceprints.batches(transaction):
            flat.add(np.array([*map(system.route_of, batch.values())]))
            keys += batch
    numbers = np.random.default_rng(0).choice(arguments.voices, 300).tolist()
    queries = [system.prepare(synthetic.again(number)) for number in numbers]
    archive.find(queries[0], 1)
    exact = [timed(flat.search, query.route[None], 2000) for query in queries]
    truth = [
        archive.finder.run("auto", lambda v, q=q, r=rows: v.score([keys[i] for i in r[0]], q))[
            0
        ].keys[0]
        for q, (_, (_, rows)) in zip(queries, exact, strict=True)
    ]
    print(f"The file has {archive.path.stat().st_size / 1e9:.1f} GB")
    for top, count in (1, 300), (10, 300), (None, 5):
        spent, found = zip(
            *(timed(archive.find, query, top) for query in queries[:count]), strict=True
        )
        agreed = np.mean(
            [one.hits[0].path.endswith(f"/{key}") for one, key in zip(found, truth, strict=False)]
        )
        hits = statistics.mean(len(one.hits) for one in found)
        print(
            f"top {top}: {statistics.mean(spent):.1f} ms, {hits:.0f} hits, exact best {agreed:.1%}"
        )


def main():
    parts = {part.__name__: part for part in (precision, speed, cluster, growth, scale)}
    arguments = parse_arguments(__doc__, parts=list(parts), voices=1_000_000)
    faiss.omp_set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, serial_algebra():
        for name in arguments.parts:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
