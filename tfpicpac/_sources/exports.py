"""Recognising what a labelling tool exported, from the names of its files and the starts of a few."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from posixpath import basename, dirname, splitext

from tfpicpac._base.errors import DataError
from tfpicpac._base.lazy import lazy_property
from tfpicpac._sources import roles
from tfpicpac._sources.box_columns import find_box_columns, parse_box_table
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.pairing import MISSING, ImageIndex, Match, Wanted, folded, stem_of
from tfpicpac._sources.walking import walk

_LABEL_FOLDER = re.compile(r"(annotations?|labels?|anns?|xmls?|jsons?)([-_ ].*)?", re.IGNORECASE)
_PEEK_BYTES = 1 << 16
_PEEKS = 40  # files of one suffix in one folder
_MAX_PEEKS = 400  # and in all
_YOLO_ROW = re.compile(r"^[ \t]*\d+(\.0*)?([ \t,;]+-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?){4}", re.MULTILINE)
DESCRIPTIONS = {
    "coco": "COCO labels",
    "labelme": "LabelMe labels",
    "voc": "Pascal VOC labels",
    "yolo": "YOLO labels",
    "boxes": "a table of boxes",
    "targets": "images with target images",
    "masks": "images with masks",
}
# Formats that are not read: a suffix, what marks the file, and its name.
_FOREIGN = (
    (".xml", r"<annotations>", "CVAT's own XML"),
    (".json", r'"original_width"\s*:', "Label Studio's own JSON"),
    (".json", r'"coordinates"\s*:\s*\{', "CreateML JSON"),
    (".json", r'"shape_attributes"\s*:', "VGG Image Annotator JSON"),
    (".json", r'"classTitle"\s*:', "Supervisely JSON"),
)


class Export:
    """A source's files, by their paths from `folder`. Folders are walked on first need.

    Args:
        source: The absolute path of a folder or of a label file.
        text_encoding: That of its text files.
        root: The folder of the images, if they lie elsewhere.
        listed: What `walk` would find in the source, if that is known.
    """

    def __init__(
        self,
        source: str,
        text_encoding: str,
        root: str | None = None,
        listed: tuple[list[str], list[str]] | None = None,
    ) -> None:
        self.source, self.text_encoding = source, text_encoding
        self.folder = source if os.path.isdir(source) else dirname(source)
        self._listed = listed
        if listed is None and _holds_only_labels(self.folder):
            self.folder = dirname(self.folder)
        elif listed is None and basename(dirname(self.folder)) == "labels" and not _has_images(self.folder):
            self.folder = dirname(dirname(self.folder))
        self.file = None if os.path.isdir(source) else os.path.relpath(source, self.folder)
        self.root = root or self.folder

    @lazy_property
    def _walked(self) -> tuple[list[str], list[str]]:
        return self._listed or _walk_names(self.folder)

    @lazy_property
    def images(self) -> list[str]:
        """By their paths from `root`."""
        return (self._walked if self.root == self.folder else _walk_names(self.root))[0]

    def others(self, *suffixes: str) -> list[str]:
        """All the files with these suffixes, those around a narrower source too."""
        return [name for name in self._walked[1] if name.lower().endswith(suffixes)]

    def labels(self, *suffixes: str) -> list[str]:
        """Those of `others` that the source is or holds."""
        if self.file:
            return [self.file] if self.file.lower().endswith(suffixes) else []
        inside = "" if self.source == self.folder else os.path.relpath(self.source, self.folder) + "/"
        return [name for name in self.others(*suffixes) if name.startswith(inside)]

    @property
    def is_whole(self) -> bool:
        """Whether the source is a folder that stands for all the images under `root`."""
        return self.source == self.folder

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def peek(self, name: str) -> str:
        """The first and last lines of a text file. One that cannot be read has none."""
        if not os.path.isfile(self.path(name)):
            return ""
        try:
            with open(self.path(name), "rb") as file:
                data = file.read(_PEEK_BYTES)
                file.seek(max(len(data), (os.fstat(file.fileno()).st_size - _PEEK_BYTES) & ~1))
                data += file.read(_PEEK_BYTES + 1)
        except OSError:
            return ""
        # The marks that are looked for are ASCII. They must show in a file of any encoding, which is then refused by
        # its reader, and not passed over.
        return re.sub(r"\r\n?", "\n", data.decode(self.text_encoding, "ignore").replace("\0", ""))

    def sniff(self, names: Iterable[str], test: Callable[[str], object]) -> list[str]:
        """Those that pass, among as many files of each folder as are worth opening."""
        by_folder: dict[str, list[str]] = defaultdict(list)
        for name in names:
            by_folder[dirname(name)].append(name)
        spread = [name for group in by_folder.values() for name in group[:: -(-len(group) // _PEEKS)]]
        spread.sort(key=lambda name: (name.count("/"), len(by_folder[dirname(name)])))
        return sorted(name for name in spread[:_MAX_PEEKS] if test(self.peek(name)))

    def find_images(self, wanted: Sequence[Wanted]) -> list[Match]:
        """Images by their paths from `root`. Nothing is walked if every path is right as it stands."""
        exact = list(map(self._as_it_stands, wanted))
        if all(exact):
            return [Match(image) for image in exact]
        matches = ImageIndex(filter(roles.is_photo, self.images)).match(wanted)
        taken = set(exact) - {None}
        return [
            Match(image) if image else MISSING if match.image in taken else match
            for image, match in zip(exact, matches, strict=True)
        ]

    def _as_it_stands(self, wanted: Wanted) -> str | None:
        name = wanted.name.replace("\\", "/")
        if "\0" in name or not is_named_as_image(name):
            return None
        beside = self.path(wanted.near)
        beside = beside if os.path.isdir(beside) else dirname(beside)
        for folder in [self.root] if self.root != self.folder else [beside, os.path.join(beside, "images")]:
            if os.path.isfile(path := os.path.join(folder, name)):
                return os.path.normpath(path).removeprefix(os.path.join(self.root, ""))
        return None


def _walk_names(folder: str) -> tuple[list[str], list[str]]:
    images, others = walk(folder, "")
    return sorted(images), [other.name for other in others]


def _has_images(folder: str) -> bool:
    return any(is_named_as_image(name) for _, _, names in os.walk(folder) for name in names)


def _holds_only_labels(folder: str) -> bool:
    if not _LABEL_FOLDER.fullmatch(basename(folder)):
        return False
    return not any(is_named_as_image(name) or name.lower() == "images" for name in os.listdir(folder)) and (
        basename(folder).lower() == "annotations" or not _has_images(folder)
    )


def is_coco(text: str) -> bool:
    lists = re.search(r'"(images|annotations)"\s*:\s*\[', text)
    # A list at the top is another tool's. A comment before the object is left for the reader to refuse.
    is_list = text.lstrip().startswith("[")
    return bool(lists and not is_list and re.search(r'"(file_name|image_id|coco_url)"\s*:', text))


def is_labelme(text: str) -> bool:
    return bool(re.search(r'"shapes"\s*:', text) and re.search(r'"(imagePath|imageData|shape_type)"\s*:', text))


def is_voc(text: str) -> bool:
    return bool(re.search(r"<annotation[\s>]", text, re.IGNORECASE))


def is_yolo_config(text: str) -> bool:
    """Ultralytics's YAML or Darknet's .data."""
    return bool(re.search(r"""^[ \t]*["']?(names|nc|kpt_shape)["']?\s*[:=]""", text, re.MULTILINE))


def is_box_table(text: str) -> bool:
    lines = text.split("\n", 50)[:50]
    for end in (len(lines), 5, 2):  # the cut may fall inside a quoted cell
        try:
            return find_box_columns(parse_box_table("\n".join(lines[:end]), "").columns) is not None
        except DataError:
            continue
    return False


def _has_yolo(export: Export) -> bool:
    if export.sniff(export.labels(".data"), is_yolo_config):
        return True
    configs = export.sniff(export.labels(".yaml", ".yml"), is_yolo_config)
    if export.file or not (texts := export.labels(".txt")):
        return bool(export.file and configs)
    stems = {folded(stem_of(image)) for image in export.images}
    beside = [name for name in texts if folded(splitext(basename(name))[0]) in stems or "labels/" in name.lower()]
    return bool(export.sniff(beside, _YOLO_ROW.search if not configs else lambda _: True))


def detect(export: Export) -> str | None:
    """A key of DESCRIPTIONS, or None for plain images. Raises DataError for labels in a format that is not read."""
    if export.sniff(export.labels(".json"), is_coco):
        return "coco"
    if export.sniff(export.labels(".json"), is_labelme):
        return "labelme"
    if export.sniff(export.labels(".xml"), is_voc):
        return "voc"
    if _has_yolo(export):
        return "yolo"
    if export.sniff([export.file] if export.file else export.labels(".csv", ".tsv"), is_box_table):
        return "boxes"
    if export.is_whole and roles.has_targets(export.images):
        return "targets"
    if export.is_whole and roles.has_masks(export.images):
        return "masks"
    known = f"The formats that are read are {', '.join(DESCRIPTIONS)}, folders and table"
    for suffix, mark, title in _FOREIGN:
        for name in export.sniff(export.labels(suffix), re.compile(mark).search):
            raise DataError(f"{export.path(name)} is {title}; export the labels as COCO instead. {known}")
    if export.file and export.labels(".json", ".xml", ".yaml", ".yml"):
        raise DataError(f"{export.source} is damaged, or in no known format. {known}")
    strangers = [
        name for name in export.labels(".json", ".xml", ".txt") if _LABEL_FOLDER.fullmatch(basename(dirname(name)))
    ]
    if strangers and any(
        re.search(r"(?i)(images?(_\d)?|imgs?)(/|$)", name) for name in set(map(dirname, export.images))
    ):
        raise DataError(f"{export.path(strangers[0])} is damaged, or in no known format. {known}")
    return None


def refuse_export(export: Export) -> None:
    """For those who would take its folders for classes, and lose its labels."""
    if format := detect(export):
        advice = ""
        if not export.file and (image := next(filter(roles.is_photo, export.images), None)):
            pattern = os.path.join(export.root, "*/" * image.count("/") + "*" + splitext(image)[1])
            advice = f". For its images alone, pass a pattern such as {pattern!r}"
        raise ValueError(
            f"{export.source} holds {DESCRIPTIONS[format]}, which must be imported: run "
            f"`tfpicpac import {shlex.quote(export.source)} data.db`, and use data.db as the source{advice}"
        )
