"""A fast image input pipeline for TensorFlow and Keras."""

from tfpicpac._database import Database
from tfpicpac._errors import DataError
from tfpicpac._importers import import_data
from tfpicpac._writer import Writer

__all__ = ["DataError", "Database", "Writer", "import_data"]
