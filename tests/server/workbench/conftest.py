from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from browsing import visiting
from playwright.sync_api import sync_playwright

from support import RATE

MAN, OTHER_MAN = "1272", "174"  # the server's population has neither


@pytest.fixture(scope="module")
def files(speech, tmp_path_factory):
    """Real speech: each man alone, and two talks in which they take turns of 6 s."""
    folder = tmp_path_factory.mktemp("recordings")

    def turn(speaker, session, start, seconds=6):
        return speech(speaker, session)[start * RATE : (start + seconds) * RATE]

    sounds = {
        "man.flac": turn(MAN, 0, 0, 9),
        "other.flac": turn(OTHER_MAN, 0, 0),
        "caller.wav": turn(MAN, 1, 0, 9),
        "talk.au": np.r_[turn(OTHER_MAN, 0, 6), turn(MAN, 0, 9)],  # which no browser decodes
        "later-talk.flac": np.r_[turn(MAN, 1, 9), turn(OTHER_MAN, 1, 0)],
    }
    for name, samples in sounds.items():
        soundfile.write(folder / name, samples, RATE)
    return folder


@pytest.fixture(scope="module")
def launch(chromium):
    """Start a browser whose microphone plays a file from its start each time that it is opened."""

    @contextmanager
    def launch(voice):
        microphone = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
        arguments = [*microphone, f"--use-file-for-fake-audio-capture={voice}"]
        with playwright.chromium.launch(executable_path=chromium, args=arguments) as browser:
            yield browser

    with sync_playwright() as playwright:
        yield launch


@pytest.fixture(scope="module")
def browser(launch, files):
    with launch(files / "caller.wav") as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    with visiting(browser, server) as page:
        yield page
