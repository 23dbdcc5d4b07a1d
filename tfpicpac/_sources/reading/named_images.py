"""The images that `import_data` is told to lay beside those of its source, whatever the source's format."""

import os
from collections.abc import Mapping

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._records.roles import MASK, TARGET, check_name, settle_roles
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.reading.model import NO_LABELS, Collection, Request
from tfpicpac._sources.resolving import list_images
from tfpicpac._sources.roles import Pairs


def check_folders(images: object) -> dict[str, str]:
    """Checks the argument `images`, and makes its paths absolute."""
    if not (images is None or (isinstance(images, Mapping) and all(map(is_path, images.values())))):
        check.refuse("images", 'a dict from names to folders or patterns, such as {"depth": "depth/"}', images)
    for name in images or ():
        check_name(name)
        if name in (MASK, TARGET):
            raise ValueError(f"give the folder of the {name} as {name.removeprefix('segmentation_')}=, not in images")
    return {name: absolute(path) for name, path in (images or {}).items()}


def add_named_images(collection: Collection, request: Request) -> None:
    """Adds those of `request.images` to the samples, and the roles of all to the schema."""
    known = collection.schema.roles
    if repeated := known.keys() & request.images.keys():
        raise ValueError(f"the source has images named {min(repeated)!r} already; leave them out of images")
    if roles := settle_roles([*known, *request.images], known | dict(request.roles)):
        collection.schema.other["roles"] = roles
    for name, path in request.images.items():
        _pair(collection, name, path)


def _pair(collection: Collection, name: str, path: str) -> None:
    folder, files = list_images(path)
    samples = list(collection.samples)
    paths = {os.path.join(folder, file) for file in files}
    if taken := next((sample for sample in samples if sample.path in paths), None):
        raise ValueError(
            f"{taken.path} is both an image of the source and one of {name!r}; give a source that has only the photos, "
            'such as their folder or a pattern like "*_rgb.png"'
        )
    if samples and name in samples[0].columns:
        raise ValueError(f"the source has a column {name!r}; give the images another name")
    file_of = dict(Pairs(list(dict.fromkeys(sample.filename for sample in samples)), files).found())
    if samples and not file_of:
        raise DataError(
            f"no image of the source has one of the same name at {path} ({samples[0].filename!r} and {files[0]!r}, for "
            "example); rename them, or list the pairs in a table and name its column in roles (--role)"
        )
    for sample in samples:
        if file := file_of.get(sample.filename):
            sample.images[name] = os.path.join(folder, file)
        else:
            collection.skipped.append(Skipped(sample.place, f"it has no {name}"))
    collection.samples = kept = [sample for sample in samples if name in sample.images]
    collection.count, collection.listing = len(kept), None
    collection.notes = [note for note in collection.notes if note != NO_LABELS]
