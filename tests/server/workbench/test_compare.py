"""The recording panel, and the comparison of exactly what it shows."""

import base64
import io
import re

import numpy as np
import pytest
import soundfile
from browsing import add, drawn, is_silent, mark, picture, playing, press, refusal, tick, view
from playwright.sync_api import expect

from balsas.audio.decoding import decode_tracks
from balsas.audio.source import as_source
from support import RATE, samples_of, side_by_side

LOADED = """async () => {
  const bytes = new Uint8Array(await window.lastPlayed.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}"""
NOTE_LOADED = """() => {
  const plain = URL.createObjectURL;
  URL.createObjectURL = (blob) => plain((window.lastPlayed = blob));
}"""


def seconds_in(intervals, limits=((0, np.inf),)):
    return sum(max(0, min(b, d) - max(a, c)) for a, b in intervals for c, d in limits)


def compare(page):
    """Return the ratio's text, and check that the speech compared is what the panels show."""
    shown = [own for own in drawn(page.locator(".pair")) if own]
    press(page, "Compare")
    expect(verdict := page.locator(".verdict")).to_be_visible()
    for used, own in zip(drawn(page.locator(".used")), shown, strict=True):
        assert seconds_in(used, own) == pytest.approx(seconds_in(used), abs=0.02)
        assert seconds_in(used) > 0.75 * seconds_in(own)  # a turn also holds short pauses
    return verdict.inner_text()


def test_every_method_compares_the_chosen_voice_within_the_marks(page, files):
    press(page, "Compare")
    assert "choose a file" in refusal(page)
    known = add(page, "Known speaker", files / "talk.au")
    questioned = add(page, "Questioned recording", files / "later-talk.flac")
    press(page, "Compare")
    assert "talk.au holds 2 voices" in refusal(page)
    tick(known, "voice-2")
    assert "1/" not in compare(page)
    expect(page.locator(".used").nth(2)).to_contain_text("voice-2, ratio 1/")
    picture(page, "compare")
    methods = page.get_by_label("Method").locator("option").all_inner_texts()[1:]
    for is_marked in False, True:
        if is_marked:
            mark(known, 3, "0:11,5")  # which also holds the other man
            mark(questioned, 6.5, 12)
            expect(page.locator(".verdict")).to_have_count(0)
        for method in methods:
            page.get_by_label("Method").select_option(method)
            compare(page)
            assert drawn(page.locator(".used"))[0][0][0] > 5.5
            if is_marked:
                expect(page.locator(".used").last).to_contain_text("later-talk.flac, voice-2")
    page.get_by_label("Method").select_option("Default")
    assert "1/" in compare(page)
    expect(page.get_by_text("times more probable if only other people talk")).to_be_visible()


def test_a_voice_plays_from_its_own_channel_or_track(page, files, shared, tmp_path):
    man, other = (samples_of(files / name)[: 5 * RATE] for name in ("man.flac", "other.flac"))
    soundfile.write(tmp_path / "stereo.wav", side_by_side(man, other), RATE)
    soundfile.write(tmp_path / "four.wav", side_by_side(0 * man, man, 0 * man, other), RATE)
    page.evaluate(NOTE_LOADED)
    for file in tmp_path / "stereo.wav", tmp_path / "four.wav", shared / "faults/tracks/dub.mp4":
        tracks = [np.concatenate([*one.samples()]) for one in decode_tracks(as_source(file))]
        channels = [channel for track in tracks for channel in track.T]
        voice = add(page, "Questioned recording", file).locator(".voice").last
        number = int(re.search(r"channel (\d)", voice.inner_text())[1])
        voice.get_by_role("button").click()
        assert playing(page) and number > 0
        heard, _ = soundfile.read(io.BytesIO(base64.b64decode(page.evaluate(LOADED))))
        assert np.corrcoef(heard, channels[number])[0, 1] > 0.999
    picture(page, "tracks")
    view(page, "Gallery")
    expect(page.get_by_label("Find")).to_be_visible()
    assert is_silent(page)


def test_marking_zooming_and_playing_past_an_hour(page, files, tmp_path):
    silence, speech = np.zeros(3610 * RATE, np.float32), samples_of(files / "man.flac")
    soundfile.write(tmp_path / "long.flac", np.r_[silence, speech], RATE)
    panel = add(page, "Known speaker", tmp_path / "long.flac")
    mark(panel, "1:00:12", "60:18")
    press(panel, "Zoom to selection")
    expect(panel.locator(".axis span").first).to_have_text("1:00:12.0")
    press(panel, "Play")
    assert 3612 <= playing(page) < 3618
    (shown,) = drawn(panel)
    assert seconds_in(shown, [(3612, 3618)]) == seconds_in(shown) > 4


def test_failures_leave_a_way_on_and_blame_the_right_thing(page, files, tmp_path):
    for name in "man.flac", "other.flac":
        (tmp_path / name).write_bytes((files / name).read_bytes())
    known = page.get_by_role("group", name="Known speaker")
    page.route("**/channels", lambda route: route.abort(), times=1)
    known.locator("[type=file]").set_input_files(tmp_path / "man.flac")
    assert "The server does not answer" in refusal(page)
    press(page, "Try again")
    add(page, "Known speaker", tmp_path / "other.flac")
    expect(known.locator(".voice")).to_have_count(2)  # more files add to the list
    questioned = add(page, "Questioned recording", files / "caller.wav")
    press(page, "Compare")
    assert "tick the box" in refusal(page)
    (tmp_path / "other.flac").unlink()
    press(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text("other.flac has moved")
    press(page, "Remove other.flac")
    mark(questioned, 1, 1.2)
    press(page, "Compare")
    assert re.match("caller.wav: under .* in the marked stretches", refusal(page))
    press(questioned, "Unmark 0:01.0–0:01.2")
    page.route("**/compare?*", lambda _: None, times=1)  # it never answers
    press(page, "Compare")
    press(page, "Cancel")
    compare(page)
