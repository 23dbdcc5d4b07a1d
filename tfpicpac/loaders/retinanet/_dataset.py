"""Where images and masks come from: a user's subclass, or imported databases."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import custom_ops
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_RECORD_BYTES
from tfpicpac._base.paths import AnyPath
from tfpicpac._dataset.catalog import DatabaseCatalog, open_catalog
from tfpicpac._records.source_spec import source_spec
from tfpicpac.loaders import _engine
from tfpicpac.loaders.retinanet._resizing import Example, Preparer

# Prepares one image, by a key, with or without its masks.
Subject = Callable[[Preparer, int, bool], Example]


class Dataset:
    """Images with their objects' masks. Subclass this, define `load_masks_ids`, add classes and images, and `prepare`.

    An id is a position, except for those that `add_class`, `add_image` and `reference` take.
    """

    def __init__(self) -> None:
        self.image_info: list[Json] = []
        self.class_info: list[Json] = [{"id": 0, "name": "background"}]

    def add_class(self, class_id: object, class_name: str) -> None:
        """Adds a class under your own id. A known id is ignored."""
        if all(known["id"] != class_id for known in self.class_info):
            self.class_info.append({"id": class_id, "name": class_name})

    def add_image(self, image_id: object, path: AnyPath, **extra: object) -> None:
        """Adds a file under an id of your own. `get_image_info` gives `extra` back."""
        self.image_info.append({"id": image_id, "path": path, **extra})

    def prepare(self) -> None:
        """Sets `num_classes`, `class_ids`, `class_names`, `num_images` and `image_ids`."""
        self.num_classes, self.num_images = len(self.class_info), len(self.image_info)
        self.class_ids, self.image_ids = np.arange(self.num_classes), np.arange(self.num_images)
        self.class_names = [known["name"] for known in self.class_info]

    def get_info(self) -> tuple[np.ndarray, list[str]]:
        """`class_ids` and `class_names`."""
        return self.class_ids, self.class_names

    def get_image_info(self, image_id: int) -> Json:
        """The dict of `id`, `path` and whatever else `add_image` was given."""
        return self.image_info[image_id]

    def reference(self, image_id_str: object) -> int | None:
        """The position of the image that was added under this id."""
        return next((at for at, info in enumerate(self.image_info) if info["id"] == image_id_str), None)

    def load_image(self, image_id: int) -> np.ndarray:
        """RGB uint8 [height, width, 3], as stored: the EXIF orientation is ignored. May be overridden."""
        return _engine.read_image(self.get_image_info(image_id)["path"], upright=False)

    def load_masks_ids(self, image_id: int) -> tuple[np.ndarray, np.ndarray]:
        """Masks [height, width, objects] on that image, and each one's class id."""
        raise NotImplementedError(f"{type(self).__name__} must define load_masks_ids(self, image_id)")

    def load_data(
        self,
        image_id: int,
        shortest_side: int = 512,
        longest_side: int = 1024,
        upscale_factor: float = 1.0,
        mode: str = "crop",
        augmenters: Sequence[object] | None = None,
        max_num_crops: int = 10,
        verbose: int = 0,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[Any, ...]]:
        """The image after `resize_image` and the augmenters, with the boxes and class ids of the masks that show.

        If none does, it draws again, up to `max_num_crops` times in all. The last item is (masks, window, scale,
        padding, crop, original shape, new shape). `verbose` prints how long this took.
        """
        preparer = Preparer(shortest_side, longest_side, upscale_factor, mode, augmenters, max_num_crops)
        start = time.perf_counter()
        image, masks, ids = read_arrays(self, image_id)
        loaded = time.perf_counter()
        example = preparer.of_arrays(image, masks, ids.astype(int).tolist(), _engine.choose_seed(None), True)
        if verbose:
            print(f"loaded in {loaded - start:.4f} s, resized and augmented in {time.perf_counter() - loaded:.4f} s")
        cache = example.masks.astype(masks.dtype), *example.placement(), image.shape, example.image.shape
        return example.image, example.boxes, example.class_ids.astype(ids.dtype), cache


def name_of(dataset: Dataset, image_id: int) -> str:
    info = dataset.get_image_info(image_id)
    return f"image {image_id} (id {info['id']!r}, {info['path']})"


def read_arrays(dataset: Dataset, image_id: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the user's methods give, checked."""
    try:
        image = np.asarray(dataset.load_image(image_id))
        masks, ids = map(np.asarray, dataset.load_masks_ids(image_id))
    except Exception as error:
        if hasattr(error, "add_note"):
            error.add_note(f"while loading {name_of(dataset, image_id)}")
        raise
    if not ids.size and not masks.size:
        masks, ids = np.zeros((*image.shape[:2], 0), bool), np.zeros(0, np.int32)
    if image.dtype != np.uint8 or image.shape[2:] != (3,):
        problem = f"load_image must give uint8 [height, width, 3], not {image.dtype} {image.shape}"
    elif ids.ndim != 1 or ids.dtype.kind not in "uif" or (ids % 1).any():
        problem = f"load_masks_ids must give a list of whole class ids, not {ids!r:.80}"
    elif masks.shape != (*image.shape[:2], len(ids)):
        problem = f"load_masks_ids must give masks of the shape {(*image.shape[:2], len(ids))}, not {masks.shape}"
    else:
        return image, masks, ids
    raise DataError(f"{name_of(dataset, image_id)}: {problem}")


class PythonImages:
    """A `Dataset`, as the generator sees it."""

    def __init__(self, dataset: Dataset) -> None:
        if not hasattr(dataset, "image_ids"):
            raise ValueError("the dataset is not prepared; add its images, and then call its prepare()")
        self.dataset, self.ids = dataset, [int(image_id) for image_id in dataset.image_ids]

    def __len__(self) -> int:
        return len(self.ids)

    def users_id(self, position: int) -> object:
        return self.dataset.get_image_info(self.ids[position])["id"]

    def name(self, position: int) -> str:
        return name_of(self.dataset, self.ids[position])

    def open(self, position: int) -> Subject:
        image, masks, ids = read_arrays(self.dataset, self.ids[position])
        return lambda preparer, *rest: preparer.of_arrays(image, masks, ids.astype(int).tolist(), *rest)


class StoredImages:
    """Databases with objects, as the generator sees them."""

    def __init__(self, source: Any) -> None:
        catalog = open_catalog(source, None, "raise", MAX_RECORD_BYTES)
        if not isinstance(catalog, DatabaseCatalog) or not all(db.label_info().has_boxes for db in catalog.databases):
            raise ValueError(f"{source!r:.200} is no database of objects; make one with `tfpicpac import`")
        self._catalog = catalog
        self.options = catalog.class_spec() | {"source": source_spec(catalog.source_spec())}
        self.records = _core.retinanet.Records(custom_ops.spec(**self.options))

    def __len__(self) -> int:
        return len(self._catalog)

    def users_id(self, position: int) -> object:
        database, record = self._catalog._locate(position)
        return database[record].id

    def name(self, position: int) -> str:
        return self._catalog.place(position)

    def open(self, position: int) -> Subject:
        return lambda preparer, *rest: preparer.of_record(self.records, position, *rest)


def open_images(dataset: Any) -> PythonImages | StoredImages:
    images = PythonImages(dataset) if hasattr(dataset, "load_masks_ids") else StoredImages(dataset)
    if not len(images):
        raise ValueError("the dataset has no images; add them before calling its prepare()")
    return images
