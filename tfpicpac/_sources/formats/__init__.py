"""The formats of import and export. Each public module here declares one as its FORMAT, and is found by being here."""

import importlib
import pkgutil
from posixpath import dirname

from tfpicpac._base.errors import DataError
from tfpicpac._sources import foreign
from tfpicpac._sources.exports import Export
from tfpicpac._sources.reading.model import Format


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
    """Returns None for plain images. Raises DataError for a format that is not read."""
    formats = all_formats()
    others = export.labels("")
    for format in formats.values():
        if format.recognise(export) and not _is_mistaken(format, export, others):
            return format
    known = f"The formats that are read are {', '.join(formats)}"
    images = 0 if export.file else len(export.images)
    if found := foreign.identify(export, others, foreign.LABELS) or _find_containers(export, others, images):
        kind, files = found
        way_out = ". To take the images alone, import with format='folders' (--format)" if images else ""
        raise DataError(f"{export.path(files[0])} is {kind.title}, which is not read; {kind.advice}. {known}{way_out}")
    if export.file and export.labels(".json", ".xml", ".yaml", ".yml"):
        raise DataError(f"{export.source} is damaged, or in no known format. {known}")
    return None


def _find_containers(export: Export, others: list[str], images: int) -> tuple[foreign.Foreign, list[str]] | None:
    """Scans and videos often lie beside the images that were made from them. They count if they are most of the set."""
    if len(others) <= 2 * images or any(name.endswith(".db") for name in others):
        return None
    found = foreign.identify(export, others, foreign.CONTAINERS + (() if images else foreign.OPAQUE))
    return found if found and len(found[1]) > 2 * images else None


def _is_mistaken(format: Format, export: Export, others: list[str]) -> bool:
    """Whether the format recognises the export only by files that are in one which is not read."""
    found = foreign.identify(export, others, foreign.mistaken_for(format.name))
    if found is None:
        return False
    folders = set(map(dirname, found[1]))
    signs = format.recognise(export.with_files(export.images, [n for n in others if dirname(n) not in folders]))
    return not signs or (isinstance(signs, list) and set(signs) <= set(found[1]))
