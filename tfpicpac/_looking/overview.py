"""A summary of a database that takes about as long for any size."""

from collections import Counter

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import class_table, counted, mask_table, printable
from tfpicpac._records.columns import Column
from tfpicpac._records.images import ANY_SIZE, upright_size
from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import Tally, count_classes

_SAMPLE = 100
_FROM_A_BUCKET = 16  # since each record comes with its block
_MAX_LISTED_LABELS = 30


def summarize(database: RecordStore) -> Json:
    """As JSON values, named as in an import's report. `images` describes an even sample of the records."""
    labels = database.labels()
    values, counts = np.unique(labels[np.isfinite(labels)], return_counts=True)
    count_of = dict(zip(values.tolist(), counts.tolist(), strict=True))
    tally = database.tally if database.summary else Tally()  # without a summary, it would take a full read
    images, objects, masks = count_classes(database.schema, count_of, tally)
    if tally.masks or tally.targets:
        count_of = count_of if database.schema.labelled else {}
    whole = all(value.is_integer() for value in count_of)
    return {
        "path": database.path,
        "bytes": database.file.file_size(),
        "linked": database.file.has_links(),
        "records": len(database),
        "class_counts": images,
        "object_counts": objects,
        "max_objects": tally.max_objects,
        "images_with_outlines": tally.outlines,
        "keypoint_names": database.schema.keypoint_names,
        "mask_counts": masks,
        "mask_classes": database.schema.mask_classes,
        "target_scales": dict(tally.target_scales),
        "roles": database.schema.roles,
        "label_counts": {int(value): count for value, count in count_of.items()} if whole else None,
        "label_range": [float(str(values[0])), float(str(values[-1]))] if count_of else None,
        "columns": {name: {"dtype": c.dtype, "shape": list(c.shape)} for name, c in database.schema.columns.items()},
        "images": _sample_images(database),
        "damage": database.damage or None,
    }


def _sample_images(database: RecordStore) -> Json:
    kinds: Counter[str] = Counter()
    sizes = []
    database.prefetch(positions := database.spread(_FROM_A_BUCKET if database.is_remote else _SAMPLE))
    for position in positions:
        try:
            image = database[position]._encoded
            info = _core.codecs.probe(image, max_pixels=ANY_SIZE)
        except DataError:
            kinds["unreadable"] += 1
            continue
        kinds[f"{info.format} {info.dtype} x{info.channels}"] += 1
        sizes.append(upright_size(image))
    widths, heights = ([min(side), max(side)] for side in zip(*sizes, strict=True)) if sizes else ([], [])
    return {"sampled": kinds.total(), "kinds": dict(kinds.most_common()), "heights": heights, "widths": widths}


def describe(summary: Json) -> str:
    lines = [f"{summary['path']}: {counted(summary['records'], 'record')}, {summary['bytes'] / 1e6:,.2f} MB"]
    if summary["linked"]:
        lines.append("It is linked: its images lie in other files.")
    if classes := summary["class_counts"]:
        lines += [counted(len(classes), "class") + ":", *class_table(classes, summary["object_counts"])]
    elif summary["label_counts"] and len(summary["label_counts"]) <= _MAX_LISTED_LABELS:
        lines.append("Labels: " + ", ".join(f"{label} ({n:,})" for label, n in summary["label_counts"].items()))
    elif summary["label_range"]:
        lines.append("Labels: from {:g} to {:g}".format(*summary["label_range"]))
    if summary["max_objects"]:
        outlined = summary["images_with_outlines"]
        outlines = f"; {counted(outlined, 'image')} with outlines" if outlined else ""
        lines.append(f"Objects: up to {summary['max_objects']:,} an image{outlines}")
    if summary["keypoint_names"]:
        lines.append("Keypoints: " + ", ".join(summary["keypoint_names"]))
    if summary["mask_counts"]:
        lines += ["Masks:", *mask_table(summary["mask_counts"], summary["mask_classes"])]
    if scales := summary["target_scales"]:
        lines.append("Targets: " + ", ".join(f"{n:,} at {scale}x" for scale, n in scales.items()))
    if roles := summary["roles"]:
        lines.append("Named images: " + ", ".join(f"{name} ({role})" for name, role in roles.items()))
    if columns := summary["columns"]:
        lines.append("Columns: " + ", ".join(f"{name} ({Column(**column)})" for name, column in columns.items()))
    images = summary["images"]
    if images["sampled"]:
        sample = f" (a sample of {images['sampled']})" if images["sampled"] < summary["records"] else ""
        lines.append(f"Images{sample}: " + ", ".join(f"{kind} ({n})" for kind, n in images["kinds"].items()))
    if images["heights"]:
        lines.append("  heights {} to {}, widths {} to {}".format(*images["heights"], *images["widths"]))
    return "\n".join(map(printable, lines))
