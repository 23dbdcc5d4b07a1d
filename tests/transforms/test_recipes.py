"""The manual's published recipes run, give what they promise, and resume bit for bit."""

import itertools
import re
import types

import numpy as np
import pytest
from engine import encode, smooth
from pages import PAGES, blocks
from scenes import write

import tfpicpac as tp

PAGE = "docs/guides/recipes.md"
SETUP, *BLOCKS = (block for _, block in blocks(PAGE))
RECIPES = dict(zip(re.findall(r"^## (.*)", PAGES[PAGE].read_text(), re.MULTILINE), BLOCKS, strict=True))
SIZES = {
    "ResNet-50": (176, 176),
    "DeiT": (224, 224),
    "SimCLR": (224, 224),
    "SSD": (300, 300),
    "Ultralytics YOLO": (640, 640),
    "DETR": None,
    "U-Net": (512, 512),
    "Depth estimation": (416, 544),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    photos = [smooth(60 + 9 * number, 90, seed=number) for number in range(5)]
    labels = {
        "photos": lambda photo: {"label": len(photo) % 3},
        "objects": lambda photo: {"objects": [tp.Object(0, xyxy=(5, 5, 50, 40)), tp.Object(1, xyxy=(40, 20, 80, 55))]},
        "masks": lambda photo: {"mask": photo[..., 0] // 86},
        "depth": lambda photo: {"images": {"depth": photo[..., 0] * np.uint16(20)}},
    }
    for name, label in labels.items():
        write(folder / f"{name}.db", [{"image": encode(photo, "JPEG"), **label(photo)} for photo in photos])
    return folder


def run(name, folder, count, **changes):
    """The arrays of each of the recipe's first batches."""

    def dataset(source, steps, **options):
        return tp.batches(folder / source, steps, **options | {"batch_size": 2} | changes)

    def flatten(batch):
        parts = batch.values() if isinstance(batch, dict) else batch
        return [batch] if isinstance(batch, np.ndarray) else [array for part in parts for array in flatten(part)]

    variables = {}
    exec(SETUP, variables)
    exec(RECIPES[name], variables := variables | {"tp": types.SimpleNamespace(dataset=dataset, samplers=tp.samplers)})
    return [flatten(batch) for batch in itertools.islice(variables["train"], count)]


@pytest.mark.parametrize(
    ("name", "start"),
    [*((name, 0) for name in RECIPES), ("Ultralytics YOLO", 44_997)],  # which crosses close_mosaic
)
def test_a_recipe_resumes_bit_for_bit(folder, name, start):
    whole = run(name, folder, 4, start_step=start, num_parallel_calls=2)
    resumed = run(name, folder, 2, start_step=start + 2, num_parallel_calls=1)
    for expected, batch in zip(whole[2:], resumed, strict=True):
        assert all(np.array_equal(a, b) for a, b in zip(expected, batch, strict=True))
    images = [batch[0] for batch in whole]
    assert len({batch.tobytes() for batch in images}) == 4 and all(np.isfinite(batch).all() for batch in images)
    sizes = {batch.shape[1:3] for batch in images}
    assert sizes == {SIZES[name]} if SIZES[name] else len(sizes) > 1 and not (np.array(list(sizes)) % 32).any()


def test_the_mosaic_closes_for_the_last_epochs(folder):
    before, after = run("Ultralytics YOLO", folder, 2, start_step=44_999, batch_size=6)
    assert (before[2] >= 0).sum(1).max() > 2 and (after[2] >= 0).sum(1).max() == 2
