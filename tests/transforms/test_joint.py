"""Labels stay on their pixels. The reference is the image itself, which other code moves."""

import io
from pathlib import Path

import cv2
import numpy as np
import pytest
from engine import difference, encode, noise, smooth
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scenes import bounds, load, write
from transform_examples import EXAMPLES

import tfpicpac as tp
from tfpicpac import transforms as T

sides = st.integers(40, 110)
sizes = st.tuples(sides, sides)
keys = st.integers(0, 2**32)


def moves(borders=("constant",)):
    border = st.sampled_from(borders)
    return st.one_of(
        st.builds(T.CenterCrop, sizes, border=border),
        st.builds(T.RandomCrop, sizes, border=border),
        st.builds(T.Pad, st.integers(0, 30), border=border),
        st.builds(T.PadToMultiple, st.integers(1, 32), border=border),
        st.just(T.RandomFlip("horizontal_and_vertical")),
        st.builds(T.Crop, sizes, top=st.integers(-20, 40), left=st.integers(-20, 40), border=border),
        st.builds(T.PadToBatch, st.integers(1, 32), border=border),
        st.just(T.RandomCrop(40, max_size=90)),
        st.just(T.RandomZoomOut((1, 1.5), p=1)),
        st.just(T.RandomIoUCrop(scale=(0.6, 1))),
        st.just(T.Resize(short_side=(60, 110), long_side=130)),
        st.just(T.RandomRotate90()),
        st.just(T.RandAugment(1, 15, operations=["shear_x", "translate_y", "rotate"])),
        sizes.map(T.Resize),
        sizes.map(lambda size: T.Resize(size, letterbox=True)),
        sizes.map(lambda size: T.RandomResizedCrop(size, scale=(0.3, 1))),
        sizes.map(lambda size: T.LargeScaleJitter(size, scale=(0.7, 2))),
        sizes.map(lambda size: T.RandomObjectCrop(size, keep="all")),
        sizes.map(T.RandomObjectCrop),
        border.map(lambda b: T.RandomAffine(rotation=180, scale=0.3, translation=0.2, shear=10, border=b)),
        border.map(lambda b: T.RandomPerspective(0.4, border=b)),
    )


MIXING = [[], [], [T.CutMix()], [T.Mosaic(120)], [T.Mosaic((90, 130), resize=False)]]


def chains(steps, mixing=MIXING):
    return st.tuples(st.lists(steps, max_size=3), st.sampled_from(mixing), st.lists(steps, max_size=2)).map(
        lambda c: [*c[0], *c[1], *c[2]]
    )


# The channels of a scene: how much of the pixel each of 12 shapes covers, then each of 4 records, then x and y.
RECORD, X, Y = 12, 16, 17
HOOK = np.array([(0, 0), (34, 0), (34, 9), (10, 9), (10, 25), (34, 25), (34, 34), (0, 34)], float)
JOINTS = np.array([(-5, 0), (5, 0), (0, -6)], float)


def scene(number):
    """A concave polygon, a run-length disc with keypoints, and a plain box. Each is a class of its own."""
    rng = np.random.default_rng(number)
    height, width = 84 + 5 * number, 110 - 6 * number
    xs, ys = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    hook = (HOOK - 17) @ cv2.getRotationMatrix2D((0, 0), 10 * number, 1)[:, :2] + 25
    fine = cv2.fillPoly(np.zeros((8 * height, 8 * width), np.uint8), [np.int32(hook * 128 - 8)], 255, shift=4)
    centre = rng.uniform(-2, 2, 2) + np.array([width - 20, 30])
    disc = np.hypot(xs - centre[0], ys - centre[1]) < 15
    box = (20 + number, 55, 70, 78 - number)
    image = np.zeros((height, width, 18), np.float32)
    own = image[..., 3 * number : 3 * number + 3]
    own[..., 0] = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA) / 255
    own[..., 1] = disc
    own[box[1] : box[3], box[0] : box[2], 2] = 1
    image[..., RECORD + number], image[..., X], image[..., Y] = 1, xs, ys
    objects = [
        tp.Object(3 * number, polygons=[hook]),
        tp.Object(3 * number + 1, mask=disc, keypoints=np.c_[JOINTS + centre, [2, 1, 2]]),
        tp.Object(3 * number + 2, xyxy=box),
    ]
    mask = np.where(own.max(-1) > 0.5, own.argmax(-1) + 3 * number + 1, 0)
    return {"image": image, "objects": objects, "mask": mask}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenes") / "scenes.db"
    db = write(path, map(scene, range(4)), keypoint_names=["left_eye", "right_eye", "nose"])
    return db, [record.objects[1].keypoints for record in db]


def assert_on_shape(pixels, cover, slack=0):
    """Filters blur a shape's edge, so only pixels that are surely in or out count."""
    wrong = (pixels & (cover < 0.002)) | (~pixels & (cover > 0.995))
    assert wrong.sum() <= slack


def assert_keypoints(points, stored, image, number):
    for index, (x, y, visibility) in enumerate(points):
        if not visibility:
            assert x == y == 0
            continue
        assert 0 <= x <= image.shape[1] and 0 <= y <= image.shape[0]
        own, *place = (
            cv2.getRectSubPix(image[..., c].copy(), (1, 1), (x - 0.5, y - 0.5))[0, 0] for c in (RECORD + number, X, Y)
        )
        # Away from fills, partners and the image's edge, its pixels say where the point came from.
        if own > 0.999 and 1 < x < image.shape[1] - 1 and 1 < y < image.shape[0] - 1:
            distances = np.hypot(*(stored[:, :2] - place).T)
            assert distances.min() < 1.5 and visibility == stored[distances.argmin(), 2]
            assert (distances.argmin() == 2) == (index == 2)
    if points[:, 2].all():  # however it is mirrored, the left eye stays on the same side of the nose
        assert np.linalg.det(points[:2, :2] - points[2, :2]) * np.linalg.det(stored[:2, :2] - stored[2, :2]) > 0


@settings(phases=[Phase.generate], max_examples=300)
@given(chains(moves()), st.integers(0, 3), keys)
def test_random_chains_keep_every_label_on_its_shape(scenes, steps, position, key):
    assert_labels_on_shapes(scenes, steps, position, key)


BENDS = [T.ElasticTransform(100, 6), T.GridDistortion(4, 0.4), T.OpticalDistortion(0.3), T.CopyPaste(0.7)]


@pytest.mark.parametrize("step", BENDS, ids=lambda step: type(step).__name__)
@settings(phases=[Phase.generate], max_examples=30)
@given(data=st.data(), position=st.integers(0, 3), key=keys)
def test_labels_stay_on_their_shapes_through_distortions_and_cutouts(scenes, step, data, position, key):
    mixing = MIXING[:3] if step == BENDS[3] else MIXING  # no record may show twice
    steps = data.draw(chains(st.one_of(moves(), st.sampled_from(BENDS[:3])), mixing))
    steps.insert(data.draw(st.integers(0, len(steps))), step)
    assert_labels_on_shapes(scenes, steps, position, key, exact=False)


# The policies also change colours, which would spoil the paint. Their warps are RandAugment's, which `moves` has.
GEOMETRIC = [name for name, step in EXAMPLES.items() if step._moves and not (step._needs_levels or step._blends)]


@pytest.mark.parametrize("name", GEOMETRIC)
def test_labels_stay_on_their_shapes_under_every_geometric_step(scenes, name):
    example = EXAMPLES[name]
    plain = {"size": (70, 90), "fill": 0, "border": "constant"}
    step = type(example)(**{key: value and plain.get(key, value) for key, value in example._arguments.items()})
    for key in range(4):
        assert_labels_on_shapes(scenes, [step], key, key, exact=not (step._bends or step._needs_outlines))


def assert_oriented_box(box, pixels, tight):
    """It holds the pixels' centres and, if it must be `tight`, each of its sides comes near one."""
    assert box[2] >= box[3] and -90 <= box[4] < 90
    rows, columns = np.nonzero(pixels)
    levelled = (columns + 0.5 - box[0] + 1j * (rows + 0.5 - box[1])) * np.exp(-1j * np.radians(box[4]))
    for places, side in (levelled.real, box[2]), (levelled.imag, box[3]):
        gaps = side / 2 - np.array([places.max(), -places.min()])
        assert gaps.min() > -0.01
        assert gaps.max() < 2.5 or not tight


def assert_labels_on_shapes(scenes, steps, position, key, exact=True):
    """Unless they are `exact`, masks were rounded to pixels on their way, and may reach past their boxes."""
    db, stored_keypoints = scenes
    names = "image boxes labels instances keypoints mask drawn oriented shown"
    outputs = load(db, steps, names, position, key, channels=None)
    image, boxes, labels, instances, keypoints, mask, drawn, oriented, shown = outputs
    assert len(set(labels)) == len(labels)
    for label in range(12):
        cover = image[..., label]
        assert_on_shape(mask[..., 0] == label + 1, cover, slack=2)  # the stored mask has the polygon in whole pixels
        if label not in labels:
            if "RandomIoUCrop" not in repr(steps):  # which drops objects that can be seen
                assert cover.max() < 0.995 and not (drawn == label + 1).any()
            continue
        (row,) = np.flatnonzero(labels == label)
        pixels, box = instances[row] > 0, boxes[row]
        assert_on_shape(pixels, cover)
        assert np.array_equal(drawn[..., 0] == label + 1, pixels)
        assert (box[:2] >= 0).all() and (box[2:] <= image.shape[1::-1]).all() and (box[:2] < box[2:]).all()
        if (sure := pixels if exact else cover > 0.995).any():
            inner, outer = np.array(bounds(sure)), np.array(bounds(cover > 1e-4))
            assert (box[:2] <= inner[:2] + 0.501).all() and (box[2:] >= inner[2:] - 0.501).all()
            if "CutMix" not in repr(steps):  # which can leave a sliver that no pixel shows
                assert (box[:2] >= outer[:2] - 2).all() and (box[2:] <= outer[2:] + 2).all()
        if pixels.any():
            assert_oriented_box(oriented[row], pixels, tight=len(steps) == 1)
        if label % 3 == 1:
            assert_keypoints(keypoints[row], stored_keypoints[label // 3], image, label // 3)
    assert_on_shape(mask[..., 0] != 255, image[..., RECORD:X].sum(-1), slack=2)
    assert_on_shape(shown, image[..., RECORD:X].sum(-1), slack=2)


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    """Images that equal their masks."""
    masks = [np.kron(np.indices((8 + n, 10)).sum(0) % 2 * 7, np.ones((9, 9))).astype(np.uint8) for n in range(4)]
    records = [{"image": mask.astype(np.float32) + 1, "mask": mask} for mask in masks]
    return write(tmp_path_factory.mktemp("boards") / "boards.db", records)


@settings(phases=[Phase.generate], max_examples=200)
@given(chains(moves(["constant", "edge", "reflect", "symmetric"])), keys)
def test_masks_hold_only_their_values_and_the_fill(boards, steps, key):
    image, mask = load(boards, steps, "image mask", 0, key, channels=None)
    assert set(np.unique(mask)) <= {0, 7, 255}
    # The image's fill is 0, and its squares are 1 and 8. Away from their edges, it says what the mask must be.
    window = np.ones((3, 3), np.uint8)
    flat = cv2.dilate(image, window) - cv2.erode(image, window) < 1e-3
    for value, label in [(0, 255), (1, 0), (8, 7)]:
        assert np.sum(mask[flat & (np.abs(image[..., 0] - value) < 1e-3)] != label) <= 0.002 * mask.size


@pytest.mark.parametrize("border", ["constant", "edge", "reflect", "symmetric"])
def test_an_image_that_equals_its_mask_still_does(tmp_path, border):
    values = noise(37, 45, 1)[..., 0] % 200
    db = write(tmp_path / "a.db", [{"image": values, "mask": values, "target": values}])
    turn = T.RandomAffine(rotation=180, interpolation="nearest", fill=255, border=border)
    for key in range(5):
        for steps in [T.RandomCrop((90, 30), fill=255, border=border)], [T.RandomCrop(33), turn]:
            image, mask, target = load(db, [*steps, T.RandomFlip()], "image mask target", key=key, channels=1)
            assert np.array_equal(image, target)
            assert np.sum(image != mask) <= 1  # the image's positions are float32


@pytest.mark.parametrize("orientation", ["upright", "stored"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_labels_drawn_on_the_upright_photo_cover_their_object(tmp_path, tag, orientation):
    stored = np.zeros((20, 40, 3), np.uint8)
    stored[2:10, 24:32] = 255, 0, 0
    photo = encode(stored, "JPEG", tag, quality=100, subsampling=0)
    seen = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(photo))))[..., 0] > 127
    record = {"image": photo, "objects": [tp.Object(0, xyxy=bounds(seen))], "mask": seen, "target": photo}
    db = write(tmp_path / "a.db", [record])
    image, boxes, mask, target = load(db, [], "image boxes mask target", orientation=orientation)
    red = image[..., 0] > 127
    assert np.array_equal(red, seen if orientation == "upright" else stored[..., 0] > 0)
    assert boxes.tolist() == [bounds(red)] and np.array_equal(mask[..., 0], red) and np.array_equal(target, image)


def test_a_palette_mask_gives_its_indices_and_a_palette_image_its_colours(tmp_path):
    indices = np.array([np.roll([0, 1, 15, 255], shift) for shift in range(4)], np.uint8)
    picture, palette, png = Image.fromarray(indices), noise(256, 1)[:, 0], io.BytesIO()
    picture.putpalette(palette.tobytes())
    picture.save(png, "PNG")
    image, mask = load(write(tmp_path / "a.db", [{"image": png.getvalue(), "mask": png.getvalue()}]), [], "image mask")
    assert np.array_equal(mask[..., 0], indices) and np.array_equal(image, palette[indices])


def one_object(tmp_path, thing, **options):
    return write(tmp_path / "a.db", [{"image": noise(100, 100), "objects": [thing]}], overwrite=True, **options)


def test_a_turned_box_comes_from_the_outline_if_there_is_one(tmp_path):
    diamond, turn = np.array([(50, 30), (70, 50), (50, 70), (30, 50)]), [T.RandomAffine(rotation=(45, 45))]
    for thing, reach in [(tp.Object(0, polygons=[diamond]), 200**0.5), (tp.Object(0, xyxy=(30, 30, 70, 70)), 800**0.5)]:
        db = one_object(tmp_path, thing)
        assert load(db, turn, "boxes")[0][0] == pytest.approx(50 + reach * np.array([-1, -1, 1, 1]), abs=2e-3)
        assert load(db, turn * 2, "boxes")[0].tolist() == [[30, 30, 70, 70]]


def test_a_cut_outline_has_the_box_of_what_is_left_and_a_whole_one_keeps_its_own(tmp_path):
    db = one_object(tmp_path, tp.Object(0, xyxy=(9.5, 10, 44, 45), polygons=[HOOK + 10]))
    assert load(db, [T.Resize(200)], "boxes")[0].tolist() == [[19, 20, 88, 90]]
    # Of the hook's two prongs the window shows the lower, and its left edge runs along the hook's back.
    assert load(db, [T.CenterCrop(60)], "boxes")[0].tolist() == [[0, 15, 24, 24]]


def test_what_was_cropped_stays_away(tmp_path):
    thing = tp.Object(0, xyxy=(10, 40, 50, 60), keypoints=[(15, 50, 2), (45, 50, 1), (0, 0, 0)])
    db = one_object(tmp_path, thing, keypoint_names=["left", "right", "tail"])
    steps = [T.CenterCrop(40), T.Pad(30)]
    boxes, instances, keypoints = load(db, steps, "boxes instances keypoints")
    assert boxes.tolist() == [bounds(instances[0])] == [[30, 40, 50, 60]]
    assert keypoints.tolist() == [[[0, 0, 0], [45, 50, 1], [0, 0, 0]]]
    assert load(db, [*steps, T.RandomFlip(p=1)], "keypoints")[0].tolist() == [[[55, 50, 1], [0, 0, 0], [0, 0, 0]]]


def test_an_object_that_is_one_keypoint_stays_while_that_is_in_view(tmp_path):
    db = one_object(
        tmp_path, tp.Object(0, keypoints=[(20, 30, 2), (0, 0, 0), (0, 0, 0)]), keypoint_names=["a", "b", "c"]
    )
    assert load(db, [T.CenterCrop(80)], "keypoints")[0][:, 0].tolist() == [[10, 20, 2]]
    assert len(load(db, [T.CenterCrop(40)], "keypoints")[0]) == 0


@settings(phases=[Phase.generate], max_examples=80)
@given(chains(moves(["constant", "symmetric"])), keys)
def test_a_larger_target_stays_aligned_and_keeps_its_colours(pairs, steps, key):
    image, target = load(pairs, [*steps, T.Normalize(100, 2)], "image target", key=key)
    assert target.shape[:2] == (3 * image.shape[0], 3 * image.shape[1])
    shrunk = cv2.resize(target, image.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert np.median(difference(shrunk, image * 2 + 100)) < 2.5


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    targets = [smooth(240, 270 + 6 * n, seed=n, cell=60) for n in range(4)]
    images = [cv2.resize(target, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA) for target in targets]
    records = [{"image": i, "target": t, "objects": []} for i, t in zip(images, targets, strict=True)]
    return write(tmp_path_factory.mktemp("pairs") / "pairs.db", records)


def test_crops_of_a_larger_target_are_exact(tmp_path):
    image = noise(30, 40)
    db = write(tmp_path / "a.db", [{"image": image, "target": image.repeat(2, 0).repeat(2, 1)}])
    for key in range(5):
        small, large = load(db, [T.RandomCrop(17), T.RandomRotate90(), T.RandomFlip()], "image target", key=key)
        assert np.array_equal(small.repeat(2, 0).repeat(2, 1), large)
    with pytest.raises(ValueError, match="symmetric"):
        load(db, [T.Pad(2, border="reflect")], "target")


def test_the_object_crop_keeps_one_object_or_all(tmp_path):
    things = [tp.Object(0, xyxy=(3, 5, 13, 15)), tp.Object(1, xyxy=(150.5, 70, 170, 90))]
    spot = np.zeros((100, 200), np.uint8)
    spot[80, 30] = 4
    db = write(
        tmp_path / "a.db", [{"image": noise(100, 200), "objects": things}, {"image": noise(100, 200), "mask": spot}]
    )
    seen = set()
    for key in range(30):
        (box,), (label,), drawn = load(db, [T.RandomObjectCrop(24)], "boxes labels drawn", key=key)
        assert box[2] - box[0] == (10, 19.5)[label] and box[3] - box[1] == (10, 20)[label] and drawn.max() < 255
        seen.add((label, *box))
        boxes = load(db, [T.RandomObjectCrop((40, 60), keep="all")], "boxes", key=key)[0]
        assert (boxes[1, 2:] - boxes[1, :2]) / (boxes[0, 2:] - boxes[0, :2]) == pytest.approx((1.95, 2), abs=0.01)
        assert load(db, [T.RandomObjectCrop(9)], "mask", 1, key)[0].sum() == 4
    assert len(seen) > 15 and {label for label, *_ in seen} == {0, 1}


def test_large_scale_jitter_covers_its_range_and_pads_right_and_below(tmp_path):
    db = write(tmp_path / "a.db", [{"image": noise(50, 100), "objects": [tp.Object(0, xyxy=(48, 20, 52, 30))]}])
    scales = []
    for key in range(60):
        (box,), drawn = load(db, [T.LargeScaleJitter(100, scale=(0.2, 1.5))], "boxes drawn", key=key)
        scales.append(scale := (box[2] - box[0]) / 4)
        assert bounds(drawn[..., 0] < 255) == pytest.approx([0, 0, min(100 * scale, 100), 50 * scale], abs=0.8)
    assert 0.19 < min(scales) < 0.3 and 1.4 < max(scales) < 1.51


def test_picpacs_own_files_give_boxes_masks_and_keypoints():
    def golden(name):
        return tp.Database(Path(__file__).parents[1] / "golden" / "picpac" / "db" / f"{name}.db")

    for db in golden("boxes"), golden("shapes"), golden("points"):
        for position, record in enumerate(db):
            boxes, labels, keypoints, drawn = load(db, [], "boxes labels keypoints drawn", position)
            limits = record.image.shape[1::-1] * 2
            things = [(thing, np.clip(thing.xyxy, 0, limits)) for thing in record.objects or () if thing.label >= 0]
            things = [(thing, box) for thing, box in things if (box[:2] < box[2:]).all()]
            assert labels.tolist() == [thing.label for thing, _ in things]
            assert np.allclose(boxes, np.reshape([box for _, box in things], (-1, 4)), atol=2e-3)
            assert set(np.unique(drawn)) <= {0, *labels + 1} and drawn.any() == bool(things)
            for (thing, _), points in zip(things, keypoints, strict=True):
                assert np.allclose(points[0], 0 if thing.keypoints is None else thing.keypoints[0], atol=2e-3)
    for position, record in enumerate(masks := golden("masks")):
        assert np.array_equal(load(masks, [T.RandomFlip(p=1)], "mask", position)[0][..., 0], record.mask[:, ::-1])
