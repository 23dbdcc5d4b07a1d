"""Pascal VOC's XML, as its development kit, labelImg, CVAT, Roboflow and Label Studio write it."""

from tfpicpac._sources.formats.voc.reading import read, recognise
from tfpicpac._sources.formats.voc.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

_HOLDS = {Part.OBJECTS, Part.DIFFICULT, Part.MASKS}
FORMAT = Format(
    "voc", "Pascal VOC labels", read, recognise, options=("mask_values",), write=write, holds=_HOLDS, needs_objects=True
)
