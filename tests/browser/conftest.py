"""Explorers that run as the command does, and Chromium with and without its page cache."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from engine import encode, smooth
from playwright.sync_api import expect, sync_playwright

import tfpicpac as tp

expect.set_options(timeout=30_000)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def running(path):
    command = [sys.executable, "-m", "tfpicpac", "explore", str(path)]
    interruptible = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=interruptible) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """The process and address of an explorer on 200 records whose names are markup. Record n has a class n % 3."""
    path = tmp_path_factory.mktemp("explorer") / "pets.db"
    classes = ["cat", "<script>", "</option><img src=x onerror=alert(1)>"]
    with tp.Writer(path, classes=classes, keypoint_names=["tip"]) as writer:
        for n in range(200):
            outline = np.array([(20, 40), (90, 30), (60, 100)]) + n % 7 * np.array([8, 2])
            thing = tp.Object(n % 3, polygons=[outline], keypoints=[(*outline[2], 2)])
            name = '"><script>alert(2)</script>.jpg' if n == 4 else f"pets/{n:03}.jpg"
            image = encode(smooth(120, 160, n, cell=60) // 2, "JPEG")
            writer.append(image, objects=[thing], filename=name, note="<script>alert(3)</script>")
    before = path.read_bytes()
    with running(path) as server:
        yield server
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


@pytest.fixture
def explore():
    """Starts an explorer on a database, and returns its address."""
    with ExitStack() as stack:
        yield lambda path: stack.enter_context(running(path))[1]


@pytest.fixture(scope="session")
def chromium():
    """Returns the browser that has a page cache, or the one that has none."""
    with sync_playwright() as playwright:

        @functools.cache
        def launch(page_cache):
            switch = "--disable-back-forward-cache"
            return playwright.chromium.launch(
                executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")),
                args=FLAGS + [switch] * (not page_cache),
                ignore_default_args=[switch] if page_cache else None,
            )

        yield launch


@pytest.fixture
def page_cache():
    return False


@pytest.fixture
def page(chromium, page_cache, request):
    """No test may see a dialog, an error or a request to anywhere else. Only a page itself may be refused."""
    page, mishaps = chromium(page_cache).new_page(viewport={"width": 1280, "height": 900}), []
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", mishaps.append)
    page.on("console", lambda said: said.type == "error" and "status of" not in said.text and mishaps.append(said.text))
    page.on(
        "response",
        lambda got: got.ok or got.request.is_navigation_request() or got.status == 304 or mishaps.append(got.url),
    )
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or mishaps.append(sent.url))
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page="/records/" in page.url)
    page.close()
    assert mishaps == []
