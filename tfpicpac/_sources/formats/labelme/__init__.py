"""LabelMe's JSON, one file for each image."""

from tfpicpac._sources.formats.labelme.reading import read, recognise
from tfpicpac._sources.formats.labelme.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

_HOLDS = {Part.OBJECTS, Part.POLYGONS, Part.OBJECT_MASKS, Part.KEYPOINTS, Part.CROWD, Part.DIFFICULT}
FORMAT = Format("labelme", "LabelMe labels", read, recognise, write=write, holds=_HOLDS, needs_objects=True)
