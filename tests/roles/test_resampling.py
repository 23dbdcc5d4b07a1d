"""Each role's interpolation, fill, range and colour, in every kind of step."""

import io

import numpy as np
import pytest
import tifffile
from engine import difference, encode, noise, render, smooth
from scenes import write

import tfpicpac as tp
from tfpicpac import transforms as T

HEIGHT, WIDTH = 40, 56
HOLES = np.random.default_rng(0).random((HEIGHT, WIDTH)) < 0.1
PLACES = np.arange(1, HEIGHT * WIDTH + 1, dtype=np.uint16).reshape(HEIGHT, WIDTH)
PHOTO = smooth(HEIGHT, WIDTH)
MOVES = {
    "shrunk": [T.Resize((17, 23))],
    "enlarged": [T.Resize((90, 70), interpolation="bicubic")],
    "padded": [T.Pad(5, fill=114), T.Resize(37)],
    "turned": [T.RandomResizedCrop(32), T.RandomAffine(rotation=40, fill=114)],
    "in perspective": [T.RandomPerspective(0.4), T.ColorJitter(0.3), T.Resize(32)],
    "reflected": [T.RandomAffine(rotation=40, border="reflect")],
    "in a mosaic": [T.Mosaic(48), T.RandomAffine(rotation=10, scale=(0.7, 1.2), fill=114)],
    "distorted": [T.Resize(48), T.ElasticTransform(fill=114)],
    "cut and mixed": [T.Resize((32, 32)), T.CutMix()],
}
every_move = pytest.mark.parametrize("steps", MOVES.values(), ids=MOVES)


def database(tmp_path, images, roles=None, name="a.db", count=4):
    return write(tmp_path / name, [{"image": PHOTO, "images": images}] * count, roles=roles).path


def batch(source, steps, outputs, **options):
    return next(iter(tp.batches(source, steps, outputs=outputs, batch_size=4, seed=1, **options)))


def with_no_data(pixels, marker):
    tifffile.imwrite(file := io.BytesIO(), pixels, extratags=[(42113, "s", 0, str(marker))])
    return file.getvalue()


@every_move
def test_a_walls_holes_and_padding_are_zero_and_never_blend_with_it(tmp_path, steps):
    walls = {
        "zero": np.where(HOLES, 0, 3000).astype(np.uint16),
        "not finite": np.where(HOLES, np.resize([np.nan, np.inf, -1], HOLES.shape), 3000).astype(np.float32),
        "stated": with_no_data(np.where(HOLES, 65535, 3000).astype(np.uint16), 65535),
    }
    for found in batch(database(tmp_path, walls, dict.fromkeys(walls, "depth")), steps, tuple(walls)):
        assert np.unique(found).tolist() == [0, 3000]
        assert (found == 3000).mean() > 0.3


@every_move
def test_a_depth_map_takes_the_very_pixels_that_a_mask_takes(tmp_path, steps):
    path = database(tmp_path, {"depth": PLACES, "place_mask": PLACES})
    depth, mask = batch(path, steps, ("depth", "place_mask"), mask_fill=0)
    assert (depth == mask).mean() > 0.99  # a centre on the line between two pixels may fall to either


@every_move
@pytest.mark.parametrize(
    ("target", "role", "values"),
    [
        (np.where(HOLES, 0, 3000).astype(np.uint16), None, [0, 3000]),
        (with_no_data(np.where(HOLES, -9999, 30).astype(np.int16), -9999), None, [-9999, 30]),
        (with_no_data(np.where(HOLES, -9999, 30).astype(np.float32), -9999), "measurement", [-9999, 30]),
    ],
    ids=["taken for depth", "no-data", "measurement"],
)
def test_a_targets_holes_keep_their_value_and_never_blend(tmp_path, steps, target, role, values):
    path = database(tmp_path, {"targets": target}, role and {"targets": role})
    assert np.unique(batch(path, steps, "targets", target_channels=1).round(1)).tolist() == values


@pytest.mark.parametrize("role", ["measurement", "target"])
def test_a_partners_holes_keep_their_value_in_an_image_that_states_none(tmp_path, role):
    whole = np.full(HOLES.shape, 30, np.float32)
    maps = [whole, with_no_data(np.where(HOLES, -9999, whole), -9999)]
    records = [{"image": PHOTO, "images": {"height": heights}} for heights in maps]
    path = write(tmp_path / "a.db", records, roles={"height": role}).path
    for found in batch(path, T.Mosaic(48), "height"):
        assert np.unique(found.round(1)).tolist() == [-9999, 30]


def test_a_measurement_is_interpolated_away_from_its_holes_which_do_not_grow(tmp_path):
    flow = np.dstack([PLACES, -2.0 * PLACES]).astype(np.float32)
    flow[10:20, 10:20] = np.nan
    found = batch(database(tmp_path, {"flow": flow}, {"flow": "measurement"}), T.Resize((80, 112)), "flow")[0]
    np.testing.assert_array_equal(np.isnan(found), np.isnan(flow).repeat(2, 0).repeat(2, 1))
    rows, columns = np.mgrid[50:70, 50:70] / 2 - 0.25
    np.testing.assert_allclose(found[50:70, 50:70, 0], 1 + rows * WIDTH + columns, rtol=1e-5)


def test_a_target_of_its_images_kind_or_of_the_stated_role_is_a_picture(tmp_path):
    grey = np.where(HOLES, 0, 3000).astype(np.uint16)
    wanted = render(grey, T.Resize(20), channels=1)
    alike = write(tmp_path / "alike.db", [{"image": grey, "target": grey}]).path
    for path in alike, database(tmp_path, {"targets": grey}, {"targets": "target"}):
        np.testing.assert_array_equal(batch(path, T.Resize(20), "targets", channels=1)[0], wanted)


def test_only_a_photo_takes_the_colour_draws_and_only_pictures_take_the_range(tmp_path):
    images = {"right": PHOTO, "clean": PHOTO, "depth": PLACES, "heat": PHOTO[..., 0], "trimap": HOLES * 128}
    path = database(tmp_path, images, {"clean": "target", "heat": "measurement"})
    steps = [T.ColorJitter(0.5, 0.5, 0.5, 0.2), T.GaussianBlur((0.5, 2)), T.RandomErasing(p=1)]
    found = batch(path, steps, {name: name for name in ("images", *images)}, value_range=(-1, 1), dtype="float16")
    np.testing.assert_array_equal(found["right"], found["images"])
    assert difference(found["images"][0], found["images"][1]).mean() > 0.01
    assert difference(found["clean"][0], PHOTO / 127.5 - 1).max() < 1e-3
    for name in "depth", "heat", "trimap":
        np.testing.assert_array_equal(found[name][0, ..., 0], images[name])
    assert [found[name].dtype.name for name in images] == ["float16", "float16", "float32", "float32", "int32"]


def test_a_larger_depth_map_moves_at_its_own_scale_in_each_view_and_weights_follow_it(tmp_path):
    path = database(tmp_path, {"depth": PLACES.repeat(2, 0).repeat(2, 1), "place_mask": PLACES})
    views = T.Views([[T.RandomCrop(8)], [T.RandomCrop(12), T.RandomFlip(p=1)]])
    masks, depths, weights = batch(path, views, ("place_mask", "depth", "sample_weights"), cache=10**6)
    for mask, depth, weight in zip(masks, depths, weights, strict=True):
        np.testing.assert_array_equal(depth, mask.repeat(2, 1).repeat(2, 2))
        assert weight.shape == depth.shape[:3]


def test_a_depth_map_is_turned_with_a_photo_that_exif_turns(tmp_path):
    record = {"image": encode(np.rot90(PHOTO), orientation=6), "images": {"depth": PLACES}}
    path = write(tmp_path / "a.db", [record]).path
    np.testing.assert_array_equal(batch(path, (), "depth")[0, ..., 0], PLACES)
    np.testing.assert_array_equal(batch(path, (), "depth", orientation="stored")[0, ..., 0], np.rot90(PLACES))


def test_a_trimap_is_padded_with_its_background_and_classes_with_the_ignored_value(tmp_path):
    path = database(tmp_path, {"trimap": np.where(HOLES, 128, 255), "parts_mask": PLACES % 5})

    def corners(**options):
        return [masks[0, 0, 0, 0] for masks in batch(path, T.Pad(4), ("trimap", "parts_mask"), **options)]

    assert corners() == [0, 255]
    assert corners(mask_fill={"parts_mask": 7}) == [0, 7]
    with pytest.raises(ValueError, match="mask_fill names 'parts'"):
        corners(mask_fill={"parts": 7})


@pytest.mark.parametrize("name", ["depth", "trimap", "flow", "targets"])
def test_blending_what_is_no_picture_is_refused_when_the_dataset_is_built(tmp_path, name):
    path = database(tmp_path, {name: PLACES}, {"flow": "measurement"} if name == "flow" else None)
    with pytest.raises(ValueError, match=f"MixUp would blend two images' '{name}'"):
        tp.batches(path, T.MixUp(), outputs=("images", name))


def test_a_second_photo_is_blended_as_the_first_is(tmp_path):
    records = [{"image": noise(8, 8, seed=i), "images": {"right": noise(8, 8, seed=i)}} for i in range(4)]
    left, right = batch(write(tmp_path / "a.db", records).path, T.MixUp(8), ("images", "right"))
    np.testing.assert_array_equal(left, right)


def test_depths_in_two_types_or_with_two_roles_are_refused(tmp_path):
    millimetres, metres = (
        database(tmp_path, {"depth": PLACES}, count=1),
        database(tmp_path, {"depth": PLACES / 1e3}, name="b.db"),
    )
    with pytest.raises(ValueError, match=r"its image 'depth'.*units may differ"):
        batch([millimetres, metres], (), "depth", shuffle=False)
    other = database(tmp_path, {"depth": PLACES}, {"depth": "measurement"}, "c.db")
    with pytest.raises(ValueError, match=r"'depth' is depth in .*a\.db but measurement in"):
        tp.batches([millimetres, other], outputs="depth")


def test_a_column_of_the_images_size_is_refused_where_steps_move_them(tmp_path):
    path = write(tmp_path / "a.db", [{"image": PHOTO, "depth": PLACES}]).path
    np.testing.assert_array_equal(batch(path, T.ColorJitter(0.1), "depth")[0], PLACES)
    with pytest.raises(ValueError, match="column 'depth' has the size of the images"):
        tp.batches(path, T.RandomFlip(), outputs=("images", "depth"))
