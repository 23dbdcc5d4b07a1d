"""The labelled images that `detect` and `segment` read. They lie beside the folder of photos.

voc/            a Pascal VOC folder with boxes
segmentation/   at any depth, folders `images` and `masks` whose files share names, and X.jpg with ADE20K's X_seg.png

Both become a folder `images` with the files' own bytes, beside boxes.json or a folder of 8-bit grey PNG `masks`.
"""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image


def voc_boxes(photos: Path, data: Path) -> None:
    source = _beside(photos, "voc", data)
    found: dict[str, list[list[float]]] = {}
    classes: dict[str, int] = {}
    for path in sorted((source / "Annotations").glob("*.xml")):
        name = f"{path.stem}.jpg"
        shutil.copy(source / "JPEGImages" / name, data / "images")
        found[name] = []
        for thing in ElementTree.parse(path).iter("object"):
            box = [float(thing.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")]
            if box[0] < box[2] and box[1] < box[3]:
                found[name].append([*box, classes.setdefault(thing.findtext("name", ""), len(classes))])
    (data / "boxes.json").write_text(json.dumps(found))


def segmentation_masks(photos: Path, data: Path) -> None:
    source = _beside(photos, "segmentation", data)
    (data / "masks").mkdir()
    pairs = [(image, image.parents[1] / "masks" / f"{image.stem}.png") for image in source.rglob("images/*")]
    pairs += [(mask.with_name(mask.name.replace("_seg.png", ".jpg")), mask) for mask in source.rglob("*_seg.png")]
    for image, path in pairs:
        mask = np.asarray(Image.open(path))
        if mask.ndim == 3:  # ADE20K's classes are coded in red and green
            mask = np.unique(mask[..., 0] // 10 * np.int32(256) + mask[..., 1], return_inverse=True)[1].reshape(
                mask.shape[:2]
            )
        shutil.copy(image, data / "images")
        cv2.imwrite(str(data / "masks" / f"{image.stem}.png"), mask.astype(np.uint8))


def read_samples(data: Path) -> list[tuple[bytes, bytes | np.ndarray]]:
    """Each encoded image, with its encoded mask or its rows of x0, y0, x1, y1 and class."""
    paths = sorted((data / "images").iterdir())
    if (data / "masks").exists():
        return [(path.read_bytes(), (data / "masks" / f"{path.stem}.png").read_bytes()) for path in paths]
    boxes = json.loads((data / "boxes.json").read_text())
    return [(path.read_bytes(), np.array(boxes[path.name], np.float32).reshape(-1, 5)) for path in paths]


def _beside(photos: Path, name: str, data: Path) -> Path:
    source = photos.resolve().parent / name
    if not source.is_dir():
        raise SystemExit(f"this workload reads {source}, as benchmarks/labelled_sets.py describes; or name others")
    (data / "images").mkdir()
    return source
