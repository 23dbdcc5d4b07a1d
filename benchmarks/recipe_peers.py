"""The manual's published recipes on torchvision, timm and Albumentations.

The files are already in memory. torchvision works on uint8 tensors, which is its fastest way.
"""

import io
import os
from collections.abc import Callable, Iterator
from typing import Any

import labelled_sets
import numpy as np
import photo_sets
from workload import Task

CLASSES = 10
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_random = np.random.default_rng(0)


def _batches(task: Task, load: Callable[..., Any], collate: Callable[..., Any]) -> Iterator[Any]:
    """`load` takes an encoded image and its label. `collate` takes a batch's list of each of its results."""
    files = photo_sets.image_paths(task.data)
    samples: list[Any] = [(file.read_bytes(), number % CLASSES) for number, file in enumerate(files)]
    samples = samples or labelled_sets.read_samples(task.data)
    while True:
        loaded = [load(*samples[i]) for i in _random.integers(len(samples), size=task.batch_size)]
        yield collate(*zip(*loaded, strict=True))


def _torch() -> tuple[Any, Any]:
    import torch
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    return torch, v2


def _tensor(jpeg: bytes) -> Any:
    import torch
    from torchvision.io import decode_image

    return decode_image(torch.frombuffer(bytearray(jpeg), dtype=torch.uint8), "RGB")


def _normalize() -> list[Any]:
    torch, v2 = _torch()
    return [v2.ToDtype(torch.float32, scale=True), v2.Normalize(_MEAN, _STD, inplace=True)]


def resnet_50(task: Task) -> Iterator[Any]:
    torch, v2 = _torch()
    policy = v2.TrivialAugmentWide(interpolation=v2.InterpolationMode.BILINEAR)
    steps = v2.Compose(
        [v2.RandomResizedCrop(176), v2.RandomHorizontalFlip(), policy, *_normalize(), v2.RandomErasing(0.1)]
    )
    mix = v2.RandomChoice([v2.MixUp(alpha=0.2, num_classes=CLASSES), v2.CutMix(alpha=1.0, num_classes=CLASSES)])
    return _batches(
        task,
        lambda jpeg, label: (steps(_tensor(jpeg)), label),
        lambda images, labels: mix(torch.stack(images), torch.tensor(labels)),
    )


def deit(task: Task) -> Iterator[Any]:
    """torchvision lacks this variant of RandAugment, so it runs on timm, as DeiT does."""
    from PIL import Image
    from timm.data import Mixup, create_transform

    torch, _ = _torch()
    policy = {"auto_augment": "rand-m9-mstd0.5-inc1", "interpolation": "bicubic"}
    steps = create_transform(224, is_training=True, re_prob=0.25, re_mode="pixel", **policy)
    mix = Mixup(0.8, 1.0, num_classes=CLASSES)
    return _batches(
        task,
        lambda jpeg, label: (steps(Image.open(io.BytesIO(jpeg)).convert("RGB")), label),
        lambda images, labels: mix(torch.stack(images), torch.tensor(labels)),
    )


def simclr(task: Task) -> Iterator[Any]:
    torch, v2 = _torch()
    view = v2.Compose(
        [
            v2.RandomResizedCrop(224),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(0.8, 0.8, 0.8, 0.2)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([v2.GaussianBlur(13, (0.1, 2))], 0.5),
            *_normalize(),
        ]
    )

    def load(jpeg: bytes, _: int) -> tuple[Any, Any]:
        image = _tensor(jpeg)
        return view(image), view(image)

    return _batches(task, load, lambda *views: [torch.stack(images) for images in views])


def _with_boxes(steps: list[Any]) -> Callable[[bytes, np.ndarray], tuple[Any, Any]]:
    from torchvision.tv_tensors import BoundingBoxes

    torch, v2 = _torch()
    transform = v2.Compose([*steps, v2.SanitizeBoundingBoxes(), *_normalize()])

    def load(jpeg: bytes, rows: np.ndarray) -> tuple[Any, Any]:
        image = _tensor(jpeg)
        boxes = BoundingBoxes(rows[:, :4], format="XYXY", canvas_size=image.shape[1:])
        return transform(image, {"boxes": boxes, "labels": torch.tensor(rows[:, 4])})

    return load


def ssd(task: Task) -> Iterator[Any]:
    torch, v2 = _torch()
    steps = [
        v2.RandomPhotometricDistort(),
        v2.RandomZoomOut(fill=(123, 117, 104)),
        v2.RandomIoUCrop(),
        v2.RandomHorizontalFlip(),
        v2.Resize((300, 300)),
    ]
    return _batches(task, _with_boxes(steps), lambda images, objects: (torch.stack(images), objects))


def detr(task: Task) -> Iterator[Any]:
    torch, v2 = _torch()

    class RandomSizeCrop(v2.Transform):  # type: ignore[name-defined]
        def forward(self, image: Any, objects: Any) -> Any:
            size = [int(_random.integers(384, min(side, 600) + 1)) for side in image.shape[1:]]
            return v2.RandomCrop(size)(image, objects)

    def pad(images: list[Any], objects: Any) -> Any:
        height, width = (-(-max(image.shape[axis] for image in images) // 32) * 32 for axis in (1, 2))
        batch, shown = torch.zeros(len(images), 3, height, width), torch.zeros(len(images), height, width, dtype=bool)
        for image, padded, mask in zip(images, batch, shown, strict=True):
            padded[:, : image.shape[1], : image.shape[2]], mask[: image.shape[1], : image.shape[2]] = image, True
        return batch, shown, objects

    crop = v2.RandomApply([v2.RandomShortestSize([400, 500, 600]), RandomSizeCrop()])
    scales = v2.RandomShortestSize(list(range(480, 801, 32)), 1333)
    return _batches(task, _with_boxes([v2.RandomHorizontalFlip(), crop, scales]), pad)


def _albumentations() -> Any:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations
    import cv2

    cv2.setNumThreads(0)
    return albumentations


def _array(data: bytes, unchanged: bool = False) -> Any:
    import cv2

    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED if unchanged else cv2.IMREAD_COLOR_RGB)


def _stack(*parts: Any) -> list[np.ndarray]:
    return [np.stack(part) for part in parts]


def simclr_albumentations(task: Task) -> Iterator[Any]:
    A = _albumentations()
    view = A.Compose(
        [
            A.RandomResizedCrop((224, 224)),
            A.HorizontalFlip(),
            A.ColorJitter(0.8, 0.8, 0.8, 0.2, p=0.8),
            A.ToGray(p=0.2),
            A.GaussianBlur(sigma_limit=(0.1, 2), p=0.5),
            A.Normalize(),
        ]
    )

    def load(jpeg: bytes, _: int) -> tuple[Any, Any]:
        image = _array(jpeg)
        return view(image=image)["image"], view(image=image)["image"]

    return _batches(task, load, _stack)


def yolo(task: Task) -> Iterator[Any]:
    """The mosaic is made by hand and warped straight to the output, as Ultralytics does. Its photos are 640x480."""
    import cv2

    A = _albumentations()
    samples: list[Any] = labelled_sets.read_samples(task.data)
    rare = [A.Blur(p=0.01), A.MedianBlur(p=0.01), A.ToGray(p=0.01), A.CLAHE(p=0.01)]
    steps = A.Compose(
        [A.HorizontalFlip(), *rare, A.HueSaturationValue(3, 70, 40, p=1)],
        bbox_params=A.BboxParams("pascal_voc", clip=True, filter_invalid_bboxes=True, check_each_transform=False),
    )

    def load(*own: Any) -> tuple[Any, Any]:
        sheet, found = np.full((1280, 1280, 3), 114, np.uint8), []
        tiles = [own, *(samples[i] for i in _random.integers(len(samples), size=3))]
        for (jpeg, rows), (x, y) in zip(tiles, [(0, 160), (640, 160), (0, 640), (640, 640)], strict=True):
            sheet[y : y + 480, x : x + 640] = _array(jpeg)
            found.append(rows + np.array([x, y, x, y, 0], np.float32))
        zoom, rows = _random.uniform(0.5, 1.5), np.concatenate(found)
        shift = 320 - zoom * _random.uniform(320, 960, 2) + _random.uniform(-64, 64, 2)
        image = cv2.warpAffine(sheet, np.c_[np.eye(2) * zoom, shift], (640, 640), borderValue=(114, 114, 114))
        rows[:, :4] = rows[:, :4] * zoom + np.tile(shift, 2)
        done = steps(image=image, bboxes=rows)
        return done["image"], done["bboxes"]

    return _batches(task, load, lambda images, boxes: (np.stack(images), boxes))


def _with_map(task: Task, steps: list[Any], dtype: type) -> Iterator[Any]:
    transform = _albumentations().Compose(steps)

    def load(image: bytes, label: bytes) -> tuple[Any, Any]:
        done = transform(image=_array(image), mask=_array(label, unchanged=True))
        return done["image"], done["mask"].astype(dtype)

    return _batches(task, load, _stack)


def unet(task: Task) -> Iterator[Any]:
    import cv2

    A = _albumentations()
    steps = [
        A.SmallestMaxSize(512),
        A.RandomCrop(512, 512),
        A.D4(),
        A.ElasticTransform(1000 / 0.72, 20, border_mode=cv2.BORDER_REFLECT_101, p=1),
        A.RandomBrightnessContrast(0.2, 0.2, p=1),
        A.Normalize(),
    ]
    return _with_map(task, steps, np.int32)


def depth(task: Task) -> Iterator[Any]:
    A = _albumentations()
    steps = [
        A.Rotate(2.5, p=1),
        A.RandomCrop(416, 544),
        A.HorizontalFlip(),
        A.RandomGamma((90, 110), p=1),
        A.RandomBrightnessContrast(0.25, 0, p=1),
        A.Normalize(),
    ]
    return _with_map(task, steps, np.float32)
