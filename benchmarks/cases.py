"""Mock cases from the evaluation speech, each validated on training speech."""

import json
import shutil
import sys
import tempfile
from collections import defaultdict
from itertools import islice, product
from pathlib import Path

import numpy as np
from common import BALSAS, measure, parse_arguments, run

import balsas
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.case.disguise import explaining_shift
from balsas.core.method import Compute
from balsas.core.refusals import attempt
from balsas.formats.population import read_population
from balsas.metrics.detection import cllr
from balsas.pipeline.systems import open_system

# The tasks that give the known and the questioned side.
CONDITIONS = {
    "studio, studio": ("clean", "clean"),
    "room, call": ("phone", "phone"),
    "studio, call": ("clean", "phone"),
    "room, two voices in a call": ("phone", "dialogue"),
}


def write_case(folder, known, questioned, population, sex):
    files = {"known": known, "questioned": questioned, "population": population}
    lines = [f"{key} = {json.dumps(str(path.resolve()))}" for key, path in files.items()]
    path = Path(tempfile.mkdtemp(dir=folder), "case.toml")
    path.write_text("\n".join(['title = "Mock"', f'filter = {{ sex = "{sex}" }}', *lines]))
    return path


def finding_of(folder, pair, population, sex):
    """None if the case is refused with an error."""
    case = write_case(folder, *pair, population, sex)
    result = attempt(lambda path: balsas.run_case(path, path.with_name("result")), case)
    shutil.rmtree(case.parent)
    found = result.findings[0] if result else None
    flags = [one.code for one in found.flags] if found else "refused"
    print(f"  {pair[0].name} {pair[1].name}: {found and found.llr} {flags}", flush=True)
    return found


def sexes_of(arguments):
    parts = (read_population(arguments.shared / "speech" / one) for one in ("eval", "diverse/eval"))
    return {one.speaker: one.sex for part in parts for one in part}


def drawn(arguments, tasks, label, count, sex=None):
    """Pairs of files from a task's trials, each with its known speaker's sex.

    A pair with under 3 s of speech on a side is no case, and is passed over.
    """
    sexes, lines = sexes_of(arguments), (arguments.work / tasks[1] / "trials.txt").read_text()
    rows = [row for row in map(str.split, lines.splitlines()) if row[2] == label]
    rows = [(*row[:2], sexes[Path(row[0]).stem.split("-")[0]]) for row in rows]
    rows = [row for row in rows if sex in (None, row[2])]
    cases = (
        ([arguments.work / task / name for task, name in zip(tasks, row, strict=False)], row[2])
        for row in np.random.default_rng([*" ".join(tasks).encode()]).permutation(rows)
    )
    long = (one for one in cases if all(balsas.inspect(f).speech_seconds >= 3 for f in one[0]))
    return islice(long, count)


def mock_cases(title, arguments, folder, conditions, count, population, sex=None):
    rows = []
    for tasks, label in product(conditions, ("target", "nontarget")):
        for pair, own in drawn(arguments, tasks, label, count // len(conditions) // 2, sex):
            found = finding_of(folder, pair, population, own)
            llr = np.nan if found is None or found.llr is None else found.llr
            shipped = attempt(lambda both: balsas.compare(*both), pair)
            rows.append((label == "target", llr, shipped.llr if shipped else 0))
    is_target, llrs, shipped = map(np.array, zip(*rows, strict=True))
    given = ~np.isnan(llrs)
    print(f"{title}: {(~given).sum()} of {len(llrs)} cases got no ratio")
    for name, values, kept in (
        ("the cases that got one", llrs, given),
        ("all, with no ratio as 1", np.nan_to_num(llrs), given | ~given),
        ("shipped", shipped, given | ~given),
    ):
        cost = cllr(values[kept & is_target], values[kept & ~is_target])
        worst = np.exp(np.where(is_target, -values, values)[kept].max())
        print(f"  {name}: Cllr {cost:.3f}; the most misleading ratio is {worst:.2g}", flush=True)


def audiobooks(arguments, folder):
    population = arguments.shared / "speech/train"
    mock_cases("Audiobooks", arguments, folder, CONDITIONS.values(), arguments.cases, population)


def languages(arguments, folder):
    """The population is the 40 men of any language with the most utterances in two sessions."""
    sessions = defaultdict(lambda: defaultdict(list))
    for one in read_population(arguments.shared / "speech/diverse/train"):
        if one.sex == "m" and one.traits["population"] == "languages":
            sessions[one.speaker][one.session].append(one)
    two = [sorted(own.values(), key=len)[-2:] for own in sessions.values() if len(own) > 1]
    chosen = [
        one
        for own in sorted(two, key=lambda own: len(own[0]))[-40:]
        for part in own
        for one in part
    ]
    rows = (f"{one.path.resolve()}\t{one.speaker}\t{one.session}\tm\n" for one in chosen)
    (population := Path(folder, "men.tsv")).write_text(
        "path\tspeaker\tsession\tsex\n" + "".join(rows)
    )
    mock_cases(
        "Men of many languages",
        arguments,
        folder,
        [("languages",) * 2],
        arguments.cases // 2,
        population,
        "m",
    )


def mismatches(arguments, folder):
    """Cases that must get no supporting ratio."""
    faults, count = arguments.shared / "faults/same-channel", arguments.cases // 10
    kinds = {
        "The wrong sex": [
            (pair, "mf"[sex == "m"])
            for task in ("clean", "phone")
            for pair, sex in drawn(arguments, (task, task), "target", count // 2)
        ],
        "Children against women": [
            (pair, "f") for pair, _ in drawn(arguments, ("children",) * 2, "target", count)
        ],
        "One odd channel": [
            ([one, one.with_name(one.name.replace("-a.", "-b."))], "m")
            for one in sorted(faults.glob("*-a.flac"))
        ],
    }
    for title, cases in kinds.items():
        found = [
            finding_of(folder, pair, arguments.shared / "speech/train", sex) for pair, sex in cases
        ]
        print(f"{title}: {sum(bool(one and one.llr) for one in found)} of {len(found)} got a ratio")


def disguises(arguments, folder):
    """The test alone, which bounds what a case lets through. FFmpeg shifts the voice."""
    screen, rng, missed = open_system(None, None, None, Compute(2)), np.random.default_rng(0), []
    for task in ("clean", "phone"):
        for pair, _ in drawn(arguments, (task, task), "target", arguments.cases // 2):
            factor, shifted = (
                2 ** (rng.choice([-1, 1]) * rng.uniform(2, 5) / 12),
                Path(folder, "q.wav"),
            )
            chain = f"aresample=16000,asetrate={16000 * factor:.0f},atempo={1 / factor}"
            run(["ffmpeg", "-y", "-i", pair[1], "-af", chain, "-ar", "16000", shifted])
            known, voice = (
                read_recording(as_source(one)).distinct[0] for one in (pair[0], shifted)
            )
            known, features = screen.analyse(known), screen.analyse(voice)
            is_against = screen.agreement(known, features) < 0
            missed.append(
                is_against and not explaining_shift(screen, known, [(voice, features)], 2)
            )
    print(
        f"Shifted by 2 to 5 semitones: {sum(missed)} of {len(missed)} stay in the suspect's favour"
    )


def speed(arguments, folder):
    population, tasks = arguments.shared / "speech/train", arguments.work / "population"
    if not tasks.exists():
        run([sys.executable, arguments.shared / "bench/make_tasks.py", population, tasks])
    men = {one.speaker for one in read_population(population) if one.sex == "m"}
    lines = (tasks / "phone/trials.txt").read_text().splitlines(keepends=True)
    own = [line for line in lines if line.split("/")[1].split("-")[0] in men]
    (tasks / "phone/men.txt").write_text("".join(own))
    pair = (arguments.work / "phone/trials.txt").read_text().split()[:2]
    case = write_case(folder, *(arguments.work / "phone" / name for name in pair), population, "m")
    scoring, _ = measure([BALSAS, "score", tasks / "phone/men.txt", "--exact"], 1)
    seconds, peak = measure([BALSAS, "case", "run", case, "-o", case.with_name("result")], 1)
    print(
        f"case {seconds:.1f} s and {peak:.0f} MB; score {scoring:.1f} s; {seconds / scoring:.2f}x"
    )


def main():
    parts = {one.__name__: one for one in (speed, audiobooks, languages, mismatches, disguises)}
    arguments = parse_arguments(__doc__, parts=list(parts), cases=40)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](arguments, folder)


if __name__ == "__main__":
    main()
