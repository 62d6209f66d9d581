"""Whole `balsas` processes beside the sherpa-onnx peer, on the same cores and files."""

import os
import sys
import tempfile
from itertools import count
from pathlib import Path

from common import BALSAS, parse_arguments, processor, run, side_by_side


def peer(arguments, trials):
    return [sys.executable, arguments.shared / "bench/peer.py", os.environ["BALSAS_MODEL"], trials]


def report(name, theirs, *ours):
    cells = (f"{seconds:.2f} s ({theirs / seconds:.2f}x)" for seconds in ours)
    print(f"{name}: the peer {theirs:.2f} s; Balsas {', exact '.join(cells)}", flush=True)


def lists(arguments, _):
    for task in arguments.tasks:
        score = [BALSAS, "score", trials := arguments.work / task / "trials.txt"]
        commands = [peer(arguments, trials), score, [*score, "--exact"]]
        report(f"score on {task}", *side_by_side(commands, arguments.repeats))


def small(arguments, folder):
    """The peer embeds just the recordings that the command reads."""
    task = (arguments.work / "clean").resolve()
    known = sorted((task / "known").iterdir())[7]
    calls = sorted((task / "questioned").glob(f"{known.name.split('-')[0]}-*"))
    ten = [known, *calls[:1], *sorted((task / "questioned").iterdir())[100:260:20]]
    (folder / "ten").mkdir()
    for file in ten:
        (folder / "ten" / file.name).symlink_to(file)
    numbers = count()

    def new():
        return folder / f"{next(numbers)}.db"

    def listed(*files):
        (trials := new()).write_text("".join(f"{files[0]} {file}\n" for file in files))
        return trials

    run([BALSAS, "enroll", gallery := new(), "caller", known])
    for name, words, files in (
        ("compare", [known, calls[-1]], [known, calls[-1]]),
        ("verify", [gallery, "caller", calls[-1]], calls[-1:]),
        ("identify", [gallery, calls[-1]], calls[-1:]),
        ("enroll", [new, "caller", known], [known]),
        ("score", [listed(*ten)], ten),
        ("index", [new, folder / "ten"], ten),
    ):
        commands = [peer(arguments, listed(*files)), [BALSAS, name, *words]]
        run(commands[1])  # fills the cache of compiled graphs
        report(name, *side_by_side(commands, 7))


def main():
    parts = {part.__name__: part for part in (small, lists)}
    tasks = ["clean", "phone", "children"]
    arguments = parse_arguments(__doc__, parts=list(parts), tasks=tasks, repeats=3)
    print(f"{processor()}, {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
