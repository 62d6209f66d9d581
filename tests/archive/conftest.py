import shutil

import numpy as np
import pytest
import soundfile

import balsas
from support import CALL, INTERVIEW, RATE, STRANGER, samples_of


@pytest.fixture
def calls(tmp_path):
    """Jonas talks in two of the three recordings, and the stranger in two."""
    (folder := tmp_path / "calls/2026").mkdir(parents=True)
    shutil.copy(CALL, folder / "jonas.wav")
    shutil.copy(STRANGER, folder.parent / "stranger.ogg")
    both = np.r_[samples_of(STRANGER)[RATE:], samples_of(INTERVIEW)[: 8 * RATE]]
    soundfile.write(folder / "both.flac", both, RATE)
    (folder / "notes.txt").write_text("Called twice.")
    return folder.parent


@pytest.fixture
def archive(network, calls, tmp_path):
    made = balsas.Archive(tmp_path / "calls.db", exact=True, threads=1)
    made.index(calls)
    return made
