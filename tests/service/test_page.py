"""The page in real Chromium, with a synthetic clip as its camera.

PALMCORE_CHROMIUM names the browser, and makes its absence a failure. PALMCORE_SCREENSHOTS names a
folder for pictures of each stage.
"""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.servers import KIOSK, MAIN
from tests.showings import empty, jpeg, showing, synthetic, wall

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
NAME = "<img src=x onerror=alert(1)> Ben/left"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium():
    if not (program := os.environ.get("PALMCORE_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("no Chromium: install it, or set PALMCORE_CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield lambda arguments: playwright.chromium.launch(executable_path=program, args=arguments)


@contextmanager
def page_of(chromium, client, clip, size):
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={clip}"]
    with chromium([*camera, "--use-fake-ui-for-media-stream"]) as browser:
        page, faults = browser.new_page(viewport=size, base_url=str(client.base_url)), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda it: it.url.startswith(str(client.base_url)) or faults.append(it))
        page.on("console", lambda it: "Security Policy" in it.text and faults.append(it.text))
        yield page
        assert not faults


def film(clip, palm=None, capture=0):
    """Chromium opens the file when the camera starts, and plays it in a loop."""
    frames = [jpeg(empty())]
    if palm is not None:
        hand = synthetic(palm, capture)
        frames = [*map(jpeg, showing(hand, wall(), capture, entry=3, hold=6, exit=0))]
    clip.with_suffix(".new").write_bytes(b"".join(frames[:3] + frames[-6:] * 50))
    return clip.with_suffix(".new").replace(clip)


def photograph(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("PALMCORE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def test_enrolment_check_in_and_a_stranger(chromium, main, gallery, tmp_path):
    clip = film(tmp_path / "camera.mjpeg", palm=1)
    with page_of(chromium, main, clip, DESKTOP) as page:
        page.goto(f"/#token={MAIN}")
        expect(page.locator("#headline")).to_have_text("Not recognised")
        assert MAIN not in page.url
        page.get_by_label("Enrol a palm").fill(NAME)
        page.get_by_role("button", name="Enrol").click()
        expect(page.locator("#headline")).to_have_text(f"Enrolled {NAME}")
        expect(page.locator("#people bdi")).to_have_text([NAME, "ana"])
        photograph(page, "desktop-enrolled")
        assert NAME in gallery and page.locator("img").count() == 0

        film(clip, palm=1, capture=1)
        page.reload()
        expect(page.locator("#headline")).to_have_text(f"Welcome, {NAME}")
        photograph(page, "desktop-welcome")
        page.set_viewport_size(PHONE)
        photograph(page, "phone-welcome")

        film(clip, palm=2)
        page.reload()
        expect(page.locator("#headline")).to_have_text("Not recognised")
        photograph(page, "phone-stranger")

        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name=f"Erase {NAME}").click()
        expect(page.locator("#people bdi")).to_have_text(["ana"])
        assert list(gallery) == ["ana"]


def test_a_kiosk_guides_and_shows_no_names_or_scores(chromium, kiosk, tmp_path):
    clip = film(tmp_path / "camera.mjpeg")
    with page_of(chromium, kiosk, clip, PHONE) as page:
        page.emulate_media(color_scheme="dark")
        page.goto("/#token=wrong")
        expect(page.locator("#unlock-fault")).to_contain_text("wrong")
        photograph(page, "phone-locked")
        page.get_by_label("Token").fill(KIOSK)
        page.get_by_role("button", name="Open").click()
        expect(page.locator("#advice")).to_contain_text("No hand")
        photograph(page, "phone-waiting")

        film(clip, palm=0, capture=1)
        page.reload()
        expect(page.locator("#outcome")).to_have_text("Welcome, ana")
        expect(page.locator("#manage")).to_be_hidden()
