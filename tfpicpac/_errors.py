"""The package's own exception, and its warnings."""

import os
import sys
import warnings

_PACKAGE = os.path.dirname(__file__) + os.sep


class DataError(ValueError):
    """A file, record or image is damaged, unsupported or past a limit."""


def warn(message: str) -> None:
    """Warns at the line that called into the package, however deep in it the cause was found."""
    frame, level, outermost = sys._getframe(), 1, 1
    while frame.f_back:
        outermost = level if frame.f_code.co_filename.startswith(_PACKAGE) else outermost
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=outermost + 1)
