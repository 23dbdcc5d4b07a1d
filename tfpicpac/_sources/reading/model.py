"""What a format's module declares, takes and gives.

A label that is clipped, swapped, scaled or repeated does not count as lost. Each fault has this result, and is listed
in this attribute of the report:

- An image is missing or damaged; its label file or mask cannot be read: The image is left out. (`skipped`)
- An image has no label file, mask or target: Left out, since it may have objects that nobody marked. (`skipped`)
- The same in YOLO: Kept without objects, as YOLO's trainers do. If most images have none, the import fails.
  (`label_problems`)
- A COCO file or table does not name an image beside the others: Left out. (`passed_over`)
- A box reaches outside the image: Clipped. Up to 0.05 pixels is rounding, and is not listed. (`label_problems`)
- A box is wholly outside, has no area or cannot be read; a YOLO row repeats: The object is dropped. (`label_problems`)
- A box's sides are in the wrong order: Swapped. (`label_problems`)
- A bad outline, or a keypoint outside the image: That part is dropped. (`label_problems`)
- The labels state another size of the same proportions: Scaled to the image. (`label_problems`)
- They state other proportions, or a mask has another size: The image is left out. (`skipped`)
"""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field

from tfpicpac._base.errors import DataError
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._labels.shapes import Shape
from tfpicpac._records.metadata import Schema
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.listing import Listing, Options, Skipped
from tfpicpac._sources.reading.mask_coding import MaskCoding
from tfpicpac._sources.resolving import expand, list_images, named_files
from tfpicpac._sources.siblings import Siblings, find_siblings
from tfpicpac._sources.writing.model import Contents, Part

COPY_INSTEAD = "import a copy, by leaving out copy=False (--no-copy)"
NO_LABELS = "The source has no labels."


@dataclass(frozen=True)
class Request(Options):
    """The arguments of `import_data` that say what to read."""

    source: object
    masks: str | None  # these two are absolute
    targets: str | None
    mask_values: object
    max_pixels: int
    copy: bool = True
    images: Mapping[str, str] = field(default_factory=dict)  # the absolute folder or pattern of each name

    @lazy_property
    def export(self) -> Export:
        """The source's files, without any that `images` names."""
        export = self._whole_export()
        if not (self.images and export.is_whole):
            return export
        named = {
            os.path.join(folder, name) for folder, names in map(list_images, self.images.values()) for name in names
        }
        images = [name for name in export.images if os.path.join(export.root, name) not in named]
        return export if len(images) == len(export.images) else export.with_files(images, export.others(""))

    def _whole_export(self) -> Export:
        if not is_path(self.source):
            raise ValueError(f"this format is read from a folder or a file, but the source is {self.source!r:.80}")
        self.require_root()
        if os.path.exists(source := absolute(self.source)):
            return Export(source, self.text_encoding, self.root)
        folder, names = expand(source)  # a pattern stands for a folder that holds only its matches
        if not names:
            raise FileNotFoundError(f"{source} does not exist")
        listed = [name for name in names if is_named_as_image(name)], [n for n in names if not is_named_as_image(n)]
        return Export(folder, self.text_encoding, self.root, listed)

    @lazy_property
    def named_files(self) -> list[str]:
        return named_files(self.source)

    @lazy_property
    def siblings(self) -> Siblings:
        """The splits that lie beside the source, if that is one split of an export."""
        return find_siblings(self.export.source)

    def all_splits(self, classes_of: Callable[["Request"], list[str]] = lambda request: []) -> list["Request"]:
        """Returns this request and one for each sibling, in one order whichever of them asks.

        `classes_of` gives the classes that a split has by itself, which tell whether a doubtful sibling is one.
        """
        requests = {path: dataclasses.replace(self, source=path) for path in self.siblings.paths.values()}
        for path in self.siblings.doubtful:
            if not self.siblings.belongs(path, classes_of(self), classes_of(requests[path])):
                del requests[path]
        requests[self.export.source] = self
        return [requests[path] for path in sorted(requests)]


class Lost(Skipped):
    """A label, or a part of one, that was dropped. Any other problem is with one that was mended."""


@dataclass(slots=True)
class Drawing:
    """The objects that a label file gives one image."""

    file: str  # names it in the report
    shapes: list[Shape] = field(default_factory=list)
    size: tuple[int, int] | None = None  # the image's (width, height), if the file states it
    relative: bool = False  # coordinates are fractions of the image's size
    problems: list[Skipped] = field(default_factory=list)

    def report(self, where: str, problem: object) -> None:
        self.problems.append(Skipped(f"{self.file} {where}".rstrip(), str(problem)))

    def report_loss(self, where: str, problem: object) -> None:
        self.problems.append(Lost(f"{self.file} {where}".rstrip(), str(problem)))


def are_fractions(drawings: Iterable[Drawing]) -> bool:
    """Whether the boxes, taken as pixels, would all lie in the top left one."""
    fractional = False
    for shape in (shape for drawing in drawings for shape in drawing.shapes):
        if max(shape.box) >= 1.5:
            return False
        fractional = fractional or any(side % 1 for side in shape.box)
    return fractional


def refuse_fractions(drawings: Iterable[Drawing], source: str) -> None:
    if are_fractions(drawings):
        raise DataError(
            f"{source}: the boxes are fractions of the image's size, but this format has pixels; scale them"
        )


@dataclass(slots=True)
class Sample:
    """An image file and what is known of it."""

    path: str
    filename: str
    place: str  # names it in the report
    label: float = 0
    columns: Mapping[str, object] = field(default_factory=dict)
    drawing: Drawing | None = None
    mask: str | None = None  # a path
    images: dict[str, str] = field(default_factory=dict)  # the paths of its other images, the target among them
    embedded: Callable[[], bytes] | None = None  # gives the image, if it lies inside the file at `path`
    offset: int | None = None  # of those bytes in that file, if they lie there as they are and so can be linked
    offsets: dict[str, int | None] = field(default_factory=dict)  # likewise, of those of `images` in that file


@dataclass
class Collection:
    samples: Iterable[Sample]  # an iterator serves, but one that can start again spares a resumed import memory
    count: int
    schema: Schema
    inputs: list[str] = field(default_factory=list)  # files that were read, other than the images
    skipped: list[Skipped] = field(default_factory=list)
    passed_over: list[Skipped] = field(default_factory=list)  # files that are no part of the data
    notes: list[str] = field(default_factory=list)
    problems: list[Skipped] = field(default_factory=list)  # of labels that belong to no sample
    backgrounds: list[Skipped] = field(default_factory=list)  # images that lack labels, and are kept without objects
    mask_coding: MaskCoding | None = None  # with one, a sample that has no mask gets one that is all ignored
    split: str | None = None  # as a Listing has it, or None if the source's path tells
    listing: Listing | None = None  # what the samples are made from, if anything: it can be looked at again


@dataclass(frozen=True)
class Format:
    """A way to store images with labels.

    Attributes:
        name: What `format=` takes.
        description: It ends the sentence "This folder holds ...".
        read: Lists the images and their labels. None if the format is only written.
        recognise: Whether an export is in this format. It should peek at few files, since `tp.dataset` asks too.
        is_implied: Whether the arguments alone call for this format.
        options: Those that it takes among the arguments of `import_data` that other formats refuse.
        rank: Formats are tried from the lowest up. One whose signs may show in another's export ranks after it.
        is_container: Whether its files hold the images themselves, so that no other file is any of its business.
        write: Exports the contents into an empty folder, or to a new file if `is_one_file`.
        holds: What `write` keeps. Export reports any other part that a database has, and refuses to leave out objects.
        needs_objects: Whether export refuses a database that has none.
    """

    name: str
    description: str
    read: Callable[[Request], Collection] | None
    recognise: Callable[[Export], object] = lambda export: False
    is_implied: Callable[[Request], bool] = lambda request: False
    options: tuple[str, ...] = ()
    rank: int = 0
    is_container: bool = False
    write: Callable[[Contents, str], None] | None = None
    holds: Set[Part] = frozenset()
    needs_objects: bool = False
    is_one_file: bool = False
