"""Telling which columns hold the images, the labels, the masks and the objects.

What is read, by the program that wrote the files:

- TensorFlow Datasets. What is read: `label`, `objects`, masks. Class names: `*.labels.txt`.
- TensorFlow's scripts for ImageNet. What is read: `image/class/label` less 1, and boxes. Class names: The synsets.
- The Object Detection API, Roboflow. What is read: Boxes, crowds, instance masks. Class names: The `.pbtxt` label map,
  or the records' texts.
- DeepLab. What is read: Masks. Class names: `classes`.
- `tfpicpac export`. What is read: All but the keypoints' names. Class names: Those in use.
- `webdataset`. What is read: `.cls`, `.mask.png`, `.txt`, and the fields of `.json`. Class names: `classes`.
- Hugging Face's `datasets`. What is read: `label`, `objects`, masks. It needs pyarrow, of the extra `parquet`. Class
  names: The schema's.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tfpicpac._base.csv_files import fold
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._records import roles
from tfpicpac._sources.columnar.roles import IMAGE, MASK, TARGET
from tfpicpac._sources.files import IMAGE_SUFFIXES, InMemoryFile
from tfpicpac._sources.formats._box_columns import find_box_columns
from tfpicpac._sources.formats._containers.model import Blob
from tfpicpac._sources.formats._containers.survey import Split
from tfpicpac._sources.reading.mask_pixels import flat_values
from tfpicpac._sources.rows import LABEL_NAMES

# These are folded, the likeliest first.
_IMAGES = re.compile(rf"{IMAGE.pattern}|image(encoded|raw|bytes|data)")
_MASKS = re.compile(rf"{MASK.pattern}|imagesegmentationclassencoded|seg|(segmentation)?(labels?|map)")
_LABELS = ["imageclasslabel", "cls", *LABEL_NAMES, "categories"]
_FILENAMES = ["imagefilename", "filename"]
_OBJECT_PARTS = {
    "crowd": ["iscrowd", "crowd", "groupof", "isgroupof"],
    "difficult": ["difficult", "isdifficult", "bboxdifficult"],
    "area": ["area"],
    "mask": ["mask", "masks"],
    "segmentation": ["segmentation"],
    "keypoints": ["keypoints"],
}
# The columns that name the ids in another, in TensorFlow's scripts and in our export.
_NAMES = {"image/class/label": ["image/class/synset", "image/class/text"]}
_NAMES |= {"image/object/class/label": ["image/object/class/text"]}
_BOX_LABELS = "image/object/bbox/label"  # in ImageNet's records, it only repeats the image's
_NAMES |= {_BOX_LABELS: [f"{_BOX_LABELS}_text"]}
_OUR_NAMES = {"label": ["class"], "objects/label": ["objects/class"]}
# These only describe the image's file, which an import may change.
_OF_THE_FILE = re.compile(r"image/(height|width|channels|colorspace|key/sha256|(.*/)?format)")
_OF_OUR_FILE = {"format", "height", "width", "id"}
_MASKS_LOOKED_AT = 5
NAMED_IMAGES = "images/"  # in our export, it starts the names of their features


class LabelColumn(NamedTuple):
    name: str
    texts: str | None = None  # a column with the name of each id's class


@dataclass
class Layout:
    """Each field but the last three names a column."""

    image: str
    mask: str | None = None
    images: dict[str, str] = field(default_factory=dict)  # the column of each named image, and of the target
    filename: str | None = None
    label: LabelColumn | None = None
    boxes: list[str] = field(default_factory=list)  # one column, or one for each side
    box_labels: LabelColumn | None = None
    object_parts: dict[str, str] = field(default_factory=dict)  # by the keys of _OBJECT_PARTS
    others: list[str] = field(default_factory=list)
    box_format: str = ""  # if the names or the metadata state it
    roles: dict[str, str] = field(default_factory=dict)  # of `images`, as far as they are stated
    is_ours: bool = False  # whether `tp.tools.export` wrote the file


def find_layout(split: Split) -> Layout:
    columns, request = split.columns, split.request
    is_ours = {"image", "label2", *_OF_OUR_FILE} <= columns.keys()
    layout = Layout(_find_image(split), is_ours=is_ours)
    free = [
        name for name in columns if name != layout.image and not (is_ours and name.startswith(("columns/", "roles")))
    ]
    chosen = _named(split, request.label_column, "label_column")
    _add_objects(layout, split, free, chosen)
    free = [name for name in free if name not in _taken(layout)]
    _add_second_images(layout, split, [name for name in free if columns[name].holds_blobs], chosen)
    free = [name for name in free if not columns[name].holds_blobs]
    layout.filename = _first([name for name in free if columns[name].is_text and not columns[name].is_list], _FILENAMES)
    if label := chosen if chosen in free else _find_labels(split, [name for name in free if _is_top(name)], ""):
        layout.label = _with_texts(split, label, is_ours)
    if layout.label and layout.box_labels and not is_ours:  # a database has one list of classes
        layout.label, layout.box_labels = (layout.label, None) if chosen == label else (None, layout.box_labels)
    unused = _taken(layout) | {_BOX_LABELS}
    if is_ours:
        unused |= _OF_OUR_FILE | {"roles"} | ({"label2"} if split.values("label2") == [0] else set())
    layout.others = [name for name in columns if name not in unused and not _OF_THE_FILE.fullmatch(name)]
    return layout


def _taken(layout: Layout) -> set[str | None]:
    labels = [*(layout.label or ()), *(layout.box_labels or ())]
    objects = [*layout.boxes, *layout.object_parts.values()]
    return {layout.image, layout.mask, layout.filename, *layout.images.values(), *labels, *objects}


def _is_top(name: str) -> bool:
    return "/" not in name or name == "image/class/label"


def _first(names: Iterable[str], likeliest: list[str], prefix: str = "") -> str | None:
    by_word = {fold(name.removeprefix(prefix)): name for name in names if name.startswith(prefix)}
    return next((by_word[word] for word in likeliest if word in by_word), None)


def _named(split: Split, name: str | None, option: str) -> str | None:
    if name is None or name in split.columns:
        return name
    stem, dot, suffix = str(name).rpartition(".")  # WebDataset's parts are known by their suffixes
    if f".{suffix}" in IMAGE_SUFFIXES and (part := stem if dot else "image") in split.columns:
        return part
    raise ValueError(f"{option} is {name!r}, but {split.name} has the features {some(split.columns, 30)}")


def _find_image(split: Split) -> str:
    held = [name for name, column in split.columns.items() if column.holds_blobs and column.lengths == {1}]
    chosen = _named(split, split.request.image_column, "image_column")
    if chosen in held:
        return chosen
    if chosen or not held:
        lack = f"{chosen!r} does not hold" if chosen else "none holds"
        raise DataError(f"{split.name} has the features {some(split.columns, 30)}, but {lack} one image file a record")
    named = ["image"] if "image" in held else [name for name in held if _IMAGES.fullmatch(fold(name))]
    held = [name for name in held if not _is_named_image(split, name)] or held
    candidates = named or [name for name in held if not _MASKS.fullmatch(fold(name))] or held
    if len(candidates) > 1:
        raise ValueError(
            f"{split.name}: the features {some(candidates)} could each be the images; choose one with image_column "
            "(--image-column)"
        )
    return candidates[0]


def _is_named_image(split: Split, name: str) -> bool:
    return name in split.request.roles or bool(roles.DEPTH_NAME.fullmatch(fold(name)))


def _add_second_images(layout: Layout, split: Split, held: list[str], chosen: str | None) -> None:
    held = [name for name in held if split.columns[name].lengths == {1}]
    for name in (name for name in held if name != chosen):
        if layout.is_ours and name.startswith(NAMED_IMAGES):
            layout.images[name.removeprefix(NAMED_IMAGES)] = name
        elif _is_named_image(split, name):
            layout.images[name] = name
        elif TARGET.fullmatch(fold(name)):
            layout.images.setdefault(roles.TARGET, name)
    stated = split.values("roles") if layout.is_ours and "roles" in split.columns else []
    layout.roles = roles.check_roles(dict(str(text).rpartition("=")[::2] for text in stated)) | dict(
        split.request.roles
    )
    held = [name for name in held if name not in layout.images.values()]
    masks = [name for name in held if _MASKS.fullmatch(fold(name))] or [n for n in held if _looks_painted(split, n)]
    if chosen not in held and len(masks) > 1:
        raise ValueError(
            f"{split.name}: the features {some(masks)} could each be the masks; choose one with label_column "
            "(--label-column)"
        )
    layout.mask = chosen if chosen in held else next(iter(masks), None)


def _looks_painted(split: Split, name: str) -> bool:
    cells = (row.get(name) for _, _, row in split.rows(with_images=True))
    first = [cell for cell, _ in zip(cells, range(_MASKS_LOOKED_AT), strict=False) if isinstance(cell, Blob)]
    return bool(first) and all(flat_values(as_file(name, blob)) for blob in first)


def as_file(name: str, blob: Blob) -> InMemoryFile:
    return InMemoryFile(name, lambda: blob.data)


def _add_objects(layout: Layout, split: Split, free: list[str], chosen: str | None) -> None:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in free:
        if split.columns[name].types <= {int, float, list}:
            prefix = name[: name.rfind("/") + 1]
            leaf = name.removeprefix(prefix)
            groups[prefix]["bbox" if leaf in ("bboxes", "boxes") or name in split.declared.box_formats else leaf] = name
    for prefix in sorted(groups, key=lambda prefix: "object" not in prefix):
        found = find_box_columns(groups[prefix])
        # A plain x and y, beside the image's width and height, are no box.
        if found and not (found.may_be_centres and len(found.names) == 4):
            layout.boxes = [groups[prefix][leaf] for leaf in found.names]
            layout.box_format = split.declared.box_formats.get(layout.boxes[0], found.layout)
            break
    else:
        return
    prefix = prefix.removesuffix("bbox/")
    beside = [name for name in free if name.startswith(prefix) and name not in layout.boxes]
    if "image/class/label" in free:
        beside = [name for name in beside if name != _BOX_LABELS]
    if not prefix:  # the image's own labels lie there too, but are no lists
        beside = [name for name in beside if split.columns[name].is_list]
    parts = {part: _first(beside, words, prefix) for part, words in _OBJECT_PARTS.items()}
    layout.object_parts = {part: name for part, name in parts.items() if name}
    beside = [name for name in beside if name not in parts.values()]
    if label := chosen if chosen in beside else _find_labels(split, beside, prefix):
        layout.box_labels = _with_texts(split, label, layout.is_ours)


def _find_labels(split: Split, names: list[str], prefix: str) -> str | None:
    """A column that is not named as labels are serves if it is the only one whose classes are declared."""
    declared = [name for name in names if split.declared.classes_of(name)]
    likeliest = ["classlabel", "classtext", "bboxlabel", *_LABELS] if prefix else _LABELS
    return _first(names, likeliest, prefix) or (declared[0] if len(declared) == 1 else None)


def _with_texts(split: Split, name: str, is_ours: bool) -> LabelColumn:
    texts = [text for text in (_OUR_NAMES if is_ours else _NAMES).get(name, ()) if text in split.columns]
    return LabelColumn(
        name, next((text for text in texts if split.columns[text].is_text and any(split.values(text))), None)
    )
