"""Small JPEGs of every kind, each behind the Choices of jpeg_common.h."""

import io
import itertools
import random

from jpeg_files import SUBSAMPLING, make
from PIL import Image


def choices(count):
    draw = random.Random(0)
    for _ in range(count):
        yield bytes(draw.choice([0, draw.randrange(200)]) for _ in range(4)) + bytes([draw.randrange(32)])


def baseline_files():
    for sampling, restart in itertools.product(SUBSAMPLING, [0, 1, 5]):
        yield make(17, 9, sampling, 75, True, restart)
        yield make(70, 50, sampling, 92, restart == 1, restart)
        yield make(40, 56, sampling, 100, restart != 1, restart)
        yield make(24, 300, sampling, 30, False, restart)


def other_files():
    for sampling, restart in itertools.product(SUBSAMPLING, [0, 2]):
        yield make(17, 9, sampling, 100, restart=restart, progressive=True)
        yield make(70, 50, sampling, 75, restart=restart, progressive=True)
    for mode, subsampling in itertools.product(["RGB", "L", "CMYK"], range(3)):
        file = io.BytesIO()
        image = Image.open(io.BytesIO(make(40, 24, "444"))).convert(mode)
        image.save(file, "JPEG", progressive=mode != "CMYK" or subsampling == 0, subsampling=subsampling)
        yield file.getvalue()


def seeds():
    files = [*baseline_files(), *other_files()] * 3
    return [choice + file for choice, file in zip(choices(len(files)), files, strict=True)]
