"""Listing a table. The columns that `tables` cannot type are taken out before it runs, and added to its result."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfpicpac._base.box_formats import FORMATS, check_format
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import DEFAULT_ENCODING
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.shapes import Shape
from tfpicpac._records.roles import MASK, TARGET, check_roles, settle_roles, title
from tfpicpac._sources import tables
from tfpicpac._sources.cells import is_missing
from tfpicpac._sources.columnar import images, objects
from tfpicpac._sources.columnar.frames import declared_classes
from tfpicpac._sources.columnar.images import Images
from tfpicpac._sources.columnar.roles import find_images_in_memory, find_named_images, find_roles
from tfpicpac._sources.columnar.table import Table
from tfpicpac._sources.listing import Listing, Options
from tfpicpac._sources.locating import as_filename, locate
from tfpicpac._sources.rows import LABEL_NAMES, Rows, columns_named, find_column, find_image_column


@dataclass
class FullListing(Listing):
    """A listing whose images are in memory, or have labels that move with them. `paths` then may be mere names."""

    images: Images = field(default_factory=list)
    masks: Images | None = None
    mask_values: object = None
    mask_classes: list[str] | None = None  # the option `classes`, if no other labels take it
    text_encoding: str = DEFAULT_ENCODING  # of a file of mask_values
    named: dict[str, Images] = field(default_factory=dict)  # its other images, the targets among them
    shapes: list[list[Shape]] | None = None
    relative: bool = False  # whether the boxes are fractions of the image's size
    schema_entries: Json = field(default_factory=dict)

    @classmethod
    def of(cls, listing: Listing) -> "FullListing":
        if isinstance(listing, cls):
            return listing
        full = cls(**vars(listing), images=list(listing.paths))
        full.origin, full.lines = listing.origin or "image", listing.lines or range(len(listing))
        return full

    @property
    def masks_are_arrays(self) -> bool:
        return isinstance(self.masks, np.ndarray) or all(isinstance(mask, np.ndarray) for mask in self.masks or ())

    def place(self, index: int) -> str:
        return super().place(index) if isinstance(self.images[index], str) else self.row(index)

    def row(self, index: int) -> str:
        return f"{self.origin} {self.lines[index]}"

    def require_files(self) -> None:
        files = [] if isinstance(self.images, np.ndarray) else list(enumerate(self.images))
        files = [(index, image) for index, image in files if isinstance(image, str)]
        paths, lines = [str(path) for _, path in files], [self.lines[index] for index, _ in files]
        if self.loose:
            return super().require_files()
        Listing(paths, paths, origin=self.origin, lines=lines, rejected=self.rejected).require_files()


def list_rows(rows: Rows, table: Table, options: Options, wanted: Sequence[int] | None = None) -> Listing:
    """As `tables.list_rows`, for the rows of `table`."""
    rows = dataclasses.replace(rows, columns=dict(rows.columns))
    if not rows.lines:
        return tables.list_rows(rows, options)
    image_column = find_column(rows, options.image_column, "image_column")
    label_column = find_column(rows, options.label_column, "label_column")
    stated = check_roles(table.roles)
    names = find_named_images(rows, table, dict(options.roles) | stated, (image_column, label_column))
    stated = settle_roles(names, stated | {name: role for name, role in options.roles.items() if name in names})
    roles = find_roles(rows, table, image_column, label_column, names)
    _refuse_idle_options(table, roles)
    cells = {role: rows.columns[name] for role, name in roles.items()}
    others = {name: (name, rows.columns.pop(name)) for name in names}  # each one's column and cells
    if "target" in roles:
        others[TARGET] = roles["target"], cells["target"]
    rows.columns = {name: values for name, values in rows.columns.items() if name not in roles.values()}
    in_memory = find_images_in_memory(rows, image_column)
    if not (roles or others or in_memory):
        return tables.list_rows(rows, _with_declared_classes(rows, table, label_column, options), wanted)

    roles["image"] = in_memory or find_image_column(rows, image_column)
    cells["image"] = rows.columns[roles["image"]]
    if label_column in roles.values():
        label_column = None
    options = dataclasses.replace(options, image_column=roles["image"], label_column=label_column)
    if in_memory:
        _tidy_beside_images(rows, in_memory, label_column)
    _number_images(rows, roles["image"])
    if "box_labels" in roles:
        listing = _list_without_labels(rows, label_column, options, wanted)
    else:
        listing = tables.list_rows(rows, _with_declared_classes(rows, table, label_column, options), wanted)
    if listing.labels is None and (len(roles) > 1 or others):  # the other roles are its labels
        listing.notes = [note for note in listing.notes if "label_column" not in note]
    kept = list(map(int, listing.filenames))
    full = FullListing(**vars(listing), mask_values=table.mask_values, text_encoding=options.text_encoding)
    found = {
        role: _read_images(rows, options, roles[role], cells[role], kept) for role in ("image", "mask") if role in roles
    }
    full.images, full.masks = found["image"], found.get("mask")  # type: ignore[assignment]
    for name, (column, values) in others.items():
        if (read := _read_images(rows, options, column, values, kept)) is not None:
            full.named[name] = read
    if stated := {name: role for name, role in stated.items() if name in full.named}:
        full.schema_entries["roles"] = stated
    if not isinstance(full.images, np.ndarray):
        full.filenames = [images.name_of(cells["image"][row]) or str(row) for row in kept]
        full.paths = [
            image if isinstance(image, str) else str(row) for row, image in zip(kept, full.images, strict=True)
        ]
    for name, files in (full.named | {MASK: full.masks}).items() if rows.file else ():
        if name != TARGET:  # an autoencoder's target is its image
            _refuse_own_images(full, name, files)
    if "box_labels" in roles:
        labels, declared = cells["box_labels"], declared_classes(table.table, roles["box_labels"])
        if declared and options.classes:
            labels = _named(labels, declared)
        classes = options.classes or declared
        cells["box_labels"], full.classes = objects.number_classes(labels, classes, rows.source, rows.place)
    if "boxes" in roles or "keypoints" in roles:
        table = dataclasses.replace(table, box_format=table.box_format or options.box_format)
        _add_objects(full, table, {role: cells[role] for role in objects.ROLES if role in cells}, roles, kept)
    full.mask_classes = None if full.classes else options.classes
    _refuse_unnamed_images(full)
    return full


def _refuse_own_images(listing: FullListing, name: str, files: Images | None) -> None:
    """The search for a folder of masks that is gone may end at the images, which have the same names."""
    for index, file in enumerate(files if isinstance(files, list) else ()):
        if isinstance(file, str) and file == listing.paths[index]:
            raise DataError(
                f"{listing.row(index)}: the only file named as its {title(name)} is the image; correct the path"
            )


def _refuse_idle_options(table: Table, roles: dict[str, str]) -> None:
    for option, role in (("keypoint_names", "keypoints"), ("mask_values", "mask")):
        if getattr(table, option) is not None and role not in roles:
            raise ValueError(f"{option} is given, but no column is known as the {role}; name it with {role}=")


def _number_images(rows: Rows, column: str) -> None:
    """Puts each row's number in its image's place, so that the listing's filenames tell which rows it kept."""
    values, rows.names_files = rows.columns[column], False
    if isinstance(values, np.ndarray) and values.ndim > 1:
        rows.columns[column] = list(map(str, range(len(values))))
    else:
        rows.columns[column] = [None if is_missing(value) else str(row) for row, value in enumerate(values)]


def _tidy_beside_images(rows: Rows, image_column: str, label_column: str | None) -> None:
    for name, values in rows.columns.items():
        cells = images.first_cells(values)
        if name != image_column and any(images.is_in_memory(cell) and not images.is_array(cell) for cell in cells):
            raise ValueError(_unnamed(name))
    # keras.datasets gives some labels as [images, 1].
    for name in [label_column] if label_column else columns_named(rows, LABEL_NAMES):
        if isinstance(values := rows.columns[name], np.ndarray) and values.shape[1:] == (1,):
            rows.columns[name] = values[:, 0]


def _list_without_labels(
    rows: Rows, label_column: str | None, options: Options, wanted: Sequence[int] | None
) -> Listing:
    """The classes are those of the objects, so a label of the image's own is kept as a plain column."""
    named = {*columns_named(rows, LABEL_NAMES), label_column}
    plain = {name: rows.columns.pop(name) for name in list(rows.columns) if name in named}
    listing = tables.list_rows(rows, dataclasses.replace(options, classes=None, label_column=None), wanted)
    listing.labels = None
    for name, values in plain.items():
        tables.add_column(listing, rows, name, values, list(map(int, listing.filenames)))
    return listing


def _with_declared_classes(rows: Rows, table: Table, label_column: str | None, options: Options) -> Options:
    """Turns the numbers of a Hugging Face dataset's labels into the names that it declares for them."""
    name = label_column or next(iter(columns_named(rows, LABEL_NAMES)), None)
    if name is None or not (declared := declared_classes(table.table, name)):
        return options
    rows.columns[name] = _named(rows.columns[name], declared)
    if all(cell is None for cell in rows.columns[name]):  # a test split has -1 throughout
        del rows.columns[name]
        return dataclasses.replace(options, label_column=None)
    return dataclasses.replace(options, classes=options.classes or declared)


def _named(labels: list[Any], names: list[str]) -> list[Any]:
    name_of = dict(enumerate(names)).get
    return [list(map(name_of, cell)) if isinstance(cell, list) else name_of(cell) for cell in labels]


def _read_images(rows: Rows, options: Options, name: str, values: Any, kept: Sequence[int]) -> Images | None:
    """Returns None if no row has one, as in a test split."""
    missing = [] if isinstance(values, np.ndarray) else [row for row in kept if is_missing(values[row])]
    if len(missing) == len(kept):
        return None
    if missing:
        raise DataError(f"{rows.place(missing[0])}: column {name!r} is empty; fill in or remove the row")
    found = images.as_images(name, values, kept, rows.place)
    if isinstance(found, list) and (files := [at for at, image in enumerate(found) if isinstance(image, str)]):
        names = [as_filename(found[at], rows.place, kept[at]) for at in files]
        for at, path in zip(files, locate(names, rows.file, options), strict=True):
            found[at] = path
    return found


def _add_objects(
    listing: FullListing, table: Table, columns: dict[str, Any], roles: dict[str, str], kept: Sequence[int]
) -> None:
    if "boxes" in roles and table.box_format is None:
        raise ValueError(
            f"column {roles['boxes']!r} holds boxes, which do not state their format; pass "
            f"tp.Table(table, box_format=...) with one of {some(FORMATS, 20)}"
        )
    first_with: dict[str, int] = {}
    for index, path in enumerate(listing.paths):
        if first_with.setdefault(path, index) != index:
            raise DataError(
                f"{listing.row(index)} repeats the image {path}, so each record would lack some of its objects; list "
                "them all in one row, or import a table with a row for each box"
            )
    box_format = check_format("box_format", table.box_format) if "boxes" in roles else None
    names = None if table.keypoint_names is None else list(map(str, table.keypoint_names))
    reader = objects.ObjectReader(columns, roles, box_format, len(names) if names else None)
    labels = listing.labels
    are_classes = labels is not None and labels.dtype.kind == "i" and labels.min() >= 0
    listing.shapes, listing.relative = [], bool(box_format and box_format.relative)
    for index, row in enumerate(kept):
        try:
            listing.shapes.append(reader.read(row, int(labels[index]) if labels is not None and are_classes else 0))
        except ValueError as error:
            raise ValueError(f"{listing.row(index)}: {error}") from None
    objects.check_units([shape for shapes in listing.shapes for shape in shapes], listing.relative, roles)
    if reader.keypoint_count:
        listing.schema_entries["keypoints"] = describe_keypoints(names or list(map(str, range(reader.keypoint_count))))


def _refuse_unnamed_images(listing: FullListing) -> None:
    """An array of the image's own size lies on it, and would be left behind by a flip or a crop."""
    if isinstance(first := listing.images[0], np.ndarray):
        for name, values in listing.columns.items():
            if values.shape[1:3] == first.shape[:2]:
                raise ValueError(_unnamed(name))


def _unnamed(column: str) -> str:
    return (
        f"column {column!r} holds images, which would not move with the table's own; pass "
        f"tp.Table(table, mask={column!r}) or tp.Table(table, target={column!r}), name it in that class's roles, or "
        "leave the column out"
    )
