"""Trains a small RetinaNet-style detector from scratch on a Pascal VOC folder, and scores it with pycocotools.

    python examples/train_detector.py BCCD/ --picture detections.png

The sizes suit BCCD (https://github.com/Shenggan/BCCD_Dataset), 364 photos of blood cells, and a CPU.
It needs `pip install pycocotools`.
"""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path
from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tfpicpac as tp
from tfpicpac import transforms as T

SIZE = (120, 160)
SHAPES_PER_CELL = 3
ANCHORS = tp.targets.Anchors(
    SIZE, strides=(8, 16), sizes=(10, 36), ratios=(1,), scales=(1, 1.5, 2.25), offset_units=(0.1, 0.1, 0.2, 0.2)
)


class Detector(keras.Model):
    def compute_loss(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True) -> Any:
        """Focal loss on the anchors that are not ignored, and L1 loss on the positive ones' offsets."""
        offsets, logits = y_pred
        labels = y["labels"][..., None]  # a class, -1 for background or -2 for ignored
        counted, positive = ops.cast(labels != -2, "float32"), ops.cast(labels >= 0, "float32")
        wanted = ops.cast(labels == ops.arange(logits.shape[-1]), "float32")
        focal = ops.square(wanted - ops.sigmoid(logits)) * ops.binary_crossentropy(wanted, logits, from_logits=True)
        total = ops.sum(counted * focal) + 0.25 * ops.sum(positive * ops.abs(offsets - y["offsets"]))
        return total / ops.maximum(ops.sum(positive), 1)


def build_detector(num_classes: int) -> Detector:
    def block(x: Any, filters: int, stride: int = 1) -> Any:
        x = layers.Conv2D(filters, 3, stride, "same", use_bias=False)(x)
        return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))

    def head(levels: list[Any], depth: int, bias: float) -> Any:
        """[batch, anchors, depth], in the anchors' order: level, row, column, shape."""
        start = {"kernel_initializer": "zeros", "bias_initializer": keras.initializers.Constant(bias)}
        maps = [layers.Conv2D(SHAPES_PER_CELL * depth, 3, padding="same", **start)(level) for level in levels]
        return layers.Concatenate(1)([layers.Reshape((-1, depth))(each) for each in maps])

    images = keras.Input((*SIZE, 3))
    fine = block(block(block(block(layers.Rescaling(1 / 64, -2)(images), 8, 2), 24, 2), 48, 2), 48)
    levels = [fine, block(block(fine, 64, 2), 64)]
    return Detector(images, (head(levels, 4, 0), head(levels, num_classes, -4)))


def detect(model: Detector, path: Path) -> list[dict[str, Any]]:
    """COCO results, in the pixels of the original photos."""
    served = keras.Model(model.input, tp.DecodeDetections(ANCHORS, box_format="xywh", from_logits=True)(*model.output))
    results = []
    for images, ids, matrices in tp.dataset(path, T.Resize(SIZE), outputs=("images", "ids", "matrices"), shuffle=False):
        found = served.predict_on_batch(images)
        boxes = tp.map_back.boxes(found["boxes"], matrices, "xywh")
        for row, k in zip(*np.nonzero(found["labels"] >= 0), strict=True):
            scored = {"category_id": int(found["labels"][row, k]), "score": float(found["confidence"][row, k])}
            results.append({"image_id": int(ids[row]), "bbox": boxes[row, k].tolist(), **scored})
    return results


def average_precisions(database: tp.Database, classes: list[str], results: list[dict[str, Any]]) -> np.ndarray:
    """AP at an IoU of 0.5, by class."""
    labelled = [(record.id, thing) for record in database for thing in record.objects or ()]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": record.id} for record in database],
        "categories": [{"id": label} for label in range(len(classes))],
        "annotations": [
            {"id": number, "image_id": image, "category_id": thing.label, "iscrowd": 0}
            | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
            for number, (image, thing) in enumerate(labelled, 1)
            for x0, y0, x1, y1 in [np.array(thing.xyxy).tolist()]
        ],
    }
    if not results:
        return np.zeros(len(classes))
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        scorer = COCOeval(truth, truth.loadRes(results), "bbox")
        scorer.evaluate()
        scorer.accumulate()
    return scorer.eval["precision"][0, :, :, 0, -1].mean(0)  # the first IoU, all areas, 100 detections


def draw(database: tp.Database, classes: list[str], results: list[dict[str, Any]], path: Path) -> None:
    record = database[0]
    picture = cv2.cvtColor(record.image, cv2.COLOR_RGB2BGR)
    for found in results:
        if found["image_id"] == record.id and found["score"] > 0.4:
            x, y, width, height = map(round, found["bbox"])
            text = f"{classes[found['category_id']]} {found['score']:.2f}"
            cv2.rectangle(picture, (x, y, width, height), (0, 110, 0), 2)
            cv2.putText(picture, text, (x + 3, y + 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0))
    cv2.imwrite(str(path), picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help='a VOC folder with the splits "trainval" and "test"')
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--picture", type=Path, help="where to save the first test photo with its detections")
    arguments = parser.parse_args()
    keras.utils.set_random_seed(arguments.seed)

    with tempfile.TemporaryDirectory() as scratch:
        train_path, test_path = Path(scratch, "train.db"), Path(scratch, "test.db")
        tp.import_data(arguments.folder, train_path, split="trainval")
        tp.import_data(arguments.folder, test_path, split="test")
        test = tp.Database(test_path)
        classes = test.classes or []

        augment = [
            T.RandomResizedCrop(SIZE, scale=(0.6, 1), ratio=(1.2, 1.5)),
            T.RandomFlip("horizontal_and_vertical"),
            T.ColorJitter(brightness=0.1, contrast=0.1),
        ]
        train = tp.dataset(
            train_path, augment, outputs=("images", ANCHORS), classes=classes, batch_size=16, min_visibility=0.3
        )
        model = build_detector(len(classes))
        schedule = keras.optimizers.schedules.CosineDecay(3e-3, arguments.epochs * len(train))
        model.compile(keras.optimizers.Adam(schedule))
        model.fit(train, epochs=arguments.epochs, shuffle=False, verbose=2)

        results = detect(model, test_path)
        for name, precision in zip(classes, average_precisions(test, classes, results), strict=True):
            print(f"AP50 {name}: {precision:.3f}")
        if arguments.picture:
            draw(test, classes, results, arguments.picture)


if __name__ == "__main__":
    main()
