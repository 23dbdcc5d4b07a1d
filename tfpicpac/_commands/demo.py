"""`tfpicpac demo`: the whole path from image files to a trained model, in small."""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_destination, drafted
from tfpicpac._commands.declaring import SPLIT, argument, command, integer

_SIZE, _BATCH = 48, 32
_CORNERS = {"circle": 60, "square": 4, "star": 10, "triangle": 3}


@command(
    "demo",
    "photos/",
    argument("source", help="a folder of class folders, or a CSV (default: generated shapes)", nargs="?"),
    SPLIT,
    integer("--steps", "batches to train on", 300),
    argument("--picture", "PNG", "the picture to make or replace (default: %(default)s)", default="tfpicpac-demo.png"),
)
def demo(source: str | None, split: str | None, steps: int, picture: str) -> None:
    """Import images, train a small classifier briefly, and save a picture of a batch."""
    steps = check.integer("--steps", steps, 1)
    if not Path(picture).parent.is_dir() or Path(picture).suffix.lower() != ".png":
        raise ValueError(f"--picture must be a .png file in a folder that exists, but is {picture}")
    with tempfile.TemporaryDirectory(prefix="tfpicpac-demo-") as folder:
        database = Path(folder, "demo.db")
        images = source or _draw_shapes(Path(folder, "shapes"))
        report = tp.import_data(images, database, split=split, short_side=256)
        print(report)
        if len(report.class_counts) < 2:
            raise ValueError(f"{images} has no classes to tell apart; name a folder that holds a folder for each class")
        _train(database, steps, picture)


def _draw_shapes(root: Path, each: int = 200) -> Path:
    """Class folders of JPEGs: a bright shape of any colour, size and angle on a dark, cloudy ground."""
    import cv2

    random = np.random.default_rng(0)
    for name, corners in _CORNERS.items():
        (root / name).mkdir(parents=True)
        for number in range(each):
            clouds = random.integers(0, 110, (3, 4, 3), np.uint8)
            image = cv2.resize(clouds, (200, 160), interpolation=cv2.INTER_CUBIC)
            radii = random.uniform(42, 58) * np.resize([1, 0.45] if name == "star" else [1], corners)
            outline = radii * np.exp(2j * np.pi * (np.arange(corners) / corners + random.random()))
            points = np.stack([outline.real, outline.imag], 1) + random.uniform((90, 72), (110, 88))
            cv2.fillPoly(image, [points.astype(np.int32)], random.uniform(130, 255, 3).tolist(), cv2.LINE_AA)
            cv2.imwrite(str(root / name / f"{number}.jpg"), image)
    return root


def _train(database: Path, steps: int, picture: str) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import keras

    keras.utils.set_random_seed(0)
    augment = [T.RandomResizedCrop(_SIZE, scale=(0.6, 1)), T.RandomFlip(), T.ColorJitter(0.2, 0.2)]
    centre = [T.Resize(short_side=_SIZE), T.CenterCrop(_SIZE)]
    options: dict[str, Any] = {"batch_size": _BATCH, "validation_split": 0.2, "value_range": (0, 255)}
    training = tp.dataset(database, augment, subset="training", repeat=True, **options)
    validation = tp.dataset(database, centre, subset="validation", **options)

    with drafted(check_destination(picture, True), True) as draft:
        tp.show(training, count=_BATCH, columns=8, size=128).save(draft, "PNG")
    print(f"Picture of a batch: {picture}")

    start = time.perf_counter()
    count = sum(len(labels) for _, labels in training.take(steps))
    print(f"Input pipeline alone: {count / (time.perf_counter() - start):,.0f} images per second")

    model = _small_net(len(training.class_names))
    start = time.perf_counter()
    model.fit(training, steps_per_epoch=steps, shuffle=False, verbose=int(sys.stdout.isatty()))
    print(f"Training for {steps} steps: {count / (time.perf_counter() - start):,.0f} images per second")
    print(f"Accuracy on the held-out fifth: {model.evaluate(validation, verbose=0)[1]:.1%}")


def _small_net(classes: int) -> Any:
    import keras

    model = keras.Sequential([keras.Input((_SIZE, _SIZE, 3)), keras.layers.Rescaling(1 / 128, -1)])
    for filters in (16, 32, 64):
        model.add(keras.layers.Conv2D(filters, 3, activation="relu"))
        model.add(keras.layers.MaxPooling2D())
    model.add(keras.layers.GlobalMaxPooling2D())
    model.add(keras.layers.Dense(classes, activation="softmax"))
    model.compile(keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model
