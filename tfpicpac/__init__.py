"""A fast image input pipeline for TensorFlow and Keras."""

import lazy_loader

from tfpicpac import _registration

__version__ = "0.1.0"

# __init__.pyi lists the public names. Each is loaded on first use, since TensorFlow takes seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_registration.register_with_frameworks()
