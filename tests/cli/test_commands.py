import hashlib
import json
import re
import shutil

import pytest

from support import CALL, INTERVIEW, ROOT, STRANGER, run_balsas

BUILT_IN = ("--method", "gmm-ubm")


def test_compare_as_json():
    done = run_balsas("compare", INTERVIEW, CALL, CALL, "--json", *BUILT_IN)
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert {"method", "llr", "score", "bounded", "warnings"} <= set(result)
    assert [known["path"] for known in result["known"]] == [str(INTERVIEW), str(CALL)]
    questioned = result["questioned"]
    assert questioned["sha256"] == hashlib.sha256(CALL.read_bytes()).hexdigest()
    (speaker,) = questioned["speakers"]
    spoken = sum(end - start for start, end in speaker["intervals"])
    assert questioned["seconds"] > questioned["speech_seconds"] == pytest.approx(spoken)


def test_compare_for_people():
    text = run_balsas("compare", INTERVIEW, STRANGER, *BUILT_IN).stdout
    assert re.match(r"Likelihood ratio: 1/[\d.]+ \(log10 -", text)
    assert "support for different speakers" in " ".join(text.split()) and "gmm-ubm" in text


def test_score_goes_on_past_a_bad_file(tmp_path):
    shutil.copy(INTERVIEW, tmp_path / "my interview.ogg")
    (tmp_path / "bad.wav").write_text("<html>")
    (tmp_path / "trials").write_text(f"my interview.ogg\tbad.wav\nmy interview.ogg\t{CALL}\n")
    done = run_balsas("score", tmp_path / "trials", "-o", tmp_path / "out", *BUILT_IN)
    refused, scored = (line.split("\t") for line in (tmp_path / "out").read_text().splitlines())
    assert (done.returncode, done.stdout) == (3, "")
    assert refused == ["my interview.ogg", "bad.wav", "nan"] and float(scored[2]) > 0
    assert "bad.wav: not an audio" in done.stderr


@pytest.mark.parametrize("command", ["score", "train"])
@pytest.mark.parametrize("name", ["trials", "call.wav"])
def test_an_input_is_never_overwritten(tmp_path, command, name):
    shutil.copy(CALL, tmp_path / "call.wav")
    (tmp_path / "trials").write_text("call.wav call.wav\n")
    before = (tmp_path / name).read_bytes()
    done = run_balsas(command, tmp_path / "trials", "-o", tmp_path / name, *BUILT_IN)
    assert (done.returncode, (tmp_path / name).read_bytes()) == (2, before)


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["compare", INTERVIEW, "absent.wav", *BUILT_IN], 3, "not_found"),
        (["compare", INTERVIEW, CALL, "--method", "guess"], 2, "unknown_method"),
        (["compare", INTERVIEW, CALL, "--set", "components=many", *BUILT_IN], 2, "bad_setting"),
        (["compare", INTERVIEW, CALL, "--text", "?!", *BUILT_IN], 2, "bad_text"),
        (["compare", INTERVIEW, CALL, "--method", "dtw"], 3, "free_text"),
        (["inspect", CALL, "--plot", "page.doc"], 2, "unwritable"),
        (["compare", INTERVIEW, CALL, "--system", CALL], 4, "system_unavailable"),
        (["inspect", ROOT / "README.md"], 3, "not_audio"),
        (["score", "absent.txt"], 3, "not_found"),
        (["train", ROOT / "docs", "-o", ROOT / "absent/x"], 2, "unwritable"),
        (["model", "fetch"], 4, "model_unavailable"),
    ],
)
def test_refusals(arguments, status, code):
    done = run_balsas(*arguments, "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (status, code)


def test_inspect_and_methods():
    found = json.loads(run_balsas("inspect", CALL, "--json").stdout)
    assert (found["codec"], found["rate"], found["channels"]) == ("gsm_ms", 8000, 1)
    assert "s of speech, bandwidth" in run_balsas("inspect", CALL).stdout
    assert re.match(r"neural .*\(default\)\n +network=\ngmm-ubm", run_balsas("methods").stdout)
