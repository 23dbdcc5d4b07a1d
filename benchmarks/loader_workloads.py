"""The neuralgym, edflow, mmsegmentation and RetinaNet loaders, each beside a plain version of its original's method."""

import contextlib
import io
import itertools
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from photo_sets import image_folder, image_paths, original
from PIL import Image
from workload import Contender, Task, Workload

SIDE = 256
OBJECTS, CLASSES = 7, 20  # COCO has about 7 objects an image, and Pascal VOC 20 classes


def paths_of(task: Task) -> list[str]:
    return [str(path) for path in image_paths(task.data)]


def neuralgym_ours(crop: bool, task: Task) -> Iterator[Any]:
    from tfpicpac.loaders.neuralgym import DataFromFNames

    data = DataFromFNames(paths_of(task), [SIDE, SIDE, 3], random_crop=crop, queue_size=task.batch_size)
    return iter(data.dataset(task.batch_size))


def neuralgym_plain(crop: bool, task: Task) -> Iterator[Any]:
    from loader_methods import in_batches, neuralgym_batch, on_threads

    batches = in_batches(paths_of(task), task.batch_size)
    return on_threads(partial(neuralgym_batch, side=SIDE, crop=crop), batches, task.threads)


def edflow(ours: bool, task: Task) -> Iterator[Any]:
    from loader_methods import edflow_image, in_batches, on_threads

    from tfpicpac.loaders.edflow import load_image, resize_float32

    def load(paths: list[str]) -> np.ndarray:
        return np.stack([resize_float32(load_image(p), SIDE) if ours else edflow_image(p, SIDE) for p in paths])

    return on_threads(load, in_batches(paths_of(task), task.batch_size), task.threads)


def spread(task: Task) -> list[str]:
    """One batch of paths, from all over the folder."""
    paths = paths_of(task)
    return [paths[i * len(paths) // task.batch_size] for i in range(task.batch_size)]


def mmseg_settings(task: Task) -> dict[str, Any]:
    split = task.stored("windows.txt", lambda path: path.write_text("\n".join(spread(task))))
    return {"img_dir": image_folder(task.data), "split": split}


def mmseg_files_ours(task: Task) -> Iterator[Any]:
    from tfpicpac.loaders import mmseg

    def write(folder: str) -> None:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            mmseg.preprocess(None, folder, **settings)

    settings = mmseg_settings(task)
    return into_new_folders(write, task)


def mmseg_files_plain(task: Task) -> Iterator[Any]:
    from loader_methods import mmseg_files, on_threads

    def write(folder: str) -> None:
        list(on_threads(partial(mmseg_files, folder=Path(folder)), paths, task.threads))

    paths = spread(task)
    return into_new_folders(write, task)


def into_new_folders(write: Callable[[str], None], task: Task) -> Iterator[None]:
    """Removing the folder is timed too."""
    while True:
        with tempfile.TemporaryDirectory(dir=task.data) as folder:
            write(folder)
        yield


def mmseg_ours(task: Task) -> Iterator[Any]:
    from tfpicpac.loaders import mmseg

    windows = mmseg.dataset(**mmseg_settings(task))
    return (sum(1 for _ in windows) for _ in itertools.count())


def mmseg_plain(task: Task) -> Iterator[Any]:
    from loader_methods import mmseg_windows, on_threads

    paths = spread(task)
    return (sum(map(len, on_threads(mmseg_windows, paths, task.threads))) for _ in itertools.count())


def outlined(task: Task) -> list[tuple[str, tuple[int, int], np.ndarray, np.ndarray]]:
    """Each photo's path, its (height, width), and generated polygons with their class ids."""
    generator, angles, photos = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 24, endpoint=False), []
    for path in paths_of(task):
        with Image.open(path) as image:
            size, turned = np.array(image.size), image.getexif().get(0x112, 1) > 1
        centres, radii = (generator.uniform(*ends, (OBJECTS, 1, 2)) * size for ends in ((0.2, 0.8), (0.02, 0.2)))
        polygons = centres + radii * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        photos += [] if turned else [(path, (size[1], size[0]), polygons, generator.integers(1, CLASSES + 1, OBJECTS))]
    return photos


def draw_masks(size: tuple[int, int], polygons: np.ndarray) -> np.ndarray:
    import cv2

    return cv2.merge([cv2.fillPoly(np.zeros(size, np.uint8), [polygon.astype(np.int32)], 1) for polygon in polygons])


def retinanet_config(task: Task) -> Any:
    from tfpicpac.loaders import retinanet

    settings = {"batch_size_per_gpu": task.batch_size, "num_object_classes": CLASSES, "max_num_crops": 1}
    return type("Settings", (retinanet.Config,), settings | {"augmenters": [retinanet.FlipLR()]})()


def retinanet_database(task: Task) -> Iterator[Any]:
    import tfpicpac as tp
    from tfpicpac.loaders import retinanet

    def write(destination: Path) -> None:
        with tp.Writer(destination) as writer:
            for path, _, polygons, ids in outlined(task):
                objects = [tp.Object(int(id_) - 1, polygons=[ring]) for ring, id_ in zip(polygons, ids, strict=True)]
                writer.append(Path(path).read_bytes(), objects=objects)

    return iter(retinanet.dataset(task.stored("outlined.db", write), retinanet_config(task)))


def retinanet_python(task: Task) -> Iterator[Any]:
    from tfpicpac.loaders import retinanet

    class Photos(retinanet.Dataset):
        def load_masks_ids(self, image_id: int) -> tuple[np.ndarray, np.ndarray]:
            info = self.get_image_info(image_id)
            return draw_masks(info["size"], info["polygons"]), info["ids"]

    photos = Photos()
    for path, size, polygons, ids in outlined(task):
        photos.add_image(path, path, size=size, polygons=polygons, ids=ids)
    photos.prepare()
    return retinanet.data_generator(photos, retinanet_config(task))


def retinanet_plain(task: Task) -> Iterator[Any]:
    from loader_methods import in_batches, on_threads, retinanet_example

    from tfpicpac.loaders.retinanet import anchors_from_fpn

    config = retinanet_config(task)
    anchors = np.concatenate(anchors_from_fpn(config.scales, config.ratios, config.fmap_sizes, config.fmap_strides))

    def load(photos: list[Any]) -> list[np.ndarray]:
        examples = [
            retinanet_example(path, draw_masks(size, polygons), ids, anchors, config.shortest_side, CLASSES)
            for path, size, polygons, ids in photos
        ]
        return [np.stack(part) for part in zip(*examples, strict=True)]

    return on_threads(load, in_batches(outlined(task), task.batch_size), task.threads)


def _workload(name: str, ours: Any, plain: Any, batch_size: int, warm_up: int, *more: Contender) -> Workload:
    def contender(name: str, batches: Any) -> Contender:
        return Contender(name, batches, antialiased=False, warm_up=warm_up)

    return Workload(name, original, [contender("tfpicpac", ours), *more], [contender("plain", plain)], batch_size)


WORKLOADS = [
    _workload("neuralgym-resize", partial(neuralgym_ours, False), partial(neuralgym_plain, False), 16, 20),
    _workload("neuralgym-crop", partial(neuralgym_ours, True), partial(neuralgym_plain, True), 16, 20),
    _workload("edflow", partial(edflow, True), partial(edflow, False), 16, 2),
    _workload("mmseg-files", mmseg_files_ours, mmseg_files_plain, 30, 1),
    _workload("mmseg-dataset", mmseg_ours, mmseg_plain, 60, 1),
    _workload(
        "retinanet",
        retinanet_database,
        retinanet_plain,
        4,
        4,
        Contender("tfpicpac, Python masks", retinanet_python, antialiased=False),
    ),
]
