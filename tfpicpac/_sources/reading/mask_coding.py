"""Turning mask files into class numbers. One coding serves a whole set, every split included, so that all agree.

Up to 50 masks decide the coding. The classes, by what the masks are:

- Grey or palette, 8 or 16 bits: The stored values or indices.
- Numbered 1, 2, 3 and so on for each object, as Penn-Fudan's are: Refused, until `mask_values` or `classes` says what
  the numbers are.
- With a palette of their own each, as an optimiser saves them: Their colours. Refused if the indices could be meant.
- Black and white (0 and 255), even with smoothed edges, as JPEG or as opacity: 0 and 1, split at half. A JPEG with a
  third class is refused.
- In greys that step evenly from black to white, such as 0, 128 and 255: 0, 1, 2 and so on. Stray pixels of other greys
  are ignored.
- Beside a legend: `labelmap.txt`, `_classes.csv`, `class_dict.csv` or `label_colors.txt`: In the legend's order.
- In VOC's colours: VOC's numbers.
- In up to 255 other colours: One for each colour in any split, sorted, and named as `#804080`.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._labels.names import ignored_value, unknown_class
from tfpicpac._records.images import distinct_values
from tfpicpac._sources.files import read_bytes, read_start
from tfpicpac._sources.reading.legends import Legend, Value
from tfpicpac._sources.reading.mask_pixels import (
    MAX_FILE_BYTES,
    Palette,
    has_grey_area,
    is_jpeg,
    is_soft,
    read_colours,
    read_palette,
    read_values,
)

VOC_CLASSES = ["background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"]
VOC_CLASSES += ["diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train"]
VOC_CLASSES += ["tvmonitor"]
MAX_COLOURS = 255
_WHITE = 0xFFFFFF
_SAMPLE = 50  # masks that are not blank decide the coding
_STRAY_PIXELS = 0.005  # as a share of a mask
_BLURRED = "JPEG has blurred this mask's classes into others; export the masks as PNG"
_NAME_THEM = "say what they stand for with mask_values (--mask-values)"


@dataclass
class MaskCoding:
    max_pixels: int
    kind: str = "index"  # or "binary" or "colour"
    table: dict[int, int] | None = None  # from a value or a packed colour to its class
    names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    palette: Palette = field(default_factory=dict)  # what the masks that were looked at share, if indices are read

    @property
    def ignored(self) -> int:
        return ignored_value(self.names)

    def decode(self, data: bytes) -> tuple[np.ndarray, str, bool]:
        """The classes, upright, any problem with them, and whether it cost more than stray pixels their class."""
        lossy = is_jpeg(data)
        if lossy and self.kind != "binary":
            raise DataError(_BLURRED)
        mask = (read_colours if self.kind == "colour" else read_values)(data, self.max_pixels)
        if (
            self.palette
            and (own := read_palette(data, mask, self.max_pixels))
            and (clash := _clash([self.palette, own]))
        ):
            raise DataError(f"its palette differs from the other masks': {clash}; {_NAME_THEM}")
        if self.kind == "binary":
            return _as_binary(mask, lossy), "", False
        if self.table is None:
            values = distinct_values(mask).tolist() if self.names else []
            beyond = [value for value in values if value >= len(self.names or ()) and value != self.ignored]
            return mask, f"no class has the values {some(beyond)}; kept them" if beyond else "", False
        values = distinct_values(mask)
        classes = np.array([self.table.get(value, self.ignored) for value in values.tolist()], np.uint16)
        positions = np.searchsorted(values, mask)
        is_unknown = np.array([value not in self.table for value in values.tolist()])
        if not is_unknown.any():
            return classes[positions], "", False
        unknown = [_hex(value) if self.kind == "colour" else value for value in values[is_unknown].tolist()]
        problem = f"no class has {some(unknown, 4)}; those pixels became {self.ignored}, to be ignored"
        # Smoothed edges have many colours, with few pixels each. A class that was not listed fills an area.
        largest = np.bincount(positions.ravel())[is_unknown].max()
        return classes[positions], problem, bool(largest > _STRAY_PIXELS * mask.size)


class _Look(NamedTuple):
    values: set[int] | None  # None for a mask in colour
    soft: bool  # black and white, with blurred edges
    palette: Palette
    filling: set[int]  # the values that more than stray pixels have


def coding_for(legend: Legend, classes: list[str] | None, max_pixels: int) -> MaskCoding:
    """Names are numbered in the legend's order, or in that of `classes`."""
    named = list(dict.fromkeys(name for name in legend.names if isinstance(name, str)))
    if named and any(isinstance(name, int) for name in legend.names):
        legend = Legend(legend.values, [name if name is None else str(name) for name in legend.names])
        return coding_for(legend, classes, max_pixels)
    colour = any(isinstance(value, tuple) for value in legend.values)
    coding = MaskCoding(max_pixels, "colour" if colour else "index", {}, classes or named or None)
    for name in named:
        if name not in (coding.names or ()):
            raise ValueError(f"mask_values: {unknown_class(name, coding.names or ())}")
    label_of = {name: label for label, name in enumerate(coding.names or ())}
    coding.table = {
        _pack(value) if colour or isinstance(value, tuple) else value: (
            coding.ignored if name is None else label_of[name] if isinstance(name, str) else name
        )
        for value, name in zip(legend.values, legend.names, strict=True)
    }
    coding.table.setdefault(_voc_colour(255) if colour else coding.ignored, coding.ignored)
    return coding


def infer_coding(
    paths: Sequence[str], legend: Legend | None, classes: list[str] | None, may_be_shades: bool, max_pixels: int
) -> MaskCoding:
    """From the masks themselves, and the legend that lay beside them. Without `may_be_shades`, 255 is never white."""
    looks = list(itertools.islice(_looks(paths, max_pixels), _SAMPLE))
    palettes = [look.palette for look in looks if look.palette]
    if any(look.values is None for look in looks) or _colours_are_meant(palettes, legend):
        return coding_for(legend, classes, max_pixels) if legend else _number_colours(paths, classes, max_pixels)
    if may_be_shades and not legend:
        looks = _without_strays(looks, classes)
    coding = _code_values([look for look in looks if look.values != {0}], legend, classes, may_be_shades, max_pixels)
    if coding.kind != "colour":
        coding.palette = {index: colour for palette in palettes for index, colour in palette.items()}
    return coding


def _without_strays(looks: list[_Look], classes: list[str] | None) -> list[_Look]:
    """A brush or a resize leaves other greys in masks that are painted in shades. They must not make white ignored."""
    filling = {value for look in looks for value in look.filling}
    strays = {value for look in looks for value in look.values or ()} - filling
    are_small_classes = strays == set(range(1, len(strays) + 1)) or len(classes or ()) > len(filling)
    if are_small_classes or not (filling == {0, 255} or _are_shades(sorted(filling))):
        return looks
    return [look._replace(values=(look.values or set()) - strays) for look in looks]


def _colours_are_meant(palettes: list[Palette], legend: Legend | None) -> bool:
    """An editor or an optimiser gives each file a palette of just its own colours, whose indices mean nothing."""
    pairs = {pair for palette in palettes for pair in palette.items()}
    if not (clash := _clash(palettes)):
        # A GIF in black and white may have white at any index, such as 251.
        is_binary = len(pairs) <= 3 and {colour for _, colour in pairs} == {0, _WHITE}
        return not legend and is_binary and any(index not in (0, 1, 255) for index, _ in pairs)
    if legend and isinstance(legend.values[0], tuple):
        return True
    # Where indices are meant, a colour has just one, and black has the first.
    has_moved = len({colour for _, colour in pairs}) < len(pairs) or any(index and not rgb for index, rgb in pairs)
    if not legend and has_moved and all(max(palette) < len(palette) for palette in palettes):
        return True
    raise DataError(
        f"the masks have different palettes ({clash}), so their colours or their indices could be the classes; "
        f"{_NAME_THEM}, by colour as in {{(255, 0, 0): 'car'}} or by index as in {{1: 'car'}}"
    )


def _clash(palettes: list[Palette]) -> str:
    """Describes an index that has two colours. It is empty if there is none."""
    colours: Palette = {}
    for palette in palettes:
        for index, colour in palette.items():
            if colours.setdefault(index, colour) != colour:
                return f"index {index} is {_hex(colours[index])} in one and {_hex(colour)} in another"
    return ""


def _code_values(
    looks: list[_Look], legend: Legend | None, classes: list[str] | None, may_be_shades: bool, max_pixels: int
) -> MaskCoding:
    hard = {value for look in looks if not look.soft for value in look.values or ()}
    if legend:
        greys = {v if isinstance(v, int) else v[0] for v in legend.values if isinstance(v, int) or len(set(v)) == 1}
        in_colour = isinstance(legend.values[0], tuple)
        if not any(look.soft for look in looks) and (hard <= greys or not (in_colour or hard <= {0, 255})):
            return coding_for(legend, classes, max_pixels)
        if not (len(legend.values) == 2 and hard <= {0, 255}):  # its lines are in the order of the indices
            return coding_for(Legend(list(range(len(legend.names))), legend.names), classes, max_pixels)
        classes = classes or list(map(str, legend.names))
    sets = [{0, 255} if look.soft else look.values or set() for look in looks]
    is_binary = any(255 in values for values in sets) and all(v <= {0, 255} or v <= {0, 1} for v in sets)
    if may_be_shades and is_binary:
        return _binary_coding(classes, max_pixels)
    shades = sorted(hard)
    if may_be_shades and _are_shades(shades) and len(classes or shades) == len(shades):
        note = f"The masks are in the shades {shades}, which became classes in that order."
        table = {shade: label for label, shade in enumerate(shades)}
        return MaskCoding(max_pixels, "index", table, classes or list(map(str, shades)), [note])
    if may_be_shades and not classes and _count_objects(sets):
        raise DataError(
            f"each mask has the values from 0 up to some number, at most {max(hard)}, as if they counted objects and "
            "not classes; map them to classes with mask_values (--mask-values), or if they are classes, name them in "
            "classes (--classes)"
        )
    coding = MaskCoding(max_pixels, names=classes)
    if not classes and len(hard) < 20 and min(hard - {0}, default=0) > 20:
        coding.notes.append(f"The masks' values {sorted(hard)} were kept. If they are shades, {_NAME_THEM}.")
    return coding


def _count_objects(sets: list[set[int]]) -> bool:
    """Whether the masks' values run on without a gap, and to many different ends. Classes would leave gaps."""
    return len(set(map(len, sets))) >= 5 and all(values == set(range(len(values))) for values in sets)


def _binary_coding(classes: list[str] | None, max_pixels: int) -> MaskCoding:
    note = "The masks are black and white, so white became class 1."
    names = classes or ["foreground"]
    return MaskCoding(max_pixels, "binary", None, names if len(names) > 1 else ["background", *names], [note])


def _are_shades(values: Sequence[int]) -> bool:
    """Whether the sorted values step evenly from black to white, as 0, 128 and 255 do. Then 255 is a class too."""
    if not 2 < len(values) < 20:
        return False
    return bool(np.abs(np.linspace(0, 255, len(values)) - values).max() <= 1)


def _looks(paths: Sequence[str], max_pixels: int) -> Iterator[_Look]:
    step = max(1, len(paths) // _SAMPLE)
    for path in (path for start in range(step) for path in paths[start::step]):
        with suppress(DataError):  # the import will report a mask that cannot be read
            data = read_bytes(path, MAX_FILE_BYTES)
            try:
                mask = read_values(data, max_pixels)
            except DataError:
                read_colours(data, max_pixels)
                yield _Look(None, False, {}, set())
                continue
            values, palette = set(distinct_values(mask).tolist()), read_palette(data, mask, max_pixels)
            if values != {0} or palette.get(0):  # unless it is black
                filling = np.flatnonzero(np.bincount(mask.ravel()) > _STRAY_PIXELS * mask.size)
                yield _Look(values, is_soft(mask, is_jpeg(data)), palette, set(filling.tolist()))


def _number_colours(paths: Sequence[str], classes: list[str] | None, max_pixels: int) -> MaskCoding:
    colours: set[int] = set()
    for path in paths:
        with suppress(DataError):
            colours.update(distinct_values(read_colours(read_bytes(path, MAX_FILE_BYTES), max_pixels)).tolist())
        if len(colours) > MAX_COLOURS:
            cure = "export them as PNG, since JPEG blurs them" if is_jpeg(read_start(path, 2)) else _NAME_THEM
            raise DataError(
                f"with {path}, the masks have over {MAX_COLOURS} colours. If they are pictures, import with "
                "format='targets', and with targets (--targets) in place of any masks option; if they are classes with "
                f"blurred edges, {cure}"
            )
    if colours == {0, _WHITE}:
        return replace(_binary_coding(classes, max_pixels), kind="colour", table={0: 0, _WHITE: 1})
    voc = {_voc_colour(label): label for label in [*range(len(classes or VOC_CLASSES)), 255]}
    if colours <= voc.keys():
        return MaskCoding(max_pixels, "colour", voc, classes, ["The masks' colours were numbered as Pascal VOC's are."])
    if classes:
        raise ValueError(f"the masks are in colours, such as {some(map(_hex, sorted(colours)), 4)}; {_NAME_THEM}")
    table = {colour: label for label, colour in enumerate(sorted(colours))}
    note = f"Each of the masks' {len(table)} colours became a class. To name or merge them, use mask_values."
    return MaskCoding(max_pixels, "colour", table, list(map(_hex, table)), [note])


def _as_binary(mask: np.ndarray, lossy: bool) -> np.ndarray:
    if lossy and has_grey_area(mask):
        raise DataError(_BLURRED)
    values = set(distinct_values(mask).tolist())
    if values <= {0, 1} and not lossy:
        return mask
    if not (lossy or values <= {0, 255} or is_soft(mask, lossy)):
        raise DataError(f"other masks are black and white, but this one has {some(sorted(values))}; {_NAME_THEM}")
    return (mask > 127).astype(np.uint8)


def _pack(value: Value) -> int:
    red, green, blue = value if isinstance(value, tuple) else (value, value, value)
    return red << 16 | green << 8 | blue


def _hex(colour: int) -> str:
    return f"#{colour:06x}"


def _voc_colour(label: int) -> int:
    """The label's bits are dealt to red, green and blue in turn, from the top of each."""
    return sum((label >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3) for bit in range(9))
