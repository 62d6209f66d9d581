"""The shipped default on real voices and channels that are unlike its training."""

import csv
from collections import defaultdict

import numpy as np
import pytest

import balsas
from balsas.metrics.detection import cllr
from balsas.simulation.codecs import GSM, encode
from support import RATE, samples_of

# What the shipped parameters reach. A rebuild may lower these, and must not raise them.
CLLRS = {
    ("children", False): 0.19,
    ("children", True): 0.38,
    ("languages", False): 0.19,
    ("languages", True): 0.30,
}


def people_of(shared, population):
    """The known and the first questioned recording of twelve men or boys of one language."""
    folder, found = shared / "speech/diverse/eval", defaultdict(lambda: defaultdict(list))
    with (folder / "manifest.tsv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            if (row["population"], row["sex"]) == (population, "m") and row["language"] in (
                "en",
                "ru",
            ):
                found[row["speaker"]][row["side"]].append(folder / row["path"])
    both = [one for one in found.values() if one["known"] and one["q0"]][:12]
    return [
        [np.concatenate([*map(samples_of, one[side])])[: 10 * RATE] for one in both]
        for side in ("known", "q0")
    ]


@pytest.mark.parametrize(("population", "is_call"), CLLRS)
def test_cllr_is_no_worse_and_strangers_get_no_strong_support(network, shared, population, is_call):
    known, questioned = people_of(shared, population)
    known = [(one, RATE) for one in known]
    questioned = [encode(one, GSM) if is_call else (one, RATE) for one in questioned]
    llrs = balsas.score([(a, b) for a in known for b in questioned]).values.reshape(12, 12)
    same = np.eye(12, dtype=bool)
    assert cllr(llrs[same], llrs[~same]) < CLLRS[population, is_call] + 0.02
    assert llrs[~same].max() < np.log(100)


@pytest.mark.parametrize("method", ["neural", "gmm-ubm"])
@pytest.mark.parametrize("kind", ["afftdn", "codec2", "gate98", "speex2"])
def test_strangers_on_one_odd_channel_get_little_support(network, shared, method, kind):
    pair = (shared / f"faults/same-channel/{kind}-{side}.flac" for side in "ab")
    found = balsas.compare(*pair, method=method)
    assert found.llr < np.log(20)
    assert any("distortion" in warning for warning in found.warnings)
