"""Reading Label Studio's tasks: each one's image, the annotations that count, and the labelling configuration."""

import os
import re
from posixpath import dirname
from typing import Any
from urllib.parse import unquote

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import some
from tfpicpac._sources import documents
from tfpicpac._sources.documents import as_dict, brief
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.formats.labelstudio import minimal
from tfpicpac._sources.formats.labelstudio.results import Result, add_results, geometry_of, has_labels
from tfpicpac._sources.reading.model import Collection, Drawing, Request
from tfpicpac._sources.reading.project_files import read_projects
from tfpicpac._sources.reading.projects import Page, Project, as_text

SUFFIXES = (".json", ".csv", ".tsv")
_Task = dict[str, Any]
_MARKS = [  # a file has both of a pair
    (r'"from_name"\s*:', r'"to_name"\s*:'),
    (r'"original_width""?\s*:', r'"(\w*labels|rle|rotation|points)""?\s*:'),
    (r'"annotation_id"\s*:', r'"lead_time"\s*:'),
    (r'"total_annotations"\s*:', r'"data"\s*:'),
]
_DISAGREEMENT = 'its annotations differ; delete all but one, or mark one with "ground_truth": true in the full JSON'


def is_label_studio(text: str) -> bool:
    return any(re.search(first, text) and re.search(second, text) for first, second in _MARKS)


def read(request: Request) -> Collection:
    configurations: dict[str, Project] = {}  # by folder, which may hold a file for each task

    def parse(split: Request, file: str) -> Project:
        pages = _pages(_tasks(split.export, file), file, split)
        if (folder := dirname(split.export.path(file))) not in configurations:
            configurations[folder] = _configuration(split.export, folder)
            configurations[folder].pages = pages
            return configurations[folder]
        return Project(pages)

    return read_projects(request, SUFFIXES, is_label_studio, parse, _DISAGREEMENT)


def _tasks(export: Export, file: str) -> list[_Task]:
    if not file.lower().endswith(".json"):
        text = documents.read_text(export.path(file), export.text_encoding)
        return minimal.as_tasks(minimal.rows_of_csv(text, file))
    document = documents.read_json(export.path(file), export.text_encoding)
    entries = [as_dict(entry, "a task") for entry in (document if isinstance(document, list) else [document])]
    # Storage is synchronised as a file for each annotation, which holds its task.
    entries = [
        entry["task"] | {"annotations": [entry]} if isinstance(entry.get("task"), dict) else entry for entry in entries
    ]
    return entries if any(isinstance(entry.get("data"), dict) for entry in entries) else minimal.as_tasks(entries)


def _pages(tasks: list[_Task], file: str, request: Request) -> list[Page]:
    pages, annotated = [], []
    for position, task in enumerate(tasks, 1):
        with located(f"task {brief(task.get('id', position))}"):
            annotations = list(map(_results, _annotations(task)))
            key, name = _image(as_dict(task.get("data"), "data"), annotations, request.image_column)
        if not annotations:
            reason = "it has only predictions; accept them first" if task.get("predictions") else "it is not annotated"
            pages.append(Page(name, Drawing(file), unlabelled=reason))
        for results in annotations:
            pages.append(Page(name, Drawing(file)))
            # JSON-MIN does not tell the image's path from a choice.
            annotated.append((pages[-1], [r for r in results if "to_name" in r or r.get("from_name") != key]))
    choices_are_classes = not any(has_labels(result) for _, results in annotated for result in results)
    for page, results in annotated:
        add_results(page, results, choices_are_classes, request.max_pixels)
    return pages


def _annotations(task: _Task) -> list[dict[str, Any]]:
    """Those that were not cancelled, or of them the ground truth."""
    listed = _list(task.get("annotations") or task.get("completions"), "annotations")
    kept = [entry for entry in listed if not (_is_set(entry, "was_cancelled") or _is_set(entry, "skipped"))]
    return [entry for entry in kept if _is_set(entry, "ground_truth")] or kept


def _is_set(entry: dict[str, Any], key: str) -> bool:
    return documents.flag(entry.get(key), key)


def _list(value: object, name: str) -> list[dict[str, Any]]:
    if value and not isinstance(value, list):
        raise DataError(f"{name} must be a list, but is {brief(value)}")
    return [as_dict(entry, f"an entry of {name}") for entry in value] if isinstance(value, list) else []


def _results(annotation: dict[str, Any]) -> list[Result]:
    results = [result for result in _list(annotation.get("result"), "result") if result.get("type") != "relation"]
    for result in results:
        value = result["value"] = as_dict(result.get("value"), "value")
        if "sequence" in value or "ranges" in value:
            raise DataError("it has Label Studio's labels for video, which are not read; label the frames as images")
    drawn = (result for result in results if geometry_of(result["value"]))
    if len({as_text(result.get("to_name")) for result in drawn}) > 1:
        raise DataError("it has regions on several images, which are not read; give each image a task of its own")
    return results


def _image(data: dict[str, Any], annotations: list[list[Result]], wanted: str | None) -> tuple[str, str]:
    """Returns the key of the task's image, and its path or URL."""
    texts = {key: value.strip() for key, value in data.items() if isinstance(value, str) and value.strip()}
    if wanted is not None:
        if wanted not in texts:
            raise DataError(f"image_column is {wanted!r}, but its data has {some(texts) or 'no text'}")
        return wanted, texts[wanted]
    keys = [key for key, text in texts.items() if any(map(is_named_as_image, re.split("[?&]", unquote(text))))]
    if len(keys) != 1:
        labelled = {as_text(result.get("to_name")) for results in annotations for result in results} - {""}
        keys = [key for key in keys or ["image"] if key in texts and key in (labelled or ["image"])] or keys
    if len(keys) > 1:
        raise DataError(f"it has the images {some(keys)}; name the labelled one with image_column (--image-column)")
    if not keys:
        raise DataError(
            f"its data ({some(data)}) is not one image. Label Studio's tasks of video, audio, text or several images "
            "are not read; if one of these is an image, name it with image_column (--image-column)"
        )
    return keys[0], texts[keys[0]]


def _configuration(export: Export, folder: str) -> Project:
    """The labelling configuration beside the tasks, if there is one, gives the order of the classes."""
    project = Project()
    names = [name for name in sorted(os.listdir(folder)) if name.lower().endswith(".xml")]
    paths = [path for name in names if "<View" in export.peek(path := os.path.join(folder, name))]
    if len(paths) != 1:
        return project
    with located(paths[0]):
        root = documents.read_xml(paths[0], export.text_encoding)
    for control in root.iter():
        options = [
            option.get("alias") or option.get("value") for option in control if option.tag in ("label", "choice")
        ]
        if values := list(filter(None, map(as_text, options))):
            name = as_text(control.get("name"))
            project.region_options[name] = project.image_options[name] = values
            project.keypoints += values if control.tag == "keypointlabels" else []
    project.inputs = paths
    return project
