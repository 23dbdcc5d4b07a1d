"""Turning a project's regions and attributes into objects, classes and columns."""

from collections.abc import Sequence

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.names import unknown_class
from tfpicpac._sources.class_names import ClassIndex, order_classes
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.reading.attributes import ClassRule, as_columns, find_class, names_in
from tfpicpac._sources.reading.model import Collection, Request, Sample
from tfpicpac._sources.reading.projects import Page, Project

_Samples = list[tuple[Sample, Page]]
_ONLY_CLASS = "object"


def label(collection: Collection, samples: _Samples, projects: Sequence[Project], request: Request) -> None:
    """Gives the collection its samples and schema. `projects` are those of all splits, which settle the classes."""
    pages = [page for project in projects for page in project.pages]
    of_images = [page.attributes for page in pages]
    of_regions = [region.attributes for page in pages for region in page.regions]
    wanted, source = request.label_column, request.export.source
    has_objects = bool(of_regions) or any(page.drawing.problems for page in pages)
    if wanted is not None and wanted not in names_in(of_regions):
        if wanted not in names_in(of_images):
            known = some(names_in(of_regions + of_images)) or "none"
            raise ValueError(f"label_column is {wanted!r}, but the attributes in {source} are {known}")
        if any(attributes.choices for attributes in of_regions):
            has_objects = False
            collection.notes.append(f"Left out the regions, since {wanted!r} gives each image its class.")
        else:  # regions without a class take their image's
            for page in pages:
                for region in page.regions:
                    region.attributes.choices[wanted] = page.attributes.values(wanted)
    owners = (of_regions, "regions") if has_objects else (of_images, "images")
    rule = find_class(*owners, source) if wanted is None else ClassRule([wanted])
    is_class = False
    if has_objects:
        _label_objects(collection, samples, projects, rule, request)
        if others := [name for name in names_in(of_regions) if name not in rule.names]:
            collection.notes.append(
                f"The regions' attributes {some(others)} are not kept; label_column can make one the class."
            )
    elif not names_in(of_images):
        raise DataError(f"{source} lists images, but gives them no labels; export it again once they are labelled")
    elif is_class := bool(rule.names) and all(len(rule.classes(attributes)) < 2 for attributes in of_images):
        samples = _label_images(collection, samples, projects, rule, request)
    else:
        collection.schema.other["labelled"] = False
        collection.notes.append("The images have no one class each, so their attributes are columns.")
    columns = as_columns(of_images, but=rule.names if is_class else ())
    for sample, page in samples:
        sample.columns = columns(page.attributes)
    collection.samples, collection.count = [sample for sample, _ in samples], len(samples)


def _label_images(
    collection: Collection, samples: _Samples, projects: Sequence[Project], rule: ClassRule, request: Request
) -> _Samples:
    """Returns the samples that have a class."""
    found = {name for project in projects for page in project.pages for name in rule.classes(page.attributes)}
    declared = list(dict.fromkeys(rule.declared(project.image_options for project in projects)))
    collection.schema.classes = classes = request.classes or order_classes(found, request.export.source, declared)
    collection.notes.append(f"Each image's class comes from {some(rule.names)}.")
    index, labelled = ClassIndex(classes), []
    for sample, page in samples:
        if names := rule.classes(page.attributes):
            sample.label = _find(index, names[0], classes, page.place)
            labelled.append((sample, page))
        else:
            collection.skipped.append(Skipped(page.place, f"it has no {some(rule.names)}, and so no class"))
    return labelled


def _label_objects(
    collection: Collection, samples: _Samples, projects: Sequence[Project], rule: ClassRule, request: Request
) -> None:
    regions = [region for project in projects for page in project.pages for region in page.regions]
    found = {name for region in regions for name in rule.classes(region.attributes)}
    declared = list(dict.fromkeys(rule.declared(project.region_options for project in projects)))
    classes = request.classes or order_classes(found, request.export.source, declared) or [_ONLY_CLASS]
    collection.schema.classes = classes
    if not found:
        if regions and len(classes) > 1:
            raise ValueError(f"no region in {request.export.source} has a class, so classes can name only one")
        collection.notes.append(f"No region has a class, so all are {classes[0]!r}.")
    elif list(rule.names) != ["label"]:
        collection.notes.append(f"Each region's class comes from {some(rule.names)}.")
    # People leave the class out of a whole file where there is only one.
    named_files = {page.drawing.file for _, page in samples if any(rule.classes(r.attributes) for r in page.regions)}
    index, rows = ClassIndex(classes), _add_keypoints(collection, projects)
    for sample, page in samples:
        sample.drawing = drawing = page.drawing
        for region in page.regions:
            shape, names = region.shape, rule.classes(region.attributes)
            if not names and len(classes) == 1 and drawing.file not in named_files:
                names = classes
            if len(names) != 1:
                fault = f"it has the classes {some(names)}" if names else f"it has no {some(rule.names)}"
                drawing.report_loss(shape.where, f"{fault}, and needs one class; dropped it")
                continue
            shape.label = _find(index, names[0], classes, f"{drawing.file} {shape.where}")
            if region.keypoints:
                shape.keypoints = np.zeros((len(rows), 3))
                shape.keypoints[[rows[name] for name in region.keypoints]] = list(region.keypoints.values())
            drawing.shapes.append(shape)


def _add_keypoints(collection: Collection, projects: Sequence[Project]) -> dict[str, int]:
    """Describes the keypoints in the schema, and returns the row of each."""
    regions = (region for project in projects for page in project.pages for region in page.regions)
    if not (used := [name for region in regions for name in region.keypoints]):
        return {}
    names = dict.fromkeys([*(name for project in projects for name in project.keypoints), *used])
    rows = {name: row for row, name in enumerate(names)}
    edges = dict.fromkeys(edge for project in projects for edge in project.skeleton)
    skeleton = [(rows[first], rows[second]) for first, second in edges if first in rows and second in rows]
    collection.schema.other["keypoints"] = describe_keypoints(list(rows), skeleton)
    return rows


def _find(index: ClassIndex, name: str, classes: Sequence[str], place: str) -> int:
    if (label := index.find(name)) is None:
        raise ValueError(f"{place}: {unknown_class(name, classes)}")
    return label
