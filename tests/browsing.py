"""Using the workbench in a real Chromium. With BALSAS_SCREENSHOTS, pictures go to that folder."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from serving import TOKEN

MARKUP = "<img src=x onerror=alert(1)> & <b>Ž</b>"
# What belongs to a terminal, a case file or the server's disk.
FOREIGN = re.compile(r"--[a-z]|\.toml|/tmp|labels|`|Authorization|undefined|null|NaN")
expect.set_options(timeout=60_000)


@contextmanager
def visiting(browser, server, token=TOKEN):
    """A signed-in page, which must raise no error and ask nothing of another host."""
    page, errors = browser.new_page(viewport={"width": 1180, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda one: str(server.base_url) in one.url or errors.append(one.url))
    page.goto(f"{server.base_url}#token={token}")
    yield page
    assert errors == []
    page.close()


def view(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    return page.get_by_role("region", name=name.lower(), exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    button(within, name).press("Enter")


def add(within, title, *files):
    """Choose files, wait for their voices, and return the last one's panel."""
    side = within.get_by_role("group", name=title, exact=True)
    side.locator("[type=file]").set_input_files(files)
    for file in files:
        panel = side.get_by_role("group", name=file.name, exact=True)
        expect(panel.locator(".voice").first).to_be_visible()
    return panel


def tick(panel, voice):
    panel.get_by_role("radio", name=re.compile(voice)).check()


def mark(panel, start, end):
    panel.get_by_label("From", exact=True).fill(str(start))
    panel.get_by_label("To", exact=True).fill(str(end))
    press(panel, "Mark stretch")


def drawn(within):
    """The intervals of each strip of chosen speech."""
    return [
        [(float(a), float(b)) for a, b in re.findall(r"M(\S+) 0H(\S+?)V", path.get_attribute("d"))]
        for path in within.locator("path.chosen").all()
    ]


def playing(page):
    """Wait for sound, and return its place in seconds."""
    script = (
        "() => { const a = document.querySelector('audio'); return !a.paused && a.currentTime }"
    )
    return page.wait_for_function(script).json_value()


def is_silent(page):
    return page.evaluate("document.querySelector('audio').paused")


def refusal(within):
    """Wait for a refusal, which must be in the page's own words."""
    text = within.get_by_role("alert").inner_text(timeout=60_000)
    assert not FOREIGN.search(text), text
    return text


def picture(page, name):
    """The view must fit a desktop and a phone."""
    for suffix, width, scheme in ("-phone", 360, "dark"), ("", 1180, "light"):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("BALSAS_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}{suffix}.png"), full_page=True)
    assert not FOREIGN.search(re.sub(r"\S*/calls/\S*", "", page.locator("main").inner_text()))
