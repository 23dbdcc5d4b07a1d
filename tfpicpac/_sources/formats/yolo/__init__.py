"""YOLO's text files, a row for each box, polygon or pose, in Ultralytics's and Darknet's layouts.

- `class x y width height`: A box, by its centre, in fractions of the image.
- `class x1 y1 x2 y2 x3 y3 ...`: A polygon, or an oriented box.
- A box, then `x y` or `x y visibility` for each keypoint: A pose, given `kpt_shape`. `flip_idx` and `kpt_names` are
  kept.

One number more, a track's id or a confidence, is ignored. A visibility may be a confidence, here and in COCO: one below
0.5 means hidden. `a.txt` labels both `a.jpg` and `a.png`. Without `kpt_shape`, a pose with visibilities is still
recognised, but one without them reads as a polygon.

Names come from `data.yaml`, Darknet's `.data` and `.names`, `_darknet.labels` or `classes.txt`. With only `nc`, the
classes are the ids. If the labels use more ids than there are names, or `nc` is not their number, the import stops: the
names may be another export's. Splits come from the folders or lists of images that the configuration names. Its
`download` entry is never run.

Roboflow's `../train/images`, for a folder beside `data.yaml`, is found. Where each folder has its own `classes.txt`, as
labelImg leaves them, they must agree.
"""

from tfpicpac._sources.formats.yolo.reading import read, recognise
from tfpicpac._sources.formats.yolo.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

_HOLDS = {Part.OBJECTS, Part.POLYGONS, Part.OBJECT_MASKS, Part.KEYPOINTS}
FORMAT = Format("yolo", "YOLO labels", read, recognise, rank=1, write=write, holds=_HOLDS, needs_objects=True)
