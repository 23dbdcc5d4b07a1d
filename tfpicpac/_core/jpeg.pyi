from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['accepts_seek_index', 'build_seek_index', 'coefficients', 'handles', 'is_indexable', 'libjpeg_coefficients', 'to_baseline']
def accepts_seek_index(data: bytes, seek_index: bytes) -> bool:
    """
    Whether the index is intact and made for this JPEG.
    """
def build_seek_index(data: bytes) -> bytes:
    """
    Empty unless `data` is a JPEG that gains by one.
    """
def coefficients(data: bytes, seek_index: bytes = b'') -> list[numpy.typing.NDArray[numpy.int16]] | None:
    """
    Those of whole MCUs, or None if the file is left to libjpeg.
    """
def handles(data: bytes, region: typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(4)"], exact: bool = False, seek_index: bytes = b'') -> bool:
    """
    Whether the region (x0, y0, x1, y1) is decoded without libjpeg.
    """
def is_indexable(data: bytes) -> bool:
    """
    Whether it is of a kind that can have a seek index.
    """
def libjpeg_coefficients(data: bytes) -> list[numpy.typing.NDArray[numpy.int16]]:
    ...
def to_baseline(data: bytes) -> bytes:
    """
    For a JPEG that decodes. Empty if it stays as it is.
    """
