"""A fast image input pipeline for TensorFlow and Keras."""

from tfpicpac._errors import DataError

__all__ = ["DataError"]
