"""tfpicpac.loaders.picpac beside PicPac's method in plain OpenCV: decode, cast, then one whole step after another.

Both read a database from PicPac's own writer, which holds no seek indexes.
"""

import itertools
import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import photo_sets
from workload import Contender, Task, Workload

_MEAN, _STD = (103.9, 116.8, 123.7), 58.0
_CLASSIFY = [
    {"type": "resize", "size": 256},
    {"type": "augment.flip", "horizontal": True},
    {"type": "random_square_clip", "size": 224},
]
_NORMALIZE = {"type": "normalize", "mean": _MEAN, "std": _STD}
_SEGMENT = [
    {"type": "augment.rotate", "range": 15},
    {"type": "augment.scale", "range": 0.2},
    {"type": "augment.add", "range": 20},
    {"type": "random_square_clip", "size": 256},
    {"type": "rasterize"},
]


def database(photos: Path, data: Path) -> None:
    """Each photo gets three generated polygons."""
    from tfpicpac.loaders import picpac

    draw = random.Random(0).random
    with picpac.Writer(data / "photos.db", 0) as writer:
        for jpeg in photo_sets.read_photos(photos):
            rings = [[{"x": draw(), "y": draw()} for _ in range(6)] for _ in range(3)]
            shapes = [{"type": "polygon", "geometry": {"points": ring}} for ring in rings]
            writer.append(0, jpeg, json.dumps({"shapes": shapes}).encode())


def ours(config: dict[str, Any], task: Task, as_dataset: bool = False) -> Iterator[Any]:
    from tfpicpac.loaders import picpac

    sizes = {"batch": task.batch_size, "threads": task.threads, "preload": task.batch_size * task.threads}
    stream = picpac.ImageStream({"db": task.data / "photos.db", "channels": 3, "perturb": True} | sizes | config)
    return iter(stream.dataset()) if as_dataset else stream


def _square(image: Any, size: int) -> tuple[Any, int, int]:
    import cv2

    height, width = image.shape[:2]
    x, y = (random.randint(min(side - size, 0), max(side - size, 0)) for side in (width, height))
    part = image[max(y, 0) : y + size, max(x, 0) : x + size]
    if part.shape[:2] != (size, size):
        top, left = max(-y, 0), max(-x, 0)
        part = cv2.copyMakeBorder(part, top, size - top - len(part), left, size - left - part.shape[1], 0)
    return part, x, y


def _classify(image: Any, annotation: bytes, out: Any, mask: Any) -> None:
    import cv2

    image = cv2.resize(image, (256, 256))
    image, _, _ = _square(cv2.flip(image, 1) if random.random() < 0.5 else image, 224)
    if image.dtype == "uint8":
        out[...] = image
    else:
        cv2.subtract(image, _MEAN, dst=out)  # type: ignore[call-overload]
        out *= 1 / _STD


def _segment(image: Any, annotation: bytes, out: Any, mask: Any) -> None:
    import cv2
    import numpy as np

    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width // 2, height // 2), random.uniform(-15, 15), 1)
    scale = random.uniform(0.8, 1.2)
    image = cv2.resize(cv2.warpAffine(image, turn, (width, height)), (round(width * scale), round(height * scale)))
    cv2.add(image, tuple(random.uniform(-20, 20) for _ in range(3)), dst=image)
    out[...], x, y = _square(image, 256)
    mask[...] = 0
    for shape in json.loads(annotation)["shapes"]:
        points = np.array([(p["x"] * width, p["y"] * height, 1) for p in shape["geometry"]["points"]])
        cv2.fillPoly(mask, [np.rint(points @ turn.T * scale - (x, y)).astype(np.int32)], 1)


def opencv(config: dict[str, Any], recipe: Callable[..., None], side: int, task: Task) -> Iterator[Any]:
    """The records' bytes are already in memory, which spares it the reading."""
    import cv2
    import numpy as np
    from loader_methods import on_threads

    from tfpicpac.loaders import picpac

    records = [record.fields for record in picpac.Reader(task.data / "photos.db")]
    decoded: dict[int, Any] = {}

    def make_batch(positions: list[int]) -> tuple[Any, Any]:
        images = np.empty((len(positions), side, side, 3), config["dtype"])
        masks = np.empty((len(positions), side, side, 1), np.uint8)
        for position, out, mask in zip(positions, images, masks, strict=True):
            jpeg, annotation = records[position]
            if (image := decoded.get(position)) is None:
                image = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), out.dtype)
                if config["cache"]:
                    decoded[position] = image
            recipe(image, annotation, out, mask)
        return images, masks

    order = itertools.chain.from_iterable(random.sample(range(len(records)), len(records)) for _ in itertools.count())
    return on_threads(
        make_batch, (list(itertools.islice(order, task.batch_size)) for _ in itertools.count()), task.threads
    )


def _workload(name: str, recipe: Callable[..., None], side: int, **config: Any) -> Workload:
    def contender(name: str, batches: Any) -> Contender:
        return Contender(name, batches, antialiased=False, warm_up=12)  # an epoch of up to 384 photos

    both = [
        contender("ImageStream", partial(ours, config)),
        contender("ImageStream.dataset", partial(ours, config, as_dataset=True)),
    ]
    return Workload(name, database, both, [contender("OpenCV", partial(opencv, config, recipe, side))], batch_size=32)


_FLOATS = {"dtype": "float32", "transforms": [*_CLASSIFY, _NORMALIZE]}
WORKLOADS = [
    _workload("picpac-classify", _classify, 224, cache=False, **_FLOATS),
    _workload("picpac-classify-uint8", _classify, 224, cache=False, dtype="uint8", transforms=_CLASSIFY),
    _workload("picpac-classify-cached", _classify, 224, cache=True, **_FLOATS),
    _workload("picpac-segment", _segment, 256, cache=False, dtype="float32", annotate=[1], transforms=_SEGMENT),
]
