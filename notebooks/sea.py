"""Generated underwater scenes with exact labels, written in the layouts that real data sets come in."""

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

CLASSES = ["fish", "jellyfish", "starfish"]
_KEYPOINTS, _SKELETON = ["nose", "fin", "tail"], [[1, 2], [2, 3]]


class Creature(NamedTuple):
    label: int
    outline: np.ndarray  # [vertices, 2]
    keypoints: np.ndarray | None  # [3, 2], for a fish


def class_folders(root: Path, counts: tuple[int, ...] = (240, 80, 24)) -> Path:
    """A folder for each class, with one creature in each photo."""
    random = np.random.default_rng(0)
    for label, count in enumerate(counts):
        (root / CLASSES[label]).mkdir(parents=True)
        for number in range(count):
            image = _water(random, 96, 128)
            _paint(image, random, label, complex(*random.uniform((54, 42), (74, 54))), random.uniform(28, 40))
            cv2.imwrite(str(root / CLASSES[label] / f"{number:03}.jpg"), image[..., ::-1])
    return root


def coco(root: Path, count: int = 200, size: tuple[int, int] = (192, 256)) -> Path:
    """Photos of several creatures, with their boxes, polygons and keypoints in COCO's format."""
    random = np.random.default_rng(0)
    (root / "images").mkdir(parents=True)
    images: list[dict] = []
    annotations: list[dict] = []
    for number in range(count):
        image, creatures = scene(random, *size)
        cv2.imwrite(str(root / "images" / f"{number:03}.jpg"), image[..., ::-1])
        images.append({"id": number, "file_name": f"{number:03}.jpg", "height": size[0], "width": size[1]})
        for label, outline, keypoints in creatures:
            entry = {"id": len(annotations) + 1, "image_id": number, "category_id": label + 1}
            entry |= {"bbox": [*outline.min(0), *np.ptp(outline, axis=0)], "segmentation": [outline.ravel().tolist()]}
            if keypoints is not None:
                entry["keypoints"] = [value for x, y in keypoints.tolist() for value in (x, y, 2)]
            annotations.append(entry)
    categories: list[dict] = [{"id": label + 1, "name": name} for label, name in enumerate(CLASSES)]
    categories[0] |= {"keypoints": _KEYPOINTS, "skeleton": _SKELETON}
    document = {"images": images, "annotations": annotations, "categories": categories}
    (root / "annotations.json").write_text(json.dumps(document))
    return root


def scene(random: np.random.Generator, height: int, width: int, pitch: int = 0) -> tuple[np.ndarray, list[Creature]]:
    """RGB. Creatures lie in the cells of a grid, `pitch` pixels wide, so that none hides another."""
    image, pitch = _water(random, height, width), pitch or width // 3
    rows, columns = height // pitch, width // pitch
    creatures = []
    for cell in random.permutation(rows * columns)[: round(rows * columns * random.uniform(0.3, 0.7))]:
        radius = pitch * random.uniform(0.28, 0.46)
        middle = (np.array([cell % columns, cell // columns]) + 0.5) * (width / columns, height / rows)
        centre = middle + random.uniform(-1, 1, 2) * (np.array([width / columns, height / rows]) / 2 - radius)
        creatures.append(_paint(image, random, int(random.choice(3, p=(0.45, 0.3, 0.25))), complex(*centre), radius))
    return image, creatures


def _water(random: np.random.Generator, height: int, width: int) -> np.ndarray:
    depth = np.linspace((30, 120, 165), (8, 40, 85), 5)[:, None] + random.normal(0, 10, (5, 6, 1))
    water = cv2.resize(depth + random.normal(0, 8, 3), (width, height), interpolation=cv2.INTER_CUBIC)
    image = water.clip(0, 255).astype(np.uint8)
    for x, y, radius in random.integers(1, (width, height, 3 + width // 128), (10, 3)).tolist():
        cv2.circle(image, (x, y), radius, (110, 170, 200), 1, cv2.LINE_AA)
    return image


def _paint(image: np.ndarray, random: np.random.Generator, label: int, centre: complex, radius: float) -> Creature:
    """Shapes are complex numbers within the unit circle."""
    turn = np.exp(1j * random.uniform(-0.5, 0.5))
    mirrored = random.random() < 0.5

    def place(points: np.ndarray | list[complex]) -> np.ndarray:
        moved = centre + radius * turn * (-np.conj(points) if mirrored else np.asarray(points))
        return np.stack([moved.real, moved.imag], 1).round(2)

    def fill(points: np.ndarray, colour: np.ndarray) -> None:
        corners = np.rint((place(points) - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(image, [corners], colour.tolist(), cv2.LINE_AA, shift=4)

    circle = np.exp(2j * np.pi * np.arange(40) / 40)
    if label == 0:
        body = np.roll(0.25 + 0.72 * circle.real + 0.42j * circle.imag, -22)[:-3]
        outline = np.concatenate([body[:6], [0.05 - 0.7j], body[10:], [-0.9 + 0.4j, -0.78, -0.9 - 0.4j]])
        eyes, hue = [0.65 - 0.1j], random.uniform(8, 30)
    elif label == 1:
        arms = [
            x + y for x in (0.5, 0.17, -0.17, -0.5) for y in (0.11 + 0.05j, 0.05 + 0.85j, -0.05 + 0.85j, -0.11 + 0.05j)
        ]
        outline = np.concatenate([0.75 * np.roll(circle, 20)[:21], arms])
        eyes, hue = [-0.25 - 0.3j, 0.25 - 0.3j], random.uniform(130, 165)
    else:
        outline = -1j * circle * np.resize([1, 0.85, 0.62, 0.47, 0.42, 0.47, 0.62, 0.85], 40)
        eyes, hue = [-0.15 - 0.08j, 0.15 - 0.08j], random.uniform(-8, 14) % 180
    colour = cv2.cvtColor(np.array([[[hue, random.uniform(110, 210), 245]]], np.uint8), cv2.COLOR_HSV2RGB)[0, 0]
    fill(outline, colour)
    for eye in eyes:
        fill(eye + 0.07 * circle, np.array([20, 20, 30]))
    return Creature(label, place(outline), place([0.97, 0.05 - 0.7j, -0.78]) if label == 0 else None)
