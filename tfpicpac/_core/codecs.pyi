from __future__ import annotations
import collections.abc
import numpy
import typing
import typing_extensions
__all__: list[str] = ['DEFAULT_MAX_PIXELS', 'FAST_SIGNATURE', 'ImageInfo', 'decode', 'decode_mask', 'decode_region', 'has_signature', 'probe', 'probe_file', 'probe_for_regions', 'to_fast']
class ImageInfo:
    """
    What an image's header says. The size is as stored, before any turn.
    """
    @property
    def alpha(self) -> bool:
        """
        Whether the file says that its last channel is opacity.
        """
    @property
    def channels(self) -> int:
        ...
    @property
    def dtype(self) -> str:
        ...
    @property
    def format(self) -> str:
        ...
    @property
    def height(self) -> int:
        ...
    @property
    def is_deep_photo(self) -> bool:
        ...
    @property
    def no_data(self) -> float | None:
        ...
    @property
    def orientation(self) -> int:
        ...
    @property
    def origin(self) -> str:
        """
        The format, or the one that a fast image was made from.
        """
    @property
    def scale(self) -> str:
        ...
    @property
    def white(self) -> float | None:
        """
        The value of white, where the file states one other than its type's.
        """
    @property
    def width(self) -> int:
        ...
def decode(data: typing_extensions.Buffer, max_pixels: typing.SupportsInt | typing.SupportsIndex = 536870912, upright: bool = False, visible: bool = False) -> numpy.ndarray:
    """
    The image as [height, width, channels], in RGB order. With `visible`, it is laid on white, and missing samples are 0.
    """
def decode_mask(data: typing_extensions.Buffer, max_pixels: typing.SupportsInt | typing.SupportsIndex = 536870912, upright: bool = False) -> numpy.ndarray:
    """
    A label image as [height, width].
    """
def decode_region(data: typing_extensions.Buffer, region: typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(4)"], shrink: typing.SupportsInt | typing.SupportsIndex = 1, exact: bool = True, grey: bool = False, seek_index: bytes = b'', max_pixels: typing.SupportsInt | typing.SupportsIndex = 536870912) -> tuple:
    """
    (layers, ycbcr) for the region (x0, y0, x1, y1); see codec.h.
    """
def has_signature(start: bytes) -> bool:
    """
    Whether the first 18 bytes are those of a format that we decode.
    """
def probe(data: typing_extensions.Buffer, max_pixels: typing.SupportsInt | typing.SupportsIndex = 536870912) -> ImageInfo:
    ...
def probe_file(path: bytes, max_pixels: typing.SupportsInt | typing.SupportsIndex, max_bytes: typing.SupportsInt | typing.SupportsIndex) -> ImageInfo:
    """
    `probe_for_regions` of a file.
    """
def probe_for_regions(data: typing_extensions.Buffer, max_pixels: typing.SupportsInt | typing.SupportsIndex) -> ImageInfo:
    """
    As `probe`, but as a dataset does it: a TIFF may be past the limit.
    """
def to_fast(data: typing_extensions.Buffer, max_pixels: typing.SupportsInt | typing.SupportsIndex = 536870912) -> bytes:
    """
    The image as fast tiles, or no bytes if those would take 4 GiB.
    """
DEFAULT_MAX_PIXELS: int = 536870912
FAST_SIGNATURE: bytes
