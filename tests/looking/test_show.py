"""Pictures of records, datasets and batches: what is drawn lies where the labels say."""

import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from engine import difference, encode, smooth
from PIL import Image
from scenes import bounds, write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._base.box_formats import FORMATS
from tfpicpac._looking.colours import colour_of
from tfpicpac.cli import main
from tfpicpac.transforms._parsing import parse_transforms

BOX = (8, 20, 28, 36)  # in an image 64 wide and 48 high
MARKUP = '<script>alert("$1 & $2")</script>'


def painted(picture, colour, height=48):
    return np.all(np.asarray(picture)[:height] == colour, -1)


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """A grey dog on black, with an outline that is a triangle within its box."""
    image = np.zeros((48, 64, 3), np.uint8)
    image[20:36, 8:28] = 200
    dog = tp.Object("dog", polygons=[[(8, 20), (28, 20), (8, 36)]], keypoints=[(12, 24, 2), (50, 10, 0)])
    records = [{"image": image, "objects": [dog], "filename": "rex.png"}] * 3
    options = {"classes": ["cat", "dog"], "keypoint_names": ["nose", "tail"]}
    return write(tmp_path_factory.mktemp("show") / "objects.db", records, **options)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    records = [{"image": smooth(48, 64, n) // 2 + 60, "label": ("cat", "dog")[n % 2]} for n in range(6)]
    return write(tmp_path_factory.mktemp("show") / "photos.db", records)


def test_each_overlay_lies_on_its_object(objects, written):
    def only(*overlays):
        return objects.show([0], size=64, overlays=overlays)

    assert np.array_equal(np.asarray(only())[:48], objects[0].image)
    assert bounds(painted(only("boxes"), colour_of(1))) == list(BOX)
    tinted = difference(np.asarray(only("masks"))[:48], objects[0].image).any(-1)
    assert tinted[23, 11] and not tinted[33, 25] and abs(tinted.sum() - 160) < 10
    dot = difference(np.asarray(only("keypoints"))[:48], objects[0].image).any(-1)
    assert np.allclose(np.reshape(bounds(dot), (2, 2)).mean(0), (12, 24), atol=1)  # and none for the absent tail
    written.clear()
    only("names")
    assert written[0] == "dog"


def test_one_record_under_many_augmentations_keeps_its_box(objects):
    augment = [T.RandomCrop(60), T.RandomFlip("horizontal_and_vertical"), T.Normalize(90, 40)]
    options = {"count": 6, "columns": 6, "size": 60}
    plain, boxed = (np.asarray(objects.show(0, augment, overlays=shown, **options)) for shown in ([], ["boxes"]))
    cells = [np.s_[:60, left : left + 60] for left in range(64, 6 * 64, 64)]
    places = [bounds(painted(plain[cell], 200, 60)) for cell in cells]
    assert [bounds(painted(boxed[cell], colour_of(1), 60)) for cell in cells] == places
    assert len(set(map(tuple, places))) > 3
    assert not np.array_equal(plain, objects.show(0, augment, overlays=[], seed=1, **options))


def test_stored_masks_targets_and_mixed_labels(tmp_path, photos, written):
    mask = np.zeros((48, 64), np.uint8)
    mask[20:36, 8:28], mask[:5] = 2, 255
    record = {"image": np.zeros((48, 64), np.uint8), "mask": mask, "target": np.full((96, 128), 77, np.uint8)}
    picture = write(tmp_path / "a.db", [record], mask_classes=["void", "sky", "road"]).show(size=64)
    assert bounds(painted(picture, colour_of(1))) == list(BOX)
    assert bounds(painted(picture, 77)) == [68, 0, 132, 48]
    assert written == ["#0", "target", "void (no colour)", "road", "(ignored)"]
    photos.show(range(6), T.MixUp(1000))
    assert any(text.startswith(("cat 0.5", "dog 0.5")) and ", " in text for text in written)


@pytest.mark.parametrize("scale", [np.uint16(16), np.float32(1 / 255), np.float32(-3)])
def test_deep_and_many_channel_images_are_visible(tmp_path, scale):
    ramp = np.broadcast_to(np.linspace(0, 255, 64).round().astype(np.uint8)[None, :, None], (48, 64, 5))
    shown = np.asarray(write(tmp_path / "a.db", [{"image": ramp.astype(scale.dtype) * scale}]).show(size=64))[:48]
    assert difference(shown, ramp[..., :3] if scale > 0 else 255 - ramp[..., :3]).max() <= 1


def test_a_bad_record_is_a_cell_that_says_why(tmp_path, written):
    photo = encode(smooth(48, 64), "JPEG")
    db = write(tmp_path / "a.db", [{"image": photo[:-300]}, {"image": photo, "filename": "\udcff\n猫.jpg"}])
    assert difference(np.asarray(db.show(size=64))[:48, 68:], db[1].image).mean() < 1
    written.clear()
    db.show()
    assert "record 0" in written[0] and any("\\udcff\\n" in text for text in written)


@pytest.mark.parametrize("box_format", FORMATS)
def test_boxes_are_drawn_in_the_stated_format(box_format):
    boxes = {
        "xyxy": BOX,
        "yxyx": (20, 8, 36, 28),
        "xywh": (8, 20, 20, 16),
        "center_xywh": (18, 28, 20, 16),
        "center_yxhw": (28, 18, 16, 20),
    }[box_format.removeprefix("rel_")]
    unit = np.tile((48, 64) if "yx" in box_format[-4:-2] else (64, 48), 2) if "rel_" in box_format else 1
    labels = {"boxes": np.array([[boxes, (1, 1, 9, 9)]]) / unit, "labels": np.array([[3, -1]])}
    picture = tp.show((np.zeros((1, 48, 64, 3)), labels), box_format=box_format, size=64, overlays="boxes")
    assert bounds(np.asarray(picture)[:48].any(-1)) == list(BOX)


def test_a_box_format_is_never_guessed(objects):
    dataset = tp.dataset(objects, outputs=("images", "bounding_boxes"), box_format="yxyx")
    images, labels = next(iter(dataset))
    predictions = labels | {"confidence": np.ones((3, 1))}
    for data, options in [((images, labels), {}), (dataset.take(1), {}), ((images, predictions), {"like": dataset})]:
        with pytest.raises(ValueError, match="boxes do not state their format"):
            tp.show(data, **options)
    with pytest.raises(ValueError, match="made with another box_format"):
        tp.show(dataset, box_format="xyxy")
    for data in (dataset, dataset.take(1), (images, labels)):
        assert bounds(painted(tp.show(data, like=dataset, count=1, size=64, overlays="boxes"), colour_of(1))) == [*BOX]
    for wrong, sign in [("rel_yxyx", "outside the image"), ("xyxy", "first pixel")]:
        with pytest.warns(UserWarning, match=sign):
            tp.show((images, {"boxes": labels["boxes"] / (64 if wrong == "xyxy" else 1)}), box_format=wrong)


@pytest.mark.parametrize(
    "options",
    [
        {"transforms": T.Normalize((120, 100, 80), (30, 50, 70)), "data_format": "channels_first"},
        {"value_range": (-1, 1), "dtype": "bfloat16", "label_mode": "categorical"},
        {"transforms": T.Views([[T.Normalize(9, 3)], []]), "label_mode": "binary", "batch_size": None},
    ],
)
def test_a_dataset_undoes_its_scaling_and_names_its_classes(photos, options, written):
    picture = tp.show(tp.dataset(photos, shuffle=False, **{"batch_size": 2} | options), count=3, size=64)
    assert difference(np.asarray(picture)[:48, :64], photos[0].image).max() <= 1
    assert written[:: 2 if "batch_size" in options else 1] == ["cat", "dog", "cat"]


@pytest.mark.parametrize("options", [{"ragged": True}, {"max_boxes": 4, "batch_size": None}])
def test_a_dataset_looks_like_its_database(objects, options):
    outputs = {"x": "images", "y": ("bounding_boxes", "instance_masks", "keypoints"), "z": "ids"}
    dataset = tp.dataset(objects, outputs=outputs, box_format="rel_xywh", **options)
    expected = np.asarray(objects.show([0], size=64))[:48]
    for data in (dataset, next(dataset.as_numpy_iterator())):
        assert np.array_equal(np.asarray(tp.show(data, like=dataset, count=1, size=64))[:48], expected)


def test_a_plain_batch_is_read_by_its_shapes(written):
    images, mask = np.zeros((1, 48, 64, 3), np.float32), np.zeros((1, 48, 64), int)
    mask[0, 20:36, 8:28] = 2
    for masks in (mask, mask[..., None], np.eye(3)[mask], np.eye(6)[mask] * 9 - 4):
        assert bounds(painted(tp.show((images, masks), size=64), colour_of(1))) == list(BOX)
    assert bounds(painted(tp.show((images, np.full((1, 96, 128, 3), 77.0)), size=64), 77)) == [68, 0, 132, 48]
    written.clear()
    tp.show((images, [[0.25, 0.75]]), classes=["a", "b"])
    assert written == ["b 0.75, a 0.25"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db: tp.show(db), r"Database\(path\).show"),
        (lambda db: tp.show({"x": 1}), "no images"),
        (lambda db: tp.show(np.zeros((0, 4, 4, 3))), "empty"),
        (lambda db: tp.show(np.zeros((4, 4))), r"must be \[batch"),
        (lambda db: tp.show((np.zeros((2, 8, 8, 3)), np.zeros((2, 5, 4)))), "name the parts"),
        (lambda db: tp.show((np.zeros((2, 8, 8, 3)), np.zeros(3))), "2 images, but 3 labels"),
        (lambda db: db.show(6), "from -6 to 5"),
        (lambda db: db.show(overlays=["box"]), "'boxes'"),
        (lambda db: db.show(0, T.RandomFlip(), count=1000, size=4096), "too large"),
    ],
)
def test_refusals(photos, call, message):
    with pytest.raises(ValueError, match=message):
        call(photos)


def test_names_are_text_in_a_notebook(tmp_path):
    db = write(tmp_path / "a.db", [{"image": smooth(8, 8), "label": MARKUP, "filename": MARKUP}] * 2)
    for page, images in ((db._repr_html_(), 2), (db.statistics()._repr_html_(), 0)):
        parser, tags, texts = HTMLParser(), [], []
        parser.handle_starttag, parser.handle_data = lambda tag, _, tags=tags: tags.append(tag), texts.append
        parser.feed(page)
        assert "script" not in tags and tags.count("img") == images and MARKUP in "".join(texts)
    assert "0 records" in write(tmp_path / "empty.db", [])._repr_html_()


def test_the_commands_load_no_tensorflow(objects, tmp_path):
    script = f"""
import sys
import tfpicpac._explore.app
from tfpicpac.cli import main
options = ["--records", "1", "--transforms", "RandomFlip()", "--size", "64"]
assert main(["show", {objects.path!r}, {str(tmp_path / "a.png")!r}, *options]) == 0
assert main(["stats", {objects.path!r}]) == main(["duplicates", {objects.path!r}, "--similar"]) == 0
assert not {{"tensorflow", "keras", "matplotlib"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert np.array_equal(Image.open(tmp_path / "a.png"), objects.show(1, T.RandomFlip(), count=24, size=64))


def test_the_command_replaces_nothing_unasked(objects, tmp_path, capsys):
    (tmp_path / "link.png").symlink_to(objects.path)
    (tmp_path / "mine.png").write_text("mine")
    for arguments, message in [(["mine.png"], "--overwrite"), (["link.png", "--overwrite"], "is an input")]:
        assert main(["show", objects.path, str(tmp_path / arguments[0]), *arguments[1:]]) == 1
        assert message in capsys.readouterr().err
    assert (tmp_path / "mine.png").read_text() == "mine" and len(tp.Database(objects.path)) == 3


def test_transforms_are_read_from_text():
    steps = (T.RandomResizedCrop(9, ratio=(3 / 4, 2)), T.OneOf([[T.RandomAffine(rotation=(-5, 1))], T.RandomFlip()]))
    typed = "[T.RandomResizedCrop(9, ratio=(3/4, 2)), OneOf([[RandomAffine(rotation=(-5, 1))], RandomFlip()])]"
    assert parse_transforms(typed) == parse_transforms(", ".join(map(repr, steps))) == list(steps)
    assert parse_transforms("") == [] and parse_transforms(" Resize(9),\n") == [T.Resize(9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("print('hello')", "no transform 'print'"),
        ("Resize(len('ab'))", "no transform 'len'"),
        ("Resize(9).__class__", "neither a transform"),
        ("x for x in ()", "neither a transform"),
        ("1], [2", "transforms"),
        ("224", "must be a list of"),
        ("RandomFlop()", "did you mean RandomFlip"),
        ("flip()", "no transform 'flip'; did you mean RandomFlip"),
        ("resize(9)", "did you mean Resize\\?"),
        ("RandomFlop", "no transform 'RandomFlop'; did you mean RandomFlip"),
        ("Resize(9), RandomFlip", r"RandomFlip lacks its brackets; write RandomFlip\(\)"),
        ("OneOf([T.RandomFlip])", "RandomFlip lacks its brackets"),
        ("A.Resize(9)", r"leave out 'A.', and write Resize\("),
        ("RandomAffine(rotaton=9)", "RandomAffine has no argument 'rotaton'; did you mean rotation"),
        ("RandomFlip(q=1)", "no argument 'q'; it takes .*p"),
        ("Resize(9, interpolation='bilnear')", "^Resize: interpolation .*'bilnear'; did you mean 'bilinear'"),
        ("Resize(9, interpolation=area)", 'write "area"'),
        ("Resize(9, letterbox=true)", "did you mean True"),
        ("Resize(9, 9)", "^Resize: too many positional arguments; it takes size, "),
        ("RandomCrop()", "^RandomCrop: missing .*'size'"),
        ("Resize(9) RandomFlip()", r"comma.*Resize\(9\) RandomFlip"),
        ("Resize(9))", r"unmatched '\)'"),
        ("Resize(1/0)", "neither a transform"),
        ("Resize(9", r"'\(' was never closed"),
        ("(" * 1000, "cannot read"),
        ("-" * 3000 + "1", "cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_other_text_is_refused_and_never_run(text, message):
    with pytest.raises(ValueError, match=message):
        parse_transforms(text)
