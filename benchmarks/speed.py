"""Whole `balsas` processes beside the sherpa-onnx peer, on the same cores and files."""

import os
import sys

from common import BALSAS, parse_arguments, processor, run, side_by_side


def main():
    arguments = parse_arguments(__doc__, tasks=["clean", "short", "phone", "dialogue"], repeats=3)
    peer = [sys.executable, arguments.shared / "bench/peer.py", os.environ["BALSAS_MODEL"]]
    print(f"{processor()}, {len(os.sched_getaffinity(0))} cores")
    print(f"{'':16}{'peer, s':>10}{'balsas, s':>12}{'ratio':>8}")
    for task in arguments.tasks:
        trials = arguments.work / task / "trials.txt"
        pair = trials.read_text().split()[:2]
        single = trials.with_name("pair.txt")
        single.write_text(" ".join(pair))
        compare = [BALSAS, "compare", *(trials.parent / name for name in pair)]
        run([BALSAS, "score", single])  # fills the cache of compiled graphs
        run(compare)
        for name, commands, repeats in (
            ("score", [[*peer, trials], [BALSAS, "score", trials]], arguments.repeats),
            ("compare", [[*peer, single], compare], 3 * arguments.repeats),
        ):
            theirs, ours = side_by_side(commands, repeats)
            print(
                f"{name + ' ' + task:16}{theirs:10.2f}{ours:12.2f}{theirs / ours:8.2f}", flush=True
            )


if __name__ == "__main__":
    main()
