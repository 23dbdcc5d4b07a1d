"""Paints scenes, and lays them out in a grid."""

import base64
import colorsys
import io
import textwrap
from collections.abc import Collection, Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from tfpicpac._base import arguments as check
from tfpicpac._base.terminal import printable
from tfpicpac._looking import OVERLAYS
from tfpicpac._looking.scene import Names, Scene, Thing
from tfpicpac._records.images import distinct_values

MAX_COUNT = 1024
Colour = tuple[int, int, int]

_WHITE, _BLACK, _GREY = (255, 255, 255), (0, 0, 0), (110, 110, 110)
_LINE, _GAP = 16, 4  # pixels for a line of text, and between cells
_FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.42
_TINT = 0.4
_MAX_SHEET_PIXELS = 2**27
_MAX_LEGEND = 60


class Layout:
    """The arguments that every `show` shares."""

    def __init__(self, count: object, columns: object, size: object, overlays: Any) -> None:
        self.count = check.integer("count", count, 1, MAX_COUNT)
        self.size = check.integer("size", size, 16, 4096)
        self.columns = max(1000 // self.size, 1) if columns is None else check.integer("columns", columns, 1)
        listed = overlays if isinstance(overlays, list | tuple | set | frozenset) else [overlays]
        self.overlays = {check.choice("an overlay", name, OVERLAYS) for name in listed}

    def require_room(self, cells: int) -> None:
        if cells * self.size**2 > _MAX_SHEET_PIXELS:
            raise ValueError(f"{cells:,} images of {self.size} pixels make too large a picture; lower count or size")


def sheet(scenes: Sequence[Scene], layout: Layout) -> Image.Image:
    """Each scene above its captions, and the colours' legend below them all."""
    layout.require_room(len(scenes))
    columns, pitch = min(layout.columns, len(scenes)), layout.size + _GAP
    rows = []
    for start in range(0, len(scenes), columns):
        shown = scenes[start : start + columns]
        pictures = [draw(scene, layout.size, layout.overlays) for scene in shown]
        height = max(len(picture) for picture in pictures)
        row = np.full((height + _LINE * max(len(s.captions) for s in shown) + _GAP, columns * pitch, 3), 255, np.uint8)
        for column, (scene, picture) in enumerate(zip(shown, pictures, strict=True)):
            left = column * pitch
            row[height - len(picture) : height, left : left + picture.shape[1]] = picture
            for line, caption in enumerate(scene.captions):
                _write(row, _fit(caption, layout.size), left, height + line * _LINE, _GREY if line else _BLACK)
        rows.append(row)
    return Image.fromarray(np.vstack([*rows, *_legend(scenes, layout.overlays, columns * pitch)])[:, :-_GAP])


def draw(scene: Scene, size: int, overlays: Collection[str]) -> np.ndarray:
    """RGB, with a longer side of `size`."""
    if scene.problem:
        return _notice(scene.problem, size)
    sides = np.array(scene.image.shape[1::-1])
    drawn = np.maximum(np.rint(sides * size / sides.max()), 1).astype(int)
    # Enlarged pixels stay square, so that what the model gets is not smoothed over.
    method = cv2.INTER_AREA if size < sides.max() else cv2.INTER_NEAREST_EXACT
    canvas = cv2.resize(scene.image, drawn.tolist(), interpolation=method)
    scale, stroke = drawn / sides, 1 if size < 320 else 2
    if "masks" in overlays:
        if scene.mask is not None:
            mask = _resize_mask(scene.mask, canvas)
            for value in distinct_values(mask).tolist():
                if value:
                    _tint(canvas, mask == value, _mask_colour(value, scene.names))
        for thing in scene.things:
            if thing.mask is not None:
                _tint(canvas, _resize_mask(thing.mask, canvas) != 0, colour_of(thing.label))
    boxed = [(thing, _pixels(thing.xyxy, scale)) for thing in scene.things if thing.xyxy is not None]
    for thing, (x0, y0, x1, y1) in boxed if "boxes" in overlays else ():
        cv2.rectangle(canvas, (x0, y0), (max(x1 - 1, x0), max(y1 - 1, y0)), colour_of(thing.label), stroke)
    for thing in scene.things if "keypoints" in overlays else ():
        _keypoints(canvas, thing, scene.names, scale, stroke)
    if "names" in overlays:
        _tags(canvas, boxed, scene.names)
    return canvas


def colour_of(label: int | None) -> Colour:
    """Light enough for black text. Steps of the golden angle keep neighbouring classes apart."""
    number = label or 0
    red, green, blue = colorsys.hls_to_rgb((0.13 + number * 0.381966) % 1, (0.55, 0.62, 0.72)[number % 3], 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def encode(picture: Image.Image) -> bytes:
    """As a JPEG that keeps thin coloured lines."""
    out = io.BytesIO()
    picture.save(out, "JPEG", quality=90, subsampling=0)
    return out.getvalue()


def data_uri(picture: Image.Image) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(picture)).decode()


def _mask_colour(value: int, names: Names) -> Colour:
    """A mask that is drawn from objects has class c as c + 1, and so gets their colours."""
    return _WHITE if names.is_ignored(value) else colour_of(value - 1)


def _resize_mask(mask: np.ndarray, canvas: np.ndarray) -> np.ndarray:
    if mask.shape == canvas.shape[:2]:
        return mask
    rows, columns = (((np.arange(n) + 0.5) * m / n).astype(int) for m, n in zip(mask.shape, canvas.shape, strict=False))
    return mask[rows][:, columns]


def _pixels(coordinates: np.ndarray, scale: np.ndarray) -> list[int]:
    """Alternating x and y, within what OpenCV can draw."""
    scaled = np.nan_to_num(np.reshape(coordinates, (-1, 2)) * scale, nan=-(2**14))
    return np.rint(np.clip(scaled, -(2**14), 2**14)).astype(int).ravel().tolist()


def _tint(canvas: np.ndarray, region: np.ndarray, colour: Colour) -> None:
    """Its own outermost pixels are solid."""
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    if width:
        window = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        part, inside = canvas[window], region[window]
        part[inside] = part[inside] * (1 - _TINT) + np.multiply(colour, _TINT)
        core = cv2.erode(inside.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        part[inside & (core == 0)] = colour


def _keypoints(canvas: np.ndarray, thing: Thing, names: Names, scale: np.ndarray, stroke: int) -> None:
    """Each has a colour of its own, so a swap of left and right shows. A hidden one is a ring."""
    if thing.keypoints is None:
        return
    points = {k: _pixels(point[:2] - 0.5 / scale, scale) for k, point in enumerate(thing.keypoints) if point[2] > 0}
    for first, second in names.skeleton:
        if first in points and second in points:
            cv2.line(canvas, points[first], points[second], _WHITE, 1, cv2.LINE_AA)
    for k, point in points.items():
        visible = thing.keypoints[k, 2] != 1
        if visible:
            cv2.circle(canvas, point, stroke + 2, _BLACK, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(canvas, point, stroke + 1, colour_of(k + 2), cv2.FILLED if visible else 1, cv2.LINE_AA)


def _tags(canvas: np.ndarray, boxed: list[tuple[Thing, list[int]]], names: Names) -> None:
    """Larger objects first. A name that would hide another, or too much of the image, is left to the legend."""
    height, width = canvas.shape[:2]
    taken, room = np.zeros((height, width), bool), height * width // 6
    for thing, (x0, y0, x1, y1) in sorted(boxed, key=lambda pair: -np.prod(np.subtract(pair[1][2:], pair[1][:2]))):
        text = _fit(f"{'' if thing.label is None else names.label(thing.label)} {thing.note}".strip(), width - 4)
        length = _width(text) + 4
        left, top = max(min(x0, width - length), 0), max(y0 - _LINE + 2, 0)
        place = np.s_[top : top + _LINE - 2, left : left + length]
        if text and x0 < width and y0 < height and min(x1, y1) > 0 and not taken[place].any():
            canvas[place], taken[place] = colour_of(thing.label), True
            _write(canvas, text, left + 2, top - 1, _BLACK)
            if (room := room - taken[place].size) < 0:
                return


def _legend(scenes: Sequence[Scene], overlays: Collection[str], width: int) -> list[np.ndarray]:
    entries: dict[tuple[str, Colour], int] = {}
    for scene in scenes:
        for label in {thing.label for thing in scene.things} if {"boxes", "masks"} & {*overlays} else ():
            if label is not None:
                entries[scene.names.label(label), colour_of(label)] = label
        for value in distinct_values(scene.mask).tolist() if scene.mask is not None and "masks" in overlays else ():
            if value:
                entries[scene.names.mask_value(value), _mask_colour(value, scene.names)] = value - 1
    listed = sorted(entries, key=entries.__getitem__)
    if len(listed) > _MAX_LEGEND:
        listed[_MAX_LEGEND:] = [(f"and {len(listed) - _MAX_LEGEND:,} more", _WHITE)]
    lines: list[np.ndarray] = []
    left = width
    for name, colour in listed:
        text = _fit(name, width - 20)
        if left + _width(text) + 20 > width:
            lines.append(np.full((_LINE + 2, width, 3), 255, np.uint8))
            left = 0
        lines[-1][3:15, left : left + 12] = _GREY
        lines[-1][4:14, left + 1 : left + 11] = colour
        _write(lines[-1], text, left + 16, 1, _BLACK)
        left += _width(text) + 30
    return lines


def _notice(message: str, size: int) -> np.ndarray:
    canvas = np.full((size * 3 // 4, size, 3), (255, 228, 225), np.uint8)
    for line, text in enumerate(textwrap.wrap(message[:1000], max(size // 7, 1))):
        _write(canvas, _fit(text, size), 2, line * _LINE, (150, 0, 0))
    return canvas


def _fit(text: str, width: int) -> str:
    """What can be written of it. OpenCV 4's fonts have only ASCII."""
    text = printable(text[:400])
    if not hasattr(cv2, "FontFace"):
        text = text.encode("ascii", "backslashreplace").decode()
    kept, fitted = len(text), text
    while kept and (needed := _width(fitted)) > width:
        kept = max(min(kept - 1, kept * width // needed), 0)
        fitted = text[: kept // 2] + ".." + text[len(text) - (kept + 1) // 2 :]  # names often differ at their ends
    return fitted


def _width(text: str) -> int:
    return cv2.getTextSize(text, *_FONT, 1)[0][0]


def _write(canvas: np.ndarray, text: str, left: int, top: int, colour: Colour) -> None:
    cv2.putText(canvas, text, (left, top + _LINE - 4), *_FONT, colour, 1, cv2.LINE_AA)
