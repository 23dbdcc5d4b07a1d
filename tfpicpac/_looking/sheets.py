"""Lays scenes out in a grid, with their captions and a legend."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from tfpicpac._base import arguments as check
from tfpicpac._looking import OVERLAYS, text
from tfpicpac._looking.colours import BLACK, GREY, Palette
from tfpicpac._looking.drawing import draw
from tfpicpac._looking.legends import draw_legend, legend_of
from tfpicpac._looking.scene import Scene

MAX_COUNT = 1024
_GAP = 4  # pixels between cells
_CAPTION_LINES = 3
_MAX_SHEET_PIXELS = 2**27


class Layout:
    """The arguments that every `show` shares."""

    def __init__(self, count: object, columns: object, size: object, overlays: Any) -> None:
        self.count = check.integer("count", count, 1, MAX_COUNT)
        self.size = check.integer("size", size, 16, 4096)
        self._columns = None if columns is None else check.integer("columns", columns, 1)
        listed = overlays if isinstance(overlays, list | tuple | set | frozenset) else [overlays]
        self.overlays = {check.choice("an overlay", name, OVERLAYS) for name in listed}

    def columns(self, cells_per_sample: int) -> int:
        """By default, a row holds whole samples if it can."""
        room = max(1000 // self.size, 1)
        return self._columns or room - room % cells_per_sample or room

    def require_room(self, cells: int) -> None:
        if cells * self.size**2 > _MAX_SHEET_PIXELS:
            raise ValueError(f"{cells:,} images of {self.size} pixels make too large a picture; lower count or size")


def sheet(scenes: Sequence[Scene], layout: Layout, cells_per_sample: int = 1) -> Image.Image:
    """Each scene above its captions, and the colours' legend below them all."""
    layout.require_room(len(scenes))
    palette = Palette(category for scene in scenes for category in scene.categories(layout.overlays))
    columns = min(layout.columns(cells_per_sample), len(scenes))
    width = columns * (layout.size + _GAP)
    rows = [_row(scenes[start : start + columns], layout, palette, width) for start in range(0, len(scenes), columns)]
    legend = draw_legend(legend_of(scenes, layout.overlays, palette), width)
    return Image.fromarray(np.vstack([*rows, *legend])[:, :-_GAP])


def _row(scenes: Sequence[Scene], layout: Layout, palette: Palette, width: int) -> np.ndarray:
    pictures = [draw(scene, layout.size, layout.overlays, palette) for scene in scenes]
    captions = [
        [
            (line, GREY if number else BLACK)
            for number, caption in enumerate(scene.captions)
            for line in text.wrap(caption, layout.size, _CAPTION_LINES)
        ]
        for scene in scenes
    ]
    height = max(map(len, pictures))
    row = np.full((height + text.LINE * max(map(len, captions)) + _GAP, width, 3), 255, np.uint8)
    for column, (picture, lines) in enumerate(zip(pictures, captions, strict=True)):
        left = column * (layout.size + _GAP)
        row[height - len(picture) : height, left : left + picture.shape[1]] = picture
        for number, (line, colour) in enumerate(lines):
            text.write(row, line, left, height + number * text.LINE, colour)
    return row
