"""`tfpicpac explore` in headless Chromium, on data whose names are markup."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from engine import encode, smooth
from playwright.sync_api import expect, sync_playwright

import tfpicpac as tp

CLASSES = ["cat", "<script>", "</option><img src=x onerror=alert(1)>"]
FILENAME = '"><script>alert(2)</script>.jpg'
COUNT = 200
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The command's process and address. Record n has one object, of class n % 3."""
    path = tmp_path_factory.mktemp("explorer") / "pets.db"
    with tp.Writer(path, classes=CLASSES, keypoint_names=["tip"]) as writer:
        for n in range(COUNT):
            outline = np.array([(20, 40), (90, 30), (60, 100)]) + n % 7 * np.array([8, 2])
            thing = tp.Object(n % 3, polygons=[outline], keypoints=[(*outline[2], 2)])
            name = FILENAME if n == 4 else f"pets/{n:03}.jpg"
            image = encode(smooth(120, 160, n, cell=60) // 2, "JPEG")
            writer.append(image, objects=[thing], filename=name, note="<script>alert(3)</script>")
    before, command = path.read_bytes(), [sys.executable, "-m", "tfpicpac", "explore", str(path)]
    interruptible = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=interruptible) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert path.read_bytes() == before and os.listdir(path.parent) == [path.name]


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        yield playwright.chromium.launch(executable_path=path, args=[*flags, "--disable-sync", "--no-first-run"])


@pytest.fixture
def page(browser, server, request):
    """The first page. No test may see a dialog, an error or a request to anywhere else."""
    page, mishaps, address = browser.new_page(viewport={"width": 1280, "height": 900}), [], server[1]
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", mishaps.append)
    page.on("console", lambda message: message.type == "error" and mishaps.append(message.text))
    own = address.partition("?")[0], "data:"
    page.on("request", lambda sent: sent.url.startswith(own) or mishaps.append(sent.url))
    page.goto(address)
    yield page
    page.wait_for_load_state()
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page="/records/" in page.url)
    assert mishaps == [] and page.locator("script").count() == 1
    page.close()


def expect_cards(page, positions):
    expect(page.locator(".card span")).to_have_text([re.compile(f"^#{position} ") for position in positions])
    page.wait_for_load_state()


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server[0].pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_port_alone_shows_nothing_even_to_a_browser_that_had_the_token(browser, server):
    with browser.new_page() as page:
        assert page.goto(server[1]).status == 200
        assert page.goto(server[1].partition("?")[0]).status == 403
        expect(page.locator("body")).to_contain_text("Open the whole address")


def test_paging_filtering_and_searching(page):
    expect_cards(page, range(60))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [192] * 60
    expect(page.locator(".card span").nth(4)).to_have_text(f"#4 {FILENAME}")
    page.get_by_label("Page").fill("4")
    page.keyboard.press("Enter")
    expect_cards(page, range(180, COUNT))
    page.keyboard.press("ArrowLeft")
    expect_cards(page, range(120, 180))
    options = page.get_by_label("Class").locator("option")
    assert options.all_inner_texts() == ["All classes", "cat (67)", "<script> (67)", f"{CLASSES[2]} (66)"]
    page.get_by_label("Class").select_option(label="<script> (67)")
    expect_cards(page, range(1, 180, 3))
    page.get_by_label("File name").fill("PETS/1")
    page.keyboard.press("Enter")
    expect_cards(page, range(100, COUNT, 3))


def test_a_record_with_its_overlays_and_augmentations(page):
    def picture(name):
        page.wait_for_load_state()
        return page.locator(name).get_attribute("src")

    page.locator(".card").nth(4).click()
    expect(page.locator("#fields")).to_contain_text(FILENAME)
    expect(page.locator("#fields")).to_contain_text("<script>alert(3)</script>")
    expect(page.locator("#objects td").first).to_have_text("<script>")
    seen = {picture("#picture")}
    for overlay in ("masks", "keypoints"):
        with page.expect_navigation():
            page.get_by_label(overlay, exact=True).click()
        seen.add(picture("#picture"))
    assert len(seen) == 3

    page.get_by_label("Transforms", exact=True).fill("RandomFlop()")
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text("did you mean RandomFlip?")
    page.get_by_label("Transforms", exact=True).fill("RandomAffine(rotation=40), RandomFlip()")
    for _ in range(2):
        with page.expect_navigation():
            page.get_by_role("button", name="Draw").click()
        seen.add(picture("#preview"))
    assert len(seen) == 5

    for step, position in (("Next", 5), ("Previous", 4)):
        page.get_by_role("link", name=step).click()
        expect(page.locator("nav span")).to_have_text(f"Record {position}")
    expect(page.get_by_label("masks", exact=True)).not_to_be_checked()
    expect(page.get_by_label("Transforms", exact=True)).to_have_value("RandomAffine(rotation=40), RandomFlip()")
