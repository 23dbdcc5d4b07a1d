from __future__ import annotations
import collections.abc
import numpy
import typing
import typing_extensions
__all__: list[str] = ['DEFAULT_MAX_PIXELS', 'ImageInfo', 'decode', 'decode_mask', 'decode_region', 'has_signature', 'probe']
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
    def orientation(self) -> int:
        ...
    @property
    def width(self) -> int:
        ...
def decode(data: typing_extensions.Buffer, max_pixels: typing.SupportsInt | typing.SupportsIndex = 536870912, upright: bool = False, on_white: bool = False) -> numpy.ndarray:
    """
    The image as [height, width, channels], in RGB order.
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
DEFAULT_MAX_PIXELS: int = 536870912
