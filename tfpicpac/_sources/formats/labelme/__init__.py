"""LabelMe's JSON, one file for each image.

Each shape becomes:

- `rectangle`: A box.
- `polygon`, `oriented_rectangle`, `circle`: An outline.
- `line`, `linestrip`: An outline 10 pixels wide, as LabelMe draws it.
- `point`, `points`: Discs with a radius of 5 pixels.
- `mask`: A run-length mask.
- Shapes with one label and one `group_id`: One object.
- Points of other labels in an object's group: Its keypoints, in the order of `labels.txt`.
- A shape's flags `crowd`, `difficult` and `hidden`: The object's flags, or a hidden keypoint.
- `__ignore__`: A crowd, of a last class of that name.
- `_background_`: A hole in the shapes under it.

Where the file lists a shape between two parts of a group, the later part is cut out of it. Other shapes stay whole, and
in a dataset's mask the smaller lies on top, where LabelMe paints the later one. `imageData` serves if the image file is
missing. Flags become bool columns; if there are no shapes and at most one flag is set on each image, that flag is its
class.
"""

from tfpicpac._sources.formats.labelme.reading import read, recognise
from tfpicpac._sources.formats.labelme.writing import write
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Part

_HOLDS = {Part.OBJECTS, Part.POLYGONS, Part.OBJECT_MASKS, Part.KEYPOINTS, Part.CROWD, Part.DIFFICULT}
FORMAT = Format("labelme", "LabelMe labels", read, recognise, write=write, holds=_HOLDS, needs_objects=True)
