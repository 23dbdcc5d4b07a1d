"""The `tfpicpac` command."""

import argparse
import sys
from collections.abc import Sequence

import tfpicpac
from tfpicpac._base import command_line
from tfpicpac._commands import bench, databases, demo, looking, service, tools

__all__ = ["main"]

_COMMANDS = (
    demo.demo,
    databases.import_,
    databases.info,
    looking.show,
    looking.stats,
    looking.duplicates,
    looking.explore,
    databases.check,
    databases.repair,
    databases.index,
    tools.merge,
    tools.filter,
    tools.split,
    tools.relabel,
    tools.convert,
    tools.crop,
    tools.export,
    bench.bench,
    service.service,
)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    words = sys.argv[1:] if argv is None else argv
    arguments = vars(_parser().parse_args(words or ["--help"]))
    return command_line.run(arguments.pop("run"), arguments)


def _parser() -> argparse.ArgumentParser:
    parser = command_line.Parser(
        prog="tfpicpac", description="Make and inspect image databases for TensorFlow and Keras."
    )
    parser.add_argument("--version", action="version", version=f"tfpicpac {tfpicpac.__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        own = choices.add_parser(
            command.name,
            help=command.run.__doc__,
            description=command.run.__doc__,
            epilog=f"example:\n  tfpicpac {command.name} {command.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        own.set_defaults(run=command.run)
        for name, options in command.arguments:
            own.add_argument(name, **options)
    return parser
