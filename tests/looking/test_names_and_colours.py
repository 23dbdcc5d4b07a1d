"""Names are drawn as they were typed, and no two classes look alike."""

import itertools
import unicodedata

import cv2
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image, ImageDraw, ImageFont
from scenes import bounds, write

import tfpicpac as tp
from tfpicpac._looking import fonts, text

GREY = np.full((1, 32, 32, 3), 128, np.uint8)


def caption(name, size=160):
    """The darkness of the line below an image of this class."""
    return 255 - np.asarray(tp.show((GREY, [0]), classes=[name], size=size).convert("L"))[size : size + 16]


def least_distance(colours):
    """CIE76, by which 10 is a clear difference."""
    lab = cv2.cvtColor(np.float32([colours]) / 255, cv2.COLOR_RGB2Lab)[0]
    return min(np.linalg.norm(first - second) for first, second in itertools.combinations(lab, 2))


def forget_fonts():
    for cached in (fonts.font_for, text._runs, text._ink):
        cached.cache_clear()


@pytest.fixture
def install_fonts(monkeypatch):
    """Makes the given files the machine's only fonts."""
    yield lambda *paths: (monkeypatch.setattr(fonts, "_font_files", lambda: paths), forget_fonts())
    forget_fonts()


def bar_font(path, widths):
    """Each character's glyph is a bar, so many pixels wide and 6 high at size 12."""
    builder, glyphs = FontBuilder(1200), {".notdef": TTGlyphPen(None).glyph()}
    for character, width in widths.items():
        pen = TTGlyphPen(None)
        pen.moveTo((0, 0))
        for corner in ((0, 600), (100 * width, 600), (100 * width, 0)):
            pen.lineTo(corner)
        pen.closePath()
        glyphs[f"u{ord(character):X}"] = pen.glyph()
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(character): f"u{ord(character):X}" for character in widths})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1200, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=-200)
    builder.save(path)
    return path


@pytest.mark.parametrize("name", ["γάτα", "кошка", "café au\u00a0lait"])
def test_a_name_is_what_pillow_draws_of_it(name):
    expected = Image.new("L", (160, 16))
    font = ImageFont.truetype(fonts.font_for(name[0]).path, 12)
    ImageDraw.Draw(expected).text((0, 12), name, 255, font, anchor="ls")
    assert np.array_equal(caption(name), expected)
    assert np.array_equal(caption(unicodedata.normalize("NFD", name)), expected)


def test_each_character_comes_from_a_font_that_has_it(tmp_path, install_fonts):
    (tmp_path / "broken.ttf").write_text("no font")
    chinese, korean = bar_font(tmp_path / "a.ttf", {"猫": 3}), bar_font(tmp_path / "b.ttf", {"개": 8})
    install_fonts(tmp_path / "broken.ttf", chinese, korean)
    drawn = caption("猫개") > 128
    assert bounds(drawn[:, :12]) == [0, 6, 3, 12]
    assert bounds(drawn[:, 12:]) == [0, 6, 8, 12]


def test_names_that_no_font_has_still_differ_and_say_what_to_install(install_fonts):
    install_fonts()
    with pytest.warns(UserWarning, match="no installed font .* fonts-noto"):
        drawn = [caption(name) for name in ("猫", "狗", "แมว", "หมา", "गाय", "शेर", "?", "???", "\\u732b")]
    assert len({each.tobytes() for each in drawn}) == len(drawn)


def test_charts_draw_names_with_the_same_fonts(tmp_path, install_fonts):
    install_fonts(bar_font(tmp_path / "a.ttf", {"猫": 9}))
    chart = write(tmp_path / "a.db", [{"image": GREY[0], "label": "猫"}]).statistics().plot()
    black = (np.asarray(chart) < 40).all(-1).astype(np.uint8)
    assert cv2.erode(black, np.ones((5, 8), np.uint8)).any()


def test_long_names_keep_their_ends(written):
    tp.show({"images": GREY[[0, 0]], "filenames": ["a" * 1000 + "1.jpg", "a" * 1000 + "2.jpg"]})
    assert [line[-5:] for line in written if "…" in line] == ["1.jpg", "2.jpg"]


@pytest.mark.parametrize("values", [range(1, 129), range(7, 3000, 128), range(1, 400, 21)], ids=str)
def test_the_classes_of_a_mask_are_told_apart(values):
    mask = np.repeat([value for value in values if value != 255], 5)[None, None].repeat(5, 1)
    images = np.full((*mask.shape, 3), 128, np.uint8)
    picture = np.asarray(tp.show((images, mask), size=mask.shape[-1], overlays="masks"))
    assert least_distance([*picture[2, 2::5], (128, 128, 128)]) >= 10


@pytest.mark.parametrize("named", [True, False])
def test_objects_and_masks_share_a_colour_only_if_they_share_a_name(tmp_path, written, named):
    mask = np.zeros((32, 64), np.uint8)
    mask[20:, :20], mask[20:, 40:] = 1, 2
    things = [tp.Object(label, xyxy=(40 * label, 0, 40 * label + 20, 10)) for label in (0, 1)]
    names = {"classes": ["car", "bus"], "mask_classes": ["void", "road", "car"]} if named else {}
    db = write(tmp_path / "a.db", [{"image": np.zeros((32, 64), np.uint8), "objects": things, "mask": mask}], **names)
    picture = np.asarray(db.show([0, 0], size=64, overlays=["boxes", "masks"]))
    car, bus, first, second = picture[0, 5], picture[0, 45], picture[20, 5], picture[20, 45]
    assert least_distance([car, bus, first]) > 20
    assert np.array_equal(car, second) == named
    assert written[2:] == (["void (no colour)", "car", "bus", "road"] if named else ["0", "1", "mask 1", "mask 2"])


def test_a_region_carries_its_name_and_keypoints_have_a_legend(written):
    mask = np.zeros((1, 32, 32), int)
    mask[:, 16:] = 1
    tp.show((GREY, mask), classes=["sky", "road"])
    assert written == ["road", "sky (no colour)", "road"]
    written.clear()
    tp.show({"images": GREY, "keypoints": [[[(4, 4, 2), (0, 0, 0), (9, 9, 1)]]]})
    assert written == ["point 0", "point 2"]
