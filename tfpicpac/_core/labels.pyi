from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['Census', 'MAX_COORDINATE', 'MAX_OBJECTS', 'POINT_RADIUS', 'RunLengths', 'find_fields', 'format_runs', 'parse', 'scan']
class RunLengths:
    def __init__(self, arg0: str, arg1: typing.SupportsInt | typing.SupportsIndex, arg2: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def expand(self, width: typing.SupportsInt | typing.SupportsIndex, height: typing.SupportsInt | typing.SupportsIndex) -> numpy.ndarray:
        ...
    @property
    def counts(self) -> numpy.typing.NDArray[numpy.uint32]:
        ...
    @property
    def size(self) -> tuple[int, int]:
        ...
class Census:
    @property
    def annotations(self) -> bool:
        ...
    @property
    def masks(self) -> bool:
        ...
    @property
    def max_keypoints(self) -> int:
        ...
    @property
    def max_objects(self) -> int:
        ...
    @property
    def outlines(self) -> bool:
        ...
    @property
    def target_scale(self) -> int:
        ...
    @property
    def targets(self) -> bool:
        ...
def find_fields(fields: collections.abc.Sequence[bytes], types: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]) -> tuple:
    ...
def format_runs(arg0: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]) -> str:
    ...
def parse(json: bytes, width: typing.SupportsInt | typing.SupportsIndex, height: typing.SupportsInt | typing.SupportsIndex) -> list:
    ...
def scan(arg0: bytes, arg1: typing.SupportsInt | typing.SupportsIndex) -> Census:
    ...
MAX_COORDINATE: float = 1000000000.0
MAX_OBJECTS: int = 100000
POINT_RADIUS: float = 5.0
