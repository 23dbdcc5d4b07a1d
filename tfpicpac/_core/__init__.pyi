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
__all__: list[str] = ['SPEC_VERSION', 'allow_avx2', 'codecs', 'engine', 'jpeg', 'labels', 'loaders', 'nms', 'picpac', 'records', 'remote', 'retinanet', 'tables', 'targets', 'tiles', 'use_avx2']
def allow_avx2(arg0: bool) -> None:
    ...
def use_avx2() -> bool:
    ...
SPEC_VERSION: int = 2
