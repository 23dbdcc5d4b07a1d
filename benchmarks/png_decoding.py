"""CPU time to decode a PNG on one thread, beside TensorFlow, OpenCV and Pillow.

python benchmarks/png_decoding.py --images photos/ icons/ --masks labels/
"""

import argparse
import io
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import tensorflow as tf
from PIL import Image

from tfpicpac._core import codecs

ROUNDS = 9


def decoders(masks: bool) -> dict[str, Callable[[bytes], object]]:
    return {
        "tfpicpac": codecs.decode_mask if masks else codecs.decode,
        "TensorFlow": lambda data: tf.io.decode_png(data, channels=1 if masks else 0),
        "OpenCV": lambda data: cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED),
        "Pillow": lambda data: Image.open(io.BytesIO(data)).load(),
    }


def microseconds(decode: Callable[[bytes], object], files: list[bytes]) -> float:
    start = time.process_time()
    for data in files:
        decode(data)
    return (time.process_time() - start) / len(files) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("--images", "--masks"):
        parser.add_argument(option, nargs="+", type=Path, default=[], metavar="FOLDER")
    arguments = parser.parse_args()
    for folder, masks in [(f, False) for f in arguments.images] + [(f, True) for f in arguments.masks]:
        files = [path.read_bytes() for path in sorted(folder.glob("*.png"))]
        if not files:
            parser.error(f"{folder} holds no .png file")
        named = decoders(masks)
        rounds = [[microseconds(decode, files) for decode in named.values()] for _ in range(ROUNDS)]
        medians = map(statistics.median, zip(*rounds, strict=True))
        print(folder, *(f"{name} {median:.0f} us" for name, median in zip(named, medians, strict=True)), sep=", ")


if __name__ == "__main__":
    main()
