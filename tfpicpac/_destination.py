"""Making a file appear whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress


def check_destination(path: str | os.PathLike[str], overwrite: bool) -> str:
    """The real path to write to, with its folder made."""
    real = os.path.realpath(os.fsdecode(path))
    if os.path.isdir(real) or os.fsdecode(path).endswith(os.sep):
        raise IsADirectoryError(f"{path} is a folder; name a file, such as {os.path.join(path, 'images.db')}")
    if os.path.exists(real):
        if not os.path.isfile(real):
            raise ValueError(f"{path} is a pipe or device; name a regular file")
        if not overwrite:
            raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True (--overwrite)")
    os.makedirs(os.path.dirname(real), exist_ok=True)
    return real


class Draft:
    """A hidden file beside the destination, which takes its place once complete."""

    def __init__(self, destination: str, overwrite: bool) -> None:
        folder, name = os.path.split(destination)
        self.path = os.path.join(folder, f".{name[:50]}.{secrets.token_hex(4)}.partial")
        self._destination, self._overwrite = destination, overwrite

    def publish(self) -> None:
        with open(self.path, "rb") as file:
            os.fsync(file.fileno())
        if not self._overwrite and os.path.lexists(self._destination):
            raise FileExistsError(f"{self._destination} appeared during the writing, and was left as it is")
        with suppress(OSError):
            shutil.copymode(self._destination, self.path)
        os.replace(self.path, self._destination)

    def discard(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path)
