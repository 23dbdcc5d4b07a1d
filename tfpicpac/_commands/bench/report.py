"""What was measured, and what would help, for people and as JSON."""

from __future__ import annotations

import math
import statistics
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tqdm import tqdm

from tfpicpac import _machine
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import counted
from tfpicpac._records.fast import SLOW_KINDS, SLOW_SHARE
from tfpicpac._records.source_spec import INDEX_MEMORY

if TYPE_CHECKING:
    from tfpicpac._commands.bench.measure import Result

_PAGE_CACHE_BYTES_PER_MS = 1.5e6  # reading this fast is only copying
_NOTES = {"colour": "and writing the batch", "other": "headers and random draws"}


def summarize(result: Result) -> Json:
    survey = result.survey
    return {
        "records": survey.total,
        "sampled": {
            "formats": dict(survey.formats),
            "mean_bytes": sum(map(len, survey.images)) // len(survey.images),
            "median_short_side": statistics.median_low(survey.short_sides),
        },
        "batch_shape": list(result.shape),
        "dtype": result.dtype,
        "threads": result.threads,
        "images_per_second": result.rate,
        "stage_ms": result.stage_ms,
        "tf_data_images_per_second": result.plain_rate,
        "tf_data_left_out": result.plain_lacks,
        "advice": list(advise(result)),
    }


def describe(summary: Json) -> str:
    sampled, rate, plain_rate = summary["sampled"], summary["images_per_second"], summary["tf_data_images_per_second"]
    lines = [
        f"{counted(summary['records'], 'image')}: {', '.join(sampled['formats'])}, about "
        f"{_size(sampled['mean_bytes'])} each, with a short side of about {sampled['median_short_side']:,}",
        f"Batches of {'x'.join(map(str, summary['batch_shape']))} {summary['dtype']}, "
        f"on {counted(summary['threads'], 'thread')}",
        "",
        f"  tfpicpac      {rate:9,.0f} images/s"
        + (f"  {rate / plain_rate:.1f} times plain tf.data" if plain_rate else ""),
    ]
    if plain_rate:
        lacks = ", ".join(["antialiasing", *summary["tf_data_left_out"]])
        lines.append(f"  plain tf.data {plain_rate:9,.0f} images/s  from memory, and without {lacks}")
    else:
        lines.append("  plain tf.data cannot decode these images")
    lines += ["", "Each image takes one thread:"]
    total = sum(summary["stage_ms"].values())
    for stage, ms in summary["stage_ms"].items():
        bar = "#" * round(30 * ms / total)
        lines.append(f"  {stage:9}{ms:9.3f} ms {ms / total:4.0%}  {bar:30} {_NOTES.get(stage, '')}".rstrip())
    lines += ["", "What would help:"]
    advice = summary["advice"] or ["Nothing stands out. If training waits for batches, give it more cores."]
    lines += [textwrap.fill(text, 100, initial_indent="  - ", subsequent_indent="    ") for text in advice]
    return "\n".join(lines)


def advise(result: Result) -> Iterator[str]:
    total = sum(result.stage_ms.values())
    share = {stage: ms / total for stage, ms in result.stage_ms.items()}
    if share["read"] > 0.25:
        yield from _for_reading(result)
    if share["decode"] > 0.35:
        yield from _for_decoding(result, share["decode"])
    if share["colour"] > 0.3 and result.dtype == "float32":
        yield 'Pass dtype="uint8" and normalise in the model: a quarter of the bytes to write, and to copy to a GPU.'
    busy = result.rate * total / 1000 / result.threads
    if busy < 0.7 and total * result.shape[0] < 5:
        yield f"Use larger batches. These are so quick that {1 - busy:.0%} of the time passes between them."
    if result.threads < (cores := _machine.cores()):
        yield f"Use more threads: there are {cores} cores."


def _for_reading(result: Result) -> Iterator[str]:
    survey = result.survey
    stored = survey.in_all(sum(map(len, survey.images)))
    if not survey.database:
        yield "Import the files with `tfpicpac import`: one database is quicker to read than many files."
    elif stored / survey.total / result.stage_ms["read"] < _PAGE_CACHE_BYTES_PER_MS:
        yield f"Reading is slow. Keep the database on an SSD, or leave {_size(stored)} of memory for the page cache."


def _for_decoding(result: Result, share: float) -> Iterator[str]:
    survey = result.survey
    sampled = len(survey.images)
    if survey.missing_index_bytes:
        indexes = survey.in_all(survey.missing_index_bytes)
        command = "`tfpicpac index`" if survey.database else "`tfpicpac import`"
        if indexes > INDEX_MEMORY:
            more = f"index_memory={math.ceil(indexes * 1.2e-6)}e6"
            yield f"Store seek indexes with {command}, or pass {more} to keep them all after the first epoch."
        else:
            yield f"Store seek indexes with {command}. Without them, each run builds them in its first epoch."
    if survey.slow > sampled * SLOW_SHARE:
        yield (
            f"{survey.slow / sampled:.0%} of the images are {SLOW_KINDS}, which are slow to crop. "
            f"`tfpicpac {'convert' if survey.database else 'import'} --encoding fast` stores them without loss."
        )
    enough = 2 * max(result.shape[1:3])
    if statistics.median_low(survey.short_sides) > 1.5 * enough:
        yield f"The images are far larger than the output. Try `tfpicpac import --short-side {enough}`."
    decoded, memory = survey.in_all(survey.decoded_bytes), _machine.memory()
    if not result.cached and decoded < memory / 4:
        yield (
            f"Pass cache=True. It needs about {_size(decoded)}, and makes epochs after the first "
            f"up to {1 / max(1 - share, 0.01):.1f} times as fast."
        )


def _size(count: float) -> str:
    return tqdm.format_sizeof(count, "B")
