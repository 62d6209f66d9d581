import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from support import CALL, INTERVIEW, STRANGER, run_balsas

TRIALS = "1 a x\n1 b y\n0 a y\n0 b x\n"


def evaluate(folder, scores, trials=TRIALS, **options):
    (folder / "trials").write_text(trials)
    (folder / "scores").write_bytes(scores.encode())
    return balsas.evaluate(folder / "trials", scores=folder / "scores", **options)


@pytest.mark.parametrize(
    "scores",
    [
        "a x 2\nb y 0\na y -2\nb x 1\n",
        "b x 1.0 nontarget\nc z 5 target\na y -2e0 nontarget\nb y 0 target\na x +2 target\n",
        "\ufeffRun 3;;\r\nScore;Enrol;Test\r\n2,0;a;x\r\n;;\r\n0;b;y\r\n-2,0;a;y\r\n1;b;x\r\n",
        "a x 2,0\nb y 0,0\na y -2,0\nb x 1,0\n",
    ],
)
def test_score_files_as_tools_and_spreadsheets_write_them(tmp_path, scores):
    (result,) = evaluate(tmp_path, scores).results
    assert result.cllr == pytest.approx(0.815218, abs=1e-5)
    assert (result.eer, result.cmc, result.unscored, result.intervals) == (50, [100], 0, {})


def test_missing_scores_are_counted(tmp_path):
    result = evaluate(tmp_path, "a x 2\nb y nan\na y -2\n")
    assert result.results[0].unscored == 2 and "2 trials have no score" in result.warnings[0]


@pytest.mark.parametrize(
    ("trials", "scores", "cause"),
    [
        (TRIALS, "a x 1\nb y inf\n", "scores, line 2: expected two names and a finite score"),
        (TRIALS, "p q 1\n", "no score for any trial, such as a x"),
        (TRIALS, "a x 1\na x 2\n", "two different scores for a x"),
        ("a x\nb y target\n", "a x 1\n", "a label on every trial"),
        ("a x target\n", "a x 1\n", "both kinds"),
    ],
)
def test_what_cannot_be_judged_is_refused(tmp_path, trials, scores, cause):
    with pytest.raises(balsas.InputError, match=cause):
        evaluate(tmp_path, scores, trials)


@given(st.lists(st.sampled_from([*'abxy1.,-e\t\n"', " ", "a x ", "nan"]), max_size=20).map("".join))
def test_any_score_file_gives_figures_or_a_message(tmp_path_factory, scores):
    try:
        result = evaluate(tmp_path_factory.mktemp("scores"), scores)
    except balsas.InputError as error:
        assert "scores" in error.message
    else:
        assert 0 <= result.results[0].eer <= 100


def test_methods_and_score_files_side_by_side(network, tmp_path):
    (tmp_path / "trials").write_text(
        f"{INTERVIEW}\t{CALL}\ttarget\n{STRANGER}\t{CALL}\tnontarget\n"
    )
    other = tmp_path / "_cost $\\x$"  # neither a hidden label nor mathematics
    other.write_text(f"{INTERVIEW}\t{CALL}\t0.1\n{STRANGER}\t{CALL}\t0.2\n")
    arguments = ["--method", "neural", "--method", "gmm-ubm", "--scores", other]
    done = run_balsas(
        "evaluate", tmp_path / "trials", *arguments, "--plots", tmp_path / "p", "--json"
    )
    results = json.loads(done.stdout)["results"]
    assert [(r["name"], r["eer"]) for r in results] == [
        (str(other), 100),
        ("neural", 0),
        ("gmm-ubm", 0),
    ]
    pictures = {path.name: path.read_bytes()[:4] for path in (tmp_path / "p").iterdir()}
    assert pictures == dict.fromkeys(["det.png", "cmc.png", "tippett.png"], b"\x89PNG")


def test_the_table_shows_intervals_once_there_are_speakers_to_draw(tmp_path):
    rng, pairs = np.random.default_rng(0), [(k, q) for k in range(8) for q in range(40)]
    trials = "".join(f"k{k} q{q} {int(k == q % 8)}\n" for k, q in pairs)
    scores = "".join(f"k{k} q{q} {rng.normal(2 * (k == q % 8))}\n" for k, q in pairs)
    (result,) = evaluate(tmp_path, scores, trials).results
    low, high = result.intervals["eer"]
    assert low < result.eer < high
    text = run_balsas("evaluate", tmp_path / "trials", "--scores", tmp_path / "scores").stdout
    assert f"{low:.2f}-{high:.2f}" in text and "over 8 speakers" in text
