"""Importing from tar and zip archives, which are unpacked into a hidden folder beside the destination.

Only regular files and folders are ever made there, so no later name can lead out through a link.

- A path may lead into it, as `export.zip/annotations/val.json` does.
- It is unpacked into a hidden folder beside the destination until the import ends, so that disk needs room for both.
- A `.tar` inside it becomes a folder, so ImageNet's tar of class tars gives class folders.
- A name with `..`, or a link to anything but a file in the archive, is reported as skipped.
- The archives of other splits beside it are read for their classes, unless `classes` is given. Their masks are not, so
  give masks in colours the same `mask_values`.
- A damaged or encrypted archive is refused.
"""

import dataclasses
import errno
import functools
import os
import posixpath
import shutil
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.terminal import with_progress
from tfpicpac._importers.workspace import claim
from tfpicpac._sources import Skipped, tars
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.formats import webdataset
from tfpicpac._sources.reading.model import COPY_INSTEAD, Request
from tfpicpac._sources.siblings import find_siblings

_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_OPTIONS = ("source", "root", "masks", "targets")
_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST)
_MAX_LINK_BYTES = 4096
_MAX_DEPTH = 100  # making and removing folders is recursive


class _Member(NamedTuple):
    name: str
    size: int = 0
    open: Callable[[], Any] | None = None  # a file has this, a link the next, and a folder neither
    link: str | None = None  # its target, from the top of the archive


@contextmanager
def unpacked(
    request: Request, destination: str, progress: bool, format: str | None
) -> Iterator[tuple[Request, list[Skipped]]]:
    """Gives the request with folders in place of archives, and the members that were left out."""
    given = {option: absolute(value) for option in _OPTIONS if is_path(value := getattr(request, option)) and value}
    named = {f"images-{number}": name for number, name in enumerate(request.images)}
    given |= {option: request.images[name] for option, name in named.items()}
    archives = {option: archive for option, path in given.items() if (archive := _archive_of(path))}
    if archives.get("source", "") == given.get("source") and _is_read_in_place(given["source"], request, format):
        del archives["source"]
    if not archives:
        yield request, []
        return
    if not request.copy and (path := next((path for option, path in archives.items() if option != "masks"), None)):
        raise ValueError(f"{path} must be unpacked to be read; unpack it and link the folder, or {COPY_INSTEAD}")
    if os.path.exists(destination) and any(os.path.samefile(destination, path) for path in archives.values()):
        raise ValueError(f"{destination} is an input of this import; choose another destination")
    with claim(destination, "unpacked") as scratch:  # always the same, so that a resumed import finds the same paths
        folders = {archive: os.path.join(scratch.folder, option) for option, archive in reversed(archives.items())}
        skipped: list[Skipped] = []
        siblings = _siblings(archives["source"]) if "source" in archives else []
        if siblings:  # under their own names, they are then found as splits in folders are
            folders[archives["source"]] = os.path.join(scratch.folder, "source", _stem(archives["source"]))
        origins = {folders[archive]: archive for archive in archives.values()}
        paths = {option: folders[path] + given[option].removeprefix(path) for option, path in archives.items()}
        for folder, path in origins.items():
            _Unpacker(skipped, path, progress).unpack_all(folder)
        for path in siblings:
            os.makedirs(folder := os.path.join(scratch.folder, "source", _stem(path)))
            origins[folder] = path
            if not request.classes:
                reason = "numbers its classes as the splits beside it do, unless classes (--classes) is given"
                with located(f"{archives['source']} {reason}"):
                    _Unpacker([], path, progress, labels_only=True).unpack_all(folder)
        images = {name: paths.pop(option, given[option]) for option, name in named.items()}
        try:
            yield dataclasses.replace(request, images=images, **paths), skipped  # type: ignore[arg-type]
        except (ValueError, FileNotFoundError) as error:  # it should name what the user gave
            message = str(error)
            for folder, path in origins.items():
                message = message.replace(folder, path)
            kind = next(kind for kind in (DataError, ValueError, FileNotFoundError) if isinstance(error, kind))
            raise kind(message) from None


def _archive_of(path: str) -> str | None:
    """The archive that a path names, or leads into as export.zip/labels.csv does."""
    return next((str(place) for place in (Path(path), *Path(path).parents) if _is_archive(str(place))), None)


def _is_archive(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES) and os.path.isfile(path)


def _is_read_in_place(archive: str, request: Request, format: str | None) -> bool:
    if format or request.masks or request.targets:
        return format == webdataset.FORMAT.name
    return bool(webdataset.FORMAT.recognise(Export(archive, request.text_encoding)))


def _siblings(archive: str) -> list[str]:
    return [
        path for path in find_siblings(archive).paths.values() if _is_archive(path) and _stem(path) != _stem(archive)
    ]


def _stem(archive: str) -> str:
    return os.path.splitext(os.path.basename(archive))[0].removesuffix(".tar")


@dataclasses.dataclass
class _Unpacker:
    skipped: list[Skipped]
    archive: str
    progress: bool
    labels_only: bool = False  # an empty file then stands for all the images in a folder

    def unpack_all(self, folder: str) -> None:
        with open(self.archive, "rb") as file:
            self._time = os.fstat(file.fileno()).st_mtime_ns  # every file gets it, by which a resumed import knows it
            self.unpack(file, self.archive, folder)

    def unpack(self, file: IO[bytes], place: str, folder: str, inner: bool = False) -> None:
        os.makedirs(folder, exist_ok=True)
        members = _zip_members(file) if place.lower().endswith(".zip") else _tar_members(file)
        links = []
        with tars.reporting_damage(place):
            for member in with_progress(members, None, "files", self.progress and not inner):
                if member.link is None:
                    self._place(member, place, folder, inner)
                else:
                    links.append(member)
        for member in links:
            target = _inside(folder, member.link or "")
            if target and os.path.isfile(target):
                copy = _Member(member.name, os.path.getsize(target), functools.partial(open, target, "rb"))
                if target != _inside(folder, member.name):
                    self._place(copy, place, folder, inner)
            else:
                self.skipped.append(Skipped(f"{place}: {member.name}", "a link to what is no file in the archive"))

    def _place(self, member: _Member, place: str, folder: str, inner: bool) -> None:
        path, name = _inside(folder, member.name), f"{place}: {member.name}"
        if path is None or (member.open and path == folder):
            self.skipped.append(Skipped(name, "its name leads out of the archive"))
            return
        if path.count("/") - folder.count("/") > _MAX_DEPTH:
            self.skipped.append(Skipped(name, f"it is over the limit of {_MAX_DEPTH} folders deep"))
            return
        if member.size > shutil.disk_usage(folder).free:
            raise DataError(f"{name} has {member.size:,} bytes, more than is free beside the destination")
        try:
            os.makedirs(os.path.dirname(path) if member.open else path, exist_ok=True)
            if member.open is None:
                return
            if self.labels_only and is_named_as_image(path):
                Path(path).with_name("image.png").touch()
                return
            with member.open() as content:
                if path.lower().endswith(".tar") and not inner:  # as ImageNet has one for each class
                    self.unpack(content, name, os.path.splitext(path)[0], inner=True)
                    return
                with open(path, "wb") as copy:
                    shutil.copyfileobj(content, copy)
            os.utime(path, ns=(self._time, self._time))
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            self.skipped.append(Skipped(name, f"it cannot be unpacked: {error.strerror}"))


def _inside(folder: str, name: str) -> str | None:
    """Where a member goes, or None if its name leads elsewhere. As in tar, a leading slash is dropped."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    return None if ".." in parts or "\0" in name else os.path.join(folder, *parts)


def _link_target(name: str, target: str) -> str:
    return ".." if target.startswith("/") else posixpath.normpath(posixpath.join(posixpath.dirname(name), target))


def _tar_members(file: IO[bytes]) -> Iterator[_Member]:
    for archive, entry in tars.entries(file):
        if entry.isfile():
            yield _Member(entry.name, entry.size, functools.partial(archive.extractfile, entry))
        elif entry.issym() or entry.islnk():
            yield _Member(
                entry.name, link=_link_target(entry.name, entry.linkname) if entry.issym() else entry.linkname
            )
        elif entry.isdir():
            yield _Member(entry.name)


def _zip_members(file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            name = entry.filename
            if entry.flag_bits & 1:
                raise DataError(f"{file.name} is encrypted; unpack it with its password first")
            with suppress(UnicodeError):  # many tools write UTF-8 without saying so
                name = name if entry.flag_bits & 0x800 else name.encode("cp437").decode()
            if name.endswith(("/", "\\")):
                yield _Member(name)
            elif stat.S_ISLNK(entry.external_attr >> 16) and entry.file_size <= _MAX_LINK_BYTES:
                yield _Member(name, link=_link_target(name, os.fsdecode(archive.read(entry))))
            else:
                yield _Member(name, entry.file_size, functools.partial(archive.open, entry))
