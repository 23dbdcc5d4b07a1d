"""Transforms that take each value to another by a curve. A level is 1/255 of white, at every depth."""

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Integers, Range, Size, Transform, varies


class Invert(Transform):
    """Takes each value from white, which gives the negative."""

    _moves = False
    _random = False
    _needs_levels = True
    _uses_white = True

    def __init__(self) -> None:
        super().__init__()


class Solarize(Transform):
    """Inverts the values of at least `threshold`: fixed or drawn from (low, high), in levels of 255 at every depth."""

    _moves = False
    _needs_levels = True
    _uses_white = True

    def __init__(self, threshold: Range = 128) -> None:
        levels = check.interval("threshold", threshold, 0, 256)
        if 0 < levels[1] <= 1 and (levels[0] % 1 or levels[1] % 1):
            check.refuse("threshold", "in levels of 255, as 128 is for half of white", threshold)
        super().__init__(threshold=levels)
        self._random = varies(levels)


class Posterize(Transform):
    """Keeps the top `bits` of 8: a fixed number, or drawn from (low, high) with both ends included."""

    _moves = False
    _needs_levels = True
    _uses_white = True

    def __init__(self, bits: Integers = 4) -> None:
        super().__init__(bits=check.integer_interval("bits", bits, 1, 8))
        self._random = varies(self._arguments["bits"])


class Gamma(Transform):
    """Raises each value's share of white to the power `gamma`: fixed, or drawn from (low, high). Above 1 darkens."""

    _moves = False
    _needs_levels = True
    _uses_white = True

    def __init__(self, gamma: Range = (0.8, 1.2)) -> None:
        super().__init__(gamma=check.interval("gamma", gamma, 0.01, 20))
        self._random = varies(self._arguments["gamma"])


class AutoContrast(Transform):
    """Stretches each channel, so that its lowest value becomes black and its highest white."""

    _moves = False
    _random = False
    _needs_levels = True
    _uses_white = True

    def __init__(self) -> None:
        super().__init__()


class Equalize(Transform):
    """Flattens each channel's histogram, as Pillow does. It leaves at most 256 levels, at every depth."""

    _moves = False
    _random = False
    _needs_levels = True
    _uses_white = True

    def __init__(self) -> None:
        super().__init__()


class CLAHE(Transform):
    """Equalises each tile of a grid, with a limit on the gain in contrast, as OpenCV does. It tells 256 levels apart.

    Of RGB it changes CIELAB's lightness, as Albumentations does. It converts in floats and not in 8 bits, so on
    photos the two differ by about a level on average, and by 10 to 20 at worst. Bands are equalised one by one.

    Args:
        clip_limit: How many times the mean a bin of a tile's histogram may hold: fixed, or drawn from (low, high).
        grid: The number of tiles along each side, or (rows, columns).
    """

    _moves = False
    _needs_levels = True
    _uses_white = True

    def __init__(self, clip_limit: Range = (1, 4), grid: Size = 8) -> None:
        tiles = check.size("grid", grid)
        if max(tiles) > 64:
            check.refuse("grid", "at most 64 tiles along each side", grid)
        super().__init__(clip_limit=check.interval("clip_limit", clip_limit, 0.1, 256), grid=tiles)
        self._random = varies(self._arguments["clip_limit"])
