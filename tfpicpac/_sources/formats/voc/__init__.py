"""Pascal VOC's XML, as its development kit, labelImg, CVAT, Roboflow and Label Studio write it.

VOC counts pixels from 1 and includes both ends, so `xmin` 11 to `xmax` 30 becomes 10 to 30. A set whose boxes start at
0, or have more than a few stray fractions, does not follow that rule: then all are taken as they stand, and the report
says so.

An XML file belongs to the image of its own stem, or else to its `<filename>`. `<path>` and `<part>` are ignored.
`split="val"` reads `ImageSets/Main/val.txt`, and `split="Segmentation/val"` that task's list. Without `ImageSets`,
lists such as `val.txt` serve. Masks in `SegmentationClass/` are stored, and an image without one gets a mask in which
every pixel is ignored. `SegmentationObject/` is not read.

labelImg's size of 0, a stale `<filename>` and the labeller's own `<path>` are ignored.
"""

from tfpicpac._sources.formats.voc.reading import read, recognise
from tfpicpac._sources.formats.voc.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

_HOLDS = {Part.OBJECTS, Part.DIFFICULT, Part.MASKS}
FORMAT = Format(
    "voc", "Pascal VOC labels", read, recognise, options=("mask_values",), write=write, holds=_HOLDS, needs_objects=True
)
