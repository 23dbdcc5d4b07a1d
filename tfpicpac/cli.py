"""The `tfpicpac` command. Each command is a function that declares its arguments, and one that runs it."""

import argparse
import functools
import json
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from typing import Any, NoReturn

from tfpicpac import _checking, _info
from tfpicpac._database import MAX_PIXELS, MAX_RECORD_BYTES, Database
from tfpicpac._errors import DataError
from tfpicpac._importers import FORMATS, import_data
from tfpicpac._importers.convert import ENCODINGS
from tfpicpac._importers.orientation import ORIENTATIONS
from tfpicpac._seek_index import add_seek_index
from tfpicpac._terminal import comma_separated, counted, printable
from tfpicpac.tools import _cli as tool_commands
from tfpicpac.transforms._parsing import parse_transforms

__all__ = ["main"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def _add_command(commands: Any, name: str, run: Callable[..., None], example: str) -> argparse.ArgumentParser:
    """`run` gets the arguments as keywords, and its docstring is the help."""
    parser = commands.add_parser(
        name,
        help=run.__doc__,
        description=run.__doc__,
        epilog=f"example:\n  tfpicpac {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    return parser


def _declare_import(commands: Any) -> None:
    add = _add_command(commands, "import", _import, "photos/ photos.db --short-side 256").add_argument
    add(
        "source",
        help="a labelling tool's export, a folder of class folders, a zip or tar, a quoted pattern, a list or a CSV",
    )
    add("destination", help="the database to make")
    add("--format", choices=sorted(FORMATS), help="detected by default")
    add("--split", metavar="NAME", help="take one split, such as train")
    add("--classes", metavar="A,B,...", type=comma_separated, help="class names in label order (default: sorted)")
    add("--image-column", metavar="NAME", help="the column of paths")
    add("--label-column", metavar="NAME", help="the column of labels")
    add("--root", metavar="FOLDER", help="where the images are, if not beside their labels")
    add("--masks", metavar="FOLDER", help="the masks of the images in the source")
    add("--targets", metavar="FOLDER", help="the target images of those in the source")
    add("--mask-values", metavar="FILE", help="lines that name the masks' colours or values, such as: road 128 64 128")
    add("--orientation", choices=ORIENTATIONS, help="what the labels were drawn on, where EXIF turns an image")
    add("--short-side", metavar="N", type=int, help="shrink, so that the shorter side is at most N pixels")
    add("--long-side", metavar="N", type=int, help="shrink, so that the longer side is at most N pixels")
    add("--encoding", choices=ENCODINGS, help="default: keep JPEG and PNG, and store others losslessly")
    add("--quality", metavar="N", type=int, help="1 to 100, for new JPEGs (default: 90)")
    add("--baseline-jpeg", action="store_true", help="rewrite progressive JPEGs without loss, to load faster")
    add("--max-file-bytes", metavar="N", type=float, help="split into files of this size, such as 2e9")
    add("--strict", action="store_true", help="fail rather than skip an image, or mend or drop a label")
    add("--overwrite", action="store_true", help="replace the destination if it exists")
    add("--workers", metavar="N", type=int, help="threads (default: one for each processor, up to 16)")
    add("--max-pixels", metavar="N", type=int, default=MAX_PIXELS, help="skip larger images (default: %(default)s)")
    add("--max-record-bytes", metavar="N", type=int, default=MAX_RECORD_BYTES, help="likewise (default: %(default)s)")
    add("--json", dest="as_json", action="store_true", help="print the report as JSON")


def _import(as_json: bool, **arguments: Any) -> None:
    """Make a database from images and their labels."""
    report = import_data(**arguments)
    lists = ("skipped", "label_problems", "passed_over")
    files = {name: [file._asdict() for file in getattr(report, name)] for name in lists}
    print(json.dumps(vars(report) | files, indent=2) if as_json else report)


def _declare_info(commands: Any) -> None:
    add = _add_command(commands, "info", _summarize, "photos.db").add_argument
    add("database")
    add("--json", dest="as_json", action="store_true", help="print JSON")


def _summarize(database: str, as_json: bool) -> None:
    """Summarise a database: its classes, columns and images."""
    summary = _info.summarize(Database(database))
    print(json.dumps(summary, indent=2) if as_json else _info.describe(summary))


def _declare_bench(commands: Any) -> None:
    example = 'photos.db --transforms "Resize(short_side=256), CenterCrop(224)"'
    add = _add_command(commands, "bench", _bench, example).add_argument
    add("source", help="a database, a folder of images, a quoted pattern or a CSV")
    train = "RandomResizedCrop(224), RandomFlip()"
    add("--transforms", metavar="CALLS", default=train, help="as in Python (default: %(default)s)")
    add("--split", metavar="NAME", help="take one split, such as train")
    add("--batch-size", metavar="N", type=int, default=64, help="default: %(default)s")
    add("--dtype", default="float32", help="default: %(default)s")
    add("--cache", action="store_true", help="keep decoded images in memory")
    add("--threads", metavar="N", type=int, default=len(os.sched_getaffinity(0)), help="default: one for each core")
    add("--seconds", metavar="N", type=float, default=10, help="about how long to measure (default: %(default)s)")
    add("--json", dest="as_json", action="store_true", help="print JSON")


def _bench(source: str, transforms: str, as_json: bool, **options: Any) -> None:
    """Time your images and transforms beside plain tf.data, and see where the time goes and what would help."""
    from tfpicpac._bench import report

    steps = parse_transforms(transforms)
    from tfpicpac._bench.measure import measure  # loads TensorFlow, so a mistake above is reported first

    summary = report.summarize(measure(source, steps, **options))
    print(json.dumps(summary, indent=2) if as_json else report.describe(summary))


def _declare_check(commands: Any) -> None:
    add = _add_command(commands, "check", _check, "photos.db").add_argument
    add("path", metavar="database")
    add("--max-pixels", metavar="N", type=int, default=MAX_PIXELS, help="a larger image is a fault")
    add("--max-record-bytes", metavar="N", type=int, default=MAX_RECORD_BYTES, help="likewise")
    add("--json", dest="as_json", action="store_true", help="print the report as JSON")


def _check(as_json: bool, **arguments: Any) -> None:
    """Verify a database's structure, checksums and images. Exits with 1 if there is a fault."""
    report = _checking.check(**arguments)
    _print_faults(report, as_json)
    if report.faults:
        raise DataError(f"{report.path} has {counted(len(report.faults), 'fault')}")


def _declare_repair(commands: Any) -> None:
    add = _add_command(commands, "repair", _repair, "damaged.db saved.db").add_argument
    add("path", metavar="damaged", help="it is only read")
    add("destination", help="the database to make")
    add("--overwrite", action="store_true", help="replace the destination if it exists")
    add("--json", dest="as_json", action="store_true", help="print the report as JSON")


def _repair(as_json: bool, **arguments: Any) -> None:
    """Save every intact record of a damaged database to a new one, and say what was lost."""
    _print_faults(_checking.repair(**arguments), as_json)


def _print_faults(report: _checking.CheckReport, as_json: bool) -> None:
    faults = {"faults": [fault._asdict() for fault in report.faults]}
    print(json.dumps(vars(report) | faults, indent=2) if as_json else report)


def _declare_show(commands: Any) -> None:
    example = 'photos.db batch.png --records 7 --transforms "RandomResizedCrop(224), RandomFlip()"'
    add = _add_command(commands, "show", _show, example).add_argument
    add("database")
    add("picture", help="the PNG to make")
    add("--records", metavar="N", type=int, nargs="+", help="positions; one alone is drawn under many augmentations")
    add("--transforms", metavar="CALLS", default="", help="as in Python, with commas between them")
    add("--count", metavar="N", type=int, default=24, help="how many images (default: %(default)s)")
    add("--columns", metavar="N", type=int, help="default: as many as fit 1000 pixels")
    add("--size", metavar="N", type=int, default=240, help="each image's longer side (default: %(default)s)")
    add("--hide", nargs="+", default=(), choices=("boxes", "masks", "keypoints", "names"), help="labels to leave out")
    add("--seed", metavar="N", type=int, default=0, help="for the transforms' draws")
    add("--overwrite", action="store_true", help="replace the picture if it exists")


def _show(**arguments: Any) -> None:
    """Draw records with their labels, as stored or augmented."""
    from tfpicpac._looking.commands import show

    show(**arguments)


def _declare_stats(commands: Any) -> None:
    add = _add_command(commands, "stats", _stats, "photos.db --picture stats.png").add_argument
    add("database")
    add("--sample", metavar="N", type=int, default=1000, help="records to decode (default: %(default)s)")
    add("--all", dest="sample", action="store_const", const=None, help="decode every record")
    add("--picture", metavar="PNG", help="draw charts too, which needs matplotlib")
    add("--overwrite", action="store_true", help="replace the picture if it exists")
    add("--json", dest="as_json", action="store_true", help="print JSON")


def _stats(**arguments: Any) -> None:
    """Measure classes, image and box sizes, and each channel's mean and deviation."""
    from tfpicpac._looking.commands import statistics

    statistics(**arguments)


def _declare_duplicates(commands: Any) -> None:
    add = _add_command(commands, "duplicates", _duplicates, "test.db train.db --similar").add_argument
    add("database")
    add("other", nargs="?", help="look for the first database's images in this one")
    add("--similar", action="store_true", help="also find resized and re-encoded copies")
    add("--picture", metavar="PNG", help="draw the first pairs, if there are any")
    add("--overwrite", action="store_true", help="replace the picture if it exists")
    add("--json", dest="as_json", action="store_true", help="print JSON")


def _duplicates(**arguments: Any) -> None:
    """List images that repeat within a database, or between two."""
    from tfpicpac._looking.commands import duplicates

    duplicates(**arguments)


def _declare_explore(commands: Any) -> None:
    add = _add_command(commands, "explore", _explore, "photos.db --port 8000").add_argument
    add("database")
    add("--port", metavar="N", type=int, default=0, help="default: any free one")
    add("--transforms", metavar="CALLS", default="", help="what a record's page previews at first")


def _explore(database: str, transforms: str, port: int) -> None:
    """Browse a database in a local web page. It needs Flask."""
    from tfpicpac._explore import explore

    explore(database, parse_transforms(transforms), port=port)


def _declare_index(commands: Any) -> None:
    add = _add_command(commands, "index", _index, "picpac.db").add_argument
    add("database", help="is replaced, once its indexed copy is complete")
    add("destination", nargs="?", help="write the copy here instead")
    add("--workers", metavar="N", type=int, help="threads (default: one for each processor, up to 16)")


def _index(database: str, destination: str | None, workers: int | None) -> None:
    """Add JPEG seek indexes to a database that lacks them, such as PicPac's. They make crops load faster."""
    added = add_seek_index(database, destination, workers=workers)
    if added or destination is not None:
        print(printable(f"Added a seek index to {counted(added, 'record')} in {destination or database}"))
    else:
        print(printable(f"Left {database} as it is: every image that can have a seek index has one"))


def _declare_demo(commands: Any) -> None:
    add = _add_command(commands, "demo", _demo, "photos/").add_argument
    add("source", nargs="?", help="a folder of class folders, or a CSV (default: generated shapes)")
    add("--split", metavar="NAME", help="take one split, such as train")
    add("--steps", metavar="N", type=int, default=300, help="batches to train on (default: %(default)s)")
    add("--picture", metavar="PNG", default="tfpicpac-demo.png", help="where to draw a batch (default: %(default)s)")


def _demo(**arguments: Any) -> None:
    """Import images, train a small classifier briefly, and save a picture of a batch."""
    from tfpicpac._demo import run

    run(**arguments)


def _declare_service(commands: Any) -> None:
    add = _add_command(commands, "service", _serve, "worker --dispatcher 10.0.0.1:5050").add_argument
    add("role", choices=("dispatcher", "worker"))
    add("--port", metavar="N", type=int, default=0, help="default: any free one")
    add("--dispatcher", metavar="HOST:PORT", help="for a worker: where the dispatcher is")
    add("--address", metavar="HOST:PORT", help="for a worker: where clients reach it (default: localhost)")
    add("--work-dir", metavar="FOLDER", help="for the dispatcher: keeps its state there, to survive a restart")


def _serve(**arguments: Any) -> None:
    """Run a tf.data service dispatcher or worker. It listens on every interface, without authentication."""
    from tfpicpac._service import serve

    serve(**arguments)


def _declare_tools(commands: Any) -> None:
    tool_commands.declare(functools.partial(_add_command, commands))


_COMMANDS = (
    _declare_demo,
    _declare_import,
    _declare_info,
    _declare_show,
    _declare_stats,
    _declare_duplicates,
    _declare_explore,
    _declare_check,
    _declare_repair,
    _declare_index,
    _declare_tools,
    _declare_bench,
    _declare_service,
)


def _version() -> str:
    try:
        return metadata.version("tfpicpac")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _complain(kind: str, message: object) -> None:
    print(f"tfpicpac: {kind}: {printable(str(message))}", file=sys.stderr)


@contextmanager
def _as_a_command() -> Iterator[None]:
    """Warnings are one line, and SIGTERM unwinds as Ctrl-C does, so that unfinished files are removed."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM)) if in_main_thread else None
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            yield
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    parser = _Parser(prog="tfpicpac", description="Make and inspect image databases for TensorFlow and Keras.")
    parser.add_argument("--version", action="version", version=f"tfpicpac {_version()}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for declare in _COMMANDS:
        declare(commands)
    return _run(vars(parser.parse_args(argv)))


def _run(arguments: dict[str, Any]) -> int:
    """Calls `arguments["run"]` with the others, and turns what it raises into a message and an exit status."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _as_a_command():
            arguments.pop("run")(**arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ValueError, OSError, MemoryError, ImportError) as error:
        _complain("error", str(error) or "out of memory")
        return 1
    except KeyboardInterrupt:
        _complain("error", "interrupted")
        return 128 + signal.SIGINT
    return 0
