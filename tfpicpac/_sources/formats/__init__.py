"""The formats of import and export. Each public module here declares one as its FORMAT, and is found by being here."""

import importlib
import pkgutil
import re
from posixpath import basename, dirname

from tfpicpac._base.errors import DataError
from tfpicpac._sources.exports import LABEL_FOLDER, Export
from tfpicpac._sources.reading.model import Format

# Formats that are not read: a suffix, what marks the file, and its name.
_FOREIGN = (
    (".xml", r"<annotations>", "CVAT's own XML"),
    (".json", r'"original_width"\s*:', "Label Studio's own JSON"),
    (".json", r'"coordinates"\s*:\s*\{', "CreateML JSON"),
    (".json", r'"shape_attributes"\s*:', "VGG Image Annotator JSON"),
    (".json", r'"classTitle"\s*:', "Supervisely JSON"),
)
_IMAGE_FOLDER = re.compile(r"(images?(_\d)?|imgs?)(/|$)", re.IGNORECASE)


def all_formats() -> dict[str, Format]:
    """Returns those that are read, by name, in the order in which they are tried."""
    formats = sorted(_declared(), key=lambda format: (format.rank, format.name))
    return {format.name: format for format in formats if format.read}


def export_formats() -> dict[str, Format]:
    """Returns those that are written, by name."""
    return {format.name: format for format in _declared() if format.write}


def _declared() -> list[Format]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    return [importlib.import_module(f"{__name__}.{name}").FORMAT for name in names]


def detect(export: Export) -> Format | None:
    """Returns None for plain images. Raises DataError for labels in a format that is not read."""
    formats = all_formats()
    for format in formats.values():
        if format.recognise(export):
            return format
    known = f"The formats that are read are {', '.join(formats)}"
    for suffix, mark, title in _FOREIGN:
        if names := export.sniff(export.labels(suffix), re.compile(mark).search):
            raise DataError(f"{export.path(names[0])} is {title}; export the labels as COCO instead. {known}")
    if export.file and export.labels(".json", ".xml", ".yaml", ".yml"):
        raise DataError(f"{export.source} is damaged, or in no known format. {known}")
    labels = export.labels(".json", ".xml", ".txt")
    strangers = [name for name in labels if LABEL_FOLDER.fullmatch(basename(dirname(name)))]
    if strangers and any(map(_IMAGE_FOLDER.search, set(map(dirname, export.images)))):
        raise DataError(f"{export.path(strangers[0])} is damaged, or in no known format. {known}")
    return None
