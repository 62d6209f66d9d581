from functools import cache

import numpy as np
import pytest

from support import samples_of


@pytest.fixture(scope="session")
def speech(shared):
    """All of a training speaker's session, at one level."""

    @cache
    def speech(speaker, session=0):
        folder = sorted((shared / "speech/train" / speaker).iterdir())[session]
        samples = np.concatenate([samples_of(file) for file in sorted(folder.glob("*.opus"))])
        return 0.05 * samples / samples.std()

    return speech
