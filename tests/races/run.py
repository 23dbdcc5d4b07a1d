"""Builds the engine with ThreadSanitizer and runs it on the specs that `tp.dataset` makes. Needs clang."""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "helpers"))

from sanitizers import ROOT, build


def batch_spec(dataset):
    """Returns the spec of the batch op in a dataset's graph."""
    import tensorflow as tf

    graph = tf.compat.v1.GraphDef.FromString(dataset._as_serialized_graph().numpy())
    nodes = (node for function in graph.library.function for node in function.node_def)
    return next(node.attr["spec"].s for node in nodes if node.op == "TfpicpacBatch")


def specs(folder):
    from engine import encode, smooth

    import tfpicpac as tp
    from tfpicpac import transforms as T

    with tp.Writer(folder / "a.db") as writer:
        for number in range(12):
            image = smooth(96, 128, seed=number)
            data = [encode(image, "JPEG"), encode(image, "JPEG", progressive=True), encode(image)][number % 3]
            objects = [tp.Object(0, polygons=[[(9, 9), (90, 20), (40, 80)]])]
            writer.append(data[: 700 if number == 3 else None], objects=objects, mask=image[..., 0] // 64)
    labels = {"outputs": ("images", "bounding_boxes", "segmentation_masks", "instance_masks"), "box_format": "xyxy"}
    augment = [T.RandomResizedCrop(48), T.RandAugment(), T.GaussianBlur(), T.Normalize(128, 64)]
    datasets = [
        # PicPac's file has no seek indexes, so the threads build and share them.
        tp.dataset(ROOT / "tests/golden/picpac/db/jpeg.db", augment),
        tp.dataset(folder / "a.db", augment, on_error="skip", cache=True, outputs="images"),
        tp.dataset(
            folder / "a.db", [T.Resize(48), T.Mosaic(64), T.RandomAffine(rotation=9)], on_error="skip", **labels
        ),
    ]
    return [batch_spec(dataset) for dataset in datasets]


with tempfile.TemporaryDirectory() as scratch:
    program, runs = build("races", "engine"), specs(Path(scratch))
    # This sanitizer cannot cope with every randomised address space.
    sys.exit(subprocess.run(["setarch", "--addr-no-randomize", program, *runs]).returncode)
