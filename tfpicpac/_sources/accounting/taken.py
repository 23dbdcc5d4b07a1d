"""What a reader made of a source, against which the files that it left are judged."""

import os
from collections.abc import Collection as Names
from collections.abc import Sequence
from dataclasses import dataclass

from tfpicpac._base.lazy import lazy_property
from tfpicpac._sources.columnar.listing import FullListing
from tfpicpac._sources.listing import Listing
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.reading.model import Collection
from tfpicpac._sources.splits import split_kind


@dataclass
class Taken:
    """Paths are absolute."""

    images: Sequence[str]
    labels: Sequence[float]  # of each image, or none at all
    classes: Sequence[str]
    files: Names[str]  # the label files, masks and other images that were used
    has_objects: bool = False
    has_pixel_labels: bool = False  # outlines, masks or targets

    @classmethod
    def of_listing(cls, listing: Listing) -> "Taken":
        labels = [] if listing.labels is None else listing.labels.tolist()
        taken = cls(listing.paths, labels, listing.classes or [], set(listing.inputs))
        if isinstance(listing, FullListing):
            sides = [side for side in (listing.masks, *listing.named.values()) if side is not None]
            taken.files = {*taken.files, *(path for side in sides for path in side if isinstance(path, str))}
            taken.has_objects, taken.has_pixel_labels = listing.shapes is not None, bool(sides)
        return taken

    @classmethod
    def of_collection(cls, collection: Collection) -> "Taken":
        if collection.listing is not None:
            return cls.of_listing(collection.listing)
        samples = collection.samples = list(collection.samples)
        partners = {path for sample in samples for path in (sample.mask, *sample.images.values()) if path}
        drawings = [sample.drawing for sample in samples if sample.drawing]
        has_outlines = any(shape.rings or shape.runs for drawing in drawings for shape in drawing.shapes)
        return cls(
            [sample.path for sample in samples],
            [sample.label for sample in samples] if collection.schema.labelled else [],
            collection.schema.classes or [],
            {*collection.inputs, *partners},
            bool(drawings),
            bool(partners) or has_outlines,
        )

    @property
    def is_annotated(self) -> bool:
        return self.has_objects or self.has_pixel_labels

    @lazy_property
    def has_labels(self) -> bool:
        """One class, such as "images", tells nothing apart."""
        return self.is_annotated or len(self.classes) > 1 or len(set(self.labels)) > 1

    @lazy_property
    def by_stem(self) -> dict[str, int]:
        """The position of an image with each folded stem."""
        return {folded(stem_of(path)): position for position, path in enumerate(self.images)}

    @lazy_property
    def folders(self) -> set[str]:
        return {path.rpartition("/")[0] for path in self.images}

    def are_of_two_classes(self, first: str, second: str) -> bool:
        if not (self.labels and first in self.images and second in self.images):
            return False
        return self.labels[self.images.index(first)] != self.labels[self.images.index(second)]

    def splits(self, top: str) -> set[str]:
        """Those that the images' folders under `top` are named for."""
        inside = os.path.join(top, "")
        return set().union(*(splits_in((folder + "/").removeprefix(inside)) for folder in self.folders))


def splits_in(path: str) -> set[str]:
    return set(map(split_kind, path.split("/"))) - {"", "trainval"}
