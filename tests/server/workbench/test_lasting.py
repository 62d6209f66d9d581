"""Cases, searches and signing in, through reloads, lost connections and restarts."""

import re
import shutil

import numpy as np
import soundfile
from browsing import (
    MARKUP,
    add,
    button,
    drawn,
    mark,
    picture,
    playing,
    press,
    refusal,
    tick,
    view,
    visiting,
)
from playwright.sync_api import expect

import balsas
from serving import serving
from support import RATE, ROOT, samples_of


def describe_case(page, title):
    case = view(page, "Case")
    case.get_by_label("Title").fill(title)
    case.get_by_label("Who in it is relevant").select_option("Men")
    return case


def test_a_case_with_a_choice_for_each_file_goes_on_through_anything(page, server, material, files):
    case = describe_case(page, MARKUP)
    expect(case.get_by_label("Same-speaker proposition")).to_have_value(re.compile("^The known"))
    expect(case.get_by_label("Different-speaker proposition")).to_have_value(re.compile("^Only"))
    tick(add(case, "Known exhibits", files / "talk.au"), "voice-2")
    tick(add(case, "Known exhibits", files / "later-talk.flac"), "voice-1")
    add(case, "Questioned exhibits", files / "caller.wav")
    case.get_by_label("Examiner").press("Enter")
    picture(page, "case")
    button(case, "Run the case").dblclick()
    expect(page.get_by_text("Simulating")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name=f"Case: {MARKUP}")).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    page.context.set_offline(False)
    quick = server.finished(
        server.send_form("/v1/inspect?job=true", audio=files / "man.flac").json()
    )
    jobs = server.get("/v1/jobs").json()["jobs"]
    assert quick["state"] == "done"
    assert [job["state"] for job in jobs if job["title"] == MARKUP] == ["running"]
    verdict = page.locator(".verdict")
    assert "support for the same-speaker proposition" in verdict.inner_text(timeout=240_000)
    first, second, _ = drawn(page.locator(".used"))
    assert first[0][0] > 5.5 and second[-1][1] < 6.5
    picture(page, "case-result")
    with page.expect_download() as download:
        press(page, "Download the report")
    assert download.value.path().read_bytes().startswith(b"%PDF")
    assert re.fullmatch(".img src.*report.pdf", download.value.suggested_filename)
    with page.expect_download() as download:
        press(page, "Download the whole case")
    shutil.unpack_archive(download.value.path(), files / "unpacked", "zip")
    checked = balsas.verify_case(
        files / "unpacked/case", exhibits=files, population=material / "others"
    )
    assert checked.verified


def test_a_restart_keeps_cases_files_and_marks(browser, material, files, tmp_path):
    soundfile.write(tmp_path / "brief.wav", samples_of(files / "man.flac")[RATE : 3 * RATE], RATE)
    gallery = tmp_path / "voices.db"
    options = "--method", "gmm-ubm", "--population", f"men={material / 'people'}"
    with serving(gallery, *options) as server, visiting(browser, server) as page:
        case = describe_case(page, "Brief")
        add(case, "Known exhibits", tmp_path / "brief.wav")
        mark(add(case, "Questioned exhibits", files / "caller.wav"), 1, 8)
        press(case, "Run the case")
        expect(page.get_by_role("heading", name="Case: Brief")).to_be_visible()
        server.process.terminate()  # before the case has ended
        server.process.wait()
        with serving(gallery, *options, "--port", server.base_url.port, BALSAS_TOKEN="new"):
            page.get_by_label("Token").fill("wrong")
            page.keyboard.press("Enter")
            assert "does not take that token" in refusal(page.get_by_role("dialog"))
            picture(page, "sign-in")
            page.goto(f"{server.base_url}#token=new")
            expect(page.locator(".cause")).to_have_text(re.compile("^brief.wav has under 3 s"))
            expect(page).not_to_have_url(re.compile("token"))
            assert not [*tmp_path.glob("voices.db.jobs/**/*.wav")]
            view(page, "Jobs").get_by_role("link", name="Brief").wait_for()
            picture(page, "jobs")
            expect(view(page, "Case").get_by_role("button", name="Unmark")).to_be_visible()
            view(page, "Jobs").get_by_role("link", name="Brief").click()
            press(page, "Erase")
            press(page, "Erase for good")
            expect(page.get_by_text("No case, comparison or search")).to_be_visible()
            assert not [*tmp_path.glob("voices.db.jobs/*")]


def test_the_page_has_words_for_every_cause_of_no_ratio():
    template = (ROOT / "src/balsas/case/template.typ").read_text()
    causes = set(re.findall(r'"(\w+)"', re.search(r"decisive = \((.*?)\)", template, re.S)[1]))
    worded = set(
        re.findall(r"(\w+):", (ROOT / "src/balsas/server/page/results/case.js").read_text())
    )
    of_transcripts = {"too_few_words", "other_language", "too_few_speakers", "shared_text"}
    assert causes - worded == of_transcripts


def test_a_hit_shows_every_turn_and_copy(page, server, files, speech):
    calls = server.gallery.with_name("calls")
    turns = np.split(speech("1272", 1)[: 21 * RATE], 14)
    soundfile.write(calls / "turns.flac", np.pad(turns, ((0, 0), (0, 2 * RATE))).ravel(), RATE)
    shutil.copy(calls / "turns.flac", calls / "copy.flac")
    archive = balsas.Archive(calls.with_suffix(".db"), exact=True)
    archive.index(calls)
    try:
        search = view(page, "Search")
        tick(add(search, "Voice to look for", files / "talk.au"), "voice-2")
        press(search, "Search")
        hit = search.get_by_role("listitem").first
        expect(hit).to_contain_text(re.compile(r"copy\.flac.*Also at .*turns\.flac"))
        assert hit.locator(".turns button").count() >= 14
        hit.locator(".turns button").last.click()
        assert playing(page)
        press(hit, "Show the recording")
        expect(hit.locator("canvas")).to_be_visible()
        picture(page, "search")
    finally:
        for name in "turns.flac", "copy.flac":
            (calls / name).unlink()
        archive.index(calls)
        archive.prune()
    hit.locator(".turns button").first.click()
    assert "has moved" in refusal(hit)
