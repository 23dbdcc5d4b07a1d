"""Colours that the eye tells apart, and which class gets which."""

import functools
import itertools
from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from tfpicpac._looking.scene import Category

Colour = tuple[int, int, int]

WHITE, BLACK, GREY = (255, 255, 255), (0, 0, 0), (110, 110, 110)
TINT = 0.5  # how much of a mask's colour lies over the image
COLOUR_COUNT = 128  # any two still differ by 10 in CIE76
_FIRST = (255, 210, 15)


class Palette:
    """The colours of the classes that are seen together.

    A class has the colour of its number, so it looks the same in every picture. Only where that is taken does it move
    to a free one. `moved` has those choices by number, for drawing a part of what another palette was made for.
    """

    def __init__(self, categories: Iterable[Category], moved: Mapping[int, int] | None = None) -> None:
        self.categories = sorted(set(categories))
        owners: dict[int, Category] = {}
        coloured = [category for category in self.categories if category.number >= 0]
        for category in coloured:
            owners.setdefault(category.number % COLOUR_COUNT, category)
        free = itertools.cycle([slot for slot in range(COLOUR_COUNT) if slot not in owners] or range(COLOUR_COUNT))
        self.moved = {each: next(free) for each in coloured if owners[each.number % COLOUR_COUNT] != each}
        if moved is not None:
            self.moved = {each: moved[each.number] for each in coloured if each.number in moved}

    def __getitem__(self, category: Category | None) -> Colour:
        if category is None:
            return colour_of(0)
        return WHITE if category.number < 0 else colour_of(self.moved.get(category, category.number))


def colour_of(number: int) -> Colour:
    return _colours()[number % COLOUR_COUNT]


def text_colour_on(colour: Colour) -> Colour:
    return BLACK if np.dot(colour, (0.299, 0.587, 0.114)) > 115 else WHITE


@functools.cache
def _colours() -> list[Colour]:
    """Glasbey's method: each is as far as can be from all before it, as they look when laid over grey."""
    candidates = np.array(list(itertools.product(range(0, 256, 15), repeat=3)))
    # White marks ignored pixels, and grey or black would look like no colour at all.
    taken = [WHITE, GREY, BLACK, _FIRST]
    # Most sets have few classes. Theirs are light, since thin dark lines get lost in a photo.
    light = candidates[_lab(candidates)[:, 0] > 48]
    for among, look, count in ((light, _perceived, 32), (candidates, _lab, COLOUR_COUNT)):
        looks = look(among)
        distances = np.linalg.norm(looks[:, None] - look(np.array(taken)), axis=-1).min(1)
        while len(taken) < count + 3:
            best = distances.argmax()
            taken.append(tuple(among[best].tolist()))
            distances = np.minimum(distances, np.linalg.norm(looks - looks[best], axis=-1))
    return taken[3:]


def _lab(colours: np.ndarray) -> np.ndarray:
    tinted = (colours * TINT + 128 * (1 - TINT)) / 255
    return cv2.cvtColor(tinted[None].astype(np.float32), cv2.COLOR_RGB2Lab)[0]


def _perceived(colours: np.ndarray) -> np.ndarray:
    """CIELAB overstates how much two vivid colours differ, so chroma is compressed as in DIN99."""
    lab = _lab(colours)
    chroma = np.maximum(np.hypot(lab[:, 1:2], lab[:, 2:]), 1e-3)
    lab[:, 1:] *= np.log1p(0.045 * chroma) / (0.045 * chroma)
    return lab
