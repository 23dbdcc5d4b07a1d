"""Label Studio's JSON, JSON-MIN and CSV: boxes, outlines, brush masks, keypoints and choices."""

from tfpicpac._sources.formats.labelstudio.reading import SUFFIXES, is_label_studio, read
from tfpicpac._sources.formats.labelstudio.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

FORMAT = Format(
    "labelstudio",
    "Label Studio labels",
    read,
    lambda export: export.sniff(export.labels(*SUFFIXES), is_label_studio),
    options=("image_column", "label_column"),
    write=write,
    holds={Part.LABELS, Part.OBJECTS, Part.POLYGONS, Part.OBJECT_MASKS, Part.KEYPOINTS},
)
