"""What the colours in some scenes stand for."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from tfpicpac._looking import text
from tfpicpac._looking.colours import BLACK, COLOUR_COUNT, GREY, WHITE, Colour, Palette, colour_of
from tfpicpac._looking.drawing import hatch
from tfpicpac._looking.scene import Names, Scene

_MOST_DRAWN = 2 * COLOUR_COUNT


class Entry(NamedTuple):
    name: str
    colour: Colour
    shape: Literal["square", "dot", "hatched", "none"] = "square"


def class_entries(palette: Palette, clear: Iterable[Names] = ()) -> list[Entry]:
    """`clear` has the names of the masks that hold a 0, which gets no colour."""
    unpainted = {names.mask_classes[0] for names in clear if names.mask_classes}
    entries = [Entry(f"{name} (no colour)", WHITE, "none") for name in sorted(unpainted)]
    ordered = sorted(palette.categories, key=lambda category: category.number < 0)
    return entries + [Entry(category.name, palette[category]) for category in ordered]


def keypoint_entries(names: Names, indices: Iterable[int]) -> list[Entry]:
    return [Entry(names.keypoint(k), colour_of(k), "dot") for k in indices]


def legend_of(scenes: Sequence[Scene], overlays: Collection[str], palette: Palette) -> list[Entry]:
    masked = scenes if "masks" in overlays else ()
    entries = class_entries(palette, (s.names for s in masked if s.mask is not None and not s.mask.all()))
    if any(scene.padding is not None and scene.padding.any() for scene in masked):
        entries.append(Entry("padding", BLACK, "hatched"))
    points: set[tuple[int, Entry]] = set()
    for scene in scenes if "keypoints" in overlays else ():
        seen = {
            k for t in scene.things if t.keypoints is not None for k in np.flatnonzero(t.keypoints[:, 2] > 0).tolist()
        }
        points.update(zip(seen, keypoint_entries(scene.names, seen), strict=True))
    return entries + [entry for _, entry in sorted(points)]


def draw_legend(entries: list[Entry], width: int) -> list[np.ndarray]:
    """Returns its lines."""
    if len(entries) > _MOST_DRAWN:
        entries = [*entries[:_MOST_DRAWN], Entry(f"and {len(entries) - _MOST_DRAWN:,} more", WHITE, "none")]
    lines: list[np.ndarray] = []
    left = width
    for entry in entries:
        name = text.fit(entry.name, width - 20)
        if left + text.width_of(name) + 20 > width:
            lines.append(np.full((text.LINE + 2, width, 3), 255, np.uint8))
            left = 0
        _swatch(lines[-1][3:15, left : left + 12], entry)
        text.write(lines[-1], name, left + 16, 1, BLACK)
        left += text.width_of(name) + 30
    return lines


def _swatch(square: np.ndarray, entry: Entry) -> None:
    if entry.shape == "dot":
        dot = cv2.circle(square.copy(), (6, 6), 5, BLACK, cv2.FILLED, cv2.LINE_AA)
        square[:] = cv2.circle(dot, (6, 6), 4, entry.colour, cv2.FILLED, cv2.LINE_AA)
    elif entry.shape != "none":
        square[:], square[1:-1, 1:-1] = GREY, entry.colour
    if entry.shape == "hatched":
        hatch(square, np.ones(square.shape[:2], bool))
