"""The methods of the loaders that tfpicpac.loaders replaces, written plainly in OpenCV, NumPy and Pillow.

Where an original calls something slower, such as scikit-image, these have OpenCV in its place.
"""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def on_threads(function: Callable[[Any], Any], items: Iterable[Any], threads: int) -> Iterator[Any]:
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Any] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def in_batches(items: list[Any], size: int) -> Iterator[list[Any]]:
    endless = itertools.cycle(items)
    while True:
        yield list(itertools.islice(endless, size))


def neuralgym_batch(paths: list[str], side: int, crop: bool) -> np.ndarray:
    batch = np.empty((len(paths), side, side, 3), np.float32)
    for slot, path in zip(batch, paths, strict=True):
        image: Any = cv2.imread(path)
        if not crop:
            slot[:] = cv2.resize(image, (side, side))
            continue
        if (factor := side / min(image.shape[:2])) > 1:
            image = cv2.resize(image, [math.ceil(length * factor) for length in image.shape[1::-1]])
        y, x = (np.random.randint(length - side + 1) for length in image.shape[:2])
        slot[:] = image[y : y + side, x : x + side]
    return batch


def edflow_image(path: str, side: int) -> np.ndarray:
    with Image.open(path) as file:
        image = np.asarray(file.convert("RGB"), np.float32) / 127.5 - 1
    levels = Image.fromarray(((image + 1) * 127.5).astype(np.uint8))
    return np.asarray(levels.resize((side, side), Image.Resampling.LANCZOS), np.float32) / 127.5 - 1


def mmseg_windows(path: str) -> list[np.ndarray]:
    image: Any = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    factor = min(2048 / max(image.shape[:2]), 512 / min(image.shape[:2]))
    image = cv2.resize(image, [int(length * factor + 0.5) for length in image.shape[1::-1]]).astype(np.float32)
    cv2.subtract(image, np.array([MEAN]), image)
    cv2.multiply(image, 1 / np.array([STD]), image)
    planes = image.transpose(2, 0, 1)
    starts = [[*range(0, length - 512, 384), max(length - 512, 0)] for length in image.shape[:2]]
    return [np.ascontiguousarray(planes[:, y : y + 512, x : x + 512]) for y, x in itertools.product(*starts)]


def mmseg_files(path: str, folder: Path) -> None:
    for index, window in enumerate(mmseg_windows(path)):
        window.tofile(folder / f"{Path(path).stem}-{index}.bin")


def retinanet_example(
    path: str, masks: np.ndarray, ids: np.ndarray, anchors: np.ndarray, side: int, classes: int
) -> list[np.ndarray]:
    image: Any = cv2.imread(path, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if (scale := side / min(image.shape[:2])) > 1:
        size = [round(length * scale) for length in image.shape[1::-1]]
        image, masks = cv2.resize(image, size), cv2.resize(masks, size, interpolation=cv2.INTER_NEAREST)
    y, x = (np.random.randint(length - side + 1) for length in image.shape[:2])
    step = np.random.choice([-1, 1])
    image, masks = (array[y : y + side, x : x + side][:, ::step] for array in (image, masks))
    found = [(cv2.boundingRect(mask), id_) for mask, id_ in zip(cv2.split(masks), ids, strict=True)]
    shown = np.array([(y, x, y + h, x + w, id_) for (x, y, w, h), id_ in found if w]).reshape(-1, 5)
    return [image / np.float32(255), *_targets(anchors, shown[:, :4], shown[:, 4], classes)]


def _targets(anchors: np.ndarray, boxes: np.ndarray, ids: np.ndarray, classes: int) -> list[np.ndarray]:
    indicators = np.full(len(anchors), -1, np.int32)
    one_hot, offsets = np.zeros((len(anchors), classes), np.int32), np.zeros((len(anchors), 4), np.float32)
    if len(boxes):
        a, b = anchors.T[:, None], boxes.T[:, :, None]
        height, width = (np.maximum(np.minimum(a[k + 2], b[k + 2]) - np.maximum(a[k], b[k]), 0) for k in (0, 1))
        ious = height * width / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - height * width)
        best = ious.max(axis=0)
        positive = (best >= 0.5) | (ious == ious.max(axis=1, keepdims=True)).any(axis=0)
        indicators[best >= 0.4], indicators[positive] = 0, 1
        chosen = ious[:, positive].argmax(axis=0)
        one_hot[positive, ids[chosen] - 1] = 1
        low, size = anchors[positive, :2], anchors[positive, 2:] - anchors[positive, :2]
        to_low, to_size = boxes[chosen, :2], boxes[chosen, 2:] - boxes[chosen, :2]
        offsets[positive] = np.hstack([(to_low + to_size / 2 - low - size / 2) / size, np.log(to_size / size)])
    return [indicators, one_hot, offsets]
