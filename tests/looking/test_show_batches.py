"""`tp.show` reads every kind of batch that the front ends give."""

import cv2
import numpy as np
import pytest
from engine import difference, smooth
from scenes import bounds, write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._looking.colours import colour_of

IMAGES = np.stack([smooth(32, 32, n) for n in range(2)])
MASKS = np.pad(np.ones((2, 16, 16, 1), np.int32), [(0, 0), (8, 8), (8, 8), (0, 0)])
LABELS = np.array([0, 1])
ROLES = {"right": "photo", "trimap": "mask", "depth": "depth", "flow": "measurement"}


def cells(picture, count, size=32):
    return [np.asarray(picture)[:size, n * (size + 4) :][:, :size] for n in range(count)]


def first(batch):
    return np.moveaxis(batch, -1, 1)


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """The depth rises to the right from a hole, and the trimap's object is the top left quarter."""
    depth = np.tile(np.arange(32, dtype=np.float32), (32, 1))
    trimap = np.pad(np.full((16, 16), 255, np.uint8), [(0, 16), (0, 16)])
    images = {"right": IMAGES[1], "trimap": trimap, "depth": depth, "flow": np.dstack([depth - 9, -2 * depth.T])}
    records = [{"image": IMAGES[0], "images": images}] * 2
    return write(tmp_path_factory.mktemp("show") / "named.db", records, roles=ROLES)


def test_named_images_are_drawn_by_their_roles(named, written):
    steps = [T.RandomFlip(p=1), T.Normalize(100, 50)]
    batches = tp.batches(named, steps, outputs=("images", *ROLES))
    picture = tp.show(batches, count=1, size=32, overlays="masks")
    image, right, trimap, depth, across, down = cells(picture, 6)
    assert difference(image, IMAGES[0, :, ::-1]).max() <= 1
    assert difference(right, IMAGES[1, :, ::-1]).max() <= 1
    assert bounds(difference(trimap, image).any(-1)) == [16, 0, 32, 16]
    assert not depth[:, -1].any()
    for ramp in (depth[0, -2::-1], across[0, ::-1], down[::-1, 0]):
        assert (np.diff(cv2.cvtColor(ramp[None].copy(), cv2.COLOR_RGB2GRAY)[0].astype(int)) > 0).all()
    written.clear()
    tp.show(batches, count=1)
    assert {"right", "trimap = 255", "depth", "1 to 31", "flow, channel 2 of 2", "-9 to 22"} <= {*written}
    stored = named.show([0, 0], steps, size=32, overlays="masks")
    assert {cell.tobytes() for cell in cells(stored, 6)} == {cell.tobytes() for cell in cells(picture, 6)}


@pytest.mark.parametrize("options", [{}, {"data_format": "channels_first"}, {"batch_size": None}])
def test_named_images_need_no_dataset_to_explain_them(named, options):
    batches = tp.batches(named, outputs={name: name for name in ("images", *ROLES)}, **options)
    assert np.array_equal(tp.show(next(iter(batches)), count=1), tp.show(batches, count=1))


@pytest.mark.parametrize("outputs", ["depth", "trimap", "padding_masks", ("right", "ids")])
def test_outputs_without_the_images_are_drawn_too(named, outputs):
    cell = cells(tp.show(tp.batches(named, T.Pad(4), outputs=outputs), size=32), 1)[0]
    assert len(np.unique(cell)) > 2


def test_padding_is_hatched(named, written):
    batches = tp.batches(named, T.Pad((0, 8, 0, 0)), outputs=("images", "padding_masks"))
    hatched, plain = (np.asarray(tp.show(batches, count=1, size=40, overlays=o))[:40] for o in ("masks", ()))
    assert bounds(difference(hatched, plain).any(-1)) == [0, 32, 32, 40]
    tp.show(batches)
    assert written[-1] == "padding"


@pytest.mark.parametrize("key", ["oriented_boxes", "bounding_boxes"])
def test_an_oriented_box_turns_clockwise(key):
    boxes = {"boxes": np.array([[(32, 32, 40, 10, 30), (9, 9, 5, 5, 0)]], float), "labels": np.array([[1, -1]])}
    picture = tp.show({"images": np.zeros((1, 64, 64, 3), np.uint8), key: boxes}, size=64, overlays="boxes")
    y, x = np.array(np.nonzero((np.asarray(picture)[:64] == colour_of(1)).all(-1))) + 0.5 - 32
    along, across = x * 3**0.5 / 2 + y / 2, y * 3**0.5 / 2 - x / 2
    assert np.abs(np.maximum(np.abs(along) - 20, np.abs(across) - 5)).max() < 1.2
    assert len(x) > 70


def test_a_datasets_oriented_boxes_lie_on_their_objects(tmp_path):
    bar = tp.Object(1, polygons=[[(8, 14), (14, 8), (26, 20), (20, 26)]])
    db = write(tmp_path / "a.db", [{"image": np.zeros((32, 32), np.uint8), "objects": [bar]}])
    batches = tp.batches(db, T.RandomFlip(p=1), outputs=("images", "oriented_boxes"), ragged=True)
    for data in (batches, next(iter(batches))):
        drawn = cells(tp.show(data, size=32, overlays="boxes"), 1)[0].any(-1)
        assert np.allclose(bounds(drawn), [6, 8, 24, 26], atol=1)
        assert drawn[10:13, 20:23].any() and not drawn[8:11, 6:9].any()


def test_views_stand_side_by_side_with_or_without_their_dataset(tmp_path):
    records = [{"image": image, "mask": mask[..., 0]} for image, mask in zip(IMAGES, MASKS, strict=True)]
    views = T.Views([[], [T.RandomFlip(p=1), T.Resize(16)], [T.CenterCrop(20)]])
    db = write(tmp_path / "a.db", records)
    for outputs in ("images", ("images", "segmentation_masks"), {n: n for n in ("images", "segmentation_masks")}):
        batches = tp.batches(db, views, outputs=outputs, shuffle=False)
        picture = tp.show(batches, size=32)
        assert np.array_equal(cells(picture, 4)[3][:8], IMAGES[1, :8])
        assert np.array_equal(tp.show(next(iter(batches)), size=32), picture)


def test_zipped_datasets_stand_side_by_side(written):
    other = IMAGES[::-1]
    for batch in (
        ((IMAGES, LABELS), (other, LABELS + 5)),
        ({"images": IMAGES}, {"images": other}),
        (IMAGES, (other, LABELS)),
    ):
        assert np.array_equal(cells(tp.show(batch, size=32), 4), IMAGES[[0, 1, 1, 0]])
    assert written[:4] == ["0", "5", "1", "6"]


@pytest.mark.parametrize(
    ("images", "name", "second"),
    [
        (first(IMAGES), "segmentation_masks", first(MASKS)),
        (first(IMAGES), "segmentation_masks", first(np.eye(21)[MASKS[..., 0]])),
        (first(IMAGES), "targets", first(IMAGES / 255)),
        (IMAGES, "keypoints", np.float32([[[(4, 9, 2), (20, 9, 1)]]] * 2)),
        (IMAGES, "instance_masks", np.uint8(first(MASKS))),
        (IMAGES, "targets", IMAGES / 1020),
        (IMAGES, "targets", IMAGES[..., 0] / 7),
    ],
)
def test_a_tuple_is_drawn_as_its_parts_are_by_name(images, name, second):
    picture = tp.show((images, second), size=32)
    assert np.array_equal(picture, tp.show({"images": images, name: second}, size=32))
    if name == "segmentation_masks":
        assert bounds(difference(cells(picture, 1)[0], IMAGES[0]).any(-1)) == [8, 8, 24, 24]


def test_a_binary_models_logits_are_two_classes():
    scores = np.where(MASKS, 3.3, -7.2)
    assert np.array_equal(*(tp.show({"images": IMAGES, "segmentation_masks": masks}) for masks in (scores, MASKS)))


@pytest.mark.parametrize("count", [3, 28, 32])
def test_grey_images_need_no_axis_for_the_channel(count):
    images, labels = np.random.default_rng(0).integers(0, 256, (count, 28, 28), np.uint8), np.arange(count) % 10
    assert np.array_equal(tp.show((images, labels), size=28), tp.show((images[..., None], labels), size=28))
    with pytest.raises(ValueError, match="add an axis for the channel"):
        tp.show(np.zeros((10, 20, 30)))


def test_images_may_differ_in_size():
    picture = tp.show(([IMAGES[0], IMAGES[1, :, :20]], LABELS), size=32)
    assert np.array_equal(cells(picture, 2)[1][:, :20], IMAGES[1, :, :20])


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        ([-4.0, 9.0, -2.5], "abc", "b (9), c (-2.5), a (-4)"),
        ([1.0, 1, 0, 1, 1, 1], "abcdef", "a, b, d, e, f"),
        ([0.0, 0, 0], "abc", "(no class)"),
        ([0.9], "ab", "b 0.90, a 0.10"),
        ([-3.0], "ab", "a (-3)"),
        ([12.5, -3.0], None, "12.5, -3"),
    ],
)
def test_captions(written, labels, classes, expected):
    tp.show((IMAGES[:1], np.array([labels])), classes=classes and list(classes))
    assert written == [expected]


def test_columns_and_several_labels_are_captions(tmp_path, written):
    table = {"images": IMAGES, "labels": [["sun", "sea"], ["sea"]], "age": np.array([31, 7])}
    tp.show(tp.batches(table, outputs=("images", "labels", "age"), shuffle=False))
    assert written == ["sea, sun", "age: 31", "sea", "age: 7"]


def test_what_augment_gives():
    boxes = {"boxes": np.float32([[(2, 4, 10, 12)]] * 2), "labels": np.int32([[1]] * 2)}
    batch = {"images": IMAGES, "bounding_boxes": boxes, "depth": np.float32(MASKS)}
    views = tp.augment(batch, T.Views([[], [T.RandomFlip(p=1)]]), [0, 0], box_format="xyxy")
    _, _, flipped, depth = cells(tp.show(views, box_format="xyxy", size=32, overlays="boxes"), 4)
    assert bounds((flipped == colour_of(1)).all(-1)) == [22, 4, 30, 12]
    assert bounds(depth.any(-1)) == [8, 8, 24, 24]


def test_looking_uses_up_no_pass(named):
    looked_at, untouched = (tp.dataset(named, outputs=("images", "seeds"), shuffle=True, seed=0) for _ in range(2))
    tp.show(looked_at)
    assert np.array_equal(next(iter(looked_at))[1], next(iter(untouched))[1])
