"""What the formats of CVAT, VIA and Label Studio share: choosing the split, and finding each image's labels once."""

import contextlib
import functools
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from posixpath import basename, dirname

from tfpicpac._base.errors import DataError, located
from tfpicpac._records.metadata import Schema
from tfpicpac._sources.exports import Export
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import Match, Wanted
from tfpicpac._sources.reading.model import Collection, Request, Sample
from tfpicpac._sources.reading.project_labels import label
from tfpicpac._sources.reading.projects import Page, Project
from tfpicpac._sources.reading.sidecars import no_images, unnamed_images
from tfpicpac._sources.splits import ALL, ORDER, first_split, places_in_split, same_split, split_kind

_Found = tuple[Page, Match]


def read_projects(
    request: Request,
    suffixes: Sequence[str],
    is_ours: Callable[[str], object],
    parse: Callable[[Request, str], Project],
    disagreement: str = "it is listed several times, with labels that differ; delete all but one",
) -> Collection:
    """Reads every file of a format, and those of the splits beside the source, so that all agree on the classes.

    Args:
        is_ours: Recognises the format by the first and last lines of a file.
        parse: Takes a file's relative path.
        disagreement: The reason to skip an image that one file labels in two ways.
    """
    export = request.export
    requests = {export.source: request}

    @functools.cache
    def projects_of(source: str) -> dict[str, Project]:
        split, found = requests[source], {}
        for file in split.export.labels(*suffixes):
            path = split.export.path(file)
            if (split is request and export.file) or is_ours(split.export.peek(file)):
                with located(path) if split is request else contextlib.suppress(DataError):
                    found[path] = parse(split, file)
        return found

    def all_projects(split: Request) -> dict[str, Project]:
        return projects_of(requests.setdefault(split.export.source, split).export.source)

    if not (own := all_projects(request)):
        raise DataError(f"found no label files of this format in {export.source}")
    splits = request.all_splits(lambda split: _values(all_projects(split)))
    every = {path: project for split in splits for path, project in all_projects(split).items()}
    pages = [page for project in own.values() for page in project.pages]
    matches = export.find_images(list(map(_wanted, pages)))
    collection = Collection([], 0, Schema(), passed_over=unnamed_images(export, matches))
    collection.inputs = list(dict.fromkeys([*own, *(path for project in own.values() for path in project.inputs)]))
    chosen = _in_split(list(zip(pages, matches, strict=True)), request.split, export.source)
    samples = _samples(export, chosen, collection, disagreement)
    label(collection, samples, [every[path] for path in sorted(every, key=_training_first)], request)
    return collection


def _values(projects: dict[str, Project]) -> list[str]:
    pages = [page for project in projects.values() for page in project.pages]
    owners = [region.attributes for page in pages for region in page.regions] or [page.attributes for page in pages]
    return sorted({value for attributes in owners for values in attributes.choices.values() for value in values})


def _training_first(path: str) -> tuple[int, str]:
    split = split_kind(first_split(path.split("/")[:-4:-1]))
    return ORDER.index(split) if split else 0, path


def _wanted(page: Page) -> Wanted:
    file = page.drawing.file
    return Wanted(file if split_kind(basename(file)) else dirname(file), os.path.join(page.subset, page.name))


def _in_split(found: list[_Found], split: str | None, source: str) -> list[_Found]:
    """By the label files and their subsets, or else by the images' folders."""
    if split == ALL:
        return found
    places = [f"{page.drawing.file}/{page.subset}" for page, _ in found]
    parts = {part for place in set(places) for part in place.split("/")}
    folders = {dirname(match.image) for _, match in found if match.image}
    folder_splits = {first_split(folder.split("/")) for folder in folders} - {""}
    file_splits = set(map(split_kind, parts)) - {""}
    if split in parts or len(file_splits) > 1 or (file_splits and len(folder_splits) < 2) or not folders:
        chosen = places_in_split(set(places), split, source)
        return [entry for entry, place in zip(found, places, strict=True) if place in chosen]
    chosen = places_in_split(folders, split, source)

    def belongs(page: Page, match: Match) -> bool:
        if match.image:
            return dirname(match.image) in chosen
        stated = first_split(reversed(page.name.replace("\\", "/").split("/")[:-1]))
        return not (split and stated) or same_split(stated, split)

    return [entry for entry in found if belongs(*entry)]


def _samples(
    export: Export, found: list[_Found], collection: Collection, disagreement: str
) -> list[tuple[Sample, Page]]:
    """Returns one for each image, in the order of their names. What is left out goes to the collection."""
    by_image: dict[str, list[Page]] = defaultdict(list)
    for page, (image, reason) in found:
        if page.unlabelled:
            collection.passed_over.append(Skipped(image or page.place, page.unlabelled))
        elif image:
            by_image[image].append(page)
        else:
            collection.skipped.append(Skipped(page.place, reason))
    if not by_image:
        if collection.skipped:
            raise no_images(export, collection.skipped)
        why = next((f": {page.place}: {page.unlabelled}" for page, _ in found), "")
        raise DataError(f"{export.source} has no labelled images{why}")
    samples = []
    for image, pages in sorted(by_image.items()):
        if page_of_image := _agreed(image, pages, export.source):
            samples.append((Sample(os.path.join(export.root, image), image, image), page_of_image))
        else:
            collection.skipped.append(Skipped(pages[0].place, disagreement))
    return samples


def _agreed(image: str, pages: list[Page], source: str) -> Page | None:
    """Returns None if one file labels the image in two ways. A file that only lists the image has no say."""
    if len(pages) == 1:
        return pages[0]
    files = {page.drawing.file for page in pages if page.regions or page.attributes.choices}
    pages = [page for page in pages if page.drawing.file in files] or pages
    first = _content(pages[0])
    if all(_content(page) == first for page in pages):
        return pages[0]
    if len(files) > 1:
        one, other = sorted(files)[:2]
        raise ValueError(f"{one} and {other} in {source} label {image} differently; give one of them as the source")
    return None


def _content(page: Page) -> object:
    """Equal for pages with the same labels, in any order."""
    regions = []
    for region in page.regions:
        shape, choices = region.shape, sorted(region.attributes.choices.items())
        outline = shape.kind, shape.runs or (), [ring.tolist() for ring in shape.rings]
        regions.append((choices, shape.box, outline, sorted(region.keypoints.items())))
    return sorted(regions), {name: sorted(values) for name, values in page.attributes.choices.items()}
