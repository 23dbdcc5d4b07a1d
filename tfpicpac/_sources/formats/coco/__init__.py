"""COCO's JSON: boxes, polygons, run lengths, crowds and keypoints."""

from tfpicpac._sources.formats.coco.choosing import find_files
from tfpicpac._sources.formats.coco.reading import read
from tfpicpac._sources.formats.coco.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

FORMAT = Format(
    "coco",
    "COCO labels",
    read,
    find_files,
    write=write,
    holds=set(Part) - {Part.MASKS, Part.TARGETS, Part.NAMED_IMAGES},
    needs_objects=True,
)
