"""Named images in the front ends that need TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from engine import encode, smooth
from scenes import write

import tfpicpac as tp
from tfpicpac import transforms as T

PHOTOS = np.stack([smooth(24, 32, seed) for seed in range(2)])
DEPTHS = np.where(np.random.default_rng(0).random((2, 24, 32)) < 0.2, 0, 3000).astype(np.uint16)
TRIMAPS = np.uint8(DEPTHS > 0) * 128
STEPS = [T.RandomAffine(rotation=30, fill=114), T.Resize((20, 20)), T.ColorJitter(0.4, 0.4)]


def test_augment_treats_each_part_by_its_role():
    files = [encode(depth) for depth in DEPTHS]
    batch = {"images": PHOTOS, "right": PHOTOS, "depth": DEPTHS, "trimap": TRIMAPS, "targets": files}
    found = tp.augment(batch, STEPS, [0, 1], roles={"right": "photo", "trimap": "mask"}, mask_fill={"trimap": 0})
    np.testing.assert_array_equal(found["right"], found["images"])
    assert (found["depth"].shape, found["depth"].dtype, found["trimap"].dtype) == ((2, 20, 20), tf.float32, tf.uint8)
    assert np.unique(found["depth"]).tolist() == [0, 3000]
    np.testing.assert_array_equal(found["trimap"] > 0, found["depth"] > 0)
    np.testing.assert_allclose(found["targets"][..., 0], found["depth"], rtol=1e-5)


def test_augment_refuses_what_it_would_leave_behind_or_blend():
    with pytest.raises(ValueError, match="those that roles names"):
        tp.augment({"images": PHOTOS, "right": PHOTOS}, STEPS, [0, 1])
    with pytest.raises(ValueError, match="roles names 'left'"):
        tp.augment({"images": PHOTOS}, roles={"left": "photo"})
    with pytest.raises(ValueError, match="MixUp would blend two images' 'depth'"):
        tp.augment({"images": PHOTOS, "depth": DEPTHS}, T.MixUp(), [0, 1])
    with pytest.raises(ValueError, match=r"roles=\{'targets': .target.\} if they are pictures"):
        tp.augment({"images": PHOTOS, "targets": DEPTHS}, T.MixUp(), [0, 1])
    assert tp.augment({"images": PHOTOS, "targets": DEPTHS}, T.MixUp(), [0, 1], roles={"targets": "target"})


def test_a_dataset_knows_their_shapes_and_tiles_cut_them(tmp_path):
    path = write(tmp_path / "a.db", [{"image": PHOTOS[0], "images": {"depth": DEPTHS[0], "trimap": TRIMAPS[0]}}]).path
    spec = tp.dataset(path, STEPS, outputs=("depth", "trimap"), batch_size=None, dtype="uint8").element_spec
    assert spec == (tf.TensorSpec((20, 20, 1), tf.float32), tf.TensorSpec((20, 20, 1), tf.int32))
    windows = next(iter(tp.tiles(path, 16, stride=16, outputs="depth")))
    np.testing.assert_array_equal(windows[1, ..., 0], DEPTHS[0, :16, 16:])
