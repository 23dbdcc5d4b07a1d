"""`Database.statistics`."""

import functools
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import counted, printable, with_progress
from tfpicpac._looking.markup import tables_html
from tfpicpac._looking.records import has_own_labels, is_multi_label
from tfpicpac._looking.scene import Names
from tfpicpac._records.images import scale_group, visible_pixels
from tfpicpac._records.meaning import Meaning
from tfpicpac._records.record import Record
from tfpicpac._records.store import RecordStore
from tfpicpac.transforms._base import Scaling

if TYPE_CHECKING:
    from PIL import Image

_PERCENTILES = {"min": 0, "p5": 5, "median": 50, "p95": 95, "max": 100}
_MAX_UNNAMED_CLASSES = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Statistics:
    """It prints as tables, displays them in a notebook, and has `plot()`.

    Attributes:
        records: How many the database has.
        sampled: How many were read. The counts by class cover all records, and the rest only these.
        unreadable: The positions of those among them that could not be.
        class_counts, object_counts: Images and objects per class name.
        mask_shares: Each mask class's share of the pixels, by name.
        image_sizes, box_sizes: [n, 2], upright heights and widths in pixels.
        mean, std: The arguments for `Normalize`: for each channel, with transparent parts laid on white, and without
            NaN, infinities and no-data values. They are in stored values, or from 0 to 255 if depths are mixed. Where
            they would all be within 1, as for images of zeros and ones, they are shares of white, since `Normalize`
            reads them so.
    """

    records: int
    sampled: int
    unreadable: list[int]
    class_counts: dict[str, int]
    object_counts: dict[str, int]
    mask_shares: dict[str, float]
    image_sizes: np.ndarray
    box_sizes: np.ndarray
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def plot(self) -> "Image.Image":
        """Charts of the classes, sizes and channels. It needs matplotlib."""
        from tfpicpac._looking import plots  # only now, as matplotlib is an extra

        panels: list[Any] = [
            ("Images per class", plots.bars, self.class_counts),
            ("Objects per class", plots.bars, self.object_counts),
            ("Share of the masks' pixels", plots.bars, self.mask_shares),
            ("Image sizes", plots.sizes, self.image_sizes),
            ("Box sizes", plots.sizes, self.box_sizes),
            ("Channel mean and deviation", functools.partial(plots.channels, self.std), self.mean),
        ]
        return plots.plot(panels)

    def __repr__(self) -> str:
        lines = []
        for table in self._tables():
            rows = [[printable(cell) for cell in row] for row in table]
            first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
            lines += ["  ".join([name.ljust(min(first, 40)), *map(str.rjust, rest, widths)]) for name, *rest in rows]
            lines.append("")
        return "\n".join([*lines, self._note()])

    def _repr_html_(self) -> str:
        return tables_html(self._tables(), self._note())

    def _json(self) -> Json:
        channels = {name: [x if np.isfinite(x) else None for x in getattr(self, name)] for name in ("mean", "std")}
        return vars(self) | channels | {f"{kind}_sizes": sides for kind, sides in self._spreads().items()}

    def _spreads(self) -> dict[str, dict[str, dict[str, float]]]:
        """For images and for boxes, the percentiles of each side."""
        return {
            kind: {
                side: {name: float(np.percentile(sizes[:, axis], at)) for name, at in _PERCENTILES.items()}
                for axis, side in enumerate(("height", "width"))
                if len(sizes)
            }
            for kind, sizes in (("image", self.image_sizes), ("box", self.box_sizes))
        }

    def _tables(self) -> list[list[list[str]]]:
        objects = self.object_counts
        tables = [
            [["class", "images", *(["objects"] if objects else [])]]
            + [[c, f"{n:,}", *([f"{objects[c]:,}"] if objects else [])] for c, n in self.class_counts.items()],
            [["mask class", "pixels"]] + [[name, f"{share:.2%}"] for name, share in self.mask_shares.items()],
            [["pixels", *_PERCENTILES]]
            + [
                [f"{kind} {side}", *(f"{x:,.0f}" for x in spread.values())]
                for kind, sides in self._spreads().items()
                for side, spread in sides.items()
            ],
            [["channel", "mean", "std"]]
            + [[str(c), f"{self.mean[c]:.5g}", f"{self.std[c]:.5g}"] for c in range(len(self.mean))],
        ]
        return [table for table in tables if len(table) > 1]

    def _note(self) -> str:
        note = counted(self.records, "record")
        if self.sampled < self.records:
            note += f"; all but the counts by class are from a sample of {self.sampled:,}"
        if self.unreadable:
            note += f"; {len(self.unreadable):,} unreadable, the first at position {self.unreadable[0]}"
        return note


def measure(database: RecordStore, sample: int | None, progress: bool) -> Statistics:
    """See `Database.statistics`."""
    total, names = len(database), Names.of(database)
    count = total if sample is None else min(check.integer("sample", sample, 1, 2**53), total)
    positions = np.sort(np.random.default_rng(0).choice(total, count, replace=False)).tolist()
    measures, unreadable = _Measures(database.max_pixels), []
    for position in with_progress(database.prefetching(positions), count, "images", progress):
        try:
            measures.add(database[position])
        except DataError:
            unreadable.append(position)
    shares: dict[str, float] = {}
    all_pixels = measures.mask_pixels.total()
    for value, pixels in sorted(measures.mask_pixels.items()):
        name = names.mask_value(value)
        shares[name] = shares.get(name, 0) + pixels / all_pixels
    images, objects = count_by_label(database, progress)
    labels = sorted({*range(len(names.classes)), *images}) if images else []
    return Statistics(
        total,
        count,
        unreadable,
        {names.label(label): images[label] for label in labels},
        {names.label(label): objects[label] for label in labels if objects},
        shares,
        np.array(measures.image_sizes, np.int64).reshape(-1, 2),
        np.array(measures.box_sizes, np.float64).reshape(-1, 2),
        *measures.mean_and_std(),
    )


def count_by_label(database: RecordStore, progress: bool = False) -> tuple[Counter[int], Counter[int]]:
    """Images and objects by label. Labels that are amounts have no classes."""
    tally = database.tally
    if tally.objects_per_class or is_multi_label(database):
        return tally.images_per_class, tally.objects_per_class
    images: Counter[int] = Counter()
    objects: Counter[int] = Counter()
    if tally.max_objects:  # a file without a summary
        for position in with_progress(range(len(database)), len(database), "records", progress):
            try:
                labels = [int(found["label"]) for found in database[position]._parse_objects()]
            except DataError:
                continue
            images.update(set(labels))
            objects.update(labels)
    elif has_own_labels(database):
        values, counts = np.unique(database.labels(), return_counts=True)
        if all(map(float.is_integer, values.tolist())) and (
            database.schema.classes or len(values) <= _MAX_UNNAMED_CLASSES
        ):
            images.update(dict(zip(map(int, values), counts.tolist(), strict=True)))
    return images, objects


class _Measures:
    def __init__(self, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        self._headers: list[Any] = []
        self.image_sizes: list[tuple[int, int]] = []
        self.box_sizes: list[tuple[float, float]] = []
        self.mask_pixels: Counter[int] = Counter()
        self._moments: list[np.ndarray] = []  # for each image: [channels, (mean, deviation, count)]

    def add(self, record: Record) -> None:
        """A bad record adds nothing."""
        image, mask = visible_pixels(record._encoded, self._max_pixels), record.mask
        height, width, channels = image.shape
        header = _core.codecs.probe(record._encoded, self._max_pixels)
        known = np.isfinite(image)
        if header.no_data is not None:
            known &= ~Meaning.of(header).missing(record.image)[..., :channels]
        boxes = [found["box"] for found in record._parse_objects(width, height)]
        self.box_sizes += [(y1 - y0, x1 - x0) for x0, y0, x1, y1 in boxes]
        self.image_sizes.append((height, width))
        self._headers.append(header)
        self._moments.append(np.array([_moments(image[..., c], known[..., c]) for c in range(channels)]))
        if mask is not None:
            counts = np.bincount(mask.ravel()) if mask.dtype.kind == "u" else None
            values, pixels = (
                np.unique(mask, return_counts=True) if counts is None else (np.flatnonzero(counts), counts[counts > 0])
            )
            self.mask_pixels.update(dict(zip(map(int, values), pixels.tolist(), strict=True)))

    def mean_and_std(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Mixed channels are taken as RGB, and mixed depths as `value_range=(0, 255)` takes them."""
        moments = self._moments
        if not moments:
            return (), ()
        whites = [Meaning.of(header).white_in(np.dtype(header.dtype)) for header in self._headers]
        white = whites[0] if self._headers[0].dtype.startswith("uint") else 1
        if len({scale_group(header.scale) for header in self._headers}) > 1:
            moments = [each * (255 / own, 255 / own, 1) for each, own in zip(moments, whites, strict=True)]
            white = 255
        if len({len(each) for each in moments}) > 1:
            moments = [each[:3] if len(each) >= 3 else each[[0, 0, 0]] for each in moments]
        means, deviations, counts = np.moveaxis(np.array(moments), -1, 0)
        with np.errstate(invalid="ignore"):  # a channel without any value has no mean
            shares = counts / counts.sum(0)
        mean = (shares * means).sum(0)
        variance = (shares * (deviations**2 + (means - mean) ** 2)).sum(0)
        std = np.sqrt(variance)
        if Scaling(mean.tolist(), std.tolist()).in_shares_of_white:
            mean, std = mean / white, std / white
        return tuple(mean.tolist()), tuple(std.tolist())


def _moments(channel: np.ndarray, known: np.ndarray) -> tuple[float, float, int]:
    """The mean, the deviation and the number of the known values."""
    values = channel if known.all() else channel[known][None]
    mean, deviation = np.ravel(cv2.meanStdDev(values)) if values.size else (0, 0)
    return float(mean), float(deviation), values.size
