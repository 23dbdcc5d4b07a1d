from __future__ import annotations
from . import codecs
from . import engine
from . import jpeg
from . import labels
from . import loaders
from . import nms
from . import picpac
from . import records
from . import remote
from . import retinanet
from . import tables
from . import targets
from . import tiles
__all__: list[str] = ['SPEC_VERSION', 'codecs', 'engine', 'jpeg', 'labels', 'limit_simd_target', 'loaders', 'nms', 'picpac', 'records', 'remote', 'retinanet', 'simd_target', 'tables', 'targets', 'tiles']
def limit_simd_target(arg0: str) -> None:
    ...
def simd_target() -> str:
    ...
SPEC_VERSION: int = 2
