from __future__ import annotations
import collections.abc
import typing
__all__: list[str] = ['fixed_sizes', 'load', 'run']
def fixed_sizes(arg0: str, arg1: typing.SupportsInt | typing.SupportsIndex, arg2: typing.SupportsInt | typing.SupportsIndex) -> list[tuple[int, int]]:
    ...
def load(arg0: str, arg1: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]) -> list:
    ...
def run(arg0: str, arg1: collections.abc.Sequence[bytes], arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]) -> list:
    ...
