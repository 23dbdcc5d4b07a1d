"""Images that each have a second image: a mask, a target or a depth map."""

import os
from collections.abc import Callable, Sequence
from posixpath import dirname

from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._records.metadata import Schema
from tfpicpac._records.roles import TARGET
from tfpicpac._sources import roles
from tfpicpac._sources.exports import Export
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import NAME_ROOT
from tfpicpac._sources.reading import legends, sidecars
from tfpicpac._sources.reading.mask_coding import MaskCoding, coding_for, infer_coding
from tfpicpac._sources.reading.mask_sets import Paired, further_masks, separate_masks
from tfpicpac._sources.reading.model import Collection, Request, Sample
from tfpicpac._sources.reading.sidecars import Item
from tfpicpac._sources.resolving import list_images


def add_coding(
    collection: Collection,
    request: Request,
    paths: Sequence[str],
    names: list[str] | None,
    *,
    classes: list[str] | None = None,
    may_be_shades: bool = True,
) -> None:
    """`paths` are all the masks. `classes` orders a legend's names, and `names` are for masks without a legend."""
    given, export = request.mask_values, request.export
    if given is not None:
        coding = coding_for(legends.given_legend(given, export.text_encoding), classes, request.max_pixels)
        collection.inputs += [absolute(given)] if is_path(given) else []
    else:
        file = legends.find_legend(export.others(".txt", ".csv"))
        legend = legends.read_legend(export.path(file), export.text_encoding) if file else None
        coding = infer_coding(paths, legend, classes if legend else names, may_be_shades, request.max_pixels)
        collection.inputs += [export.path(file)] if file else []
        collection.notes += [f"The masks' classes are from {file}."] if file else []
    set_coding(collection, coding)


def set_coding(collection: Collection, coding: MaskCoding) -> None:
    collection.mask_coding = coding
    collection.notes += coding.notes
    if coding.names:
        collection.schema.other["mask_classes"] = coding.names


def read_pairs(
    request: Request, role: str, given: str | None, find: Callable[[Export], Paired]
) -> tuple[Collection, list[str]]:
    """The collection, and the paths of the masks or targets of all splits."""
    export, noun = request.export, "depth map" if role == "depth" else role
    if export.file:
        raise ValueError(f"images with {noun}s are read from a folder, but {export.source} is a file")
    folder, partners = (export.root, []) if given is None else list_images(given)
    pairs, matches, unused = find(export) if given is None else _pair_given(export, folder, partners)
    option = "images={'depth': FOLDER} (--image)" if role == "depth" else f"{role}s (--{role}s)"
    advice = f"give the images' folder as the source, and the other as {option}"
    items = [
        Item(image, name, fault=reason.replace(NAME_ROOT, advice))
        for name, (image, reason) in zip(pairs.partners, matches, strict=True)
    ]
    if not (paired := {item.image: item.file or "" for item in items if item.image}):
        example = f" ({pairs.images[0]!r} and {pairs.partners[0]!r}, for example)" if all(pairs) else ""
        raise DataError(f"no image in {export.root} has a {noun} of the same name{example}; {advice}")
    items += [Item(image, fault=f"it has no {noun}") for image in pairs.images if image not in paired]
    notes = []
    items = sidecars.in_listed_split(export, items, request.split, "Segmentation")
    samples, skipped = [], []
    for item in sorted(items, key=lambda item: item.name):
        if item.image and item.file:
            sample = Sample(os.path.join(export.root, item.image), item.image, item.image)
            if role == "mask":
                sample.mask = os.path.join(folder, item.file)
            else:
                sample.images[TARGET if role == "target" else role] = os.path.join(folder, item.file)
            samples.append(sample)
        else:
            skipped.append(Skipped(item.name, item.fault))
    if given is None and samples and dirname(image := samples[0].filename) != dirname(paired[image]):
        notes.append(f"Each image has a {noun}, as {image} has {paired[image]}.")
    collection = Collection(samples, len(samples), Schema(other={"labelled": False}), [], skipped, notes=notes)
    collection.passed_over = [Skipped(name, f"its image has another {noun}") for name in unused]
    return collection, [os.path.join(folder, name) for name in paired.values()]


def _pair_given(export: Export, folder: str, partners: list[str]) -> Paired:
    """The source may hold other masks too, which are no images unless the partners pair only with those."""
    taken = {os.path.join(folder, name) for name in partners}
    images = [name for name in export.images if os.path.join(export.root, name) not in taken]
    separated = separate_masks(export)
    taken.update(os.path.join(export.root, name) for name in further_masks(separated))
    photos = [name for name in separated.images if os.path.join(export.root, name) not in taken]
    choices = [roles.Pairs(names, partners) for names in ([photos, images] if photos != images else [images])]
    attempts = [Paired(pairs, pairs.match()) for pairs in choices]
    return max(attempts, key=lambda attempt: sum(match.image is not None for match in attempt.matches))
