"""The colour steps' draws against those of torchvision, timm and Albumentations, in tests/golden/draws/pixels.py."""

import pixel_measures as measures
import pytest
from draws import assert_draws_match
from engine import render_many

from tfpicpac import transforms as T

WARPS = {"interpolation": "nearest", "fill": measures.FILL}
ON_SCENE = {
    "TrivialAugmentWide": T.TrivialAugmentWide(**WARPS),
    **{f"AutoAugment, {policy}": T.AutoAugment(policy, **WARPS) for policy in ("imagenet", "cifar10", "svhn")},
    "TimmRandAugment": T.TimmRandAugment(**WARPS),
    "TimmRandAugment, wide": T.TimmRandAugment(1, 5, 3, p=1, **WARPS),
    "RandomPhotometricDistort": T.RandomPhotometricDistort(),
    "JPEGCompression": T.JPEGCompression((2, 30)),
    "ChannelShuffle": T.ChannelShuffle(),
    "RGBShift": T.RGBShift(10, 20, 30),
    "Gamma": T.Gamma(),
    "Solarize": T.Solarize((51, 204)),
    "Posterize": T.Posterize((2, 5)),
    "CLAHE": T.CLAHE(grid=2),
    "MedianBlur": T.MedianBlur(),
}
EXACT = {"JPEGCompression", "ChannelShuffle", "Posterize", "MedianBlur"}
ON_DOT = {
    "BoxBlur": T.BoxBlur(),
    "MotionBlur": T.MotionBlur(),
    "MotionBlur, not centered": T.MotionBlur(centered=False),
}
ON_BLANK = {
    "CoarseDropout": T.CoarseDropout(fill=9),
    "CoarseDropout, in pixels": T.CoarseDropout((3, 8), (2, 6), (4, 9), fill=9),
    "RandomErasing": [T.Normalize(0, 1), T.RandomErasing(0.25, fill="noise")],
}
DRAWS = 800


@pytest.mark.parametrize("case", ON_SCENE)
def test_colours_and_policies_draw_as_their_references_do(case):
    images, _ = render_many(measures.scene(), ON_SCENE[case], DRAWS, dtype="uint8")
    # Pillow and Albumentations round down, which takes half a level from each operation.
    assert_draws_match("pixels", case, map(measures.of_scene, images), slack=1e-4 if case in EXACT else 0.7)


@pytest.mark.parametrize("case", ON_DOT)
def test_blurs_draw_the_kernels_of_albumentations(case):
    images, _ = render_many(measures.dot(), ON_DOT[case], DRAWS, channels=1)
    assert_draws_match("pixels", case, map(measures.of_dot, images))


@pytest.mark.parametrize("case", ON_BLANK)
def test_erasing_draws_the_rectangles_of_its_reference(case):
    images, _ = render_many(measures.blank(), ON_BLANK[case], DRAWS, channels=1)
    assert_draws_match("pixels", case, map(measures.of_blank, images))
