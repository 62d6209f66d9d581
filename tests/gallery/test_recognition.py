import json
import random
import time

import numpy as np
import pytest

import balsas
from balsas.gallery import prompts
from support import CALL, INTERVIEW, RATE, STRANGER, run_balsas, samples_of, side_by_side
from synthetic import fill


@pytest.fixture
def six(gallery, people):
    for name in list(people)[:6]:
        gallery.enroll(name, people[name][0])
    return gallery


def conversation(*paths):
    turns = [np.array_split(samples_of(path), 2) for path in paths]
    return np.concatenate([own[turn] for turn in (0, 1) for own in turns]), RATE


def test_real_speakers_are_named_and_strangers_are_not(six, people):
    answers = [six.identify(later).speaker for _, later in people.values()]
    assert answers == [*list(people)[:6], None, None]
    claimed = next(iter(people))
    assert [six.verify(claimed, later).accepted for _, later in people.values()] == [True] + [
        False
    ] * 7


def test_a_rejection_tells_somebody_else_from_too_little_evidence(pair):
    assert pair.verify("Jonas", CALL).reason is None
    assert pair.verify("Jonas", STRANGER).reason == "somebody_else"
    assert pair.verify("Jonas", CALL, false_accept=1e-9).reason == "insufficient_evidence"


def test_a_gallery_of_some_size_sets_its_own_threshold(pair):
    alone = pair.verify("Jonas", CALL).threshold
    fill(pair, range(150))  # random vectors, which are unlike any real voice
    assert pair.verify("Jonas", CALL).threshold < alone - 1
    assert pair.identify(CALL).speaker == "Jonas"


def test_a_lower_rate_or_a_larger_gallery_raises_the_threshold(pair):
    usual, strict = pair.verify("Jonas", CALL), pair.verify("Jonas", CALL, false_accept=1e-9)
    assert (usual.accepted, usual.extrapolated, strict.accepted, strict.extrapolated) == (
        True,
        False,
        False,
        True,
    )
    both = pair.identify(CALL).threshold
    pair.remove("Олена")
    assert pair.identify(CALL).threshold < both
    pair.remove("Jonas")
    assert pair.identify(CALL).voices[0].reason == "empty_gallery"


def test_a_conversation_is_identified_by_voice_and_never_verified(six, people):
    names = list(people)
    talk = conversation(*(people[names[i]][1] for i in (0, 1, 7)))
    assert [voice.speaker for voice in six.identify(talk).voices] == [*names[:2], None]
    legs = side_by_side(*(samples_of(people[name][1]) for name in names[:2])), RATE
    for audio, option in (talk, "--questioned-speaker"), (legs, "--questioned-channel"):
        with pytest.raises(balsas.InputError, match=option):
            six.verify(names[0], audio)
    assert six.verify(names[0], talk, questioned_speaker=1).accepted


def test_the_published_decisions_agree_on_clear_speech(six, people):
    name, (_, later) = next(iter(people.items()))
    stranger = list(people.values())[-1][1]
    ways = [{"svm": svm} for svm in ("one-against-all", "pairwise", "tree")]
    for options in [*ways, {"search": "tree"}, {"search": "tree-svm"}]:
        assert [six.identify(one, **options).speaker for one in (later, stranger)] == [name, None]
    closed = six.identify(later, closed_set=True, same_text=True)
    assert closed.speaker == name and closed.candidates[0].llr == pytest.approx(
        -closed.candidates[1].llr
    )
    assert "support for this speaker" in closed.candidates[0].wording
    assert six.identify(stranger, closed_set=True).speaker is not None


def test_the_trees_two_kinds_of_failure(gallery, people):
    *enrolled, (_, stranger) = people.values()
    for number, path in enumerate(path for paths in enrolled for path in paths):
        gallery.enroll(f"s{number}", path)
    reasons = [
        gallery.identify(stranger, search="tree", inner_threshold=least).voices[0].reason
        for least in (None, 0.5)
    ]
    assert reasons == ["somebody_else", "no_matching_group"]


@pytest.fixture
def say(shared):
    def say(speaker, text, take):
        files = [shared / f"speech/digits/{speaker}/{digit}_{take}.flac" for digit in text.split()]
        return np.concatenate([np.pad(samples_of(file), RATE // 10) for file in files]), RATE

    return say


@pytest.fixture
def prompted(gallery, shared, monkeypatch):
    seeded = random.Random(0)
    monkeypatch.setattr(prompts.secrets, "SystemRandom", lambda: seeded)
    files = [shared / f"speech/digits/george/{d}_{take}.flac" for d in range(10) for take in (0, 1)]
    gallery.enroll("george", files, text=[file.name[0] for file in files])
    return gallery


@pytest.mark.parametrize("checker", ["dtw", "hmm"])
def test_a_prompt_checks_the_voice_and_the_digits(prompted, say, checker):
    def attempt(speaker, change=str):
        asked = prompted.prompt("george")
        reply = say(speaker, change(asked.digits), 9)
        found = prompted.verify("george", reply, prompt=asked.prompt, text_method=checker)
        return found.accepted, found.says_text

    assert attempt("george") == (True, True)
    assert attempt("george", lambda digits: digits[::-1]) == (False, False)
    assert not attempt("jackson")[0]


def test_a_prompt_is_good_once_and_briefly(prompted, say, monkeypatch):
    def answer(asked, name="george"):
        return prompted.verify(name, say("george", asked.digits, 9), prompt=asked.prompt)

    prompted.enroll("Ona", STRANGER)
    replaced, used = prompted.prompt("george"), prompted.prompt("george")
    with pytest.raises(balsas.UsageError, match="another speaker"):
        answer(used, "Ona")
    assert answer(used).accepted
    for spent in (replaced, used):
        with pytest.raises(balsas.UsageError, match="was used"):
            answer(spent)
    late, now = prompted.prompt("george"), time.time()
    monkeypatch.setattr(time, "time", lambda: now + late.seconds + 1)
    with pytest.raises(balsas.UsageError, match="expired"):
        answer(late)
    with pytest.raises(balsas.InputError, match="0 digits"):
        prompted.prompt("Ona")


@pytest.mark.parametrize("name", ["dtw", "hmm"])
def test_a_text_method_keeps_a_gallery_too(say, tmp_path, name):
    gallery, ten = balsas.Gallery(tmp_path / "g", method=name), " ".join("0123456789")
    for speaker in ("george", "jackson", "theo"):
        gallery.enroll(speaker, [say(speaker, ten, take) for take in (0, 1)], text=ten)
    reply = say("jackson", "4 0 7 1 9", 9)
    assert gallery.identify(reply, text="40719").candidates[0].name == "jackson"
    for call in (lambda: gallery.identify(reply), lambda: gallery.enroll("Ona", STRANGER)):
        with pytest.raises(balsas.InputError, match="--text"):
            call()


def test_the_commands_and_their_exit_codes(network, tmp_path):
    def run(*arguments):
        done = run_balsas(*arguments, "--json")
        return done.returncode, json.loads(done.stdout)

    path = tmp_path / "a ?#%.db"
    assert run("identify", path, CALL)[0] == 4 and not path.exists()
    assert run("enroll", path, "Jonas", INTERVIEW, "--meta", "a=b=c")[0] == 0
    code, result = run("verify", path, "Jonas", CALL)
    assert (code, result["accepted"], result["false_accept"]) == (0, True, 0.001)
    assert run("verify", path, "Jonas", STRANGER)[0] == 1
    code, result = run("verify", path, "jonas", CALL)
    assert code == 2 and "there is 'Jonas'" in result["error"]["message"]
    code, result = run("identify", path, STRANGER)
    assert (code, result["speaker"], result["candidates"][0]["name"]) == (0, None, "Jonas")
    assert run("gallery", "list", path)[1]["speakers"][0]["metadata"] == {"a": "b=c"}
    assert run("gallery", "tree", path, "--plot", tmp_path / "tree.svg")[1]["tree"] == ["Jonas"]
    assert "Jonas" in (tmp_path / "tree.svg").read_text()
