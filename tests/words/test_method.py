"""`word-frequency` through the commands, on real meetings."""

import json
from collections import defaultdict

import numpy as np
import pytest
from typer.testing import CliRunner

import balsas
from balsas.cli.app import app
from balsas.formats.population import read_population
from balsas.methods.registry import make_recipe
from balsas.metrics.detection import cllr
from balsas.parameters import parameter_file
from balsas.words.opinion import validated_opinion
from support import CALL

METHOD = {"method": "word-frequency"}
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


@pytest.fixture(scope="module")
def people(shared):
    """Each speaker's sessions of 600 words or more."""
    found = defaultdict(list)
    for one in read_population(shared / "transcripts"):
        if int(one.traits["words"]) >= 600:
            found[one.speaker].append(one)
    return found


@pytest.fixture(scope="module")
def texts(people):
    """Two meetings of one man, and one of another."""
    chosen = *people["me013"][3:5], people["me011"][0]
    return [" ".join(one.path.read_text().split()[:1500]).encode() for one in chosen]


@pytest.fixture(scope="module")
def men(people):
    names = [name for name, own in people.items() if name[0] == "m" and len(own) > 2]
    return [one for name in names if name not in ("me013", "me011") for one in people[name][:3]]


def refusal(call, *arguments, **options):
    with pytest.raises(balsas.BalsasError) as caught:
        call(*arguments, **options)
    return caught.value.code


def test_compare_and_score_agree_and_tell_speakers_apart(texts):
    known, same, other = texts
    found = [balsas.compare(known, one, **METHOD).llr for one in (same, other)]
    assert found[0] > 0 > found[1]
    scored = balsas.score([(known, same), (known, other), (known, b"hello")], **METHOD)
    assert scored.values[:2].tolist() == found
    assert np.isnan(scored.values[2])
    assert balsas.compare(known.upper(), same.replace(b".", b""), **METHOD).llr == found[0]


def test_several_speakers(texts):
    known, same, other = texts
    both = b"ANN: " + other + b"\nBOB: " + same + b"\nCY: yes"
    each = [balsas.compare(known, both, questioned_speaker=n, **METHOD).llr for n in ("ann", 2)]
    found = balsas.compare(known, both, **METHOD)
    assert found.llr == pytest.approx(np.log(np.exp(each).mean()))
    assert "CY" in found.warnings[0]
    assert refusal(balsas.compare, both, known, **METHOD) == "several_voices"
    assert balsas.compare(both, known, known_speaker="Bob", **METHOD).llr == pytest.approx(each[1])


def test_refusals(texts):
    known, same, _ = texts
    for code, questioned in [
        ("too_few_words", same[:300]),
        ("too_few_words", same[:200] * 50),
        ("other_language", same.decode().translate(CYRILLIC).encode()),
        ("other_language", "我们今天开会讨论这个问题的解决办法。".encode() * 99),
        ("shared_text", known),
        ("bad_transcript", CALL),
    ]:
        assert refusal(balsas.compare, known, questioned, **METHOD) == code
    assert refusal(balsas.compare, known, same, known_channel=0, **METHOD) == "bad_option"
    other, own = parameter_file("vq"), parameter_file("word-frequency")
    assert refusal(balsas.compare, known, same, system=other, **METHOD) == "method_mismatch"
    assert refusal(make_recipe, "word-frequency") == "needs_audio"
    assert refusal(balsas.embed, CALL, system=own) == "needs_audio"


def test_readers_of_books_are_not_taken_for_one_person(shared):
    readers = defaultdict(str)
    for one in read_population(shared / "speech/train"):
        readers[one.speaker] += f" {one.text}"
    first, *others = (text.encode() for text in [*readers.values()][:8])
    scored = balsas.score([(first, other) for other in others], **METHOD)
    assert scored.values.max() < np.log(3)
    assert "another genre" in scored.warnings[0]


def test_another_script_through_the_command_line(men, texts, tmp_path):
    for one in men:
        (folder := tmp_path / "people" / one.speaker).mkdir(parents=True, exist_ok=True)
        text = one.path.read_text()[:3500].translate(CYRILLIC)
        (folder / f"{one.session}.txt").write_text(text, encoding="utf-8")
    for name, text in zip("abc", texts, strict=True):
        (tmp_path / name).write_text(text.decode().translate(CYRILLIC), encoding="utf-8")
    (tmp_path / "trials").write_text("a b target\na c nontarget\n")

    def run(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments)])
        assert done.exit_code == 0, done.output
        return done.stdout

    system = tmp_path / "own.npz"
    assert "held-out" in run("train", tmp_path / "people", "-o", system, "--method=word-frequency")
    assert "Likelihood ratio" in run("compare", tmp_path / "a", tmp_path / "b", "--system", system)
    found = json.loads(run("evaluate", tmp_path / "trials", "--system", system, "--json"))
    assert found["results"][0]["eer"] == 0
    assert refusal(balsas.compare, *texts[:2], system=system) == "other_language"
    assert "word-frequency" in run("methods")


def test_a_validated_opinion(men, people):
    known, questioned = ((one.path, None) for one in people["me013"][3:5])
    found = validated_opinion([known], questioned, men + people["me013"][3:5])
    assert 0 < found.llr <= found.bounds[1] <= np.log1p(found.independent[1])
    assert "me013" in found.warnings[0]
    trials = found.trials
    assert ((trials.speakers[0] == trials.speakers[1]) == trials.is_target).all()
    assert (trials.sessions[0] != trials.sessions[1]).all()
    assert cllr(trials.llrs[trials.is_target], trials.llrs[~trials.is_target]) < 0.8
    assert len(found.terms) == 12
    assert refusal(validated_opinion, [known], questioned, men[:9]) == "too_few_speakers"
