"""A table's objects and masks, checked and counted as import would, and put in the form that the engine reads."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, located, warn
from tfpicpac._base.parallel import map_on_threads
from tfpicpac._base.terminal import counted
from tfpicpac._labels.shapes import Shape, encode_annotation
from tfpicpac._records.images import distinct_values, encode_mask, target_scale
from tfpicpac._records.roles import TARGET, title
from tfpicpac._records.tally import Tally
from tfpicpac._sources.columnar.images import Image, Images, size_of, stored_bytes
from tfpicpac._sources.columnar.listing import FullListing
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.losses import is_too_much
from tfpicpac._sources.reading.clipping import clip_shape
from tfpicpac._sources.reading.mask_coding import MaskCoding
from tfpicpac._sources.reading.model import Lost
from tfpicpac._sources.reading.tabled import drawing_of

_OBJECT = np.dtype([("position", np.int64), ("label", np.float64), ("crowd", bool)])
_LOOKED_AT = 16  # of the images of each name; the engine checks the others


class TableLabels:
    """It reads each mask once, and the header of each image that has objects.

    Attributes:
        annotations: Each row's objects as a record stores them, or None if the table has no such column.
        objects: An array of _OBJECT, with all the rows'.
        first_classes: The class of each row's first object, or 0.
        masks: The table's own where they hold class numbers, and else PNGs of those.
    """

    def __init__(self, listing: FullListing, coding: MaskCoding | None, on_error: str, max_bytes: int) -> None:
        self._listing, self._on_error, self._max_bytes = listing, on_error, max_bytes
        self.tally = Tally()
        self.annotations: list[bytes] | None = None
        self.objects, self.first_classes = np.zeros(0, _OBJECT), np.zeros(len(listing))
        self.masks: Images | None = None
        if listing.shapes is not None:
            self._add_objects()
        if listing.masks is not None and coding:
            self._add_masks(listing.masks, coding)
        for name, images in listing.named.items():
            scales = self._scales_of(name, images)
            if name == TARGET:
                self.tally.targets, self.tally.target_scales = len(images), scales

    def _add_objects(self) -> None:
        self.annotations, objects, lost = [], [], []
        for index, image in enumerate(self._listing.images):
            drawing, size = drawing_of(self._listing, index), size_of(image)
            shapes: list[Shape] = []
            if drawing and size:
                for shape in drawing.shapes:
                    self._check_mask_size(index, shape, size)
                shapes = [shape for shape in drawing.shapes if clip_shape(shape, *size, drawing)]
                lost += [problem for problem in drawing.problems if isinstance(problem, Lost)]
            with located(self._listing.row(index)):
                self.annotations.append(encode_annotation(shapes, *(size or (1, 1))))
            self.tally.add(shapes, None, None)
            self.first_classes[index] = shapes[0].label if shapes else 0
            objects += [(index, shape.label, shape.crowd) for shape in shapes]
        self.objects = np.array(objects, _OBJECT)
        _report(lost, len(lost) + len(objects), "object", "check box_format")

    def _check_mask_size(self, index: int, shape: Shape, size: tuple[int, int]) -> None:
        if shape.runs and shape.runs[1:] != size:
            sizes = "its instance masks are {}x{}, but its image is {}x{}".format(*shape.runs[1:], *size)
            raise DataError(f"{self._listing.row(index)}: {sizes}; resize one to the other")

    def _add_masks(self, masks: Images, coding: MaskCoding) -> None:
        is_plain = coding.kind == "index" and coding.table is None
        if is_plain and self._listing.masks_are_arrays:
            self.masks = masks
            for index, mask in enumerate(masks):
                with located(f"the mask of {self._listing.row(index)}"):
                    self.tally.add(None, _classes_in(np.asarray(mask)), None)
            return

        def recode(mask: Image) -> tuple[Image, list[int], str]:
            """Returns the mask for the engine, its classes, and what was lost."""
            data = read_bytes(mask, self._max_bytes) if isinstance(mask, str) else stored_bytes(mask)
            classes, problem, is_lost = coding.decode(data)
            header = _core.codecs.probe(data, coding.max_pixels)
            if is_plain and header.orientation == 1 and not header.alpha and not isinstance(mask, np.ndarray):
                return mask, _classes_in(classes), ""
            return *encode_mask(classes), problem if is_lost else ""

        def try_to_recode(index: int) -> tuple[Image, list[int], str]:
            try:
                with located(f"the mask of {self._listing.row(index)}"):
                    return recode(masks[index])
            except DataError as error:
                if self._on_error == "raise":
                    raise
                warn(str(error))
                return b"", [], ""  # which the engine passes over

        self.masks, lost = [], []
        for index, (mask, classes, loss) in enumerate(map_on_threads(try_to_recode, range(len(masks)))):
            self.masks.append(mask)
            self.tally.add(None, classes, None)
            lost += [Skipped(self._listing.row(index), loss)] if loss else []
        _report(lost, len(masks), "mask", "list every value in mask_values")

    def _scales_of(self, name: str, images: Images) -> Counter[int]:
        scales: Counter[int] = Counter()
        for index in range(0, len(images), len(images) // _LOOKED_AT + 1):
            size, other_size = size_of(self._listing.images[index]), size_of(images[index])
            try:
                with located(f"{self._listing.row(index)}: its {title(name)}"):
                    if size and other_size:
                        scales[target_scale(size, other_size)] += 1
            except DataError:
                if self._on_error == "raise":
                    raise
        return scales


def _classes_in(mask: np.ndarray) -> list[int]:
    if mask.shape[2:] not in ((), (1,)):
        raise DataError(
            f"it has {mask.shape[2]} channels; give one class number a pixel, as argmax(-1) does, or pass mask_values "
            "to tp.Table if they are colours"
        )
    values = distinct_values(mask).tolist()
    if odd := [value for value in values if not (0 <= value <= 65535 and value == int(value))]:
        raise DataError(f"a mask holds whole numbers from 0 to 65535, but this has {odd[0]:g}; 255 is ignored")
    return list(map(int, values))


def _report(lost: Sequence[Skipped], total: int, noun: str, advice: str) -> None:
    if not lost:
        return
    message = f"{counted(len(lost), noun)} of {total:,} cannot be used as given. {lost[0].name}: {lost[0].reason}"
    if is_too_much(len(lost), total):
        raise DataError(f"{message}; {advice}")
    warn(message)
