"""What the commands `show`, `stats` and `duplicates` do."""

import json
import os
from collections.abc import Sequence
from typing import Any

from PIL import Image

from tfpicpac._database import Database
from tfpicpac._destination import Draft, check_destination
from tfpicpac._looking.drawing import OVERLAYS, Layout, sheet
from tfpicpac._looking.records import Viewer
from tfpicpac._terminal import counted, printable
from tfpicpac.transforms._parsing import parse_transforms

_PAIRS_DRAWN = 24


def show(
    database: str, picture: str, records: Any, transforms: str, hide: Sequence[str], overwrite: bool, **options: Any
) -> None:
    path, steps = _check_picture(picture, overwrite, database), parse_transforms(transforms)
    overlays = [name for name in OVERLAYS if name not in hide]
    _save(Database(database).show(records, steps, overlays=overlays, **options), path, overwrite)


def statistics(database: str, sample: int | None, picture: str | None, overwrite: bool, as_json: bool) -> None:
    path = picture and _check_picture(picture, overwrite, database)
    if path:
        import tfpicpac._looking.plots  # noqa: F401  # fails before the long part, if matplotlib is missing
    found = Database(database).statistics(sample)
    print(json.dumps(found._json(), indent=2) if as_json else found)
    if path:
        _save(found.plot(), path, overwrite)


def duplicates(
    database: str, other: str | None, similar: bool, picture: str | None, overwrite: bool, as_json: bool
) -> None:
    path = picture and _check_picture(picture, overwrite, database, other or database)
    sides = Database(database), Database(other or database)
    pairs = sides[0].duplicates(sides[1] if other else None, similar=similar)
    rows = [[{"position": p, "filename": db[p].filename} for db, p in zip(sides, pair, strict=True)] for pair in pairs]
    if as_json:
        print(json.dumps([{"record": record, "repeats": original} for record, original in rows], indent=2))
    else:
        for row in rows:
            print(printable("  repeats  ".join(f"#{one['position']} {one['filename'] or ''}".rstrip() for one in row)))
        print(f"{counted(len(pairs), 'duplicate')} among {counted(len(sides[0]), 'record')}")
    if path and pairs:
        layout = Layout(1, 6, 160, OVERLAYS)
        viewers = [Viewer(db, (), layout.size) for db in sides]
        scenes = [viewer.scenes(p)[0] for pair in pairs[:_PAIRS_DRAWN] for viewer, p in zip(viewers, pair, strict=True)]
        _save(sheet(scenes, layout), path, overwrite)


def _check_picture(picture: str, overwrite: bool, *inputs: str) -> str:
    if not picture.lower().endswith(".png"):
        raise ValueError(f"the picture's name must end in .png, but is {picture}")
    if os.path.exists(picture) and any(os.path.samefile(picture, path) for path in inputs):
        raise ValueError(f"{picture} is the database itself; choose another name for the picture")
    return check_destination(picture, overwrite)


def _save(picture: Image.Image, path: str, overwrite: bool) -> None:
    draft = Draft(path, overwrite)
    try:
        picture.save(draft.path, "PNG")
        draft.publish()
    finally:
        draft.discard()
