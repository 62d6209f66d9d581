import numpy as np
import pytest
from matplotlib.image import imread
from scipy import signal

import balsas
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.inspection.portrait import portray
from support import CALL, INTERVIEW, RATE, samples_of, side_by_side


@pytest.mark.parametrize(
    "audio",
    [
        CALL,
        (np.zeros(RATE), RATE),
        (np.ones(3), RATE),
        (side_by_side(np.zeros(9), samples_of(INTERVIEW)), RATE),
    ],
    ids=["call", "silence", "three samples", "second channel"],
)
def test_anything_that_decodes_can_be_drawn(audio, tmp_path):
    balsas.inspect(audio, plot=tmp_path / "page.png")
    assert 0.01 < (imread(tmp_path / "page.png") < 0.5).mean() < 0.5


def test_a_picture_never_replaces_a_recording(tmp_path):
    (tmp_path / "call.png").write_bytes(CALL.read_bytes())
    with pytest.raises(balsas.UsageError, match="is not a picture"):
        balsas.inspect(tmp_path / "call.png", plot=tmp_path / "call.png")
    assert (tmp_path / "call.png").read_bytes() == CALL.read_bytes()


def test_the_closeup_shows_the_moment_asked_for():
    pole = 0.98 * np.exp(2j * np.pi * 1500 / RATE)
    vowel = signal.lfilter(
        [1], np.poly([pole, pole.conjugate()]).real, np.tile(np.eye(100)[0], 160)
    )
    recording = read_recording(as_source((np.r_[np.zeros(8 * RATE), vowel / 20], RATE)))
    closeup = portray(recording, None, 8.5).closeup
    assert closeup.seconds == pytest.approx(8.5)
    for curve in (closeup.fft_db, closeup.lpc_db, closeup.group_delay_ms):
        assert curve.argmax() / (len(curve) - 1) * RATE / 2 == pytest.approx(1500, abs=80)
    with pytest.raises(balsas.UsageError, match="no moment 10 s"):
        portray(recording, None, 10)
