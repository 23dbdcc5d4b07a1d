"""What the formats with one label file for each image share: pairing them, and choosing a split."""

import contextlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from posixpath import basename, dirname, splitext

from tfpicpac._base.errors import DataError
from tfpicpac._records.metadata import Schema
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_clutter, is_named_as_image
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import MISSING, Match, Wanted, folded, stem_of
from tfpicpac._sources.reading.model import Collection, Drawing, Sample
from tfpicpac._sources.roles import is_photo
from tfpicpac._sources.split_lists import choose_lists, find_lists, read_lists
from tfpicpac._sources.splits import ALL, first_split, places_in_split

NO_LABELS = "it has no label file"
_IN_DOUBT = "it is unclear whether {} is its label file; move or rename the other files of that name"


@dataclass
class Item:
    """An image, a label file, or both, by their relative paths."""

    image: str | None
    file: str | None = None
    drawing: Drawing | None = None
    fault: str = ""  # why it cannot be imported

    @property
    def name(self) -> str:
        return self.image or self.file or ""


def read_all(export: Export, files: Iterable[str], parse: Callable[[str], Drawing | None]) -> list[Item]:
    """`parse` takes a relative path, and gives None for a file that is about something else."""
    items = []
    for file in files:
        try:
            if drawing := parse(file):
                items.append(Item(None, file, drawing))
        except DataError as error:
            items.append(Item(None, file, fault=str(error)))
    if not items:
        raise DataError(f"found no label files of this format in {export.source}")
    return items


def read_sibling(export: Export, suffix: str, parse: Callable[[str], Drawing | None]) -> None:
    """Shows `parse` the label files of another split, so that it learns their names. Their faults are not ours."""
    for file in export.labels(suffix):
        with contextlib.suppress(DataError):
            parse(file)


def add_images(export: Export, items: list[Item], stated: Mapping[str, str], *, shared: bool = False) -> list[Item]:
    """Gives the label files their images, and adds the images that have none.

    A shared stem counts for more than the name `stated` inside a file, which goes stale when both are renamed.
    With `shared`, a.txt labels both a.jpg and a.png.
    """
    files = [item.file or "" for item in items]
    matches = export.find_images([Wanted(dirname(file), _as_image_name(file, stated.get(file))) for file in files])
    taken = {match.image for match in matches}
    retry = [index for index, file in enumerate(files) if matches[index] == MISSING and stated.get(file)]
    second = export.find_images([Wanted(dirname(files[index]), stated[files[index]]) for index in retry])
    for index, match in zip(retry, second, strict=True):
        if match.image not in taken:
            matches[index] = match
            taken.add(match.image)
    for item, match in zip(items, matches, strict=True):
        item.image, item.fault = match.image, item.fault or match.reason
    unclear = [item for item, match in zip(items, matches, strict=True) if not match.image and match != MISSING]
    if shared and unclear:
        items = items + _give_namesakes(export, unclear, taken)
        taken = {item.image for item in items}
    if export.file:
        return items
    # An image that a label file may be about must not pass for one that has none.
    doubts = {_stem(item): _IN_DOUBT.format(item.file) for item in unclear if not item.image}
    folders = {dirname(image) for image in taken if image}
    others = (image for image in export.images if image not in taken and is_photo(image))
    others = (image for image in others if export.is_whole or dirname(image) in folders)
    return items + [Item(image, fault=doubts.get(folded(stem_of(image)), "")) for image in others]


def _give_namesakes(export: Export, unclear: list[Item], taken: Container[str | None]) -> list[Item]:
    """Gives a label file the first of the images in one folder that share its stem, and returns items for the rest."""
    names: dict[str, set[str]] = defaultdict(set)
    for image in export.images:
        if image not in taken and not image.endswith(".npy"):  # which is a trainer's cache of the image beside it
            names[folded(stem_of(image))].add(basename(image))
    tries = [(index, name) for index, item in enumerate(unclear) for name in sorted(names[_stem(item)])]
    matches = export.find_images([Wanted(dirname(unclear[index].name), name) for index, name in tries])
    found: dict[int, set[str]] = defaultdict(set)
    for (index, _), match in zip(tries, matches, strict=True):
        if match.image and match.image not in taken:
            found[index].add(match.image)
    claims = Counter(image for images in found.values() for image in images)
    more = []
    for index, images in found.items():
        if len(set(map(dirname, images))) == 1 and all(claims[image] == 1 for image in images):
            item, (first, *rest) = unclear[index], sorted(images)
            item.image, item.fault = first, ""
            more += [Item(image, item.file) for image in rest]
    return more


def _stem(item: Item) -> str:
    """Returns the folded stem of the image that its label file is named after."""
    return folded(stem_of(splitext(item.file or "")[0]))


def _as_image_name(file: str, stated: str | None) -> str:
    """The label file's stem, with the stated suffix, which tells a.jpg from a.png."""
    stem = splitext(basename(file))[0]
    return stem + splitext(stated)[1] if stated and is_named_as_image(stated) and not is_named_as_image(stem) else stem


def in_split(items: Sequence[Item], split: str | None, source: str) -> list[Item]:
    """By the folders of the images, or of the label files that lack one."""
    folders = places_in_split({dirname(item.name) for item in items}, split, source)
    return [item for item in items if dirname(item.name) in folders]


def in_listed_split(export: Export, items: list[Item], split: str | None, task: str) -> list[Item]:
    """By the export's lists, or else by its folders. `task` is the usual folder in ImageSets."""
    has_split_folders = any(first_split(folder.split("/")) for folder in {dirname(item.name) for item in items})
    lists = find_lists(export, (item.name for item in items), plain=not has_split_folders)
    if not (chosen := choose_lists(lists, split, task, export.source)):
        return items if lists and split == ALL else in_split(items, split, export.source)
    lines = read_lists(export, chosen, [(item.image, item.file) for item in items])
    missing = [Item(None, line.place, fault=f"{line.entry!r} is missing") for line in lines if not line.positions]
    return [items[position] for position in sorted({p for line in lines for p in line.positions})] + missing


def collect(export: Export, items: Iterable[Item], schema: Schema) -> Collection:
    """In the order of the images' names. Its samples are a list."""
    samples, skipped, inputs = [], [], []
    for item in sorted(items, key=lambda item: item.name):
        if item.image and item.drawing and not item.fault:
            samples.append(Sample(os.path.join(export.root, item.image), item.image, item.image, drawing=item.drawing))
        else:
            skipped.append(Skipped(item.file or item.name, item.fault or NO_LABELS))
        inputs += [export.path(item.file)] if item.file and os.path.exists(export.path(item.file)) else []
    collection = Collection(samples, len(samples), schema, inputs, skipped)
    if not samples and any(skip.reason == MISSING.reason for skip in skipped):
        raise no_images(export, skipped)
    return collection


def no_images(export: Export, skipped: list[Skipped]) -> DataError:
    """The error for labels that were all skipped. `root` helps only where an image is missing."""
    example = next((skip.name for skip in skipped if skip.reason == MISSING.reason), None)
    if example is None:
        return DataError(f"no image could be imported; one of {len(skipped):,} is {': '.join(skipped[0])}")
    return DataError(
        f"none of the labelled images, such as that of {example}, is under {export.root}; "
        "name their folder with root (--root)"
    )


def unnamed_images(export: Export, matches: Iterable[Match]) -> list[Skipped]:
    """For a file that names many images: those that lie among them, and that it does not name."""
    named = {match.image for match in matches if match.image}
    beside = (
        os.path.join(folder, name)
        for folder in sorted(set(map(dirname, named)))
        for name in sorted(os.listdir(os.path.join(export.root, folder)))
        if is_named_as_image(name) and not is_clutter(name)
    )
    return [Skipped(image, "the labels do not name it") for image in beside if image not in named]
