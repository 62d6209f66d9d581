"""Mock cases from the evaluation speech, each validated on the training speech of its sex."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import BALSAS, measure, parse_arguments, run

import balsas
from balsas.formats.population import read_population
from balsas.metrics.detection import cllr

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


def accuracy(arguments, folder):
    sexes = {one.speaker: one.sex for one in read_population(arguments.shared / "speech/eval")}
    rng, rows = np.random.default_rng(0), []
    for name, (first, second) in CONDITIONS.items():
        lines = (arguments.work / second / "trials.txt").read_text().splitlines()
        for label in ("target", "nontarget") * (arguments.cases // len(CONDITIONS) // 2):
            own = [line.split()[:2] for line in lines if line.split()[2] == label]
            known, questioned = own[rng.integers(len(own))]
            pair = arguments.work / first / known, arguments.work / second / questioned
            sex = sexes[pair[0].name.split("-")[0]]
            case = write_case(folder, *pair, arguments.shared / "speech/train", sex)
            llr = balsas.run_case(case, case.with_name("result")).llr
            rows.append((label == "target", llr or 0, balsas.compare(*pair).llr))
            print(f"{name}: {known} {questioned} {label} {llr} {rows[-1][2]:.2f}", flush=True)
    is_target, *columns = map(np.array, zip(*rows, strict=True))
    for name, llrs in zip(("case", "shipped"), columns, strict=True):
        worst = np.exp(np.where(is_target, -llrs, llrs).max())
        cost = cllr(llrs[is_target], llrs[~is_target])
        print(f"{name}: Cllr {cost:.3f} over {len(llrs)}; the most misleading ratio is {worst:.2g}")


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
    arguments = parse_arguments(__doc__, parts=["speed", "accuracy"], cases=40)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            {"speed": speed, "accuracy": accuracy}[name](arguments, folder)


if __name__ == "__main__":
    main()
