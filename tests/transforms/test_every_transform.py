"""What must hold for every transform that the package exports."""

import hashlib
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from engine import noise
from transform_examples import EXAMPLES, NAMES

import tfpicpac as tp
from tfpicpac.transforms._base import from_json, to_json
from tfpicpac.transforms._parsing import parse_transforms

pytestmark = pytest.mark.parametrize("name", NAMES)

# Those of release c8beaac's steps are what it gave. If one changes, so does every seeded run that uses the step.
DIGESTS = {
    "AutoAugment": "ee822d52b593",
    "AutoContrast": "595079c7dbe2",
    "BoxBlur": "f520cc66e70a",
    "CLAHE": "0daa8b045325",
    "CenterCrop": "a89a66b23a79",
    "ChannelShuffle": "11466296adf9",
    "CoarseDropout": "2c563ae7b479",
    "ColorJitter": "e3381ce682f1",
    "CopyPaste": "bf13f2752589",
    "Crop": "76c2b4c19da8",
    "CutMix": "fc2378ef2fd1",
    "ElasticTransform": "1ffa5477db07",
    "Equalize": "3ac0497f0cb8",
    "Gamma": "a3b04fdbb69b",
    "GaussianBlur": "2a1dd62a1ba8",
    "GaussianNoise": "58e3d90d0a80",
    "GridDistortion": "2181c3e43f0d",
    "HSVJitter": "78a16fec074e",
    "Invert": "92664499c16a",
    "JPEGCompression": "059fd3c76bb7",
    "LargeScaleJitter": "1f720e8fd9fa",
    "MedianBlur": "580264dfbcae",
    "MixUp": "399d9ff9cf47",
    "Mosaic": "7209e4ccf373",
    "MotionBlur": "e20d2fe38d0a",
    "Normalize": "e4b179a45d65",
    "OneOf": "9d2b5fadd7fb",
    "OpticalDistortion": "022403b95016",
    "Pad": "2958be7f9096",
    "PadToBatch": "5b9f8cd1c0f6",
    "PadToMultiple": "5b9f8cd1c0f6",
    "PerBatch": "d426ecef9ff2",
    "Posterize": "38f034aebb6f",
    "RGBShift": "48991fea5f7d",
    "RandAugment": "277088675146",
    "RandomAffine": "7e7bc6cf6950",
    "RandomApply": "33fdfeda3dfc",
    "RandomCrop": "26020ce3a1a0",
    "RandomErasing": "3fecf7317a08",
    "RandomFlip": "64b773833b7d",
    "RandomGrayscale": "237d043da9a9",
    "RandomIoUCrop": "e1e3e71f3bcc",
    "RandomObjectCrop": "7389201598c6",
    "RandomPerspective": "a2c3774a2236",
    "RandomPhotometricDistort": "82fc4fc00f2f",
    "RandomResizedCrop": "e55e78a0121f",
    "RandomRotate90": "851401b805e5",
    "RandomZoomOut": "f10c55baaaec",
    "Resize": "fee74474fd64",
    "Schedule": "c07c2bf2a43e",
    "Sharpness": "9d400e9bdd48",
    "Solarize": "39f707317abb",
    "TimmRandAugment": "298792d4cdf4",
    "TrivialAugmentWide": "02a2558aecce",
    "Views": "cd6c605a6792",
    "WhiteLevel": "85aeb067d66b",
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with tp.Writer(path := tmp_path_factory.mktemp("steps") / "a.db", classes=["a", "b"]) as writer:
        for number in range(4):
            things = [tp.Object(0, xyxy=(2, 3 + number, 12, 15)), tp.Object(1, xyxy=(22, 14, 37 - number, 28))]
            writer.append(noise(30, 40, seed=number), objects=things)
    return path


@pytest.fixture(scope="module")
def outlined(tmp_path_factory):
    with tp.Writer(path := tmp_path_factory.mktemp("steps") / "a.db") as writer:
        for number in range(4):
            triangle = tp.Object(0, polygons=[[(2, 3 + number), (30, 9), (9 * number, 27)]])
            writer.append(noise(30, 40, seed=number), objects=[triangle])
    return path


def digest(database, step):
    """Hashes the first 24 images and their boxes."""
    options = {"outputs": ("images", "bounding_boxes"), "box_format": "xyxy", "batch_size": 1}
    batches = tp.dataset(database, step, repeat=True, seed=7, **options).take(24)
    arrays = tf.nest.flatten(list(batches.as_numpy_iterator()))
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:12]


def test_it_survives_json_pickle_and_its_own_repr(name):
    steps = [EXAMPLES[name]]
    assert from_json(json.loads(json.dumps(to_json(steps)))) == steps
    assert pickle.loads(pickle.dumps(steps)) == steps
    assert parse_transforms(repr(steps)) == steps


def test_its_draws_are_pinned(name, database, outlined, each_simd_path):
    assert digest(outlined if EXAMPLES[name]._needs_outlines else database, EXAMPLES[name]) == DIGESTS[name]


def test_the_random_chains_draw_it(name):
    """Those of test_fusion.py check the fast paths, and those of test_joint.py that labels follow the pixels."""
    tested_apart = {"MixUp", "Normalize", "OneOf", "PerBatch", "RandomApply", "Schedule", "Views", "WhiteLevel"}
    chains = "".join(Path(__file__).with_name(file).read_text() for file in ("test_fusion.py", "test_joint.py"))
    assert name in tested_apart or re.search(rf"\bT\.{name}\b", chains)
