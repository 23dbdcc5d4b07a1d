"""What a labelling tool's file of many images holds, before it is known which attribute is the class."""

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
