"""`tfpicpac bench`: how fast a user's own data loads, where the time goes, and what would help."""

from typing import Any

from tfpicpac import _machine
from tfpicpac._base.command_line import ended_by_signals
from tfpicpac._commands.declaring import JSON, SPLIT, argument, command, flag, integer, print_result, transform_list
from tfpicpac.transforms._parsing import parse_transforms


@command(
    "bench",
    'photos.db --transforms "Resize(short_side=256), CenterCrop(224)"',
    argument("source", help="a database, a folder of images, a quoted pattern or a CSV"),
    transform_list("as in Python (default: %(default)s)", "RandomResizedCrop(224), RandomFlip()"),
    SPLIT,
    integer("--batch-size", "images in a batch", 64),
    argument("--dtype", help="of the batches (default: %(default)s)", default="float32"),
    flag("--cache", "keep decoded images in memory"),
    integer("--threads", "batches made at once, by default one for each core", _machine.cores()),
    argument("--seconds", "N", "about how long to measure (default: %(default)s)", type=float, default=10),
    JSON,
)
@ended_by_signals()
def bench(source: str, transforms: str, as_json: bool, **options: Any) -> None:
    """Time your images and transforms beside plain tf.data, and see where the time goes and what would help."""
    steps = parse_transforms(transforms)  # a mistake is reported before TensorFlow loads
    from tfpicpac._commands.bench import measure, report

    summary = report.summarize(measure.measure(source, steps, **options))
    print_result(summary, report.describe(summary), as_json)
