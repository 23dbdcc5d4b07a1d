from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['add', 'grid', 'merge', 'stitch']
def add(mean: numpy.typing.NDArray[numpy.float32], weight: numpy.typing.NDArray[numpy.float32], tile: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], y: typing.SupportsInt | typing.SupportsIndex, x: typing.SupportsInt | typing.SupportsIndex, gaussian: bool = False) -> None:
    ...
def grid(size: typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"], window: typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"], stride: typing.Annotated[collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], "FixedSize(2)"]) -> numpy.ndarray:
    ...
def merge(arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg5: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg6: str) -> list:
    ...
def stitch(arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg5: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], arg6: bool) -> tuple:
    ...
