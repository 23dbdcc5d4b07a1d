"""What a labelling tool's file of many images holds, before it is known which attribute is the class.

What is drawn in CVAT, VIA or Label Studio becomes:

- A rectangle: A box, or an outline if it is turned.
- A polygon, circle, ellipse or cuboid: An outline.
- A line or point: An outline, as in LabelMe.
- CVAT's mask; Label Studio's brush or magic wand: A run-length mask. A smoothed edge is cut at half its opacity.
- CVAT's skeleton; Label Studio's points whose parent is a region: An object's keypoints.
- CVAT's shapes with one label and group: One object, unless it would have two boxes, or both masks and polygons.
- A tag, choice or file attribute: The image's class if nothing is drawn, and otherwise a column. Several on one image
  become bool columns.

Any attribute may hold the class. It is CVAT's label or Label Studio's labels; or else the only attribute with a value;
or else the one named `class`, `label` or `category`. If that leaves doubt, the import asks for `label_column=`, which
can name any attribute of the regions or of the images. The regions' other attributes are not kept. If no region has
any, all are of the class `object`.

Classes are in the order of CVAT's labels, a VIA project's options, or Label Studio's configuration if its XML lies
beside the tasks. CVAT's subsets are splits. Several files are read together, but not if they label one image
differently.

A Label Studio task that is cancelled, or has only predictions, is passed over. Of several annotations, the one marked
`ground_truth` is taken. Otherwise they must agree, or the image is skipped.

Tracks and other labels for video are refused, as are tasks of several images.
"""

from dataclasses import dataclass, field

from tfpicpac._labels.shapes import Shape
from tfpicpac._sources.class_names import tidy
from tfpicpac._sources.reading.model import Drawing


@dataclass(slots=True)
class Attributes:
    """What was said of an image or a region, by the attributes' names. Blank values are left out."""

    choices: dict[str, list[str]] = field(default_factory=dict)  # any of these may be the class
    texts: dict[str, str] = field(default_factory=dict)  # one of these is the class only if the user says so

    def choose(self, name: object, value: object) -> None:
        if text := as_text(value):
            values = self.choices.setdefault(as_text(name), [])
            values += [] if text in values else [text]

    def describe(self, name: object, value: object) -> None:
        if text := as_text(value):
            self.texts[as_text(name)] = text

    def values(self, name: str) -> list[str]:
        return self.choices.get(name) or ([self.texts[name]] if name in self.texts else [])


@dataclass(slots=True)
class Region:
    shape: Shape
    attributes: Attributes = field(default_factory=Attributes)
    keypoints: dict[str, tuple[float, float, int]] = field(default_factory=dict)  # x, y and COCO's visibility


@dataclass(slots=True)
class Page:
    """One person's labels for one image."""

    name: str  # the image's, as the file has it
    drawing: Drawing  # it gets its shapes once their classes are known
    regions: list[Region] = field(default_factory=list)
    attributes: Attributes = field(default_factory=Attributes)
    subset: str = ""
    unlabelled: str = ""  # why, if the file says that nobody has labelled it

    @property
    def place(self) -> str:
        return f"{self.drawing.file} {self.name}"


@dataclass
class Project:
    pages: list[Page] = field(default_factory=list)
    # The values that it declares for each attribute, in order.
    region_options: dict[str, list[str]] = field(default_factory=dict)
    image_options: dict[str, list[str]] = field(default_factory=dict)
    keypoints: list[str] = field(default_factory=list)
    skeleton: list[tuple[str, str]] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # the paths of other files that were read for it


def as_text(value: object) -> str:
    """Returns "" for anything but a string, a number or a bool. 7.0 is "7"."""
    if not isinstance(value, str | int | float):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return tidy(str(value).encode(errors="replace").decode()).strip()
