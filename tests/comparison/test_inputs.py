"""Files as users bring them, each with the result that it must give."""

import csv

import pytest

import balsas
from balsas.methods.registry import shipped_labels


def test_every_input_gives_what_is_expected(shared, method):
    folder = shared / "inputs"
    with (folder / "expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))

    def compare(known, name):
        return balsas.compare(folder / f"{known}.flac", folder / name, method=method)

    reference = compare("known", "reference.wav").score
    tolerance = (reference - compare("other", "reference.wav").score) / 10
    assert len(rows) == 36
    if method not in ("neural", "gmm-ubm"):  # they share the decoder, so each takes a sixth
        rows = rows[shipped_labels().index(method) % 6 :: 6]
    for name, expected in ((row["file"], row["expected"]) for row in rows):
        if expected not in ("same", "speech"):
            with pytest.raises(balsas.InputError) as caught:
                compare("known", name)
            assert caught.value.code == expected.replace(" ", "_"), name
            assert name in caught.value.message
            continue
        result = compare("known", name)
        assert any(name in text for text in result.warnings) == (name == "cut-off.mp3"), name
        if expected == "speech" and name != "cut-off.mp3":
            assert result.questioned.seconds == pytest.approx(8, abs=0.05), name
        if method == "neural" and expected == "same":
            assert result.score == pytest.approx(reference, abs=tolerance), name
        elif method == "neural":
            assert result.llr > 0, name
            assert (compare("other", name).llr > 0) == (name == "two-legs.flac"), name


@pytest.mark.parametrize("method", ["dtw", "hmm"])
def test_fixed_text_methods_name_the_same_faults(shared, method):
    folder = shared / "inputs"
    with (folder / "expected.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            with pytest.raises(balsas.InputError) as caught:
                balsas.compare(folder / "known.flac", folder / row["file"], method=method)
            is_speech = row["expected"] in ("same", "speech")
            assert caught.value.code == (
                "free_text" if is_speech else row["expected"].replace(" ", "_")
            )
