"""The files of a labelling tool's export, and quick looks into them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from posixpath import basename, dirname

from tfpicpac._base.lazy import lazy_property
from tfpicpac._sources import roles
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.pairing import MISSING, ImageIndex, Match, Wanted
from tfpicpac._sources.walking import walk

LABEL_FOLDER = re.compile(r"(annotations?|labels?|anns?|xmls?|jsons?)([-_ ].*)?", re.IGNORECASE)
_PEEK_BYTES = 1 << 16  # at each end of a file
PEEKED_BYTES = 2 * _PEEK_BYTES
_PEEKS = 40  # files of one suffix in one folder
_MAX_PEEKS = 400  # and in all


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

    def with_files(self, images: list[str], others: list[str]) -> "Export":
        """Returns the export as it would be if its folder held only these."""
        export = Export(self.folder, self.text_encoding, self.root, (images, others))
        export.images = images
        return export

    @property
    def is_whole(self) -> bool:
        """Whether the source is a folder that stands for all the images under `root`."""
        return self.source == self.folder

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def peek(self, name: str, with_end: bool = True) -> str:
        """The first and last lines of a text file. One that cannot be read has none."""
        if not os.path.isfile(self.path(name)):
            return ""
        try:
            with open(self.path(name), "rb") as file:
                data = file.read(_PEEK_BYTES)
                file.seek(max(len(data), (os.fstat(file.fileno()).st_size - _PEEK_BYTES) & ~1))
                data += file.read(_PEEK_BYTES + 1) if with_end else b""
        except OSError:
            return ""
        # The marks that are looked for are ASCII. They must show in a file of any encoding, which is then refused by
        # its reader, and not passed over.
        return re.sub(r"\r\n?", "\n", data.decode(self.text_encoding, "ignore").replace("\0", ""))

    def sniff(self, names: Iterable[str], test: Callable[[str], object]) -> list[str]:
        """Those that pass, among as many files of each folder as are worth opening."""
        return sorted(name for name in spread(names) if test(self.peek(name)))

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


def spread(names: Iterable[str]) -> list[str]:
    """Returns a few files of each folder, and of many folders those near the top."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_folder[dirname(name)].append(name)
    chosen = [name for group in by_folder.values() for name in group[:: -(-len(group) // _PEEKS)]]
    return sorted(chosen, key=lambda name: (name.count("/"), len(by_folder[dirname(name)])))[:_MAX_PEEKS]


def _walk_names(folder: str) -> tuple[list[str], list[str]]:
    images, others = walk(folder, "")
    return sorted(images), [other.name for other in others]


def _has_images(folder: str) -> bool:
    return any(is_named_as_image(name) for _, _, names in os.walk(folder) for name in names)


def _holds_only_labels(folder: str) -> bool:
    if not LABEL_FOLDER.fullmatch(basename(folder)):
        return False
    return not any(is_named_as_image(name) or name.lower() == "images" for name in os.listdir(folder)) and (
        basename(folder).lower() == "annotations" or not _has_images(folder)
    )
