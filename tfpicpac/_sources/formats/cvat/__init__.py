"""CVAT's XML for images: boxes, outlines, masks, skeletons and tags."""

from tfpicpac._sources.formats.cvat.reading import is_cvat, read
from tfpicpac._sources.formats.cvat.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

FORMAT = Format(
    "cvat",
    "CVAT labels",
    read,
    lambda export: export.sniff(export.labels(".xml"), is_cvat),
    options=("label_column",),
    write=write,
    holds={Part.LABELS, Part.OBJECTS, Part.POLYGONS, Part.OBJECT_MASKS, Part.KEYPOINTS},
)
