"""Array functions and `evaluate` beside librosa and scikit-learn, on one core."""

import os
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import librosa
import numpy as np
from common import BALSAS, processor, side_by_side
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from balsas import features
from balsas.dsp.warping import warp_distance
from balsas.learn.mixture import Mixture
from balsas.metrics.detection import cllr
from balsas.metrics.summary import summarise

RATE = 16_000
rng = np.random.default_rng(0)


def report(name, theirs, ours):
    print(f"{name:34}{1000 * theirs:12.2f}{1000 * ours:12.2f}{theirs / ours:8.1f}", flush=True)


def race(name, theirs, ours):
    report(name, *(min(timeit.repeat(job, number=1, repeat=7)) for job in (theirs, ours)))


def figures_from_scikit_learn(values, is_target):
    far, hit, _ = roc_curve(is_target, values)
    posterior = IsotonicRegression().fit_transform(values, is_target).clip(1e-12, 1 - 1e-12)
    best = np.log(posterior / (1 - posterior) * (~is_target).sum() / is_target.sum())
    costs = [cllr(llrs[is_target], llrs[~is_target]) for llrs in (values, best)]
    return np.interp(0, far + hit - 1, far), (1 - hit + 99 * far).min(), costs


def array_functions():
    samples = rng.standard_normal(60 * RATE, np.float32)
    options = {"n_fft": 512, "win_length": 480, "hop_length": 160, "n_mels": 26, "center": False}
    race(
        "MFCC of a minute",
        lambda: librosa.feature.mfcc(y=samples, sr=RATE, n_mfcc=14, **options),
        lambda: features.mfcc(samples, RATE),
    )
    frames = features.windowed_frames(samples, RATE)
    race("LPC of a minute", lambda: librosa.lpc(frames, order=23), lambda: features.lpc(frames, 23))
    cepstra = rng.standard_normal((30_000, 38), np.float32)
    theirs = GaussianMixture(64, covariance_type="diag", tol=1, random_state=0).fit(cepstra)
    ours = Mixture(theirs.weights_, theirs.means_, theirs.covariances_)
    race(
        "Mixture density, five minutes",
        lambda: theirs.score_samples(cepstra),
        lambda: ours.log_density(cepstra),
    )
    steps = np.array([[1, 0], [1, 1], [1, 2]])
    for seconds in (0.5, 3, 30):
        test, reference = rng.standard_normal((2, int(100 * seconds), 26), np.float32)
        race(
            f"DTW of {seconds} s against {seconds} s",
            partial(librosa_distance, test, reference, steps),
            partial(warp_distance, test, reference),
        )


def librosa_distance(test, reference, steps):
    return librosa.sequence.dtw(test.T, reference.T, step_sizes_sigma=steps, backtrack=False)[
        -1, -1
    ]


def evaluation(shared):
    known, probes = np.divmod(np.arange(1_000_000), 5000)
    is_target = known == probes % 200
    values = rng.normal(np.where(is_target, 4, -4), 3)
    race(
        "Figures of a million trials",
        lambda: figures_from_scikit_learn(values, is_target),
        lambda: summarise(values, is_target, 0.01),
    )
    pairs = [f"known/{k}.wav questioned/{q}.wav" for k, q in zip(known, probes, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "trials"), Path(folder, "scores")
        columns = np.where(is_target, "target", "nontarget"), values.round(6)
        for file, column in zip(files, columns, strict=True):
            file.write_text("".join(map("{} {}\n".format, pairs, column)))
        ours = [BALSAS, "evaluate", files[0], "--scores", files[1]]
        theirs = [sys.executable, shared / "bench/score.py", *files]
        theirs, plain, full = side_by_side([theirs, [*ours, "--draws", "0"], ours], 3)
    report("The whole command", theirs, plain)
    report("The whole command, with intervals", theirs, full)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"{processor()}\n{'':34}{'theirs, ms':>12}{'ours, ms':>12}{'ratio':>8}")
    with threadpool_limits(1):
        array_functions()
        evaluation(Path(sys.argv[1]))
