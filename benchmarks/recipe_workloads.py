"""The manual's published recipes, each on one thread beside the same recipe in recipe_peers.py."""

import re
import types
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import labelled_sets
import numpy as np
import photo_sets
import recipe_peers as peers
from workload import Contender, Task, Workload

_PAGE = Path(__file__).parents[1] / "docs/guides/recipes.md"


def photos_with_depth(photos: Path, data: Path) -> None:
    """At NYU Depth's size. The depths are made up: a photo's blurred brightness, with holes where it is dark."""
    for folder in ("images", "masks"):
        (data / folder).mkdir()
    for number, jpeg in enumerate(photo_sets.read_photos(photos)[:64]):
        photo: Any = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        photo = cv2.resize(photo, (640, 480))
        depth = cv2.GaussianBlur(photo[..., 1].astype(np.float32), (0, 0), 12) * 30
        cv2.imwrite(str(data / f"images/{number}.jpg"), photo)
        cv2.imwrite(str(data / f"masks/{number}.png"), np.where(depth < 900, 0, depth).astype(np.uint16))


def _write(task: Task, encoding: Any, path: Path) -> None:
    import tfpicpac as tp

    with tp.Writer(path, encoding=encoding) as writer:
        for number, file in enumerate(photo_sets.image_paths(task.data)):
            writer.append(file.read_bytes(), number % peers.CLASSES)
        for image, label in [] if photo_sets.image_paths(task.data) else labelled_sets.read_samples(task.data):
            if not isinstance(label, bytes):
                writer.append(image, objects=[tp.Object(int(row[4]), xyxy=row[:4]) for row in label])
            elif path.name.endswith("depth.db"):
                writer.append(image, images={"depth": label})
            else:
                writer.append(image, mask=label)


def tfpicpac(heading: str, task: Task, encoding: str | None = None) -> Iterator[Any]:
    """Runs the page's own code, on the workload's files."""
    import tfpicpac as tp

    def dataset(name: str, steps: Any, **options: Any) -> Any:
        options |= {"batch_size": task.batch_size, "num_parallel_calls": task.threads}
        return tp.dataset(task.stored(f"{encoding}-{name}", partial(_write, task, encoding)), steps, **options)

    text = _PAGE.read_text(encoding="utf-8")
    variables: dict[str, Any] = {}
    for section in text, text.partition(f"## {heading}\n")[2]:
        exec(re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0], variables)
        variables["tp"] = types.SimpleNamespace(dataset=dataset, samplers=tp.samplers)
    return iter(variables["train"])


def _workload(heading: str, prepare: Callable[[Path, Path], None], batch_size: int, **theirs: Any) -> Workload:
    ours = [Contender("tfpicpac", partial(tfpicpac, heading), threads=1)]
    if prepare is photos_with_depth:  # most of whose time goes into inflating PNGs
        ours.append(Contender("tfpicpac, fast", partial(tfpicpac, heading, encoding="fast"), threads=1))
    return Workload(
        f"recipe-{heading.split()[0].lower()}",
        prepare,
        ours,
        [
            Contender(name, batches, antialiased=name != "Albumentations", external=True, threads=1, warm_up=1)
            for name, batches in theirs.items()
        ],
        batch_size,
    )


_BOXES, _MASKS = labelled_sets.voc_boxes, labelled_sets.segmentation_masks
WORKLOADS = [
    _workload("ResNet-50", photo_sets.original, 32, torchvision=peers.resnet_50),
    _workload("DeiT", photo_sets.original, 32, timm=peers.deit),
    _workload("SimCLR", photo_sets.original, 16, torchvision=peers.simclr, Albumentations=peers.simclr_albumentations),
    _workload("SSD", _BOXES, 8, torchvision=peers.ssd),
    _workload("Ultralytics YOLO", _BOXES, 8, Albumentations=peers.yolo),
    _workload("DETR", _BOXES, 4, torchvision=peers.detr),
    _workload("U-Net", _MASKS, 4, Albumentations=peers.unet),
    _workload("Depth estimation", photos_with_depth, 8, Albumentations=peers.depth),
]
