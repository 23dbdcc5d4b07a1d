"""The commands that draw and measure a database."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import tfpicpac as tp
from tfpicpac._base.destination import check_destination, drafted
from tfpicpac._base.terminal import counted, printable
from tfpicpac._commands import declaring as shared
from tfpicpac._commands.declaring import Argument, argument, command, flag, integer, print_result, transform_list
from tfpicpac._looking import OVERLAYS
from tfpicpac.transforms._parsing import parse_transforms

if TYPE_CHECKING:
    from PIL import Image

_PAIRS_DRAWN = 24


@command(
    "show",
    'photos.db batch.png --records 7 --transforms "RandomResizedCrop(224), RandomFlip()"',
    shared.DATABASE,
    argument("picture", help="the PNG to make"),
    integer("--records", "positions; one alone is drawn under many augmentations", nargs="+"),
    transform_list("as in Python, with commas between them"),
    integer("--count", "how many images", 24),
    integer("--columns", "default: as many as fit 1000 pixels"),
    integer("--size", "each image's longer side", 240),
    argument("--hide", help="labels to leave out", nargs="+", default=(), choices=OVERLAYS),
    integer("--seed", "for the transforms' draws", 0),
    shared.OVERWRITE,
)
def show(
    database: str,
    picture: str,
    records: list[int] | None,
    transforms: str,
    hide: Sequence[str],
    overwrite: bool,
    **options: Any,
) -> None:
    """Draw records with their labels, as stored or augmented."""
    opened, steps = tp.Database(database), parse_transforms(transforms)
    path = _check_picture(picture, overwrite, opened)
    overlays = [name for name in OVERLAYS if name not in hide]
    _save(opened.show(records, steps, overlays=overlays, **options), path, overwrite)


@command(
    "stats",
    "photos.db --picture stats.png",
    shared.DATABASE,
    integer("--sample", "records to decode", 1000),
    Argument("--all", {"dest": "sample", "action": "store_const", "const": None, "help": "decode every record"}),
    argument("--picture", "PNG", "draw charts too, which needs matplotlib"),
    shared.OVERWRITE,
    shared.JSON,
)
def stats(database: str, sample: int | None, picture: str | None, overwrite: bool, as_json: bool) -> None:
    """Measure classes, image and box sizes, and each channel's mean and deviation."""
    opened = tp.Database(database)
    path = picture and _check_picture(picture, overwrite, opened)
    if path:
        import tfpicpac._looking.plots  # noqa: F401  # fails before the long part, if matplotlib is missing
    found = opened.statistics(sample)
    print_result(found._json(), found, as_json)
    if path:
        _save(found.plot(), path, overwrite)


@command(
    "duplicates",
    "test.db train.db --similar",
    shared.DATABASE,
    argument("other", help="look for the first database's images in this one", nargs="?"),
    flag("--similar", "also find resized and re-encoded copies"),
    argument("--picture", "PNG", "draw the first pairs, if there are any"),
    shared.OVERWRITE,
    shared.JSON,
)
def duplicates(
    database: str, other: str | None, similar: bool, picture: str | None, overwrite: bool, as_json: bool
) -> None:
    """List images that repeat within a database, or between two."""
    from tfpicpac._looking.records import show_pairs  # only now, since it loads OpenCV

    first = tp.Database(database)
    sides = first, first if other is None else tp.Database(other)
    path = picture and _check_picture(picture, overwrite, *sides)
    pairs = first.duplicates(None if other is None else sides[1], similar=similar)
    rows = [[{"position": p, "filename": db[p].filename} for db, p in zip(sides, pair, strict=True)] for pair in pairs]
    lines = ["  repeats  ".join(f"#{one['position']} {one['filename'] or ''}".rstrip() for one in row) for row in rows]
    lines.append(f"{counted(len(pairs), 'duplicate')} among {counted(len(first), 'record')}")
    values = {"records": len(first), "duplicates": [{"record": record, "repeats": source} for record, source in rows]}
    print_result(values, "\n".join(map(printable, lines)), as_json)
    if path and pairs:
        _save(show_pairs([side._store for side in sides], pairs[:_PAIRS_DRAWN]), path, overwrite)


@command(
    "explore",
    "photos.db --port 8000",
    shared.DATABASE,
    argument("--port", "N", "default: any free one", type=int, default=0),
    transform_list("what a record's page previews at first"),
)
def explore(database: str, transforms: str, port: int) -> None:
    """Browse a database in a local web page. It needs Flask."""
    tp.explore(database, parse_transforms(transforms), port=port)


def _check_picture(picture: str, overwrite: bool, *inputs: tp.Database) -> str:
    if not picture.lower().endswith(".png"):
        raise ValueError(f"the picture's name must end in .png, but is {picture}")
    path = check_destination(picture, overwrite, inputs=[database.path for database in inputs])
    for database in inputs:
        database._store.refuse_linked(path)
    return path


def _save(picture: "Image.Image", path: str, overwrite: bool) -> None:
    with drafted(path, overwrite) as draft:
        picture.save(draft, "PNG")
