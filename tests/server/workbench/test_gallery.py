"""Enrolling, verifying, the speakers' pages, and live calls."""

import json
import re

import numpy as np
import soundfile
from browsing import MARKUP, add, button, picture, press, refusal, tick, view, visiting
from playwright.sync_api import expect

import balsas
from serving import TOKEN
from support import RATE, samples_of

TRIES = 3  # on a busy machine the fake microphone drops sound, and a caller would speak again
MICROPHONES = """() => {
  const devices = navigator.mediaDevices;
  const plain = devices.getUserMedia.bind(devices);
  window.opened = [];
  devices.getUserMedia = async (asked) => (opened.push(await plain(asked)), opened.at(-1));
}"""


def answer(within):
    """Wait for a verdict or a refusal, and return all the text around it."""
    expect(within.locator(".verdict, [role=alert]").first).to_be_visible()
    return within.inner_text()


def test_enrolling_finding_and_keeping_a_speaker(page, files, server):
    enrol = view(page, "Enrol")
    enrol.get_by_label("Name", exact=True).fill(f"Žydrūnas {MARKUP}")
    panel = add(enrol, "Recordings to enrol", files / "man.flac", files / "talk.au")
    press(enrol, "Enrol")
    assert "Choose one" in refusal(enrol)
    tick(panel, "voice-2")
    picture(page, "enrol")
    button(enrol, "Enrol").dblclick()
    expect(enrol.locator(".verdict")).to_have_text("Added 2 takes")

    verify = view(page, "Verify")
    verify.get_by_label("Claimed name").fill("  zydrunas ")
    verify.get_by_role("group", name="Suggested names").get_by_role("button").click()
    tick(add(verify, "Caller's recording", files / "later-talk.flac"), "voice-2")
    before = len(server.audited())
    button(verify, "Verify").dblclick()
    expect(verify.locator(".verdict")).to_have_text(f"Rejected as Žydrūnas {MARKUP}")
    expect(verify).to_contain_text("times more probable for different speakers")
    assert len(server.audited()) == before + 1
    picture(page, "verify")

    view(page, "Gallery").get_by_role("link", name="Žydrūnas").click()
    page.get_by_label("Key").fill("site")
    page.get_by_label("Value").fill("Kaunas")
    page.keyboard.press("Enter")
    expect(page.get_by_text("site Kaunas")).to_be_visible()
    expect(page.get_by_label("Key")).to_be_focused()
    page.get_by_role("textbox", name="New watch-list").fill("fraud")
    page.keyboard.press("Enter")
    expect(button(page, "Take off")).to_be_visible()
    picture(page, "speaker")
    press(page.get_by_role("listitem").filter(has_text="talk.au"), "Remove take")
    press(page, "Erase for good")
    expect(button(page, "Remove take")).to_have_count(1)
    page.get_by_label("New name").fill("a/b?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="a/b?")).to_be_visible()

    identify = view(page, "Identify")
    add(identify, "Recording to identify", files / "later-talk.flac")
    press(identify, "Identify")
    expect(identify.locator(".verdict")).to_have_text(["a/b?", "Unknown"])
    expect(identify).to_contain_text("on the watch-list “fraud”. site: Kaunas.")
    picture(page, "identify")
    assert page.locator("img").count() == 0
    server.delete("/v1/watch-lists/fraud")


def test_the_microphone_enrols_passes_a_prompt_and_is_followed_live(
    launch, server, shared, files, tmp_path
):
    def say(text, take):
        clips = [samples_of(shared / f"speech/digits/george/{digit}_{take}.flac") for digit in text]
        samples = np.concatenate([np.pad(clip, RATE // 8) for clip in clips])
        soundfile.write(voice, np.pad(samples, (RATE // 2, 3 * RATE)), RATE)
        return len(samples) / RATE + 0.7

    def record(page, within, seconds):
        recorded.append(seconds)
        button(within, "Record").dblclick()
        expect(within).to_contain_text("Recording…")
        page.wait_for_timeout(1000 * seconds)

    voice, recorded = tmp_path / "said.wav", []
    seconds = say("0123456789", 1)
    with launch(voice) as browser, visiting(browser, server) as page:
        page.evaluate(MICROPHONES)
        enrol = view(page, "Enrol")
        enrol.get_by_label("Name", exact=True).fill("George")
        for _ in range(TRIES):
            record(page, enrol, seconds)
            press(enrol, "Stop")
            enrol.get_by_label("Digits spoken").fill("0123456789")
            press(enrol, "Enrol")
            if "Added" in answer(enrol):
                break
            enrol.get_by_role("button", name="Remove microphone").click()
        expect(enrol.locator(".verdict")).to_have_text("Added 1 take")
        enrol.get_by_label("Name", exact=True).fill("Jonas")
        add(enrol, "Recordings to enrol", files / "man.flac")
        press(enrol, "Enrol")
        expect(enrol).to_contain_text("Jonas has")
        texts = [one.takes[0].text for one in balsas.Gallery(server.gallery).list().speakers]
        assert texts == ["0 1 2 3 4 5 6 7 8 9", None]

        verify = view(page, "Verify")
        verify.get_by_label("Claimed name").fill("George")
        press(verify, "Prompt digits")
        say("0123456789", 3)
        for _ in range(2):  # a replay is checked against new digits each time
            digits = verify.locator(".digits").inner_text()
            add(verify, "Caller's recording", voice)
            press(verify, "Verify")
            expect(verify).to_contain_text("The digits were wrong.")
            expect(verify.locator(".digits")).not_to_have_text(digits)
        add(verify, "Caller's recording", files / "other.flac")
        for take in range(2, 2 + TRIES):
            digits = verify.locator(".digits").inner_text()
            record(page, verify, say(digits.split(), take))
            press(verify, "Verify")  # while it records
            expect(verify.locator(".digits")).not_to_have_text(digits)
            if "The digits were right." in answer(verify):
                break
        expect(verify).to_contain_text("The digits were right.")
        expect(verify.locator(".used")).to_contain_text("microphone")
        picture(page, "prompt")

        voice.write_bytes((files / "caller.wav").read_bytes())
        live = view(page, "Live")
        live.get_by_label("Name", exact=True).fill("Jonas")
        button(live, "Start listening").dblclick()
        expect(live.locator(".verdict")).to_have_text("Accepted as Jonas")
        picture(page, "live")
        press(live, "Stop")
        expect(live).to_contain_text("The call has ended.")
        assert page.evaluate("opened.map((stream) => stream.active)") == [False] * (
            len(recorded) + 1
        )


def test_weak_evidence_is_not_called_somebody_else(page, files):
    def weaken(route):
        result = {
            "speaker": "Jonas",
            "accepted": False,
            "reason": "insufficient_evidence",
            "llr": 1.0,
        }
        rest = {"false_accept": 0.001, "says_text": None, "alerts": [], "warnings": []}
        route.fulfill(json=result | rest)

    page.route("**/verify", weaken)
    verify = view(page, "Verify")
    verify.get_by_label("Claimed name").fill("Jonas")
    add(verify, "Caller's recording", files / "other.flac")
    press(verify, "Verify")
    expect(verify.locator(".verdict")).to_have_text("Not enough evidence to accept as Jonas")


def test_a_failed_reply_goes_with_its_digits_and_a_cut_call_keeps_its_alerts(page, files):
    def cut(socket):
        alert = {"kind": "replayed", "metadata": {}, "seconds": 2}
        update = {"alerts": [alert], "llr": None, "seconds": 2, "speech_seconds": 2}
        socket.on_message(lambda _: (socket.send(json.dumps(update)), socket.close()))

    page.route_web_socket("**/listen", cut)
    page.reload()
    live = view(page, "Live")
    live.get_by_label("Name", exact=True).fill("Jonas")
    page.keyboard.press("Enter")
    assert "cut off" in refusal(live)
    expect(live).to_contain_text("At 0:02: This audio was enrolled")
    expect(button(live, "Start listening")).to_be_focused()

    prompt = {"prompt": "p", "digits": "1 2", "seconds": 60}
    page.route("**/prompt", lambda route: route.fulfill(json=prompt))
    page.route("**/verify", lambda route: route.fulfill(body="<p>A proxy's page"))
    verify = view(page, "Verify")
    verify.get_by_label("Claimed name").fill("Jonas")
    press(verify, "Prompt digits")
    panel = add(verify, "Caller's recording", files / "other.flac")
    press(verify, "Verify")
    assert "could not be read" in refusal(verify)
    expect(panel).to_have_count(0)


def test_a_key_that_lacks_a_scope_can_be_changed(browser, light):
    with visiting(browser, light, balsas.Keys(light.gallery).add("desk", ["verify"]).token) as page:
        gallery = view(page, "Gallery")
        assert "Change key" in refusal(gallery)
        press(page, "Change key")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        press(gallery, "Try again")
        expect(gallery).to_contain_text(re.compile("Nobody is enrolled|[0-9] speaker"))


def test_a_large_gallery_comes_a_page_at_a_time(browser, light, files, tmp_path):
    one = balsas.Gallery(tmp_path / "one.db", method="gmm-ubm")
    one.enroll("NAME", files / "other.flac")
    one.export(tmp_path / "one.jsonl")
    head, speaker, _ = (tmp_path / "one.jsonl").read_text().splitlines()
    copies = [speaker.replace('"NAME"', f'"Caller {number:03}"') for number in range(250)]
    (tmp_path / "many.jsonl").write_text("\n".join([head, *copies, '{"speakers": 250}']))
    balsas.Gallery(light.gallery).import_from(tmp_path / "many.jsonl", force=True)
    with visiting(browser, light) as page:
        gallery = view(page, "Gallery")
        gallery.get_by_label("Find").fill(" CÄLLER ")
        expect(gallery).to_contain_text(re.compile("1.50 of 250 speakers"))
        for name in "Verify", "Identify":
            expect(page.get_by_role("link", name=name)).to_be_in_viewport()
        page.wait_for_timeout(300)
        press(gallery, "Next")
        expect(gallery.get_by_role("listitem").first).to_contain_text("Caller 050")
        picture(page, "gallery")
