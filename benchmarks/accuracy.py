"""EER, Cllr and minimum Cllr of `balsas score`, as judged by the independent scorer."""

import sys

from common import BALSAS, parse_arguments, run

from balsas.methods.registry import make_recipe, needs_text, shipped_labels


def main():
    free = [label for label in shipped_labels() if not needs_text(make_recipe(label))]
    arguments = parse_arguments(
        __doc__, tasks=["clean", "short", "phone", "dialogue"], methods=free, options=""
    )
    for method in arguments.methods:
        for task in arguments.tasks:
            trials = arguments.work / task / "trials.txt"
            scores = trials.with_name(f"{method}{arguments.options}.scores")
            run(
                [
                    BALSAS,
                    "score",
                    trials,
                    "-o",
                    scores,
                    "--method",
                    method,
                    *arguments.options.split(),
                ]
            )
            verdict = run([sys.executable, arguments.shared / "bench/score.py", trials, scores])
            print(f"{method:24}{task:10}{verdict.strip()}", flush=True)


if __name__ == "__main__":
    main()
