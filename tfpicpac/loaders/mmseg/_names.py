"""The name of a window's file: STEM-x1,y1,x2,y2-H0,W0,3-1,H,W.bin. A model's result ends in _0.bin."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from tfpicpac._base.paths import AnyPath

_RESULT = re.compile(r"(.*)-(\d+),(\d+),(\d+),(\d+)-(\d+),(\d+),\d+-1,(\d+),(\d+)_0\.bin", re.DOTALL | re.ASCII)


class Window(NamedTuple):
    stem: str
    box: Sequence[int]  # y1, x1, y2, x2
    original: Sequence[int]  # height and width, as decoded
    resized: Sequence[int]

    def name(self) -> str:
        return "".join(map(str, self.pieces()))

    def pieces(self) -> list[Any]:
        (y1, x1, y2, x2), (height0, width0), (height, width) = self.box, self.original, self.resized
        corners = [x1, ",", y1, ",", x2, ",", y2]
        return [self.stem, "-", *corners, "-", height0, ",", width0, ",3-1,", height, ",", width, ".bin"]


def stem_of(path: AnyPath) -> str:
    return PurePath(os.fsdecode(path)).stem


def parse_result(name: str) -> Window | None:
    if not (match := _RESULT.fullmatch(name)):
        return None
    x1, y1, x2, y2, height0, width0, height, width = map(int, match.groups()[1:])
    return Window(match[1], (y1, x1, y2, x2), (height0, width0), (height, width))
