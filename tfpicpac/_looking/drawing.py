"""Paints a scene."""

import base64
import io
import itertools
from collections.abc import Collection, Iterable, Iterator

import cv2
import numpy as np
from PIL import Image

from tfpicpac._looking import text
from tfpicpac._looking.colours import BLACK, GREY, TINT, WHITE, Colour, Palette, colour_of, text_colour_on
from tfpicpac._looking.scene import Names, Scene, Thing
from tfpicpac._records.images import distinct_values

_TAG = text.LINE - 2  # the height of a name in the picture
_NUMBERED = 480  # the least size at which there is room for keypoints' numbers
_Tag = tuple[str, Colour, int, int]  # with its left and top


def draw(scene: Scene, size: int, overlays: Collection[str], palette: Palette | None = None) -> np.ndarray:
    """RGB, with a longer side of `size`. Scenes that are seen together share a palette."""
    if scene.problem:
        return _notice(scene.problem, size)
    palette, names = palette or Palette(scene.categories(overlays)), scene.names
    sides = np.array(scene.image.shape[1::-1])
    drawn = np.maximum(np.rint(sides * size / sides.max()), 1).astype(int)
    # Enlarged pixels stay square, so that what the model gets is not smoothed over.
    method = cv2.INTER_AREA if size < sides.max() else cv2.INTER_NEAREST_EXACT
    canvas = cv2.resize(scene.image, drawn.tolist(), interpolation=method)
    scale, stroke = drawn / sides, 1 if size < 320 else 2
    things = [(thing, palette[names.object_category(thing.label)]) for thing in scene.things]
    mask = _resize_mask(scene.mask, canvas) if scene.mask is not None and "masks" in overlays else None
    for value in distinct_values(mask).tolist() if mask is not None else ():
        if value:
            _tint(canvas, mask == value, palette[names.mask_category(value)])
    if "masks" in overlays:
        for thing, colour in things:
            if thing.mask is not None:
                _tint(canvas, _resize_mask(thing.mask, canvas) != 0, colour)
        if scene.padding is not None:
            hatch(canvas, _resize_mask(scene.padding, canvas))
    for thing, colour in things if "boxes" in overlays else ():
        _boxes(canvas, thing, colour, scale, stroke)
    for thing in scene.things if "keypoints" in overlays else ():
        _keypoints(canvas, thing, names, scale, stroke, size >= _NUMBERED and "names" in overlays)
    if "names" in overlays:
        taken = np.zeros(canvas.shape[:2], bool)
        regions = _region_tags(mask, scene, palette, taken) if mask is not None else ()
        _write_tags(canvas, itertools.chain(_object_tags(things, names, scale, *drawn.tolist()), regions), taken)
    return canvas


def hatch(canvas: np.ndarray, region: np.ndarray) -> None:
    """Stripes of two shades show on a fill of any colour."""
    stripes = np.indices(region.shape).sum(0) % 6
    canvas[region & (stripes == 0)] = WHITE
    canvas[region & (stripes == 1)] = GREY


def encode(picture: Image.Image) -> bytes:
    """As a JPEG that keeps thin coloured lines."""
    out = io.BytesIO()
    picture.save(out, "JPEG", quality=90, subsampling=0)
    return out.getvalue()


def data_uri(picture: Image.Image) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(picture)).decode()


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
        part[inside] = np.rint(part[inside] * (1 - TINT) + np.multiply(colour, TINT))
        core = cv2.erode(inside.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        part[inside & (core == 0)] = colour


def _boxes(canvas: np.ndarray, thing: Thing, colour: Colour, scale: np.ndarray, stroke: int) -> None:
    if thing.xyxy is not None:
        x0, y0, x1, y1 = _pixels(thing.xyxy, scale)
        cv2.rectangle(canvas, (x0, y0), (max(x1 - 1, x0), max(y1 - 1, y0)), colour, stroke)
    if thing.corners is not None:
        corners = np.reshape(_pixels(thing.corners - 0.5 / scale, scale), (4, 2)).astype(np.int32)
        cv2.polylines(canvas, [corners], True, colour, stroke)


def _keypoints(canvas: np.ndarray, thing: Thing, names: Names, scale: np.ndarray, stroke: int, numbered: bool) -> None:
    """Each has a colour of its own, so a swap of left and right shows. A hidden one is a ring."""
    if thing.keypoints is None:
        return
    points = {k: _pixels(point[:2] - 0.5 / scale, scale) for k, point in enumerate(thing.keypoints) if point[2] > 0}
    for first, second in names.skeleton:
        if first in points and second in points:
            cv2.line(canvas, points[first], points[second], WHITE, 1, cv2.LINE_AA)
    for k, (x, y) in points.items() if numbered else ():
        if x >= 0 and y >= 0:
            for shift, colour in ((1, BLACK), (0, colour_of(k))):
                text.write(canvas, str(k), x + 6 + shift, y - _TAG + shift, colour)
    for k, point in points.items():
        visible = thing.keypoints[k, 2] != 1
        if visible:
            cv2.circle(canvas, point, 2 * stroke + 1, BLACK, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(canvas, point, 2 * stroke, colour_of(k), cv2.FILLED if visible else stroke, cv2.LINE_AA)


def _object_tags(
    things: list[tuple[Thing, Colour]], names: Names, scale: np.ndarray, width: int, height: int
) -> Iterator[_Tag]:
    """Larger objects first. Each stands on its box, or on the highest corner of its oriented box."""
    shapes = [(thing, colour, thing.corners if thing.xyxy is None else thing.xyxy) for thing, colour in things]
    placed = [
        (t, colour, np.reshape(_pixels(shape, scale), (-1, 2))) for t, colour, shape in shapes if shape is not None
    ]
    for thing, colour, points in sorted(placed, key=lambda each: -np.ptp(each[2], axis=0).prod()):
        name = f"{'' if thing.label is None else names.label(thing.label)} {thing.note}".strip()
        if name and (points.min(0) < (width, height)).all() and (points.max(0) > 0).all():
            name, (x, y) = text.fit(name, width - 4), min(points.tolist(), key=lambda point: point[::-1])
            yield name, colour, max(min(x, width - text.width_of(name) - 4), 0), max(y - _TAG, 0)


def _region_tags(mask: np.ndarray, scene: Scene, palette: Palette, taken: np.ndarray) -> Iterator[_Tag]:
    """Each lies at the top of its class's pixels, if they have room for all of it that is not yet taken."""
    names = scene.names
    tagged = names.categories((thing.label for thing in scene.things), None)
    for value in distinct_values(mask).tolist():
        if value > 0 and not names.is_ignored(value) and (category := names.mask_category(value)) not in tagged:
            name = text.fit(category.name, mask.shape[1] - 4)
            window = np.ones((_TAG, text.width_of(name) + 4), np.uint8)
            room = cv2.erode(((mask == value) & ~taken).astype(np.uint8), window, anchor=(0, 0), borderValue=(0,))
            if room.any():
                top, left = divmod(int(room.argmax()), mask.shape[1])
                yield name, palette[category], left, top


def _write_tags(canvas: np.ndarray, tags: Iterable[_Tag], taken: np.ndarray) -> None:
    """A name that would hide another, or too much of the image, is left to the legend."""
    room = taken.size // 6
    for name, colour, left, top in tags:
        place = np.s_[top : top + _TAG, left : left + text.width_of(name) + 4]
        if not taken[place].any():
            canvas[place], taken[place] = colour, True
            text.write(canvas, name, left + 2, top - 1, text_colour_on(colour))
            if (room := room - taken[place].size) < 0:
                return


def _notice(message: str, size: int) -> np.ndarray:
    canvas = np.full((size * 3 // 4, size, 3), (255, 228, 225), np.uint8)
    for line, words in enumerate(text.wrap(message, size - 4, len(canvas) // text.LINE)):
        text.write(canvas, words, 2, line * text.LINE, (150, 0, 0))
    return canvas
