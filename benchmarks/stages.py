"""What each stage of the back end is worth to a population that training never met.

Only training speech is used: each population in turn is left out, and scored on the benchmark's
tasks as rendered from its own recordings.
"""

import sys
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
from common import parse_arguments
from corpus import kept, refitted, training_takes, voice_in
from scipy.linalg import eigh

from balsas.backend import backend, compensation, fitting
from balsas.backend.calibration import quality_terms
from balsas.backend.scoring import Scoring
from balsas.backend.takes import numbered
from balsas.core.method import LENGTH, VECTOR
from balsas.core.parallel import serial_algebra
from balsas.learn.vectors import group_means
from balsas.methods.embedding import EmbeddingMethod
from balsas.metrics.detection import cllr

# The populations that are left out together, and their tasks.
LEFT_OUT = {
    ("",): ["clean", "short", "phone"],
    ("languages",): ["languages", "languages-phone"],
    ("children", "accented"): ["children", "children-phone", "accented", "accented-phone"],
}


@dataclass(frozen=True)
class Plda(EmbeddingMethod):
    """Two-covariance PLDA, on compensated vectors."""

    mean: np.ndarray
    axes: np.ndarray
    between: np.ndarray

    @classmethod
    def fit(cls, vectors, speakers):
        mean = vectors.mean(axis=0)
        centres = group_means(vectors - mean, speakers, np.ones(len(vectors)))
        within = np.cov((vectors - mean - centres).T)
        within += 0.3 * np.trace(within) / len(within) * np.eye(len(within))
        between, axes = eigh(np.cov(centres[np.unique(speakers, return_index=True)[1]].T), within)
        return cls(None, mean, axes, between)

    def scorer(self, voiceprints):
        known = (np.array([one[VECTOR] for one in voiceprints]) - self.mean) @ self.axes
        cross = self.between / (2 * self.between + 1)
        own = cross * self.between / (self.between + 1) / 2

        def score(features):
            probe = (features[VECTOR] - self.mean) @ self.axes
            return known @ (cross * probe) - (known**2 + probe**2) @ own

        return score


def with_plda(method, takes, fit=Scoring.fit, **options):
    scoring = fit(method, takes, **options)
    long = [t for t in takes if not t.distortion and t.condition.speech_seconds > 2.5]
    vectors = np.array([scoring.prepare(take).features[VECTOR] for take in long], float)
    return replace(scoring, method=Plda.fit(vectors, numbered(take.speaker for take in long)))


def constant_only(terms):
    return lambda *rows: (found := terms(*rows)) * np.eye(1, found.shape[1])


def nothing_wrong(llrs, *_):
    return np.zeros(len(llrs), bool), 0


def without_length(takes):
    return [
        replace(t, features={k: v for k, v in t.features.items() if k != LENGTH}) for t in takes
    ]


# Each with what is patched, what becomes of the takes, and the size of its cohort.
VARIANTS = {
    "as shipped": ([], list, 0),
    "no shift": ([(compensation, "shift_terms", constant_only(compensation.shift_terms))], list, 0),
    "no filter": ([(compensation, "_DAMPING", 0.0)], list, 0),
    "no quality terms": (
        [(module, "quality_terms", constant_only(quality_terms)) for module in (backend, fitting)],
        list,
        0,
    ),
    "no length": ([], without_length, 0),
    "no label check": ([(fitting, "find_mislabelled", nothing_wrong)], list, 0),
    "no shared channel": ([], lambda takes: [take for take in takes if not take.distortion], 0),
    "S-norm": ([], lambda takes: [replace(take, is_private=False) for take in takes], None),
    "PLDA": ([(Scoring, "fit", with_plda)], list, 0),
}


def rendered_voices(arguments, folder):
    sys.path.append(str(arguments.shared / "bench"))
    import make_diverse_tasks
    import make_tasks

    make_tasks.PIECES_PER_SESSION = 2
    make_tasks.make_tasks(arguments.shared / "speech/train", folder)
    make_diverse_tasks.make_diverse_tasks(arguments.shared / "speech/diverse/train", folder)
    files = (
        file for own in LEFT_OUT.values() for task in own for file in folder.glob(f"{task}/*/*.wav")
    )
    return {file.relative_to(folder).as_posix(): voice_in(file) for file in files}


def figures(system, voices, folder, task):
    """Cllr, and the share of different-speaker trials above 100."""
    enrolled = {k: system.enrol(v) for k, v in voices.items() if v and k.startswith(f"{task}/")}
    partners = defaultdict(list)
    for known, probe, label in map(str.split, (folder / task / "trials.txt").open()):
        if {f"{task}/{known}", f"{task}/{probe}"} <= enrolled.keys():
            partners[f"{task}/{probe}"].append((enrolled[f"{task}/{known}"], label == "target"))
    ratios = (system.score([k for k, _ in own], enrolled[q].sides) for q, own in partners.items())
    llrs = np.concatenate([one.llr for one in ratios])
    is_target = np.array([label for own in partners.values() for _, label in own])
    return cllr(llrs[is_target], llrs[~is_target]), np.mean(llrs[~is_target] > np.log(100))


def main():
    arguments = parse_arguments(__doc__, render=False, variants=[*VARIANTS])
    (folder := arguments.work / "from-training").mkdir(parents=True, exist_ok=True)
    takes = training_takes(arguments)
    voices = kept(folder / "voices.pickle", lambda: rendered_voices(arguments, folder))
    for name in arguments.variants:
        patches, change, cohort = VARIANTS[name]
        columns, worst = [], 0
        with ExitStack() as stack:
            for arguments_of_patch in patches:
                stack.enter_context(patch.object(*arguments_of_patch))
            for populations, tasks in LEFT_OUT.items():
                system = refitted(
                    change([t for t in takes if t.population not in populations]), cohort
                )
                methods = {band: one.scoring.method for band, one in system.backends.items()}
                system = replace(system, analyser=replace(system.analyser, methods=methods))
                cllrs, above = np.transpose(
                    [figures(system, voices, folder, task) for task in tasks]
                )
                columns.append(f"{populations[0] or 'audiobooks'} {cllrs.mean():.3f}")
                worst = max(worst, above.max())
        print(f"{name:20}{'  '.join(columns)}  worst above 100: {worst:.2%}", flush=True)


if __name__ == "__main__":
    with serial_algebra():
        main()
