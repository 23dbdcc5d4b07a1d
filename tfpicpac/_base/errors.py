"""The package's own exception, where it arose, and warnings."""

import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class DataError(ValueError):
    """A file, record or image is damaged, unsupported or past a limit."""


class LinkedFileNotFoundError(FileNotFoundError):
    """The file that a linked record points into is gone. The database is not damaged."""


class MissingLinkError(DataError, LinkedFileNotFoundError):
    """The same to whoever looks at records, for whom that one is a bad record."""


@contextmanager
def located(place: str | None) -> Iterator[None]:
    """Puts `place`, if there is one, in front of the message of an error about data."""
    try:
        yield
    except (DataError, OSError) as error:
        if not place:
            raise
        raise type(error)(f"{place}: {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports a package that only some users need."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(f"this needs {package}, of the extra {extra!r}; run: pip install {package}") from error


def warn(message: str) -> None:
    """Warns at the line that called into the package, however deep in it the cause was found."""
    frame, level, outermost = sys._getframe(), 1, 1
    while frame.f_back:
        outermost = level if frame.f_code.co_filename.startswith(_PACKAGE) else outermost
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=outermost + 1)
