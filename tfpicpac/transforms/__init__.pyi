# ruff: noqa: F403
from ._base import Transform as Transform
from ._batching import *
from ._colour import *
from ._combinators import *
from ._erasing import *
from ._filters import *
from ._levels import *
from ._mixing import *
from ._object_crops import *
from ._policies import *
from ._sizing import *
from ._warping import *
