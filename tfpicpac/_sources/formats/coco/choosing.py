"""Finding an export's COCO files, and choosing the one that has a split's objects."""

import re
from posixpath import basename

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import MAX_TEXT_BYTES
from tfpicpac._sources import documents
from tfpicpac._sources.exports import Export
from tfpicpac._sources.splits import places_in_split

_OTHER_TASK = re.compile(r"keypoints|stuff")  # COCO's own files that lie beside instances_*.json


def is_coco(text: str) -> bool:
    lists = re.search(r'"(images|annotations)"\s*:\s*\[', text)
    # A list at the top is another tool's. A comment before the object is left for the reader to refuse.
    is_list = text.lstrip().startswith("[")
    return bool(lists and not is_list and re.search(r'"(file_name|image_id|coco_url)"\s*:', text))


def find_files(export: Export) -> list[str]:
    return export.sniff(export.labels(".json"), is_coco)


def choose_file(export: Export, split: str | None) -> tuple[str, list[str]]:
    """Returns the file to read, and notes."""
    files = [export.file] if export.file else find_files(export)
    if not files:
        raise DataError(f"found no COCO file in {export.source}")
    chosen = sorted(places_in_split(files, split, export.source))
    if len(chosen) > 1:
        chosen = [file for file in chosen if _has_objects(export, file)] or chosen
    instances = [file for file in chosen if not _OTHER_TASK.search(basename(file))] or chosen
    if len(instances) > 1:
        raise ValueError(f"{export.source} has several COCO files, {some(instances)}; give one as the source")
    others = [file for file in chosen if file not in instances]
    return instances[0], [f"Read {instances[0]}. For the labels in {file}, give it as the source." for file in others]


def _has_objects(export: Export, file: str) -> bool:
    """False for a file of captions, of panoptic segments, or of images alone."""
    ends = export.peek(file)
    if '"segments_info"' in ends or ('"caption"' in ends and '"image_id"' in ends and '"bbox"' not in ends):
        return False
    if '"category_id"' in ends:
        return True
    try:
        # Its annotations may lie between long lists of images and categories. Each entry shrinks to an answer.
        return bool(documents.read_json(export.path(file), export.text_encoding, MAX_TEXT_BYTES, _holds_object))
    except DataError:
        return True  # so that it is named, and not passed over


def _holds_object(entry: dict[str, object]) -> bool:
    annotations = entry.get("annotations")
    return any(annotations) if isinstance(annotations, list) else "category_id" in entry and "image_id" in entry
