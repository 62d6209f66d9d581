from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.core.settings import spell_setting
from balsas.methods.frames.analysis import Feature
from balsas.methods.registry import (
    NAMES,
    make_recipe,
    recipe_class,
    settings_of,
    shipped_label,
    shipped_labels,
)
from support import INTERVIEW, RATE, STRANGER, samples_of

FRAME_BASED = [name for name in NAMES if hasattr(recipe_class(name), "features")]


@pytest.fixture(scope="module")
def pairs():
    known, same = ((half, RATE) for half in np.array_split(samples_of(INTERVIEW), 2))
    first, second = ((half, RATE) for half in np.array_split(samples_of(STRANGER), 2))
    return [(known, same), (first, same), (first, second), (known, second)]


@pytest.mark.parametrize("label", shipped_labels())
def test_settings_read_back_as_they_are_spelt(label):
    recipe = make_recipe(label)
    typed = {
        key.upper(): spell_setting(value).upper() for key, value in settings_of(recipe).items()
    }
    assert shipped_label(make_recipe(recipe.name, typed)) == label


@given(st.sampled_from(NAMES), st.data(), st.text("019.,-+e nafo", max_size=6))
def test_any_value_is_taken_or_refused_with_a_message(name, data, value):
    key = data.draw(st.sampled_from([*settings_of(recipe_class(name)()), "preset"]))
    try:
        assert make_recipe(name, {key: value}).name == name
    except balsas.UsageError as error:
        assert error.code in ("bad_setting", "unknown_method")


def test_a_preset_has_two_spellings_and_yields_to_other_settings():
    assert make_recipe("Group_Delay:published") == make_recipe(
        "group-delay", {"preset": "Published"}
    )
    assert make_recipe("group-delay:published", {"bins": 8}).bins == 8
    assert make_recipe("vq", {"emphasis": "0,9"}).emphasis == 0.9


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *(("gmm", {"features": feature, "normalise": "none"}) for feature in get_args(Feature)),
        ("vq", {"features": "mfcc+pitch", "deltas": 2, "energy": True, "denoise": "yes"}),
        ("vq", {"features": "mfcc", "scale": "bark", "shape": "exponential", "stack": 1}),
        ("vq", {"emphasis": "adaptive", "window": "hamming", "frame_ms": 50}),
        *(("vq", {"variant": variant}) for variant in ("weighted", "codebooks", "histogram")),
        ("gmm", {"score": "ratio"}),
        *(("group-delay", {"score": score}) for score in ("pooled", "top-half", "symmetric")),
        ("svm", {"kernel": "rbf", "c": "search", "gamma": "search", "components": 4}),
        ("phonetic-gmm", {"model": "grown", "score": "clipped"}),
        ("phonetic-gmm", {"classes": "Voc"}),
        ("gmm-ubm", {"relevance": 4}),
        ("fusion", {"members": "vq+gaussian"}),
    ],
    ids=str,
)
def test_other_settings_give_raw_scores_only(method, settings, pairs):
    values = balsas.score(pairs, method=method, settings=settings, raw=True).values
    assert values[0] + values[2] > values[1] + values[3]  # each side's own offset cancels
    if not shipped_label(make_recipe(method, settings)):
        with pytest.raises(balsas.UsageError, match="balsas train"):
            balsas.score(pairs, method=method, settings=settings)


@pytest.mark.parametrize("method", FRAME_BASED)
def test_every_frame_based_model_takes_other_features(method):
    assert make_recipe(method, {"features": "PLP, lsf"}).features == ("plp", "lsf")


@pytest.mark.parametrize(
    ("method", "settings"),
    [("template", {"normalise": "mean"}), ("sphericity", {"features": "pitch"})],
)
def test_settings_that_would_score_everyone_alike_are_refused(method, settings):
    with pytest.raises(balsas.UsageError, match=method):
        make_recipe(method, settings)


def test_a_setting_that_only_scores_keeps_the_shipped_background(pairs):
    usual, near = (
        balsas.score(pairs, method="svm", settings={"c": c}, raw=True) for c in (1, 1.001)
    )
    assert near.values == pytest.approx(usual.values, abs=0.01) and not near.warnings


def test_a_background_that_does_not_ship_is_fitted_on_the_list(pairs):
    options = {"method": "gmm-ubm", "settings": {"features": "plp", "components": 4}, "raw": True}
    result = balsas.score(pairs, **options)
    assert result.values[0] > result.values[1] and "fitted on this list" in result.warnings[0]
    with pytest.raises(balsas.UsageError, match="at least 3 recordings"):
        balsas.score(pairs[:1], **options)
