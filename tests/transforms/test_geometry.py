"""Each geometric transform against NumPy, Pillow or OpenCV."""

import io

import cv2
import numpy as np
import pytest
from engine import difference, encode, noise, render, render_with_matrix, smooth
from PIL import Image, ImageOps

from tfpicpac import transforms as T

pytestmark = pytest.mark.usefixtures("each_simd_path")
FILTERS = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC, "lanczos3": Image.LANCZOS}


def pillow_resize(image, size, interpolation="bilinear"):
    """In floats, so that nothing is rounded or clipped between the passes."""
    planes = [Image.fromarray(image[..., c].astype(np.float32)) for c in range(image.shape[2])]
    return np.dstack([plane.resize(size[::-1], FILTERS[interpolation]) for plane in planes])


def opencv_warp(image, matrix, flags=cv2.INTER_LINEAR, **options):
    centred = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV has pixel centres at integers
    matrix = np.linalg.inv(centred) @ matrix @ centred
    return cv2.warpPerspective(image.astype(np.float32), matrix, image.shape[1::-1], flags=flags, **options)


@pytest.mark.parametrize("size", [(20, 31), (97, 160), (61, 83), (5, 7), (1, 1), (130, 9), (61, 40)])
@pytest.mark.parametrize("interpolation", FILTERS)
def test_resize_matches_pillow(size, interpolation):
    image = noise(61, 83) // 2 + 64  # leaves room for the filters' overshoot
    expected = pillow_resize(image, size, interpolation)
    resize = T.Resize(size, interpolation=interpolation)
    assert difference(render(image, resize), expected).max() <= 1.35
    assert difference(render(image.astype(np.float32), resize), expected).max() < 1e-3


def test_resize_by_nearest_area_and_without_antialiasing_match_opencv():
    image = noise(60, 84)
    for options, flags, size, bound in [
        ({"interpolation": "nearest"}, cv2.INTER_NEAREST_EXACT, (20, 28), 0),
        ({"interpolation": "nearest"}, cv2.INTER_NEAREST_EXACT, (120, 168), 0),
        ({"interpolation": "area"}, cv2.INTER_AREA, (17, 25), 1),
        ({"antialias": False}, cv2.INTER_LINEAR, (17, 25), 1),
    ]:
        expected = cv2.resize(image, size[::-1], interpolation=flags)
        assert difference(render(image, T.Resize(size, **options)), expected).max() <= bound


def test_shrinking_a_checkerboard_gives_grey():
    board = (np.indices((128, 128)).sum(0) % 2 * 255).astype(np.uint8)
    assert difference(render(board, T.Resize(16)), np.full((16, 16, 3), 127.5)).max() <= 1
    turned = render(board, T.RandomAffine(rotation=(20, 20), scale=(0.3, 0.3)))
    assert difference(turned[56:72, 56:72], np.full((16, 16, 3), 127.5)).max() <= 4


def test_resizing_commutes_with_flips_and_turns():
    ramp = np.add.outer(np.arange(45), 2 * np.arange(70)).astype(np.float32)
    for size in (16, 100):
        resized = render(ramp, T.Resize(size))
        for move in (np.fliplr, np.flipud, np.rot90):
            assert difference(render(move(ramp), T.Resize(size)), move(resized)).max() < 1e-3


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"short_side": 30}, (30, 45)),
        ({"long_side": 100}, (67, 100)),
        ({"short_side": 80, "long_side": 90}, (60, 90)),
        ({"short_side": 20, "long_side": 90}, (20, 30)),
    ],
)
def test_resize_by_a_side_keeps_the_shape(options, shape):
    image = noise(40, 60)
    assert difference(render(image, T.Resize(**options)), pillow_resize(image, shape)).max() <= 1.01
    assert render(image.swapaxes(0, 1), T.Resize(**options)).shape[:2] == shape[::-1]


@pytest.mark.parametrize(("align", "top"), [("center", 6), ("top_left", 0)])
def test_letterbox(align, top):
    image = noise(40, 60)
    expected = np.tile(np.float32([1, 2, 3]), (33, 30, 1))
    expected[top : top + 20] = pillow_resize(image, (20, 30))
    boxed = render(image, T.Resize((33, 30), letterbox=True, fill=(1, 2, 3), align=align))
    assert difference(boxed, expected).max() <= 1.01
    assert (boxed[top + 20 :] == (1, 2, 3)).all()


@pytest.mark.parametrize("border", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_pad_matches_numpy(border, dtype):
    image = noise(7, 9).astype(dtype)
    options = {"constant_values": 7} if border == "constant" else {}
    for pad, margins in [
        (T.Pad(2, fill=7, border=border), [(2, 2), (2, 2)]),
        (T.Pad((1, 3), fill=7, border=border), [(1, 1), (3, 3)]),
        (T.Pad((0, 20, 31, 4), fill=7, border=border), [(0, 20), (31, 4)]),
        (T.Pad(size=(12, 5), fill=7, border=border), [(2, 3), (0, 0)]),
        (T.PadToMultiple(4, fill=7, border=border), [(0, 1), (0, 3)]),
    ]:
        assert np.array_equal(render(image, pad), np.pad(image, [*margins, (0, 0)], border, **options))


def test_a_border_reflects_the_crop_and_not_the_source():
    image = noise(12, 12)
    expected = np.pad(image[3:9, 3:9], [(4, 4), (4, 4), (0, 0)], "reflect")
    assert np.array_equal(render(image, [T.CenterCrop(6), T.Pad(4, border="reflect")]), expected)


def test_center_crop_crops_and_pads():
    image = noise(11, 20)
    assert np.array_equal(render(image, T.CenterCrop((6, 9))), image[2:8, 5:14])
    assert np.array_equal(render(image, T.CenterCrop(14)), np.pad(image[:, 3:17], [(1, 2), (0, 0), (0, 0)]))


def test_random_crop_reaches_every_place():
    image, seen = noise(6, 3), set()
    padded = np.pad(image, [(0, 0), (1, 1), (0, 0)])
    for key in range(60):
        crop, matrix = render_with_matrix(image, T.RandomCrop(4), key)
        x, y = -matrix[:2, 2].astype(int)
        assert np.array_equal(crop, padded[y : y + 4, x + 1 : x + 5])
        seen.add((x, y))
    assert seen == {(x, y) for x in (-1, 0) for y in (0, 1, 2)}


def test_random_resized_crop_is_a_crop_and_a_resize():
    image, areas, ratios = noise(150, 150), [], []
    for key in range(80):
        result, matrix = render_with_matrix(image, T.RandomResizedCrop((24, 32), scale=(0.1, 0.6)), key)
        (x0, x1), (y0, y1), _ = np.rint(np.linalg.inv(matrix) @ [[0, 32], [0, 24], [1, 1]]).astype(int)
        assert difference(result, pillow_resize(image[y0:y1, x0:x1], (24, 32))).max() <= 1.01
        areas.append((x1 - x0) * (y1 - y0) / 150**2)
        ratios.append((x1 - x0) / (y1 - y0))
    assert 0.095 < min(areas) < 0.15 and 0.55 < max(areas) < 0.61
    assert 0.73 < min(ratios) < 0.8 and 1.25 < max(ratios) < 1.36


def test_random_resized_crop_of_a_strip_takes_the_middle():
    image = noise(6, 400)
    assert np.array_equal(render(image, T.RandomResizedCrop((6, 8), scale=(0.9, 1))), image[:, 196:204])


def test_flips_and_quarter_turns_are_exact():
    image = noise(37, 45)
    assert np.array_equal(render(image, T.RandomFlip(p=1)), image[:, ::-1])
    assert np.array_equal(render(image, T.RandomFlip("vertical", p=1)), image[::-1])
    assert np.array_equal(render(image, T.RandomFlip("horizontal_and_vertical", p=1)), image[::-1, ::-1])
    for turns in range(4):
        assert np.array_equal(render(image, T.RandomRotate90([turns])), np.rot90(image, turns))
    flipped = [render_with_matrix(image[:2, :2], T.RandomFlip(p=0.25), key)[1][0, 0] < 0 for key in range(400)]
    assert 70 < sum(flipped) < 130


def test_rotation_is_anticlockwise_about_the_centre():
    image = smooth(64, 90)
    expected = Image.fromarray(image).rotate(25, Image.BILINEAR)
    result = render(image, T.RandomAffine(rotation=(25, 25)))
    assert difference(result, expected)[20:44, 28:62].max() <= 2
    assert (result[0, 0] == 0).all()


def test_affine_amounts_mean_what_they_say():
    image = noise(40, 100)

    def matrix(**amounts):
        return render_with_matrix(image, T.RandomAffine(**amounts))[1]

    assert np.allclose(matrix(scale=(2, 2)), [[2, 0, -50], [0, 2, -20], [0, 0, 1]])
    assert np.allclose(matrix(translation=(0.1, 0.1)), [[1, 0, 10], [0, 1, 4], [0, 0, 1]])
    assert np.allclose(matrix(shear=(45, 45))[:2, :2], [[1, 1], [1, 2]])
    assert np.array_equal(render(image, T.RandomAffine()), image)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    ("border", "mode"),
    [("edge", cv2.BORDER_REPLICATE), ("reflect", cv2.BORDER_REFLECT_101), ("symmetric", cv2.BORDER_REFLECT)],
)
def test_affine_matches_opencv(border, mode, dtype):
    image = smooth(57, 75, cell=6).astype(dtype)
    affine = T.RandomAffine(rotation=180, scale=(1, 1.5), translation=0.4, shear=5, border=border)
    for key in range(6):
        result, matrix = render_with_matrix(image, affine, key)
        assert difference(result, opencv_warp(image, matrix, borderMode=mode)).max() <= 2


def test_fill_blends_at_the_edge_as_in_opencv():
    image = smooth(57, 75)
    result, matrix = render_with_matrix(image, T.RandomAffine(rotation=(33, 33), fill=(255, 0, 9)))
    errors = difference(result, opencv_warp(image, matrix, borderValue=(255, 0, 9)))
    assert errors.mean() < 0.3 and errors.max() <= 6


def test_nearest_affine_invents_no_values():
    image = noise(40, 40) // 128 * 7
    result, matrix = render_with_matrix(image, T.RandomAffine(rotation=(33, 33), interpolation="nearest", fill=3))
    assert set(np.unique(result)) == {0, 3, 7}
    assert (result != opencv_warp(image, matrix, cv2.INTER_NEAREST, borderValue=(3, 3, 3))).mean() < 0.005


def test_perspective_matches_opencv_and_moves_corners_inwards():
    image = smooth(80, 100, cell=32)
    corners = np.float32([[0, 0], [100, 0], [100, 80], [0, 80]])
    for key in range(8):
        result, matrix = render_with_matrix(image, T.RandomPerspective(0.3), key)
        assert difference(result, opencv_warp(image, matrix)).mean() < 1.2
        shares = (cv2.perspectiveTransform(corners[None], matrix)[0] - corners) / ([50, 40] - corners)
        assert shares.min() >= 0 and 0.1 < shares.max() <= 0.3


@pytest.mark.parametrize("tag", range(1, 9))
def test_exif_orientation(tag):
    image = np.zeros((20, 40, 3), np.uint8)
    image[2:10, 4:12, 0] = 255
    data = encode(image, "JPEG", tag, quality=95, subsampling=0)
    stored = Image.open(io.BytesIO(data))
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert np.array_equal(render(data), upright)
    assert np.array_equal(render(data, orientation="stored"), stored)
    assert difference(render(data, T.Resize((15, 12))), pillow_resize(upright, (15, 12))).max() <= 4


def test_what_was_cropped_away_stays_away():
    image = np.full((60, 60, 3), 255, np.uint8)
    image[20:40, 20:40] = 10
    for after in (T.Pad(9), T.Resize(7), T.Resize(50), T.RandomAffine(rotation=(45, 45), scale=(0.5, 0.5))):
        assert render(image, [T.CenterCrop(20), after]).max() == 10


def test_shrinking_and_enlarging_do_not_cancel():
    assert render(noise(64, 64), [T.Resize(8), T.Resize(64)]).std() < 12


def test_an_image_moved_out_of_sight_is_all_fill():
    away = T.RandomAffine(translation=(1, 1), fill=5)
    assert (render(noise(9, 9), [away, away]) == 5).all()
