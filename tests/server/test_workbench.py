"""Each view in a real Chromium. With BALSAS_SCREENSHOTS, pictures of them go to that folder."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from serving import TOKEN
from support import CALL, INTERVIEW, KNOWN, RATE, STRANGER, samples_of

MARKUP = "<img src=x onerror=alert(1)> & <b>Ž</b>"
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def browser(chromium, tmp_path_factory):
    soundfile.write(voice := tmp_path_factory.mktemp("mic") / "voice.wav", samples_of(CALL), RATE)
    microphone = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    with sync_playwright() as playwright:
        arguments = [*microphone, f"--use-file-for-fake-audio-capture={voice}"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def page(browser, server):
    page, errors = browser.new_page(viewport={"width": 1180, "height": 800}), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda one: str(server.base_url) in one.url or errors.append(one.url))
    page.goto(f"{server.base_url}#token={TOKEN}")
    yield page
    assert errors == []
    page.close()


def picture(page, name):
    """And the same view must fit a narrow window."""
    for suffix, width in ("", 1180), ("-narrow", 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("BALSAS_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}{suffix}.png"), full_page=True)
    page.set_viewport_size({"width": 1180, "height": 800})


def press(within, name):
    within.get_by_role("button", name=name, exact=True).press("Enter")


def choose(page, label, file):
    page.get_by_label(label, exact=True).and_(page.locator("input")).set_input_files(file)


def is_playing(page):
    script = "[...document.querySelectorAll('audio')].some(a => !a.paused && a.currentTime > 0)"
    for _ in range(100):
        if page.evaluate(script):
            return True
        page.wait_for_timeout(50)
    return False


def test_compare(page, tmp_path):
    talk = np.r_[samples_of(STRANGER), samples_of(INTERVIEW)]
    soundfile.write(tmp_path / "interview.au", talk, RATE)  # which no browser decodes
    expect(page).not_to_have_url(re.compile(TOKEN))
    press(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text("choose a file")
    picture(page, "compare-empty")
    choose(page, "Known speaker", tmp_path / "interview.au")
    choose(page, "Questioned recording", CALL)
    known = page.locator(".card").first
    expect(known.get_by_role("radio")).to_have_count(3)
    press(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text("Choose one voice")
    known.get_by_role("button", name=re.compile("Play voice-2")).first.click()
    assert is_playing(page)
    known.get_by_role("radio", name=re.compile("voice-2")).check()
    press(page, "Compare")
    expect(page.locator(".verdict")).to_have_text(re.compile(r"Likelihood ratio \d,?\d\d"))
    expect(page.locator(".scale .here")).to_contain_text("strong")
    picture(page, "compare")
    known.get_by_label("To, s").fill("7")
    press(known, "Mark stretch")
    press(page, "Compare")
    expect(page.locator(".verdict")).to_contain_text("1/")


def test_gallery(page):
    page.get_by_role("link", name="Gallery").click()
    expect(page.get_by_text("Nobody is enrolled yet.")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("Jonas")
    choose(page, "Recordings to enrol", INTERVIEW)
    press(page, "Enrol")
    press(page, "Rename")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator("li b")).to_have_text(MARKUP)

    identify = page.get_by_role("form", name="Identify")
    press(identify, "Record")
    expect(identify).to_contain_text("Recording…")
    page.wait_for_timeout(6000)
    press(identify, "Stop")
    expect(identify).to_contain_text("microphone.webm")
    press(identify, "Identify")
    expect(identify.locator(".verdict")).to_have_text(MARKUP)

    page.get_by_label("Claimed name").fill(MARKUP)
    choose(page, "Caller's recording", STRANGER)
    press(page, "Verify")
    expect(page.locator(".verdict.no")).to_have_text(f"Rejected as {MARKUP}")
    picture(page, "gallery")
    assert page.locator("img").count() == 0
    press(page, "Remove")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nobody is enrolled yet.")).to_be_visible()


def test_prompted_digits(page, shared, tmp_path):
    def say(text, take):
        clips = [samples_of(shared / f"speech/digits/george/{digit}_{take}.flac") for digit in text]
        soundfile.write(
            tmp_path / "said.wav", np.concatenate([np.pad(c, RATE // 10) for c in clips]), RATE
        )
        return tmp_path / "said.wav"

    page.get_by_role("link", name="Gallery").click()
    page.get_by_label("Name", exact=True).fill("George")
    page.get_by_label("Digits spoken").fill("0123456789")
    choose(page, "Recordings to enrol", say("0123456789", 1))
    press(page, "Enrol")
    expect(page.locator("li b")).to_have_text("George")
    page.get_by_label("Claimed name").fill("George")
    press(page, "Prompt digits")
    choose(page, "Caller's recording", say(page.locator(".digits").inner_text().split(), 2))
    press(page, "Verify")
    expect(page.get_by_role("form", name="Verify")).to_contain_text("The digits were right.")


def test_search(page):
    page.get_by_role("link", name="Search").click()
    choose(page, "Voice to look for", INTERVIEW)
    press(page, "Search")
    expect(page.get_by_text("Hits are leads, not evidence.")).to_be_visible()
    expect(page.get_by_role("listitem")).to_contain_text("call.wav")
    page.get_by_role("button", name=re.compile("Play")).first.click()
    assert is_playing(page)
    picture(page, "search")


def test_case(page, material):
    page.get_by_role("link", name="Case").click()
    page.get_by_label("Title").fill(MARKUP)
    page.get_by_label("Who in it is relevant").select_option("Men")
    choose(page, "Known exhibits", material / KNOWN)
    choose(page, "Questioned exhibits", material / "call.wav")
    press(page, "Run the case")
    expect(page.get_by_text("Simulating Q1…")).to_be_visible()
    picture(page, "case-working")
    expect(page.locator(".verdict")).to_contain_text("support for the same-speaker proposition")
    with page.expect_download() as download:
        press(page, "Download the report")
    assert download.value.path().read_bytes().startswith(b"%PDF")
    picture(page, "case")


def test_signing_in(browser, server):
    page = browser.new_page()
    page.goto(str(server.base_url))
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not its token")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Compare")).to_be_visible()
    page.close()
