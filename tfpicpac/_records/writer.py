"""Writing a database from Python."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_destination
from tfpicpac._base.errors import located
from tfpicpac._base.limits import MAX_RECORD_BYTES, check_limits
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.names import check_classes
from tfpicpac._labels.objects import Object, as_shape
from tfpicpac._records.appender import Entry, make_entry
from tfpicpac._records.images import ANY_SIZE, as_pixels, encode_raw, target_scale, upright_size
from tfpicpac._records.label_appender import LabelAppender
from tfpicpac._records.metadata import Schema
from tfpicpac._records.roles import MASK, TARGET, check_fit, check_roles, role_of, title
from tfpicpac._records.writing import Writing, no_crash_since_now


class Writer:
    """Writes a database, a record at a time. Threads may share one.

    >>> with tp.Writer("pets.db", classes=["cat", "dog"]) as writer:
    ...     writer.append(jpeg_bytes, "dog", filename="rex.jpg", age=3.5)

    If the `with` block raises, the process is killed or the disk fills, a new file keeps the records appended so far,
    and `append=True` goes on from them. A file that was to be overwritten stays as it was. A file has one writer at a
    time. The thread that appends can read all the records meanwhile, and other readers at least those flushed.

    Args:
        path: The file to make.
        classes: Class names in label order. Without them, the names are sorted on closing, as import sorts them. That
            copies the file once, unless they first appeared in that order.
        mask_classes: The names of the values in masks, from 0.
        keypoint_names: In the order of each object's keypoints. A flip swaps names that differ only in left and right.
        roles: What each of `append`'s `images` is, by its name: "photo", "target", "mask", "depth" or "measurement".
            Names such as "depth", "trimap" and "right" tell their own.
        encoding: "fast" stores images and masks as `import_data` then does: without loss, and quick to crop.
        overwrite: Whether to replace an existing file, at `close()` or the end of a `with` block that did not raise.
        append: Whether to add to an existing file, which keeps its columns and classes. `classes` may add more.
        max_record_bytes: A larger record is refused.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        classes: Iterable[str] | None = None,
        mask_classes: Iterable[str] | None = None,
        keypoint_names: Iterable[str] | None = None,
        roles: Mapping[str, str] | None = None,
        encoding: str | None = None,
        overwrite: bool = False,
        append: bool = False,
        max_record_bytes: int = MAX_RECORD_BYTES,
    ) -> None:
        schema = Schema(check_classes(classes))
        check.choice("encoding", encoding, (None, "fast"))
        self._is_fast = encoding == "fast"
        max_record_bytes, _ = check_limits(max_record_bytes)
        overwrite, append = check.flag("overwrite", overwrite), check.flag("append", append)
        if append and overwrite:
            raise ValueError("pass append=True or overwrite=True, not both")
        if mask_classes is not None:
            schema.other["mask_classes"] = check_classes(mask_classes, "mask_classes")
        if names := check_classes(keypoint_names, "keypoint_names"):
            schema.other["keypoints"] = describe_keypoints(names)
        if roles := check_roles(roles):
            schema.other["roles"] = roles
        self._path = check_destination(path, overwrite or append)
        replace, no_crash = overwrite and os.path.exists(self._path), no_crash_since_now()
        self._writing = Writing(
            self,
            self._path,
            lambda path: LabelAppender(path, schema, max_record_bytes, reopen=append),
            replace,
            # A script that gives up and exits looks like one that is done, which is too little to lose a file by.
            is_complete=lambda: not replace and no_crash(),
        )
        self._store = self._writing.file
        self._classes = self._store.schema.classes
        self._keypoint_names = self._store.schema.keypoint_names or []

    def append(
        self,
        image: bytes | ArrayLike,
        label: float | str | None = None,
        *,
        objects: Iterable[Object] | None = None,
        mask: bytes | ArrayLike | None = None,
        target: bytes | ArrayLike | None = None,
        images: Mapping[str, bytes | ArrayLike] | None = None,
        filename: str | os.PathLike[str] | None = None,
        id: int | None = None,
        **columns: ArrayLike,
    ) -> None:
        """Adds a record. One that is refused leaves the writer as it was.

        Args:
            image: Encoded bytes, stored as they are once their header is checked; or a grey, RGB or many-band
                array, [height, width] or [height, width, channels], stored uncompressed with its exact values.
            label: A number, which is stored as float32, or a class name. Give every record one, or none.
            objects: The things in the image. An empty list says that it has none.
            mask: The class of each pixel, from 0 to 65535: an array [height, width], or an encoded mask.
            target: A second image, given as the first is. Its size is the image's, or a whole multiple of that.
            images: Further images by name, such as {"depth": millimetres}, given as `mask` or `target` is. The first
                record fixes their names, which become outputs.
            filename: A name to know the record by.
            id: From 0 to 2**32 - 1. The record's position by default.
            **columns: Strings, lists of them, numbers, bools and arrays of numbers. The first record fixes their names,
                types and shapes. A later value that its column cannot hold exactly is an error.
        """
        if id is not None and not 0 <= operator.index(id) < 2**32:
            raise ValueError(f"id must be from 0 to 2**32 - 1, but is {id}; put other identifiers in a column")
        name = None if filename is None else os.fsdecode(filename)
        with located(f"{self._path} record {self._store.count}" + (f" ({name})" if name else "")):
            stored = _as_stored(image)
            size = upright_size(stored)
            entry = make_entry(stored, filename=name, label=label, id=id, columns=columns)
            if objects is not None:
                self._add_objects(entry, objects, *size)
            for image_name, other in _by_name(mask, target, images).items():
                with located(None if image_name == MASK else f"its {title(image_name)}"):
                    self._add_image(entry, image_name, other, size)
            if self._is_fast:
                entry.make_fast()
            self._writing.write(lambda store: store.append(entry))

    def flush(self) -> None:
        """Makes all that was appended durable, and visible to readers. Each call adds about 24 KB to the file."""
        self._writing.write(LabelAppender.flush)

    def __len__(self) -> int:
        """The number of records, with those that the file had before."""
        return self._store.count

    def __bool__(self) -> bool:
        return True

    def close(self) -> None:
        """Finishes the file, as leaving the `with` block does. A signal handler may call it.

        An existing file is not replaced if this is called during an exception, as from a `finally` block, nor by
        dropping the writer or exiting. If a write has failed, this raises its `OSError` again.
        """
        self._writing.close()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._writing.leave_block(raised)

    def _add_image(self, entry: Entry, name: str, image: bytes | ArrayLike, size: tuple[int, int]) -> None:
        role = role_of(name, self._store.stated_roles)
        if role == "mask":
            entry.add_mask(_as_mask(image, *size), name)
            return
        stored = _as_stored(image)
        scale = target_scale(size, upright_size(stored))
        check_fit(role, _core.codecs.probe(stored, ANY_SIZE).channels, scale)
        entry.add_image(name, stored, scale)

    def _add_objects(self, entry: Entry, objects: Iterable[Object], width: int, height: int) -> None:
        shapes = []
        for index, thing in enumerate(objects):
            try:
                shapes.append(as_shape(thing, width, height, self._classes, len(self._keypoint_names)))
            except ValueError as error:
                raise ValueError(f"object {index}: {error}") from None
        entry.add_shapes(shapes, width, height)


def _by_name(mask: Any, target: Any, images: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(images, Mapping | None):
        check.refuse("images", 'a dict from names to images, such as {"depth": millimetres}', images)
    given = {name: image for name, image in ((MASK, mask), (TARGET, target)) if image is not None}
    if repeated := given.keys() & (images or {}).keys():
        raise ValueError(f"images has {min(repeated)!r}, which is given by itself too; leave one out")
    return given | dict(images or {})


def _as_stored(image: bytes | ArrayLike) -> bytes:
    return bytes(image) if isinstance(image, bytes | bytearray | memoryview) else encode_raw(as_pixels(image))


def _as_mask(mask: bytes | ArrayLike, width: int, height: int) -> np.ndarray:
    if isinstance(mask, bytes | bytearray | memoryview):
        mask = _core.codecs.decode_mask(mask, upright=True)
    array = np.asarray(mask)
    if array.dtype.kind not in "buif" or array.shape not in ((height, width), (height, width, 1)):
        raise ValueError(
            f"mask must be class numbers of shape [{height}, {width}], as the image is, "
            f"but is {array.dtype.name} {list(array.shape)}"
        )
    return array.reshape(height, width)
