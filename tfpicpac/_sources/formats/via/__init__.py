"""The JSON and CSV of the VGG Image Annotator: regions, and attributes of regions and of images."""

from tfpicpac._sources.formats.via.reading import SUFFIXES, is_via, read
from tfpicpac._sources.formats.via.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

FORMAT = Format(
    "via",
    "VGG Image Annotator (VIA) labels",
    read,
    lambda export: export.sniff(export.labels(*SUFFIXES), is_via),
    options=("label_column",),
    write=write,
    holds={Part.LABELS, Part.OBJECTS, Part.POLYGONS},
)
