"""Finding one's way through `tfpicpac explore`, in headless Chromium."""

import re
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

FILENAME = '"><script>alert(2)</script>.jpg'


def expect_cards(page, positions):
    expect(page.locator(".card span")).to_have_text([re.compile(f"^#{position} ") for position in positions])


def control(page, name):
    return page.get_by_label(name, exact=True)


def applied(page, action):
    """Does it, and waits until the address has changed and the page has followed."""
    before = page.url
    action()
    expect(page).not_to_have_url(before)
    page.wait_for_load_state("domcontentloaded")


def enter(page, name, text):
    control(page, name).fill(text)
    applied(page, lambda: page.keyboard.press("Enter"))


def test_it_listens_on_loopback_alone(pets):
    sockets = psutil.Process(pets[0].pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_paging_filtering_and_searching(page, pets):
    page.goto(pets[1])
    expect_cards(page, range(60))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [192] * 60
    expect(page.locator(".card span").nth(4)).to_have_text(f"#4 {FILENAME}")
    page.get_by_label("Page").fill("9")
    page.keyboard.press("Enter")
    expect_cards(page, range(180, 200))
    expect(page.get_by_label("Page")).to_have_value("4")
    page.locator("#status").click()
    page.keyboard.press("ArrowLeft")
    expect_cards(page, range(120, 180))
    expect(control(page, "Class").locator("option")).to_have_text(
        ["All classes", "cat (67)", "<script> (67)", "</option><img src=x onerror=alert(1)> (66)"]
    )
    page.wait_for_load_state("domcontentloaded")
    control(page, "Class").select_option(label="<script> (67)")
    expect_cards(page, range(1, 180, 3))
    enter(page, "File name", "PETS/1")
    expect_cards(page, range(100, 200, 3))
    assert page.locator("script").count() == 1


STATE = """() => ({
    address: location.href,
    controls: [...new FormData(document.forms.choices)].filter(([name]) => name !== "token"),
    content: document.querySelector("main").innerHTML,
    links: [...document.querySelectorAll("header a")].map((link) => link.href),
})"""


def state_of(page):
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "")
    return page.evaluate(STATE)


def go_back(page, expected):
    """Playwright's own `go_back` waits for a load, which a cached page never has."""
    page.evaluate("history.back()")
    expect(page).to_have_url(expected["address"])
    page.wait_for_function("() => window.shown")
    assert state_of(page) == expected


@pytest.mark.parametrize("page_cache", [False, True])
def test_back_shows_the_state_of_the_address(page, pets, page_cache):
    page.add_init_script(
        """addEventListener("pageshow", (event) => (window.shown = event.persisted ? "kept" : "loaded"));
        addEventListener("pagehide", () => (window.shown = null))"""
    )
    page.goto(pets[1].replace("?", "?name=pets/0&"))
    steps = [
        lambda: applied(page, control(page, "boxes").uncheck),
        lambda: applied(page, page.get_by_role("link", name="Next").click),
        lambda: applied(page, lambda: control(page, "Class").select_option("1")),
        lambda: enter(page, "File name", "pets/01"),
        # Text that was typed and never sent is no part of the address.
        lambda: (control(page, "File name").fill("unsent"), applied(page, page.locator(".card").first.click)),
        lambda: enter(page, "Transforms", "RandomFlip()"),
        lambda: applied(page, page.get_by_role("button", name="Next seed").click),
        lambda: (control(page, "Seed").fill("9"), applied(page, page.get_by_role("link", name="Next").click)),
    ]
    states = []
    for step in steps:
        states.append(state_of(page))
        page.evaluate("window.left = true")
        step()
    assert len({str(state["controls"]) for state in states}) == len(steps)
    assert ["show", "boxes"] in states[0]["controls"]
    assert ["show", "boxes"] not in states[1]["controls"]
    for state in reversed(states):
        go_back(page, state)
        # Only a page that the cache kept has the variable that was set before it was left.
        assert page.evaluate("[window.shown, !!window.left]") == (["kept", True] if page_cache else ["loaded", False])


def test_the_seed_and_overlays_stay(page, pets):
    def picture(name):
        return page.locator(f"{name} img").last.get_attribute("src")

    page.goto(pets[1] + "&name=pets/00")
    applied(page, page.locator(".card").first.click)
    seen = {picture("#picture"), picture("#preview")}
    enter(page, "Transforms", "RandomAffine(rotation=40)")
    seen.add(picture("#preview"))
    enter(page, "Seed", "7")
    seen.add(picture("#preview"))
    applied(page, control(page, "masks").uncheck)
    seen |= {picture("#picture"), preview := picture("#preview")}
    assert len(seen) == 6

    applied(page, page.get_by_role("link", name="Back to the grid").click)
    applied(page, lambda: control(page, "Class").select_option("0"))
    enter(page, "File name", "pets/000")
    expect(control(page, "masks")).not_to_be_checked()
    assert parse_qs(urlsplit(page.get_by_role("link", name="pets.db").get_attribute("href")).query)["seed"] == ["7"]
    applied(page, page.locator(".card").first.click)
    expect(control(page, "Seed")).to_have_value("7")
    expect(control(page, "masks")).not_to_be_checked()
    assert picture("#preview") == preview


def test_focus_stays_while_the_keyboard_moves_through_the_controls(page, pets):
    page.goto(pets[1] + "&name=pets/01")
    page.evaluate("window.loadedOnce = true")
    control(page, "Class").focus()
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    expect_cards(page, [11, 14, 17])
    applied(page, lambda: page.keyboard.press("ArrowUp"))
    expect_cards(page, [10, 13, 16, 19])
    expect(control(page, "Class")).to_be_focused()
    control(page, "boxes").focus()
    for name in ("boxes", "masks"):
        applied(page, lambda: page.keyboard.press("Space"))
        expect(control(page, name)).to_be_focused()
        expect(control(page, name)).not_to_be_checked()
        page.keyboard.press("Tab")
    assert parse_qs(urlsplit(page.url).query)["show"] == ["keypoints", "names"]
    assert page.evaluate("window.loadedOnce")


def test_a_mistyped_transform_names_the_word_and_the_nearest_right_one(page, pets):
    page.goto(pets[1].replace("/?", "/records/4?"))
    expect(page.locator("#fields")).to_contain_text(FILENAME)
    expect(page.locator("#fields")).to_contain_text("<script>alert(3)</script>")
    expect(page.locator("#objects td").first).to_have_text("<script>")
    for typed, message in [
        ("RandomFlop()", "'RandomFlop'; did you mean RandomFlip?"),
        ("RandomAffine(rotaton=5)", "'rotaton'; did you mean rotation?"),
        ("RandomFlip('horizontl')", "'horizontl'; did you mean 'horizontal'?"),
    ]:
        enter(page, "Transforms", typed)
        expect(page.locator(".problem")).to_contain_text(message)
        expect(control(page, "Transforms")).to_be_focused()
    assert page.locator("script").count() == 1


@pytest.mark.parametrize(
    ("path", "cells"), [("/?name=pets/00&", ".card"), ("/records/4?", "#preview figure")], ids=["grid", "record"]
)
def test_a_phones_width_is_used(page, pets, path, cells):
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto(pets[1].replace("/?", path))
    left, right = (page.locator(cells).nth(n).bounding_box() for n in range(2))
    assert left["y"] == right["y"]
    assert left["width"] + right["width"] > 340
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_wrong_address_has_a_way_back(page, pets):
    assert page.goto(pets[1].partition("?")[0]).status == 403
    expect(page.locator("body")).to_contain_text("Open the whole address")
    for path, message in (("/recrods/3", "no page /recrods/3"), ("/records/200", "has 200")):
        assert page.goto(pets[1].replace("/?", f"{path}?name=pets/007&")).status == 404
        expect(page.locator(".problem")).to_contain_text(message)
        page.get_by_role("link", name="Back to the grid").click()
        expect_cards(page, [7])
    assert page.goto(pets[1].partition("?")[0]).status == 403  # even for a browser that had the token
