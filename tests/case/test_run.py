import json
import math
import os
import random
import re
import shutil

import numpy as np
import pypdfium2
import pytest
import soundfile
from lir.algorithms.bayeserror import elub
from lir.data.models import LLRData
from lir.metrics import cllr, cllr_min

import balsas
from balsas.case import report, typicality
from balsas.case.case_file import read_case
from balsas.simulation.codecs import GSM, encode
from balsas.simulation.effects import filtered
from balsas.simulation.voices import shift_voice
from support import RATE, ROOT, SHARED, SIGNED, run_balsas, samples_of


def pages(folder):
    document = pypdfium2.PdfDocument((folder / "out/report.pdf").read_bytes())
    return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def codes(finding):
    return {flag.code for flag in finding.flags}


def column(folder, name):
    return np.loadtxt(folder / f"out/finding-1/{name}.txt", str).T


def test_the_first_page_has_the_finding_and_users_text_as_typed(finished):
    folder, result, typed = finished
    first, *rest = pages(folder)
    assert (
        result.llr > 1 and json.loads((folder / "out/result.json").read_text())["llr"] == result.llr
    )
    for text in (*typed, "Олена Žukauskaitė"):
        assert text.replace(" ", "") in first.replace(" ", "")
    assert f"about {result.findings[0].ratio:g} times more probable" in first
    assert rest[0].startswith("Technical part") and result.known[0].sha256 in rest[0]
    assert not re.search(r"match|%", first)
    assert codes(result.findings[0]) >= {"short_known", "short_questioned", "small_population"}


def test_a_laboratory_can_sign_the_report(finished):
    folder, result, _ = finished
    text = pages(folder)
    for words in SIGNED.values():
        assert words in " ".join(text)
    assert "people" + "/" not in " ".join(text) and min(map(len, text)) > 400
    (finding,) = result.findings
    assert f"{finding.reached[1]} of {finding.validation.different_speaker_pairs} pairs" in text[0]
    assert {one.trait for one in result.annexes[0].measures} >= {"pitch", "f1", "sex", "channel"}
    assert "Apache License" in (folder / "out/licences.txt").read_text(encoding="utf-8")


def test_a_population_of_men_says_nothing_about_a_woman(run, folder):
    first, second = sorted((SHARED / "speech/train/84").glob("*/*.opus"), key=os.path.getsize)[-2:]
    (finding,) = run(known=f"'{first}'", questioned=f"'{second}'").findings
    assert (finding.outcome, finding.validation) == ("not_validated", None)
    assert "other_sex" in codes(finding) and "own sex and age" in pages(folder)[0]


def test_the_known_speaker_must_not_be_in_the_population(run, folder):
    speaker = (folder / "people/manifest.csv").read_text().split()[1].split(",")[1]
    own = max((SHARED / "speech/train" / speaker).glob("*/*.opus"), key=os.path.getsize)
    with pytest.raises(balsas.InputError, match=f"speaker '{speaker}' sounds like the known"):
        run(known=f"'{own}'")


def test_a_denoised_exhibit_needs_its_processing_named(run, folder):
    denoiser = "nr=97:nf=-20"
    samples = samples_of(folder / "talk.flac")[7 * RATE :]
    soundfile.write(folder / "clean.wav", filtered(samples, "afftdn", denoiser), RATE)
    assert "other_channel" in codes(run(questioned="'clean.wav'").findings[0])
    shutil.rmtree(folder / "out")
    named = f"{{ path = 'clean.wav', processing = 'afftdn={denoiser}' }}"
    assert "other_channel" not in codes(run(questioned=named).findings[0])


def test_a_shifted_voice_gets_no_finding_in_its_favour(run, folder, monkeypatch):
    monkeypatch.setattr(typicality, "_CHANNEL_FACTOR", 9)  # or that check would refuse it first
    lower = 2 ** (-3 / 12)
    soundfile.write(
        folder / "low.wav",
        shift_voice(samples_of(folder / "talk.flac")[7 * RATE :], lower, lower),
        RATE,
    )
    (finding,) = run(questioned="'low.wav'").findings
    assert finding.llr is None and [
        one.value for one in finding.flags if one.code == "disguise"
    ] == [-3]


def test_word_frequencies_give_a_second_opinion(run, folder):
    first, second = sorted((SHARED / "transcripts/me011").iterdir(), key=os.path.getsize)[-2:]
    soundfile.write(folder / "brief.wav", np.zeros(RATE), RATE)
    shutil.copytree(SHARED / "transcripts", folder / "words", copy_function=os.symlink)
    rows = (folder / "words/manifest.tsv").read_text().splitlines(keepends=True)
    (folder / "words/manifest.tsv").unlink()
    (folder / "words/manifest.tsv").write_text("".join(row for row in rows if "me011" not in row))
    sound, words = run(
        known=f"{{ path = 'call.wav', transcript = '{first}' }}",
        questioned=f"{{ path = 'brief.wav', transcript = '{second}' }}",
        transcripts="'words'",
        second_opinions="'word-frequency'",
    ).findings
    assert sound.outcome == "unsuitable" and words.is_second_opinion and words.llr > 0
    assert f" {words.words.terms[0].text} " in " ".join(pages(folder))
    assert balsas.verify_case(folder / "out").verified


def test_trials_pair_other_sessions_and_agree_with_lir(finished):
    folder, result, _ = finished
    validation, (known, questioned, labels) = (
        result.findings[0].validation,
        column(folder, "trials"),
    )
    for first, second, label in zip(known, questioned, labels, strict=True):
        (a, b, _), (c, d, _) = first.split("/"), second.split("/")
        assert b != d and (a == c) == (label == "target")
    truth = (labels == "target").astype(int)
    llrs, unbounded = (
        column(folder, n)[2].astype(float) / math.log(10) for n in ("scores", "unbounded")
    )
    data = LLRData(features=llrs, labels=truth)
    assert (validation.cllr, validation.min_cllr) == pytest.approx(
        (cllr(data), cllr_min(data)), abs=1e-3
    )
    assert np.divide(validation.empirical_bounds, math.log(10)) == pytest.approx(
        elub(unbounded, truth), abs=0.02
    )
    assert (
        validation.bounds[0]
        <= result.llr
        <= validation.bounds[1]
        <= math.log1p(3 * math.comb(7, 2))
    )
    files = folder / "out/finding-1"
    assert balsas.evaluate(files / "trials.txt", scores=files / "scores.txt").results[
        0
    ].cllr == pytest.approx(validation.cllr)


def test_the_stored_system_is_an_ordinary_one(finished, network):
    folder, result, (_, known) = finished
    system = folder / "out/finding-1/system.npz"
    assert balsas.compare(folder / known, folder / "call.wav", system=system).llr == pytest.approx(
        result.llr
    )


@pytest.mark.parametrize(
    ("pattern", "part"),
    [
        ("call.wav", "exhibit"),
        ("people/*.opus", "population"),
        ("out/finding-1/system.npz", "system"),
        ("out/network.onnx", "system"),
        ("out/case.toml", "output"),
    ],
)
def test_one_changed_byte_is_named(finished, pattern, part):
    file = min(finished[0].glob(pattern))
    content = bytearray(file.read_bytes())
    content[-2] ^= 1
    file.write_bytes(content)
    done = run_balsas("case", "verify", finished[0] / "out", "--json")
    (difference,) = json.loads(done.stdout)["differences"]
    assert (done.returncode, difference["part"]) == (1, part) and file.name in difference["message"]


def test_a_moved_case_repeats_offline_and_a_changed_number_is_named(finished, tmp_path):
    folder, result, _ = finished
    output = (folder / "out").rename(tmp_path / "sent")
    (folder / "call.wav").rename(folder / "exhibit 2")
    text = (output / "result.json").read_text(encoding="utf-8")
    (output / "result.json").write_text(text.replace(str(result.llr), "0.5"), encoding="utf-8")
    found = balsas.verify_case(output, exhibits=folder, population=folder / "people")
    assert [one.part for one in found.differences] == ["number", "output"]
    assert f"was 0.500, and is {result.llr:.3f}" in found.differences[0].message
    assert "call.wav: was found by its hash" in found.warnings[0]


def test_shuffled_labels_give_no_ratio(run, folder):
    header, *rows = (
        line.split(",") for line in (folder / "people/manifest.csv").read_text().split()
    )
    files = random.Random(0).sample([row[0] for row in rows], len(rows))
    lines = [header, *([file, *row[1:]] for file, row in zip(files, rows, strict=True))]
    (folder / "people/manifest.csv").write_text("\n".join(map(",".join, lines)))
    result = run()
    assert (result.outcome, result.llr) == ("not_validated", None)
    assert (
        "poor_validation" in codes(result.findings[0])
        and "No ratio can be given" in pages(folder)[0]
    )


def test_several_exhibits_voices_and_opinions(run, folder, finished):
    known = finished[2][1]
    result = run(
        known=f"[{{ path = '{known}', intervals = [[0, 6]] }},"
        f" {{ path = '{known}', intervals = [['0:06', '0:12']] }}]",
        questioned="['talk.flac', 'stranger.flac']",
        second_opinions="['group-delay']",
        scale="'published'",
        noise=f"'{SHARED}/noise/rain'",
    )
    talk, stranger = (one for one in result.findings if not one.is_second_opinion)
    assert len(result.findings) == 4 and result.llr is None and stranger.llr < 0 < talk.llr
    assert talk.voices["voice-1"] < 0 < talk.llr <= talk.voices["voice-2"]
    assert [one.system for one in talk.by_voice] == ["system.npz", "system-2.npz"]
    assert [one.chosen_by for one in (*result.known, *result.questioned)] == ["examiner"] * 2 + [
        "program"
    ] * 2
    assert (
        result.known[1].voices[0].intervals[0][0] >= 6
        and "must not be multiplied" in pages(folder)[0]
    )


def test_a_fusion_validates_too(run):
    members = "{ members = 'vq+gmm-ubm' }"
    (finding,) = run(method="'fusion'", settings=members, questioned="'stranger.flac'").findings
    assert finding.method == "fusion" and finding.validation.cllr < 0.9 and (finding.llr or -1) < 0


@pytest.mark.parametrize("seconds", [0, 0.3, 2.5])
@pytest.mark.parametrize("side", ["known", "questioned"])
def test_too_little_speech_is_an_outcome_with_a_report(run, folder, side, seconds):
    samples = samples_of(folder / "stranger.flac")[RATE : RATE + int(seconds * RATE)]
    soundfile.write(folder / "brief.wav", np.pad(samples, RATE), RATE)
    result = run(**{side: "'brief.wav'"})
    assert (result.outcome, result.llr) == ("unsuitable", None)
    assert "Unsuitable for comparison" in pages(folder)[0]


def test_a_noisy_clipped_exhibit_of_unknown_coding_is_flagged(run, folder):
    samples = samples_of(folder / "call.wav")
    noisy = samples + np.random.default_rng(0).normal(0, 0.5 * samples.std(), len(samples))
    soundfile.write(folder / "poor.ogg", noisy.clip(-3 * noisy.std(), 3 * noisy.std()), RATE)
    soundfile.write(
        folder / "loud.wav", (samples_of(folder / "stranger.flac") * 12).clip(-1, 1), RATE
    )
    (finding,) = run(known="'loud.wav'", questioned="'poor.ogg'").findings
    assert {"noisy", "clipped", "codec_assumed"} <= codes(finding)


def test_two_people_under_one_strange_distortion_get_no_ratio(run, folder, finished):
    for name, file in ("a.wav", finished[2][1]), ("b.wav", "stranger.flac"):
        soundfile.write(folder / name, samples_of(folder / file), int(0.8 * RATE))
    result = run(known="'a.wav'", questioned="'b.wav'")
    assert result.llr is None and "shared_distortion" in codes(result.findings[0])


def test_a_reencoded_excerpt_of_the_known_recording_is_refused(run, folder, finished):
    known = finished[2][1]
    (folder / "excerpt.wav").write_bytes(
        encode(samples_of(folder / known)[53_211:][: 5 * RATE] / 2, GSM)
    )
    for questioned in ("excerpt.wav", known):
        with pytest.raises(balsas.InputError) as caught:
            run(questioned=f"'{questioned}'")
        assert caught.value.code == "shared_audio"
    assert not list(folder.glob(".*")) and not (folder / "out").exists()


@pytest.mark.parametrize(
    ("change", "keys", "cause"),
    [
        (lambda text: text.replace(",m,a", ",f,a"), {}, "`filter`.*mixed sex"),
        (lambda text: text.replace("sex", "other"), {}, "`filter`.*sex"),
        (lambda text: text.replace("session", "other"), {}, "0 of 21 speakers"),
        (str, {"filter": "{ Group = 'B' }"}, "16 of 16 speakers.*add 4 more"),
        (str, {"filter": "{ sex = 'f' }"}, "`filter.sex`.*expected one of m"),
        (str, {"filter": "{ age = 30 }"}, "`filter.age`"),
        (lambda text: text + "\n../call.wav,x,1,m", {}, "call.wav: is in the population"),
        (
            str,
            {"known": "'talk.flac'", "questioned": f"'{ROOT}/examples/call.wav'"},
            "more than one voice.*`speaker`",
        ),
        (
            str,
            {"known": "['call.wav', 'stranger.flac']", "questioned": f"'{ROOT}/examples/call.wav'"},
            "does not sound like",
        ),
        (
            lambda text: text.replace(",m,a", ",f,a"),
            {"filter": "{ group = ['a', 'b'] }"},
            "mixed sex",
        ),
        (lambda text: text.replace(",m,a", ",,a"), {}, "every speaker's sex"),
        (lambda text: text + "\n./" + text.split()[1].replace(",0,", ",9,"), {}, "two sessions"),
        (str, {"method": "'dtw'"}, "`method`"),
        (str, {"questioned": "{ path = 'call.wav', processing = 'amovie=x' }"}, "`processing`"),
        (str, {"examiner": "'\U00013000'"}, "no font can print"),
        (str, {"template": "'people/manifest.csv'"}, "template"),
    ],
)
def test_refusals(run, folder, change, keys, cause):
    manifest = folder / "people/manifest.csv"
    manifest.write_text(change(manifest.read_text()))
    with pytest.raises(balsas.InputError, match=cause):
        run(**keys)


def test_an_earlier_result_is_never_overwritten(finished):
    with pytest.raises(balsas.UsageError, match="never overwritten"):
        balsas.run_case(finished[0] / "case.toml", finished[0] / "out")


def test_an_exhibit_that_changes_meanwhile_leaves_no_result(run, folder, monkeypatch):
    soundfile.write(folder / "brief.wav", np.zeros(RATE), RATE)
    monkeypatch.setattr(report, "write_report", lambda *_: (folder / "brief.wav").write_text("x"))
    with pytest.raises(balsas.InputError, match="changed while"):
        run(questioned="'brief.wav'")
    assert not (folder / "out").exists()


def test_a_laboratory_translates_the_template(run, folder):
    shipped = (ROOT / "src/balsas/case/template.typ").read_text(encoding="utf-8")
    own = shipped.replace("Unsuitable for comparison", "Netinka lyginamajam tyrimui")
    (folder / "lt.typ").write_text(own, encoding="utf-8")
    soundfile.write(folder / "brief.wav", np.zeros(RATE), RATE)
    run(questioned="'brief.wav'", template="'lt.typ'")
    assert "Netinka lyginamajam tyrimui" in pages(folder)[0]


def test_new_describes_the_exhibits_in_a_valid_file(folder, finished):
    arguments = (
        "case",
        "new",
        folder / finished[2][1],
        folder / "talk.flac",
        "-o",
        folder / "new.toml",
    )
    assert (
        run_balsas(*arguments, "--population", folder / "people", "--title", 'a "b"\\').returncode
        == 0
    )
    assert "voice-2" in (folder / "new.toml").read_text(encoding="utf-8")
    assert run_balsas(*arguments).returncode == 2
    assert read_case(folder / "new.toml").title == 'a "b"\\'
