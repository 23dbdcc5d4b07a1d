"""Sets work beyond the JPEG crop beside the same work written by hand on OpenCV or tifffile.

Both sides use one thread and give uint8. They take turns, and are timed in CPU time. The peer has its files in memory,
and does not antialias.
"""

import argparse
import functools
import io
import itertools
import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import tifffile
from interleave import ROUNDS
from limit import output_bytes
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T

Run = Callable[[int], int]  # does about this many images, and returns how many
CROP = [T.RandomResizedCrop(224), T.RandomFlip()]
_random = np.random.default_rng(0)


class Ours:
    """The Run of a dataset."""

    def __init__(self, source: Any, steps: list[Any], batch_size: int = 16, **options: Any) -> None:
        options = {"outputs": "images", "dtype": "uint8", "repeat": True, "seed": 0, **options}
        self.batches = iter(tp.dataset(source, steps, batch_size=batch_size, num_parallel_calls=1, **options))
        self.batch_size = batch_size

    def __call__(self, count: int) -> int:
        taken = max(count // self.batch_size, 1)
        for _ in range(taken):
            next(self.batches)
        _wait_until_idle()  # so that the prefetch buffer is full both before and after a turn
        return taken * self.batch_size


class Race(NamedTuple):
    ours: Ours
    theirs: Run
    turn: int  # images


def _wait_until_idle() -> None:
    while True:
        before = time.process_time()
        time.sleep(0.03)
        if time.process_time() - before < 0.003:
            return


def theirs(items: Sequence[Any], work: Callable[[Any], object]) -> Run:
    def run(count: int) -> int:
        for item in itertools.islice(itertools.cycle(items), count):
            work(item)
        return count

    return run


def read_photos(photos: Path, count: int) -> list[bytes]:
    files = sorted(path for path in photos.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    return [file.read_bytes() for file in files[:: max(len(files) // count, 1)][:count]]


def write(path: str, content: bytes) -> str:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    return path


def imported(files: list[bytes], suffix: str, encoding: Any = "original") -> str:
    for number, data in enumerate(files):
        write(f"images/0/{number}.{suffix}", data)
    tp.import_data("images", "images.db", encoding=encoding)
    return "images.db"


def encode(array: np.ndarray, format: str = "PNG", **options: Any) -> bytes:
    out = io.BytesIO()
    Image.fromarray(array).save(out, format, **options)
    return out.getvalue()


def decode(data: bytes, flags: int = cv2.IMREAD_COLOR) -> Any:
    return cv2.imdecode(np.frombuffer(data, np.uint8), flags)


def crop(image: np.ndarray) -> np.ndarray:
    """A random resized crop and a flip."""
    height, width = image.shape[:2]
    for _ in range(10):
        area, ratio = height * width * _random.uniform(0.08, 1), np.exp(_random.uniform(-0.2877, 0.2877))
        columns, rows = int((area * ratio) ** 0.5), int((area / ratio) ** 0.5)
        if columns <= width and rows <= height:
            y, x = _random.integers(height - rows + 1), _random.integers(width - columns + 1)
            image = image[y : y + rows, x : x + columns]
            break
    image = cv2.resize(image, (224, 224))
    return cv2.flip(image, 1) if _random.random() < 0.5 else image


def crops(files: list[bytes]) -> Run:
    return theirs(files, lambda data: crop(decode(data)))


def jpeg(photos: Path) -> Race:
    files = read_photos(photos, 700)
    return Race(Ours(imported(files, "jpg"), CROP, 64), crops(files), 704)


def jpeg_without_index(photos: Path) -> Race:
    files = read_photos(photos, 256)
    paths = [write(f"plain/{number}.jpg", data) for number, data in enumerate(files)]
    return Race(Ours(paths, CROP, index_memory=0), crops(files), 256)


def recoded(photos: Path, format: str, encoding: str = "original", **options: Any) -> Race:
    files = [encode(decode(data), format, **options) for data in read_photos(photos, 64)]
    return Race(Ours(imported(files, format.lower(), encoding), CROP), crops(files), 128)


def _jitter(image: Any) -> np.ndarray:
    image = cv2.convertScaleAbs(image, alpha=_random.uniform(0.6, 1.4))
    contrast = _random.uniform(0.6, 1.4)
    image = cv2.addWeighted(image, contrast, image, 0, (1 - contrast) * cv2.mean(image)[1])
    saturation = _random.uniform(0.6, 1.4)
    image = cv2.cvtColor(cv2.addWeighted(image, saturation, _grey(image), 1 - saturation, 0), cv2.COLOR_BGR2HSV)
    image[..., 0] = cv2.LUT(image[..., 0], ((np.arange(256) + _random.integers(-18, 18)) % 180).astype(np.uint8))
    return cv2.cvtColor(image, cv2.COLOR_HSV2BGR)


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def two_views(photos: Path) -> Race:
    def work(data: bytes) -> None:
        image = decode(data)
        for _ in range(2):
            view = crop(image)
            if _random.random() < 0.8:
                view = _jitter(view)
            if _random.random() < 0.2:
                view = _grey(view)
            if _random.random() < 0.5:
                cv2.GaussianBlur(view, (0, 0), _random.uniform(0.1, 2))

    jitter = T.RandomApply(T.ColorJitter(0.4, 0.4, 0.4, 0.1), 0.8)
    steps = [*CROP, jitter, T.RandomGrayscale(0.2), T.RandomApply(T.GaussianBlur(), 0.5)]
    files = read_photos(photos, 128)
    return Race(Ours(imported(files, "jpg"), [T.Views([steps, steps])]), theirs(files, work), 256)


def mosaic(photos: Path) -> Race:
    """It reads the Pascal VOC folder that lies beside the photos, whose images are 640x480."""
    voc = photos.parent / "voc"
    files = read_photos(voc / "JPEGImages", 10**6)[:100]

    def work(_: bytes) -> None:
        canvas = np.full((1280, 1280, 3), 114, np.uint8)
        for y, x in (160, 0), (160, 640), (640, 0), (640, 640):
            canvas[y : y + 480, x : x + 640] = decode(files[_random.integers(100)])
        zoom = _random.uniform(0.5, 1.5)
        matrix = np.array([[zoom, 0, 320 - 640 * zoom], [0, zoom, 320 - 640 * zoom]])
        cv2.flip(cv2.warpAffine(canvas, matrix, (640, 640)), 1)

    tp.import_data(voc, "voc.db", split="test")
    steps = [
        T.Resize(long_side=640),
        T.Mosaic(1280, resize=False, fill=114),
        T.RandomAffine(scale=0.5, translation=0.05, fill=114),
        T.CenterCrop(640),
        T.RandomFlip(),
    ]
    run = Ours("voc.db", steps, 8, outputs=("images", "bounding_boxes"), box_format="xyxy")
    return Race(run, theirs(files, work), 96)


def _collage(photos: Path, rows: int, columns: int) -> np.ndarray:
    tiles = [cv2.resize(decode(data), (512, 512)) for data in read_photos(photos, 100)]
    return np.vstack([np.hstack([tiles[i] for i in _random.integers(len(tiles), size=columns)]) for _ in range(rows)])


def large_png_with_mask(photos: Path, encoding: Any = "original") -> Race:
    pairs = []
    for number in range(6):
        mask = cv2.resize(_random.integers(0, 19, (16, 32), np.uint8), (2048, 1024), interpolation=cv2.INTER_NEAREST)
        pairs.append((encode(_collage(photos, 2, 4), compress_level=3), encode(mask)))
        for folder, data in zip(("images", "masks"), pairs[-1], strict=True):
            write(f"streets/{folder}/{number}.png", data)
    tp.import_data("streets", "streets.db", encoding=encoding)

    def work(pair: tuple[bytes, bytes]) -> object:
        y, x = _random.integers(512), _random.integers(1536)
        return [decode(data, cv2.IMREAD_UNCHANGED)[y : y + 512, x : x + 512].copy() for data in pair]

    run = Ours("streets.db", [T.RandomCrop(512)], 2, outputs=("images", "segmentation_masks"), mask_dtype="uint8")
    return Race(run, theirs(pairs, work), 12)


def tiled_tiff(photos: Path) -> Race:
    out = io.BytesIO()
    tifffile.imwrite(out, _collage(photos, 12, 12), tile=(256, 256), compression="zlib", compressionargs={"level": 1})
    data, page = out.getvalue(), tifffile.TiffFile(io.BytesIO(out.getvalue())).pages.first

    def work(_: int) -> None:
        y, x = _random.integers(22, size=2)
        for tile in (24 * (y + down) + x + across for down in range(3) for across in range(3)):
            page.decode(data[page.dataoffsets[tile] : page.dataoffsets[tile] + page.databytecounts[tile]], tile)

    return Race(Ours([write("scene.tif", data)], [T.RandomCrop(512)], 1), theirs([0], work), 4)


_RECODED: dict[str, Callable[..., Race]] = {
    "progressive": functools.partial(recoded, format="JPEG", quality=90, progressive=True),
    "png": functools.partial(recoded, format="PNG", compress_level=3),
    "webp": functools.partial(recoded, format="WEBP", quality=85, method=1),
    "large_png_with_mask": large_png_with_mask,
}
RACES: dict[str, Callable[[Path], Race]] = {
    **{race.__name__: race for race in (jpeg, jpeg_without_index, two_views, mosaic, tiled_tiff)},
    **_RECODED,
    **{f"{name}-fast": functools.partial(race, encoding="fast") for name, race in _RECODED.items()},
}


def _cost(run: Run, count: int) -> float:
    start = time.process_time()
    done = run(count)
    return (time.process_time() - start) / done * 1000


def measure(race: Race, rounds: int) -> dict[str, float]:
    """Returns the medians of each side's CPU milliseconds for an image, and of their ratio, and its output's size."""
    _cost(race.ours, race.turn)
    _cost(race.theirs, 2)
    turns = np.array([(_cost(race.ours, race.turn), _cost(race.theirs, race.turn)) for _ in range(rounds)])
    (ours, peer), ratio = np.median(turns, axis=0), np.median(turns[:, 1] / turns[:, 0])
    written = output_bytes(race.ours.batches, race.ours.batch_size)
    return {"ours": round(ours, 3), "theirs": round(peer, 3), "ratio": round(ratio, 3), "output_bytes": written}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("workloads", nargs="*", metavar="workload", help=f"some of {', '.join(RACES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="adds the results to this file")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(RACES):
        parser.error(f"there is no workload {min(unknown)!r}; choose from {', '.join(RACES)}")

    cv2.setNumThreads(0)
    photos, home = options.photos.resolve(), os.getcwd()
    report = json.loads(options.json.read_text()) if options.json and options.json.exists() else {}
    for name in options.workloads or RACES:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            report.setdefault("by_hand", {})[name] = result = measure(RACES[name](photos), options.rounds)
            os.chdir(home)
        print("{:26}{ours:8.3f} ms, by hand {theirs:7.3f} ms {ratio:7.2f}x".format(name, **result), flush=True)
        if options.json:
            options.json.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
