"""Error rates and overstated ratios of `balsas score`, as judged by the independent scorer."""

import sys

import numpy as np
from common import AUDIOBOOKS, BALSAS, DIVERSE, parse_arguments, run

from balsas.methods.registry import make_recipe, needs_text, shipped_labels


def above(llrs, ratio):
    return f"above {ratio:,}: {100 * np.mean(llrs > np.log(ratio)):.2f}%"


def main():
    free = [label for label in shipped_labels() if not needs_text(make_recipe(label))]
    arguments = parse_arguments(__doc__, tasks=AUDIOBOOKS + DIVERSE, methods=free, options="")
    sys.path.append(str(arguments.shared / "bench"))
    from score import metrics

    for method in arguments.methods:
        pooled = []
        for task in arguments.tasks:
            trials = arguments.work / task / "trials.txt"
            scores = trials.with_name(f"{method}{arguments.options}.scores")
            options = "-o", scores, "--method", method, *arguments.options.split()
            run([BALSAS, "score", trials, *options])
            llrs = np.array([float(line.split()[2]) for line in scores.open()])
            is_target = np.array([line.split()[2] == "target" for line in trials.open()])
            scored = np.isfinite(llrs)
            found, strangers = metrics(llrs[scored], is_target[scored]), llrs[scored & ~is_target]
            pooled += [strangers] * (task in DIVERSE)
            figures = "  ".join(f"{name} {value:.3f}" for name, value in found.items())
            refused = f"refused {np.sum(~scored)} of {len(scored)}"
            print(f"{method:24}{task:17}{figures}  {above(strangers, 100)}  {refused}", flush=True)
        if pooled:
            print(
                f"{method:24}diverse, pooled ",
                *(above(np.hstack(pooled), n) for n in (1000, 10_000)),
            )


if __name__ == "__main__":
    main()
