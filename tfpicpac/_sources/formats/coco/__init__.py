"""COCO's JSON: boxes, polygons, run lengths, crowds and keypoints.

Polygons, and run lengths as lists or strings, are stored as they are. A missing `bbox` comes from the outline or the
keypoints. A `bbox` is a corner and a size, unless Detectron2's `bbox_mode` says otherwise, or the file's boxes fit
their outlines, areas or images only as two corners or about a centre. An annotation with `ignore` is a crowd, which
datasets leave out.

Of a split's files, the one with objects is read; for keypoints or stuff, give that file as the source. A file without
`annotations`, such as a test set's, gives images without labels. Categories with different keypoints share one list of
names, in which an object's others are not labelled.

Roboflow's category 0 is the project's name, and is left out unless an object uses it. In CVAT's exports a turned box,
which has a `rotation` attribute, becomes a polygon, and a painted mask is an ordinary object although it has `iscrowd`
1.
"""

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
