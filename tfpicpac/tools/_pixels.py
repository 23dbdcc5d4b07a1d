"""The tools that make new images."""

import dataclasses
import math
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import drafted
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.parallel import check_workers, map_in_order
from tfpicpac._base.terminal import counted, some
from tfpicpac._importers.convert import Converted, Converter, encode_pixels
from tfpicpac._importers.fitting import fit_mask
from tfpicpac._records.appender import IMAGE_FIELD, key_extra, make_entry
from tfpicpac._records.columns import Column
from tfpicpac._records.fast import is_fast, make_fast
from tfpicpac._records.images import ANY_SIZE, encode_mask
from tfpicpac._records.meaning import Meaning
from tfpicpac._records.metadata import Schema
from tfpicpac._records.record import CROP_COLUMN, Record, naming
from tfpicpac._records.roles import TARGET
from tfpicpac.tools import _editing as editing
from tfpicpac.tools._output import Path, Report, check_file, save, write_records
from tfpicpac.tools._source import Source

R = TypeVar("R")
ENCODINGS = ("fast", "jpeg", "png", "raw")


def convert(
    source: Any,
    destination: Path,
    *,
    short_side: int | None = None,
    long_side: int | None = None,
    encoding: str | None = None,
    quality: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Report:
    """Shrinks or re-encodes the images, as `import_data` does. Objects and other images shrink with them.

    >>> tp.tools.convert("photos.db", "small.db", short_side=256)

    `original_size` remains the size before any shrinking. A record with a field of no known kind cannot be shrunk. In
    PicPac's files, a labelled image that EXIF turns is refused, since nothing says which way up it was labelled.

    Args:
        short_side: Shrinks an image whose shorter side is longer than this. None is ever enlarged.
        long_side: Likewise for the longer side.
        encoding: "fast", "jpeg", "png" or "raw". By default an image that is not shrunk keeps its bytes.
        quality: From 1 to 100, for new JPEGs. 90 by default.
    """
    if short_side is None and long_side is None and encoding is None:
        raise ValueError("give short_side (--short-side), long_side (--long-side) or encoding (--encoding)")
    check.choice("encoding", encoding, (None, *ENCODINGS))
    opened = Source(source, progress)
    converter = Converter(short_side, long_side, encoding or "original", quality, opened.databases[0].max_pixels)
    path = check_file(opened, destination, overwrite)
    picpacs = not all(db.blocks for db in opened.databases)
    counts: Counter[str] = Counter()

    def records() -> Iterator[Record]:
        for record, image in _on_threads(lambda _, record: _convert(record, converter, picpacs), opened):
            counts.update(shrunk=image.original_size is not None, reencoded=image.reencoded, spared=image.spared)
            yield record

    report = save(opened, records(), path, overwrite)
    report.notes.append(f"Re-encoded {counted(counts['reencoded'], 'image')}, and shrank {counts['shrunk']:,} of them.")
    if counts["spared"]:
        report.notes.append(f"Kept {counted(counts['spared'], 'image')} lossless, which {encoding} cannot hold.")
    return report


def _convert(record: Record, converter: Converter, picpacs: bool) -> tuple[Record, Converted]:
    image = converter.convert(record._encoded)
    if picpacs and image.reencoded and image.orientation != 1 and any(record.fields[1:]):
        raise DataError("EXIF turns its image, and PicPac's file does not say which way up the labels were drawn")
    fields = {0: image.data}
    # The key is stored before the bytes that it would come from change.
    record = dataclasses.replace(record, _extras=record._extras | key_extra(record._image_key))
    others = {}
    for name, data in record._stored_images().items():
        if record._is_mask(name):
            others[name] = _convert_mask(data, record._max_pixels, image, converter)
        else:
            others[name] = converter.convert(data, image, role=record._roles.get(name)).data
    record = editing.with_images(record, others)
    if not image.reencoded:
        return editing.with_fields(record, fields), image
    if image.original_size:
        if unknown := editing.unknown_fields(record):
            raise DataError(f"field {unknown[0]} is of no known kind, so it cannot be shrunk with the image")
        down, across = (new / old for new, old in zip(image.size, image.original_size, strict=True))
        record = editing.edit_shapes(record, lambda shape: _shrink_shape(shape, across, down))
    original_size = record.original_size or image.original_size
    extras = {tag: value for tag, value in record._extras.items() if tag != _core.records.SEEK_INDEX}
    extras |= make_entry(image.data, original_size=original_size, image_key=record._image_key).extras
    return dataclasses.replace(editing.with_fields(record, fields), _extras=extras), image


def _convert_mask(data: bytes, max_pixels: int, image: Converted, converter: Converter) -> bytes:
    fast = converter.stores_fast(data)
    if image.original_size or (is_fast(data) and not fast):
        mask = _core.codecs.decode_mask(data, max_pixels=max_pixels)
        data, _ = encode_mask(fit_mask(mask, 1, image, None))
    return make_fast(data, max_pixels) if fast else data


def _shrink_shape(shape: Json, across: float, down: float) -> Json:
    """PicPac's turned rectangle is in pixels. Every other shape is in fractions, and stays as it is."""
    if shape["type"] != "arect":
        return shape
    both, geometry = math.sqrt(across * down), shape["geometry"]
    scales = {"x": across, "y": down, "w": both, "h": both}
    return shape | {"geometry": geometry | {key: geometry[key] * scale for key, scale in scales.items()}}


def crop(
    source: Any,
    destination: Path,
    *,
    margin: float = 0,
    encoding: str | None = None,
    quality: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Report:
    """Makes a database for classification: a record for each object but crowds, with its box's pixels and its class.

    >>> tp.tools.crop("streets.db", "signs.db", margin=0.1)

    A crop has its image's columns, and in `source_position` where the image stood. It shares that image's side of a
    split.

    Outlines, keypoints, masks and other images are not carried over.

    Args:
        margin: Widens each side of a box by this share of its size, as far as the image reaches.
        encoding: "fast", "jpeg", "png" or "raw". By default a JPEG's crops are JPEGs, and any other's are lossless.
        quality: From 1 to 100, with encoding="jpeg". 90 by default.
    """
    margin = check.number("margin", margin, 0)
    check.choice("encoding", encoding, (None, *ENCODINGS))
    opened = Source(source, progress)
    converter = Converter(None, None, encoding, quality, opened.databases[0].max_pixels)
    if not opened.has_objects:
        raise ValueError(f"{opened} has no objects to crop; import boxes or outlines")
    path = check_file(opened, destination, overwrite)
    other = {key: value for key, value in opened.schema.other.items() if key in ("category_ids", "split")}
    schema = Schema(opened.schema.classes, opened.schema.columns | {CROP_COLUMN: Column("int64")}, other)
    counts: Counter[str] = Counter()

    def records() -> Iterator[Record]:
        for crops in _on_threads(lambda position, record: _crops(record, position, margin, converter), opened):
            counts["left out"] += crops.count(None)
            yield from filter(None, crops)

    numbered = (dataclasses.replace(record, id=id) for id, record in enumerate(records()))
    with drafted(path, overwrite) as draft:
        written = write_records(draft, path, numbered, schema, by_label2=False)
    if named := [name for name in opened.schema.roles if name != TARGET]:
        opened.notes.append(f"Left out the images {some(named)}, which crops do not carry.")
    if left_out := counts["left out"]:
        opened.notes.append(f"Left out {counted(left_out, 'object')}: crowds, and boxes that cover no pixel.")
    return Report(len(opened), {path: written}, opened.notes)


def _crops(record: Record, position: int, margin: float, converter: Converter) -> list[Record | None]:
    """None stands for an object that gives no crop."""
    if not record.objects:
        return []
    header = _core.codecs.probe(record._encoded, max_pixels=ANY_SIZE)
    fast = (converter.encoding or header.format) == "fast"
    by_default = "jpeg" if header.format == "jpeg" and not fast else "png"
    encoding = by_default if converter.encoding in (None, "fast") else converter.encoding
    stem = posixpath.splitext(record.filename or str(record.id))[0]
    columns = record.columns | {CROP_COLUMN: position}
    crops: list[Record | None] = []
    for index, thing in enumerate(record.objects):
        assert thing.xyxy
        x0, y0, x1, y1 = thing.xyxy
        pixels = record.image[_span(y0, y1, margin), _span(x0, x1, margin)]
        if thing.crowd or not pixels.size:
            crops.append(None)
            continue
        data, _ = encode_pixels(pixels, encoding, Meaning.of(header), converter.quality)
        data = make_fast(data) if fast else data
        parts: Json = {"label": thing.label, "label2": 0, "fields": (data,), "_field_types": (IMAGE_FIELD,)}
        extras = make_entry(data, filename=f"{stem}_{index}", image_key=record._image_key).extras
        crops.append(dataclasses.replace(record, columns=columns, _extras=extras, _named={}, **parts))
    return crops


def _span(low: float, high: float, margin: float) -> slice:
    """Every pixel that the widened interval touches."""
    extra = margin * (high - low)
    return slice(max(math.floor(round(low - extra, 3)), 0), max(math.ceil(round(high + extra, 3)), 0))


def _on_threads(work: Callable[[int, Record], R], source: Source) -> Iterator[R]:
    """`work` gets each record after its position."""

    def named(item: tuple[int, Record]) -> R:
        with naming(item[1]):
            return work(*item)

    return map_in_order(named, enumerate(source.records()), check_workers(None))
