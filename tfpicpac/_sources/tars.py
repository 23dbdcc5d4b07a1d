"""Reading a tar's entries one by one, and reporting damage to an archive."""

import errno
import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from tfpicpac._base.errors import DataError

# tarfile and zipfile trust a header's numbers and text, so nonsense there comes out as all sorts of errors.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, RuntimeError)
_NONSENSE = (ValueError, OverflowError, LookupError)
_EXTENSIONS = b"LKxgX"  # the types of header that hold a long name or attributes, which are read into memory
_MAX_EXTENSION_BYTES = 1 << 24
_CHUNK = 1 << 20


def entries(file: IO[bytes]) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    with tarfile.open(fileobj=file, tarinfo=_CheckedHeader) as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
            yield archive, entry
        while archive.fileobj.read(_CHUNK):  # the compressor's checksum is at the very end
            pass


def read(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    """Returns a regular file's content. A header that overstates its size costs no memory."""
    archive.fileobj.seek(entry.offset_data)
    sizes = (min(_CHUNK, entry.size - start) for start in range(0, entry.size, _CHUNK))
    data = b"".join(map(archive.fileobj.read, sizes))
    if len(data) < entry.size:
        raise tarfile.ReadError(f"it ends within {entry.name}")
    return data


@contextmanager
def reporting_damage(place: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_NONSENSE, OSError) as error:
        if isinstance(error, DataError) or _is_from_the_disk(error):
            raise
        cause = str(error).partition("\n")[0] or "its data ends early"
        raise DataError(f"{place} is damaged or cut short ({cause}); fetch it again") from None


def _is_from_the_disk(error: Exception) -> bool:
    """gzip and bzip2 give no number, and EINVAL without a file's name is a seek to where a damaged header points."""
    return isinstance(error, OSError) and bool(error.filename or error.errno not in (None, errno.EINVAL))


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, which would lose files without a word."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. A negative size would have it read the same headers for ever."""
        if self.size < 0 or (self.type in _EXTENSIONS and self.size > _MAX_EXTENSION_BYTES):
            raise tarfile.ReadError(f"a header claims {self.size:,} bytes")
        entry = super()._proc_member(archive)  # type: ignore[misc]
        if entry.size < 0 or archive.offset <= self.offset:  # an extension may replace the size
            raise tarfile.ReadError("a header claims a negative size")
        return entry
