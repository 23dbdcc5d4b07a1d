"""The commands that load TensorFlow."""

from typing import Any

from tfpicpac import _machine
from tfpicpac._base.command_line import ended_by_signals
from tfpicpac._commands import declaring as shared
from tfpicpac._commands.declaring import argument, command, flag, integer, print_result, transform_list
from tfpicpac._commands.service import serve
from tfpicpac.transforms._parsing import parse_transforms


@command(
    "demo",
    "photos/",
    argument("source", help="a folder of class folders, or a CSV (default: generated shapes)", nargs="?"),
    shared.SPLIT,
    integer("--steps", "batches to train on", 300),
    argument("--picture", "PNG", "the picture to make or replace (default: %(default)s)", default="tfpicpac-demo.png"),
)
def demo(**arguments: Any) -> None:
    """Import images, train a small classifier briefly, and save a picture of a batch."""
    from tfpicpac._commands.demo import run

    run(**arguments)


@command(
    "bench",
    'photos.db --transforms "Resize(short_side=256), CenterCrop(224)"',
    argument("source", help="a database, a folder of images, a quoted pattern or a CSV"),
    transform_list("as in Python (default: %(default)s)", "RandomResizedCrop(224), RandomFlip()"),
    shared.SPLIT,
    integer("--batch-size", "images in a batch", 64),
    argument("--dtype", help="of the batches (default: %(default)s)", default="float32"),
    flag("--cache", "keep decoded images in memory"),
    integer("--threads", "batches made at once, by default one for each core", _machine.cores()),
    argument("--seconds", "N", "about how long to measure (default: %(default)s)", type=float, default=10),
    shared.JSON,
)
@ended_by_signals()
def bench(source: str, transforms: str, as_json: bool, **options: Any) -> None:
    """Time your images and transforms beside plain tf.data, and see where the time goes and what would help."""
    steps = parse_transforms(transforms)  # a mistake is reported before TensorFlow loads
    from tfpicpac._commands.bench import measure, report

    summary = report.summarize(measure.measure(source, steps, **options))
    print_result(summary, report.describe(summary), as_json)


@command(
    "service",
    "worker --dispatcher 10.0.0.1:5050 --listen-on-all-interfaces",
    argument("role", choices=("dispatcher", "worker")),
    argument("--port", "N", "default: any free one", type=int, default=0),
    argument("--dispatcher", "HOST:PORT", "for a worker: where the dispatcher is"),
    argument("--address", "HOST:PORT", "for a worker: where clients reach it (default: localhost)"),
    argument("--work-dir", "FOLDER", "for the dispatcher: keeps its state there, to survive a restart"),
    flag("--listen-on-all-interfaces", "required: accept that anyone who can reach the port can run code here"),
)
@ended_by_signals()
def service(**arguments: Any) -> None:
    """Run a tf.data service dispatcher or worker. It listens on every interface, without authentication."""
    serve(**arguments)
