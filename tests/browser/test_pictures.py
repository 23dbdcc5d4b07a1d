"""What `tfpicpac explore` shows of awkward data, in headless Chromium. Pictures are judged by their pixels."""

import base64
import io
import itertools
import json
import subprocess
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from engine import encode, smooth
from PIL import Image, ImageColor, ImageDraw, ImageFont
from playwright.sync_api import expect
from scenes import write

import tfpicpac as tp
from tfpicpac.cli import main

GREY = np.full((160, 192, 3), 128, np.uint8)


def pixels(image):
    """Of an image element, as the browser decoded it."""
    address = image.evaluate(
        """async (image) => {
            await image.decode();
            const canvas = document.createElement("canvas");
            [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
            canvas.getContext("2d").drawImage(image, 0, 0);
            return canvas.toDataURL();
        }"""
    )
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"))


def legend(page):
    """The colour of each name that has one."""
    items = "items => items.map((item) => [item.textContent.trim(), item.querySelector('rect')?.getAttribute('fill')])"
    return {name: ImageColor.getrgb(fill) for name, fill in page.locator("#legend li").evaluate_all(items) if fill}


def nearest(colours, pixel):
    return min(colours, key=lambda name: np.abs(np.subtract(colours[name], pixel)).sum())


def least_distance(colours):
    lab = cv2.cvtColor(np.float32([list(colours)]) / 255, cv2.COLOR_RGB2Lab)[0]
    return min(np.linalg.norm(first - second) for first, second in itertools.combinations(lab, 2))


def likeness(picture, name):
    """The best correlation of a part of the picture with the name, in any font that fontconfig finds for it."""
    codes = " ".join(f"{ord(character):x}" for character in name)
    files = subprocess.check_output(["fc-list", "--format=%{file}\n", f":charset={codes}"], text=True).splitlines()
    assert files, f"no font has {name}; install fonts-wqy-microhei"
    scores = []
    for file in set(files):
        ink = Image.new("L", (200, 16))
        ImageDraw.Draw(ink).text((0, 12), name, 255, ImageFont.truetype(file, 12), anchor="ls")
        template = np.asarray(ink.crop(ink.getbbox()))
        scores.append(
            np.abs(cv2.matchTemplate(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), template, cv2.TM_CCOEFF_NORMED)).max()
        )
    return max(scores)


def test_names_in_other_scripts_are_drawn_as_typed(page, explore, tmp_path):
    names = ["猫咪", "γάτα", "고양이", "狗狗"]
    records = [{"image": GREY, "objects": [tp.Object(name, xyxy=(20, 40, 150, 120))]} for name in names]
    page.goto(explore(write(tmp_path / "a.db", records, classes=names).path))
    assert list(legend(page)) == names
    for n, name in enumerate(names):
        thumbnail = pixels(page.locator(".card img").nth(n))
        assert [other for other in names if likeness(thumbnail, other) > 0.9] == [name]
    page.locator(".card").nth(2).click()
    assert likeness(pixels(page.locator("#picture img"))[100:200, :300], names[2]) > 0.9


def test_a_legend_names_each_keypoint_of_a_coco_import(page, explore, tmp_path):
    sided = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    names = ["nose", *(f"{side}_{part}" for part in sided for side in ("left", "right"))]
    points = [(60 + 100 * (k % 6), 80 + 150 * (k // 6), 2) for k in range(17)]
    (tmp_path / "coco").mkdir()
    Image.new("RGB", (640, 480), "grey").save(tmp_path / "coco/a.png")
    person = {
        "id": 1,
        "image_id": 1,
        "category_id": 1,
        "bbox": [9, 30, 600, 440],
        "keypoints": np.ravel(points).tolist(),
    }
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 640, "height": 480}],
        "categories": [{"id": 1, "name": "person", "keypoints": names, "skeleton": [[1, 2]]}],
        "annotations": [person],
    }
    (tmp_path / "coco/labels.json").write_text(json.dumps(coco))
    tp.import_data(tmp_path / "coco", tmp_path / "a.db")
    page.goto(explore(tmp_path / "a.db"))
    page.locator(".card").click()
    picture, colours = pixels(page.locator("#picture img")), legend(page)
    assert colours.pop("person")
    assert [nearest(colours, picture[y, x]) for x, y, _ in points] == [f"{k} {name}" for k, name in enumerate(names)]


def test_many_classes_of_objects_and_masks_are_told_apart_by_the_grids_legend(page, explore, tmp_path):
    """Classes that are 128 apart would have one colour, if they were not on one page."""
    numbers = [1, 22, 43, 129, 257, *range(2, 12)]
    records = [
        {"image": GREY, "objects": [tp.Object(n, xyxy=(0, 0, 192, 80))], "mask": np.full((160, 192), n, np.uint16)}
        for n in numbers
    ]
    names = {"classes": [f"thing {n}" for n in range(302)], "mask_classes": [f"stuff {n}" for n in range(302)]}
    page.goto(explore(write(tmp_path / "a.db", records, **names).path))
    colours = legend(page)
    assert len(colours) == 2 * len(numbers)
    tinted = {name: (np.array(colour) + 128) / 2 for name, colour in colours.items()}
    assert least_distance(tinted.values()) >= 10
    for card, n in enumerate(numbers):
        thumbnail = pixels(page.locator(".card img").nth(card))
        assert nearest(colours, thumbnail[79, 100:180].mean(0)) == f"thing {n}"
        assert nearest(tinted, thumbnail[120, 100]) == f"stuff {n}"


def test_file_names_show_whole_and_are_found_in_any_form(page, explore, tmp_path):
    long = "recordings/2024-05-17_front_camera_highway_northbound/frame_00000{}.png"
    names = [long.format(1), long.format(2), unicodedata.normalize("NFD", "Été.png"), "shot 9\u00a0AM.png", "bad.png"]
    records = [{"image": encode(smooth(8, 8, n)), "filename": name} for n, name in enumerate(names)]
    path = Path(write(tmp_path / "a.db", records).path)
    path.write_bytes(path.read_bytes().replace(b"bad.png", b"bXd.png"))
    page.goto(explore(path))
    assert page.locator(".card bdi").all_text_contents() == [*names[:4], ""]
    first, second = (page.locator(".card bdi").nth(n) for n in range(2))
    is_on_top = """(name) => {
        const range = new Range();
        range.setStart(name.firstChild, name.textContent.length - 5);
        range.setEnd(name.firstChild, name.textContent.length - 4);
        const box = range.getBoundingClientRect();
        return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === name;
    }"""
    assert first.evaluate(is_on_top) and second.evaluate(is_on_top)  # the digit in which they differ

    for typed, found in (("été", 2), ("9 am", 3), (names[2], 2), ("9\u00a0AM", 3)):
        page.get_by_label("File name").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".card span")).to_contain_text([f"#{found} "])
        expect(page.locator(".card")).to_have_count(1)
        expect(page.get_by_label("File name")).to_have_value(typed)
    expect(page.locator(".problem")).to_contain_text("1 unreadable record was not searched")
    page.get_by_role("link", name="#4").click()
    expect(page.locator(".problem").first).to_contain_text("checksum")


def test_importing_again_while_it_runs_shows_the_new_database(page, explore, tmp_path):
    def import_photos(folder, counts, level):
        for name, count in counts.items():
            (tmp_path / folder / name).mkdir(parents=True)
            for n in range(count):
                Image.new("RGB", (16 + n, 16), (level,) * 3).save(tmp_path / folder / name / f"{n}.png")
        assert main(["import", str(tmp_path / folder), str(tmp_path / "a.db"), "--overwrite"]) == 0

    import_photos("old", {"cat": 3, "dog": 3}, 50)
    page.goto(explore(tmp_path / "a.db"))
    page.get_by_label("File name").fill("png")
    page.keyboard.press("Enter")
    page.wait_for_url("**name=png**")
    import_photos("new", {"fox": 1, "hen": 2, "owl": 1}, 200)
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#status")).to_have_text("4 of 4 records")
    expect(page.locator("option")).to_have_text(["All classes", "fox (1)", "hen (2)", "owl (1)"])
    assert [pixels(image).mean() for image in page.locator(".card img").all()] == pytest.approx([200] * 4, abs=1)
    page.locator(".card").last.click()
    expect(page.locator("#fields")).to_contain_text("owl (2)")


def test_a_records_page_has_its_named_images(page, explore, tmp_path):
    depth = np.tile(np.arange(192, dtype=np.float32), (160, 1))
    images = {"right": GREY // 2, "trimap": np.uint8(depth > 96) * 255, "depth": depth}
    page.goto(explore(write(tmp_path / "a.db", [{"image": GREY, "images": images}]).path))
    page.locator(".card").click()
    shown = {
        name: pixels(page.locator("#others figure", has_text=name).locator("img")).astype(int)[150] for name in images
    }
    assert shown["right"].mean() == pytest.approx(64, abs=1)
    assert np.abs(shown["trimap"][50] - 128).max() < 3
    assert np.abs(shown["trimap"][250] - np.add(legend(page)["trimap = 255"], 128) / 2).max() < 4
    assert shown["depth"][300].sum() > shown["depth"][150].sum() > shown["depth"][15].sum()
    expect(page.locator("#others")).to_contain_text("1 to 191")
