"""Fixed and prompted text, on real spoken digits."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.core.words import parse_words
from balsas.training import plan
from support import CALL, INTERVIEW, RATE, run_balsas, samples_of, wav_bytes

TEN = "0123456789"


@pytest.fixture
def say(shared):
    def say(speaker, text, take):
        clips = [samples_of(shared / f"speech/digits/{speaker}/{d}_{take}.flac") for d in text]
        return wav_bytes(np.concatenate([np.pad(clip, RATE // 10) for clip in clips]))

    return say


@pytest.mark.parametrize(
    "typed",
    [
        "4071",
        " 4 0 7 1",
        "4-0-7-1.",
        "4071.0",
        "Four ZERO seven 1",
        "\uff14\uff10\uff17\uff11",
        "٤٠٧١",
    ],
)
def test_digits_as_people_type_them(typed):
    assert parse_words(typed) == ("4", "0", "7", "1")


@given(st.text(max_size=12))
def test_a_text_reads_back_or_is_refused(text):
    try:
        words = parse_words(text)
    except balsas.UsageError:
        assert not any(character.isdecimal() for character in text)
    else:
        assert parse_words(" ".join(words)) == words


@pytest.mark.parametrize(
    ("voice", "checker"), [("dtw", None), ("hmm", None), ("neural", None), ("neural", "hmm")]
)
def test_both_the_voice_and_the_digits_must_be_right(network, say, voice, checker):
    def compare(speaker, said):
        options = {"text": "40719", "known_text": TEN, "method": voice, "text_method": checker}
        return balsas.compare(say("george", TEN, 0), say(speaker, said, 9), **options)

    right, replayed, rival = (
        compare("george", "40719"),
        compare("george", "82356"),
        compare("nicolas", "40719"),
    )
    assert max(replayed.llr, rival.llr) < 0 < right.llr
    assert [r.questioned.speakers[0].says_text for r in (right, replayed)] == [True, False]
    assert "does not say" in replayed.statement


@pytest.mark.parametrize("method", ["dtw", "hmm"])
def test_a_fixed_phrase_from_several_takes(say, method):
    known = [say("jackson", "3862", take) for take in range(3)]
    options = {"method": method, "text": "Atidaryk  man duris!", "known_text": "atidaryk man duris"}
    llrs = [
        balsas.compare(known, say(speaker, said, 9), **options).llr
        for speaker, said in (("jackson", "3862"), ("jackson", "1597"), ("lucas", "3862"))
    ]
    assert max(llrs[1:]) < 0 < llrs[0]


def test_ten_files_of_one_digit_enrol_in_any_order(shared, say, tmp_path):
    (tmp_path / "probe.wav").write_bytes(say("george", "40719", 9))
    results = []
    for order in (TEN, TEN[::-1]):
        files = [shared / f"speech/digits/george/{digit}_1.flac" for digit in order]
        texts = [f"--known-text={digit}" for digit in order]
        done = run_balsas(
            "compare",
            *files,
            tmp_path / "probe.wav",
            *texts,
            "--text=40719",
            "--method=dtw",
            "--json",
        )
        results.append(json.loads(done.stdout))
    assert results[0]["llr"] == results[1]["llr"] > 0
    assert sorted(known["path"] for known in results[0]["known"]) == sorted(map(str, files))


@pytest.mark.parametrize("method", ["dtw", "hmm"])
def test_what_a_fixed_text_method_cannot_handle_is_refused(say, method):
    ten, short = say("george", TEN, 0), say("george", "40", 9)
    for known, probe, texts, code in [
        (INTERVIEW, CALL, {}, "free_text"),
        (INTERVIEW, CALL, {"text": "40"}, "free_text"),
        (say("george", "01234", 0), short, {"text": "49", "known_text": "01234"}, "not_enrolled"),
        (ten, short, {"text": "407192385", "known_text": TEN}, "no_path"),
    ]:
        with pytest.raises(balsas.InputError) as caught:
            balsas.compare(known, probe, method=method, **texts)
        assert caught.value.code == code


def test_a_list_carries_the_text_and_a_refusal_spoils_one_trial(say, tmp_path):
    for name, audio in {"ten": (TEN, 0), "five": ("01234", 0), "probe": ("40719", 9)}.items():
        (tmp_path / f"{name}.wav").write_bytes(say("george", *audio))
    rows = [
        f"ten.wav;probe.wav;40719;{TEN}",
        f"ten.wav;probe.wav;82356;{TEN}",
        "five.wav;probe.wav;40719;01234",
    ]
    (tmp_path / "trials").write_text("\n".join(["Known;Questioned;Text;Known text", *rows]))
    result = balsas.score(tmp_path / "trials", method="dtw")
    assert result.values[1] < 0 < result.values[0] and np.isnan(result.values[2])
    ((code, message),) = [(refusal.code, refusal.message) for refusal in result.refusals]
    assert code == "not_enrolled" and "five.wav" in message and "'7 9'" in message


def test_training_on_a_population_with_texts(shared, say, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "MOST_SESSION_TAKES", 4)
    folder = shared / "speech/digits"
    header, *rows = (folder / "manifest.tsv").read_text().splitlines()
    kept = [f"{folder}/{row}" for row in rows if int(row.split("\t")[2]) < 4]
    (tmp_path / "manifest.tsv").write_text("\n".join([header, *kept]))
    own = tmp_path / "own"
    balsas.train(tmp_path, own, method="dtw", settings={"features": "lpcc"}, simulate=False)
    pairs = [(say("george", TEN, 8), say(speaker, "40719", 9)) for speaker in ("george", "theo")]
    genuine, impostor = balsas.score(pairs, system=own, text="40719", known_text=TEN).values
    assert impostor < 0 < genuine
    with pytest.raises(balsas.InputError, match="`text` column"):
        balsas.train(shared / "speech/cohort", own, method="dtw")
