"""YOLO's text files, a row for each box, polygon or pose, in Ultralytics's and Darknet's layouts."""

from tfpicpac._sources.formats.yolo.reading import read, recognise
from tfpicpac._sources.formats.yolo.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

_HOLDS = {Part.OBJECTS, Part.POLYGONS, Part.OBJECT_MASKS, Part.KEYPOINTS}
FORMAT = Format("yolo", "YOLO labels", read, recognise, rank=1, write=write, holds=_HOLDS, needs_objects=True)
