"""The JPEGs that the workloads read, all made from one folder of photos."""

import io
import itertools
import random
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

_COPIES = 40


def read_photos(photos: Path) -> list[bytes]:
    """The RGB and grey JPEGs, which every peer can decode."""
    found = []
    for path in sorted(photos.rglob("*")):
        if path.suffix.lower() in (".jpg", ".jpeg"):
            with Image.open(path) as image:
                found += [path.read_bytes()] if image.format == "JPEG" and image.mode in ("RGB", "L") else []
    if not found:
        raise SystemExit(f"{photos} holds no JPEGs")
    return found


def image_folder(data: Path) -> Path:
    """It holds one class folder."""
    return data / "images"


def image_paths(data: Path) -> list[Path]:
    return sorted(image_folder(data).glob("*/*.jpg"))


def original(photos: Path, data: Path) -> None:
    _write(read_photos(photos), data)


def many_copies(photos: Path, data: Path) -> None:
    """Far more bytes than a processor's caches hold."""
    _write(read_photos(photos) * _COPIES, data)


def short_side_256(photos: Path, data: Path) -> None:
    def shrunk(image: Image.Image) -> Image.Image:
        factor = min(256 / min(image.size), 1)
        return image.resize((round(image.width * factor), round(image.height * factor)), Image.Resampling.LANCZOS)

    _write((_encode(shrunk(image), 90) for image in _open(photos)), data)


def twelve_megapixels(photos: Path, data: Path) -> None:
    """Collages, at a camera's size, subsampling and bytes per pixel. Enlarged photos would be far smoother."""
    tiles = [image.convert("RGB").resize((500, 375), Image.Resampling.LANCZOS) for image in _open(photos)]
    choose = random.Random(0).choice

    def collage() -> Image.Image:
        canvas = Image.new("RGB", (4000, 3000))
        for corner in itertools.product(range(0, 4000, 500), range(0, 3000, 375)):
            canvas.paste(choose(tiles), corner)
        return canvas

    _write((_encode(collage(), 90) for _ in range(32)), data)


def thumbnails(photos: Path, data: Path) -> None:
    """Sixteen of 32x32 from each photo, at the quality of the usual JPEG copies of CIFAR-10."""
    sheets = [image.convert("RGB").resize((80, 80), Image.Resampling.LANCZOS) for image in _open(photos)]
    corners = list(itertools.product(range(0, 64, 16), repeat=2))
    _write((_encode(sheet.crop((x, y, x + 32, y + 32)), 75) for sheet in sheets for x, y in corners), data)


def _open(photos: Path) -> Iterable[Image.Image]:
    return (Image.open(io.BytesIO(jpeg)) for jpeg in read_photos(photos))


def _encode(image: Image.Image, quality: int) -> bytes:
    out = io.BytesIO()
    image.save(out, "JPEG", quality=quality)
    return out.getvalue()


def _write(jpegs: Iterable[bytes], data: Path) -> None:
    folder = image_folder(data) / "photos"
    folder.mkdir(parents=True)
    for number, jpeg in enumerate(jpegs):
        (folder / f"{number:07}.jpg").write_bytes(jpeg)
