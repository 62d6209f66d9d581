"""Enrolling digits and answering a prompt, on real spoken digits."""

import numpy as np
import pytest

import balsas
from support import RATE, samples_of

TEN = "0123456789"


@pytest.fixture
def say(shared):
    def say(speaker, text, take):
        """The digits with pauses, and white noise 30 dB below them."""
        clips = [samples_of(shared / f"speech/digits/{speaker}/{d}_{take}.flac") for d in text]
        samples = np.concatenate([np.pad(clip, RATE // 6) for clip in clips])
        noise = np.random.default_rng(take).standard_normal(len(samples), np.float32)
        return samples + noise * np.concatenate(clips).std() / 10**1.5, RATE

    return say


def test_a_prompt_needs_every_digit_and_the_voice(network, say, tmp_path):
    gallery = balsas.Gallery(tmp_path / "g")
    gallery.enroll("george", say("george", TEN, 0), text=TEN)
    assert sorted(gallery.prompt("george").digits.split()) == list(TEN)
    for said, reason in [
        ("4071938256", None),
        ("4071638256", "other_text"),
        ("407138256", "other_text"),
        ("40719038256", "other_text"),
    ]:
        assert gallery.verify("george", say("george", said, 9), text="4071938256").reason == reason
    assert not gallery.verify("george", say("lucas", "4071938256", 9), text="4071938256").accepted


def test_a_noisy_reply_fits_a_quiet_enrolment(shared, say):
    files = [shared / f"speech/digits/lucas/{digit}_0.flac" for digit in TEN]
    reply = say("lucas", "625847", 9)
    result = balsas.compare(files, reply, known_text=list(TEN), text="625847", method="vq")
    assert result.questioned.speakers[0].says_text


@pytest.mark.parametrize(
    ("said", "cause"), [("01234567", "too few pauses"), (TEN + "42", "too many pauses")]
)
def test_an_enrolment_with_another_number_of_digits_needs_force(say, tmp_path, said, cause):
    gallery, audio = balsas.Gallery(tmp_path / "g", method="dtw"), say("jackson", said, 0)
    with pytest.raises(balsas.InputError, match=f"{cause}.*--force") as caught:
        gallery.enroll("jackson", audio, text=TEN)
    assert caught.value.code == "other_text"
    assert cause in gallery.enroll("jackson", audio, text=TEN, force=True).warnings[0]


def test_a_later_take_must_say_the_digits_as_the_first_did(say, tmp_path):
    gallery = balsas.Gallery(tmp_path / "g", method="dtw")
    gallery.enroll("george", say("george", TEN, 0), text=TEN)
    with pytest.raises(balsas.InputError, match="as the speaker's other takes do"):
        gallery.enroll("george", say("george", "1234567890", 1), text=TEN)
    assert not gallery.enroll("george", say("george", TEN[::-1], 1), text=TEN[::-1]).warnings
