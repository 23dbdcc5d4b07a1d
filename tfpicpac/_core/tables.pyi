from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['Loan']
class Loan:
    def __init__(self, token: str, origin: str, lines: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], images: typing.Any, named_images: collections.abc.Mapping[str, typing.Any], annotations: typing.Any, labels: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], filenames: typing.Any, columns: collections.abc.Sequence[typing.Any], max_file_bytes: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
