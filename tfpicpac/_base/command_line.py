"""What makes a function behave as a command: parsing, signals, messages and the exit status."""

import argparse
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from tfpicpac._base.terminal import printable


class Parser(argparse.ArgumentParser):
    """It takes no abbreviations, which a later option could make ambiguous."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def run(function: Callable[..., object], arguments: Mapping[str, object]) -> int:
    """Calls it, and turns what it raises into one line and an exit status.

    SIGTERM, and the SIGHUP of a closed terminal, unwind as Ctrl-C does, so that unfinished files are removed.
    """
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _handling(signal.SIGTERM, _exit), _handling(signal.SIGHUP, _exit), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            function(**arguments)
        sys.stdout.flush()
        return 0
    except BrokenPipeError:  # the reader has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ValueError, OSError, MemoryError, ImportError) as error:
        problem, status = str(error) or "out of memory", 1
    except KeyboardInterrupt:
        problem, status = "interrupted", 128 + signal.SIGINT
    _complain("error", problem)  # only now that the exception is gone, and with it any progress bar
    return status


@contextmanager
def ended_by_signals() -> Iterator[None]:
    """For a command that has nothing to tidy up. Python's handlers cannot run while TensorFlow blocks."""
    with ExitStack() as stack:
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            stack.enter_context(_handling(number, signal.SIG_DFL))
        yield


def _exit(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)


@contextmanager
def _handling(number: int, handler: Callable[[int, object], object] | signal.Handlers) -> Iterator[None]:
    """A signal that is ignored stays so, as Ctrl-C is in a script's background jobs."""
    before = signal.getsignal(number)
    if before in (None, signal.SIG_IGN) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def _complain(kind: str, message: object) -> None:
    print(f"tfpicpac: {kind}: {printable(str(message))}", file=sys.stderr)
