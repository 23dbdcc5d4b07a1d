"""What must hold for all the steps that change values: each kind of image, and wrong arguments."""

import numpy as np
import pytest
from engine import difference, encode, noise, render, smooth
from scenes import bounds, load, write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._dataset.pipeline import Pipeline

IMAGE = smooth(40, 56, cell=6) // 2 + noise(40, 56) // 8 + 30
CURVES = [T.Invert(), T.Solarize(), T.Posterize(), T.Gamma(2), T.AutoContrast(), T.Equalize(), T.JPEGCompression(70)]
FILTERS = [T.BoxBlur(5), T.MedianBlur(5), T.MotionBlur(5, 30), T.Sharpness(), T.CoarseDropout()]
POLICIES = [T.TimmRandAugment(1, p=1), T.TrivialAugmentWide(), T.AutoAugment()]
NEED_RGB = [T.HSVJitter(), T.RGBShift(), T.RandomPhotometricDistort(p=1)]
STEPS = [*CURVES, *FILTERS, *NEED_RGB, T.CLAHE(2, 2), T.ChannelShuffle()]


@pytest.mark.parametrize("step", [*STEPS, *POLICIES[:2]], ids=repr)
@pytest.mark.parametrize("channels", [1, 3])
def test_deeper_images_come_out_as_bytes_do(step, channels):
    image = IMAGE[..., :channels]
    for key in range(20 if step in POLICIES else 1):
        expected = render(image, step, key, channels=channels)
        for deeper, white in (image * np.uint16(257), 65535), (np.float32(image / 255), 1):
            result = render(deeper, step, key, channels=channels) * (255 / white)
            # Floats are not held at white, where bytes are. A warp of bytes rounds its weights too.
            within = (expected > 0) & (expected < 255)
            if white > 1 or not isinstance(step, T.HSVJitter | T.RandomPhotometricDistort):
                assert difference(result, expected)[within].max(initial=0) <= (1.5 if step in POLICIES else 0.51)


@pytest.mark.parametrize("step", [step for step in STEPS if not isinstance(step, T.CoarseDropout)], ids=repr)
@pytest.mark.parametrize("colours", [1, 3])
def test_opacity_is_left_alone(step, colours):
    opacity = noise(40, 56, 1) | 1
    result = render(encode(np.dstack([IMAGE[..., :colours], opacity])), step, channels=colours + 1)
    assert np.array_equal(result[..., -1:], opacity)
    assert np.allclose(result[..., :-1], render(IMAGE[..., :colours], step, channels=colours), atol=1e-3)


@pytest.mark.parametrize("step", [*CURVES, *FILTERS, T.CLAHE(2, 2)], ids=repr)
def test_each_band_is_treated_as_grey(step):
    bands = np.dstack([IMAGE, IMAGE[::-1]])
    expected = np.dstack([render(bands[..., band], step, channels=1) for band in range(6)])
    assert np.array_equal(render(bands, step, channels=6), expected)


@pytest.mark.parametrize("step", [*NEED_RGB, *POLICIES, T.RandAugment(), T.RandomGrayscale()], ids=repr)
def test_steps_that_need_rgb_refuse_bands_before_any_is_read(step):
    with pytest.raises(ValueError, match=f"{type(step).__name__} .* need RGB, but the image has 6 bands"):
        Pipeline(step, channels=6)


@pytest.mark.parametrize("step", [*CURVES, *NEED_RGB, *POLICIES, T.CLAHE()], ids=repr)
def test_steps_that_need_white_cannot_follow_normalize(step):
    with pytest.raises(ValueError, match="cannot follow Normalize"):
        Pipeline([T.Normalize(120, 60), step])


def test_fixed_amounts_are_not_random_so_they_may_serve():
    assert not Pipeline([*CURVES, T.CLAHE(2), T.MedianBlur(3), T.ChannelShuffle((2, 1, 0))]).random
    for step in T.Gamma(), T.CLAHE(), T.MedianBlur(), T.ChannelShuffle(), T.Posterize((3, 4)), T.JPEGCompression():
        assert Pipeline(step).random


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: T.Solarize(0.5), "in levels of 255"),
        (lambda: T.Solarize(300), "from 0 to 256"),
        (lambda: T.Posterize(2.5), "bits must be an integer"),
        (lambda: T.Posterize((5, 3)), "in that order"),
        (lambda: T.Gamma((80, 120)), "gamma must be .* to 20"),
        (lambda: T.CLAHE(0), "clip_limit must be"),
        (lambda: T.CLAHE(grid=100), "at most 64 tiles"),
        (lambda: T.BoxBlur(4), "size must be odd"),
        (lambda: T.MedianBlur((3, 33)), "from 1 to 31"),
        (lambda: T.MotionBlur(angle=float("nan")), "angle must be"),
        (lambda: T.Sharpness(-1), "factor must be"),
        (lambda: T.JPEGCompression(0.9), "quality must be an integer"),
        (lambda: T.HSVJitter(hue=20), "hue must be"),
        (lambda: T.RGBShift(blue=300), "blue must be"),
        (lambda: T.ChannelShuffle((0, 0, 1)), "each channel's number once"),
        (lambda: Pipeline(T.ChannelShuffle((1, 0))), "all 3 channels"),
        (lambda: T.CoarseDropout(height=(0.5, 8)), "shares of the image's side, below 1, or in pixels"),
        (lambda: T.CoarseDropout(width=1.0), "shares of the image's side, below 1, or in pixels"),
        (lambda: T.CoarseDropout(fill="random"), '"noise"'),
        (lambda: T.AutoAugment("coco"), "policy must be one of"),
        (lambda: T.TimmRandAugment(magnitude=15), "from 0 to 10"),
    ],
)
def test_wrong_arguments_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_holes_larger_than_the_image_cover_it():
    assert (render(IMAGE, T.CoarseDropout(1, 500, (100, 900), fill=(1, 2, 3))) == (1, 2, 3)).all()


@pytest.fixture(scope="module")
def opaque_square(tmp_path_factory):
    """Colour operations leave opacity alone, so it shows where the object has gone."""
    inside = np.pad(np.ones((24, 30), np.uint8), ((20, 36), (34, 26)))
    image = encode(np.dstack([noise(80, 90), 255 * inside]))
    thing = tp.Object(0, xyxy=(34, 20, 64, 44), keypoints=[(49, 32, 2)])
    path = tmp_path_factory.mktemp("policies") / "a.db"
    return write(path, [{"image": image, "mask": inside, "objects": [thing]}], keypoint_names=["centre"])


@pytest.mark.parametrize(
    "step", [T.TimmRandAugment(1, 5, p=1), T.TrivialAugmentWide(), T.AutoAugment("svhn")], ids=repr
)
def test_policies_move_labels_with_the_pixels(opaque_square, step):
    places = set()
    for key in range(30):
        image, mask, boxes, points = load(opaque_square, step, "image mask boxes keypoints", key=key, channels=4)
        cover = image[..., 3] / 255
        assert (mask[cover > 0.99] == 1).all()
        assert (mask[cover < 0.01] != 1).all()
        rows, columns = np.indices(cover.shape) + 0.5
        if cover.sum() > 0.99 * 24 * 30:  # all of it is in view
            assert boxes[0] == pytest.approx(bounds(cover > 0.25), abs=1.5)
            centre = np.average(columns, weights=cover), np.average(rows, weights=cover)
            assert points[0, 0, :2] == pytest.approx(centre, abs=0.2)
            places.add(tuple(boxes[0]))
    assert len(places) > 4


def test_holes_leave_labels_alone(opaque_square):
    labels = "mask boxes keypoints"
    image, *after = load(opaque_square, T.CoarseDropout(1, 500, 500), f"image {labels}")
    assert not image.any()
    for ours, stored in zip(after, load(opaque_square, [], labels), strict=True):
        assert np.array_equal(ours, stored)
