"""What to tell a user whose source has labels that were not used."""

import fnmatch
import os
from collections.abc import Sequence
from posixpath import dirname, splitext

from tfpicpac._sources import foreign
from tfpicpac._sources.accounting.label_files import TABLES, Finding
from tfpicpac._sources.accounting.taken import Taken
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats import all_formats
from tfpicpac._sources.json_lines import JSON_LINES
from tfpicpac._sources.listing import Listing, Options
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.resolving import resolve
from tfpicpac._sources.splits import shared_start


def for_labels(
    source: Export, place: Export, finding: Finding, format: Format | None, taken: Taken, way_out: str
) -> str:
    """`place` is the export that the files lie in, and `format` the one that recognises them."""
    path = place.path(finding.files[0])
    subject = f"{path} and the files like it look" if len(finding.files) > 1 else f"{path} looks"
    if finding.is_empty:
        return f"{path} is empty, so the images would have no labels; export the labels again. {way_out}"
    if format and foreign.identify(place, finding.files, foreign.mistaken_for(format.name)):
        format = None
    if format and place is source and taken.has_labels:
        step = f"To read these ({format.description}) instead, import with format={format.name!r} (--format)"
    elif format and finding.are_sidecars:
        step = f"To read these ({format.description}), import {place.folder!r} as the source"
    elif format:
        step = (
            f"To read these ({format.description}), import the file as the source, with root={source.root!r} (--root)"
        )
    elif known := foreign.identify(place, finding.files, (*foreign.LABELS, *foreign.OPAQUE)):
        step = f"It is {known[0].title}, which is not read; {known[0].advice}"
    elif finding.are_sidecars or not (step := _as_table(path, taken, source)):
        step = f"It is damaged, or in no known format; replace it with labels in one of {', '.join(all_formats())}"
    return f"{subject} like labels of the images, which would be lost. {step}. {way_out}"


def for_masks(source: Export, place: Export, pair: tuple[str, str], way_out: str) -> str:
    image, mask = pair
    own, theirs = (path.split("/")[:-1] for path in pair)
    if own == theirs:
        images, masks = source.source, os.path.join(place.root, _mask_pattern(image, mask))
    else:  # without the inner folders that both have, such as a video's
        shared = min(shared_start([own[::-1], theirs[::-1]]), len(own), len(theirs) - 1) if theirs else 0
        images, masks = (os.path.join(place.root, *parts[: len(parts) - shared]) for parts in (own, theirs))
        images = images if place is source and images.startswith(source.source) else source.source
    return (
        f"{os.path.join(place.root, mask)} looks like the mask of {image}, and would not be read as one. To read the "
        f"masks, import {images!r} as the source, with masks={masks!r} (--masks). {way_out}"
    )


def _mask_pattern(image: str, mask: str) -> str:
    return "*/" * mask.count("/") + "*" + mask.removeprefix(splitext(image)[0])


def _as_table(path: str, taken: Taken, source: Export) -> str:
    """How to read the file as a table with a row for each image, or "" if that does not find them.

    Only JSON Lines are surely meant as a table, so only their own faults are told.
    """
    if not path.lower().endswith((*TABLES, *JSON_LINES)):
        return ""
    for root in (None, os.path.commonpath(taken.folders), source.root):
        try:
            table = resolve(path, Options(None, None, None, root, None, source.text_encoding))
        except ValueError as error:
            if "(--split)" in str(error):
                return "To read it, give it as the source, with a split (--split)"
            return f"It cannot be read: {error}" if path.lower().endswith(JSON_LINES) else ""
        if isinstance(table, Listing) and any(map(os.path.isfile, table.paths[:100])):
            options = [f"root={root!r} (--root)"] if root else []
            if table.labels is None:
                options.append(f"its column of labels as label_column (--label-column), of {list(table.columns)[:20]}")
            return "To read it, give it as the source" + (f", with {' and '.join(options)}" if options else "")
    return ""


def import_as(format: Format, taken: Taken) -> str:
    what = f"only the labels that were found ({format.description})" if taken.has_labels else "the images alone"
    return f"To take {what}, pass format={format.name!r} (--format)"


def use_pattern(images: Sequence[str], masks: Sequence[str] = (), split: str | None = None) -> str:
    """How to give `tp.dataset` the images, and not the masks. All are absolute paths."""
    folders = [folder.split("/") for folder in {dirname(path) for path in images}]
    suffixes = {splitext(path)[1] for path in images}
    depths, shared = set(map(len, folders)), shared_start(folders)
    if len(depths) == 1:
        parts = [names[0] if len(set(names)) == 1 else "*" for names in zip(*folders, strict=True)]
    else:
        parts = [*folders[0][:shared], "**"]
    pattern = "/".join([*parts, "*" + (suffixes.pop() if len(suffixes) == 1 else "")])
    has_loose = len(depths) > 1 and shared in depths  # they would lie beside what a pattern takes for class folders
    if has_loose or fnmatch.filter(masks, pattern.replace("**/", "")):
        return "To take the images as they are, pass a list of their paths"
    return f"To take the images as they are, pass the pattern {pattern!r}{', and no split' if split else ''}"
