"""Keras layers that put the pipeline's work into a saved model.

This package may be imported while TensorFlow itself is still being imported (see tfpicpac._registration), so its
modules use nothing of TensorFlow until they are called.
"""

from tfpicpac._serving.detections import DecodeDetections
from tfpicpac._serving.preprocess import Preprocess

__all__ = ["DecodeDetections", "Preprocess"]
