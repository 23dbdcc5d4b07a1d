# The bindings in ops/python are private: the modules that call them declare the types that users see.
from typing import Any

def __getattr__(name: str) -> Any: ...
