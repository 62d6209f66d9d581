"""Damaged copies of every kind of input, through the commands that read them.

`python tests/fuzzing.py 10000` prints each traceback, hang and non-finite result, and their count.
"""

import csv
import io
import json
import logging
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

import openpyxl

import balsas
from balsas.case.case_file import read_case
from balsas.formats.labels import read_labels
from balsas.formats.population import read_population
from balsas.formats.trials import read_trials
from balsas.gallery.rosters import read_roster
from balsas.methods.neural.description import read_description
from balsas.parameters import parameter_file
from balsas.server.job import Job, Status
from balsas.server.jobs import Jobs
from balsas.server.keys import Key
from balsas.server.limits import Limits
from support import CALL, INTERVIEW, ROOT, SHARED, samples_of, wav_bytes

MOST_SECONDS, MOST_BYTES = 30, 6 * 2**30
SHEET = "xl/worksheets/sheet1.xml"
SCRAPS = [
    b"\n",
    b"\r",
    b"\t",
    b",",
    b";",
    b'"',
    b"'",
    b"\\",
    b" ",
    b"-",
    b"nan",
    b"1e999",
    b"\0",
    b"\xff",
]
SCRAPS += [b"9" * 30, b"[", b"]", b"{", b"=", b"\xef\xbb\xbf", b"\xff\xff\xff\x7f", bytes(4), b"|"]
TRIALS = b"".join(
    b"a%d b%d %starget\n" % (i, j, b"non" * (i != j)) for i in range(3) for j in range(3)
)


def mutate(content, rng, *, keeps_length=False):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        # Headers matter most.
        place = rng.randrange(min(len(content), rng.choice([100, 1000, 10**9, 10**9])) + 1)
        scrap, kind = rng.choice([*SCRAPS, rng.randbytes(1), rng.randbytes(8)]), rng.random()
        if kind < 0.5 or keeps_length:
            content[place : place + len(scrap)] = scrap
        elif kind < 0.75:
            content[place:place] = scrap
        else:
            del content[place : place + rng.choice([1, 10, 10**9])]
    return bytes(content)


def trackers(gallery, archive):
    """Each takes a recording's path."""

    def enrol(path):
        gallery.enroll("new", path, force=True)
        return gallery.remove("new")

    return [
        balsas.inspect,
        balsas.diarize,
        lambda path: balsas.compare(CALL, path),
        lambda path: balsas.compare(path, CALL, method="gmm-ubm"),
        lambda path: balsas.compare(CALL, path, method="group-delay"),
        lambda path: balsas.score([(path, path)], exact=True),
        lambda path: gallery.verify("Jonas", path),
        gallery.identify,
        archive.search,
        enrol,
    ]


def kinds(folder):
    """For each kind of input: its share, its samples by file name, and what reads it."""
    gallery, archive = (
        kind(shutil.copy(ROOT / f"tests/fixtures/{kind.__name__.lower()}-1.db", folder), exact=True)
        for kind in (balsas.Gallery, balsas.Archive)
    )
    gallery.export(folder / "export")
    (folder / "trials").write_bytes(TRIALS)
    labels = {}
    for name in ("a.rttm", "a.TextGrid", "a.txt"):
        balsas.diarize(CALL, output=folder / name)
        labels[name] = (folder / name).read_bytes()
    audio = {f.name: f.read_bytes()[:120_000] for f in sorted((SHARED / "inputs").iterdir())}
    audio |= {f.name: f.read_bytes() for f in sorted((SHARED / "faults/timing").iterdir())}
    for name in ("call.ulaw", "joined-rate.ogg", "mono-stereo.aac", "undecodable-track.mov"):
        audio[name] = (SHARED / "faults/tracks" / name).read_bytes()
    audio |= {f"call.{kind}": audio["call.ulaw"][:30_000] for kind in ("vox", "sln16")}
    for kind in ("WAV", "RF64", "AIFF", "AU", "FLAC"):
        short = wav_bytes(samples_of(CALL)[:9000], format=kind, subtype="PCM_16")
        audio |= {f"joined.{kind}": short * 3, f"stale.{kind}": short + short[200:]}
    columns = "Nr;Start;Duration (ms);Speaker\n1;0:01,5;2000;Иван\n2;4;1500;Ольга\n"
    labels |= {"a.csv": columns.encode("cp1251"), "b.csv": columns.encode("utf-16")}
    table = b'path,speaker,session,sex,text\na.wav,"Ona, B",1,f,12\nb.wav,Jonas,2,m,open\n'
    case = b'title="a"\nknown=[{path="a",intervals=[["1:05",70]]}]\nquestioned="b"\npopulation="c"'
    case += b'\nscale=[[2,"no"],[inf,"x"]]\nfilter={sex=["m"]}'

    book = openpyxl.Workbook()
    for row in csv.reader(table.decode().splitlines()):
        book.active.append(row)
    book.save(workbook := io.BytesIO())
    with zipfile.ZipFile(workbook) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}

    def with_sheet(path):
        """Damage to a packed file only ever fails its checksum."""
        with zipfile.ZipFile(folder / "list.xlsx", "w") as repacked:
            for name, content in (parts | {SHEET: path.read_bytes()}).items():
                repacked.writestr(name, content)
        return read_roster(folder / "list.xlsx", str)

    def use(kind, call):
        return lambda path: call(kind(path, exact=True))

    def imported(path):
        (folder / "imported").unlink(missing_ok=True)
        return balsas.Gallery(folder / "imported", exact=True).import_from(path)

    stores = [
        use(balsas.Gallery, call)
        for call in (
            balsas.Gallery.check,
            balsas.Gallery.list,
            lambda g: g.identify(CALL, search="tree"),
            lambda g: g.remove("Jonas"),
        )
    ]
    archives = [
        use(balsas.Archive, call)
        for call in (balsas.Archive.check, balsas.Archive.list, lambda a: a.search(CALL))
    ]
    known, said = (one.read_text()[:4000] for one in sorted(SHARED.glob("transcripts/me013/*"))[:2])
    rows = [*enumerate(said.splitlines())]
    timing = "00:00:01.000 --> 00:00:02.000"
    transcripts = {
        "a.txt": "".join(f"[0:01] {'AB'[at % 2]}: {line}\n" for at, line in rows),
        "a.srt": "".join(f"{at}\n{timing}\n<i>{line}</i> [laughs]\n\n" for at, line in rows),
        "a.vtt": "WEBVTT" + "".join(f"\n\n{timing}\n<v Ona>{line}" for _, line in rows),
        "a.TextGrid": '"ooTextFile" "TextGrid" 0 9 <exists> 1 '
        f'"IntervalTier" "a" 0 9 1 0 9 "{said}"',
    }
    balsas.Keys(folder / "keyed").add("ivr", "verify")
    for name in ("v.npz", "v.ark"):
        balsas.embed([CALL, INTERVIEW], folder / name, exact=True)
    (folder / "job").mkdir()
    Job(status := Status("0a", kind="case", expires="9"), "ivr", folder / "job").save(status)
    description = b'model = "a.onnx"\ninput = "waveform"\nrate = 8000\nbins = 64\noutput = 0'
    gallery.watch("fraud", ["Jonas"])
    streams = {"ulaw": audio["call.ulaw"][:40_000], "wav": wav_bytes(samples_of(CALL))}

    def followed(path, **format):
        content = path.read_bytes()
        chunks = [content[start : start + 777] for start in range(0, len(content), 777)]
        return [*gallery.listen(chunks, "Jonas", **format)][-1]

    def resumed(path):
        (folder / "jobs/0a").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / "jobs/0a")
        with closing(Jobs(folder / "jobs", Limits(), lambda job: balsas.inspect(CALL))) as jobs:
            jobs.sweep()
            jobs.visible_to(Key("ivr", ("search",)))

    def scored(path):
        return balsas.score([("call", "interview")], embeddings=path, raw=path.suffix == ".ark")

    scores = TRIALS.replace(b"nontarget", b"-1.5").replace(b"target", b"2e0")
    return {
        "audio": (25, audio, trackers(gallery, archive)),
        "trials": (12, {"list": TRIALS}, [lambda path: read_trials(path) and None]),
        "scores": (
            10,
            {"scores": scores},
            [lambda path: balsas.evaluate(folder / "trials", scores=path)],
        ),
        "labels": (
            18,
            labels,
            [*[read_labels] * 15, lambda path: balsas.compare(CALL, CALL, known_labels=path)],
        ),
        "table": (
            15,
            {"list.csv": table, "list.xlsx": workbook.getvalue()},
            [read_population, lambda path: read_roster(path, str)],
        ),
        "transcript": (
            8,
            {name: text.encode() for name, text in transcripts.items()},
            [
                lambda path: balsas.compare(known.encode(), path, method="word-frequency"),
                lambda path: balsas.score([(path, known.encode())], method="word-frequency"),
            ],
        ),
        "stream": (
            6,
            streams,
            [followed, *(partial(followed, encoding=one) for one in ("mulaw", "s16le", "f32le"))],
        ),
        "keys": (
            4,
            {"g.keys.json": (folder / "keyed.keys.json").read_bytes()},
            [lambda path: balsas.Keys(path.with_name("g")).list()],
        ),
        "job": (4, {"job.json": (folder / "job/job.json").read_bytes()}, [resumed]),
        "vectors": (
            6,
            {one.name: one.read_bytes() for one in sorted(folder.glob("v.*"))},
            [scored],
        ),
        "description": (4, {"a.toml": description}, [read_description]),
        "sheet": (4, {"sheet.xml": parts[SHEET]}, [with_sheet]),
        "case": (10, {"case.toml": case}, [read_case]),
        "gallery": (4, {"g": gallery.path.read_bytes()}, stores),
        "archive": (3, {"a": archive.path.read_bytes()}, archives),
        "export": (1, {"e": (folder / "export").read_bytes()}, [imported]),
        "system": (
            2,
            {"s": parameter_file("vq").read_bytes()},
            [lambda path: balsas.compare(CALL, CALL, system=path)],
        ),
    }


def hang(*_):
    raise AssertionError("no answer in time")


def main(count, first=0):
    os.environ["BALSAS_MODEL"] = str(SHARED / "models/campplus.onnx")
    os.environ["BALSAS_SEGMENTATION"] = str(SHARED / "models/segmentation.onnx")
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGALRM, hang)
    warnings.simplefilter("error", RuntimeWarning)
    logging.disable(logging.WARNING)
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        (spoilt := Path(folder, "spoilt")).mkdir()
        every = kinds(Path(folder))
        for seed in range(first, first + count):
            rng = random.Random(seed)
            (kind,) = rng.choices([*every], [share for share, *_ in every.values()])
            name, content = rng.choice([*every[kind][1].items()])
            if kind in ("gallery", "archive"):  # most of such a file is its system
                cut = rng.choice([0, len(content) - 30_000, rng.randrange(100_000)])
                content = (
                    content[:cut]
                    + mutate(content[cut:][:30_000], rng, keeps_length=True)[:30_000]
                    + content[cut + 30_000 :]
                )
            else:
                content = mutate(content, rng)
            (path := spoilt / name).write_bytes(content)
            signal.alarm(MOST_SECONDS)
            try:
                if hasattr(result := rng.choice(every[kind][2])(path), "to_dict"):
                    json.dumps(result.to_dict(), allow_nan=False)
                outcomes["answered"] += 1
            except balsas.BalsasError:
                outcomes["refused"] += 1
            except Exception:
                outcomes["failed"] += 1
                print(seed, kind, name, *traceback.format_exc(-2).splitlines()[1:], sep="\n  ")
            signal.alarm(0)
            path.unlink()
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
