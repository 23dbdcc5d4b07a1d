"""torchvision's random sizes and SSD's crops, on an image of 120 by 160 pixels."""

from collections.abc import Callable

import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

DRAWS = 4000
IMAGE = tv_tensors.Image(torch.zeros(1, 120, 160))
BOXES = tv_tensors.BoundingBoxes(
    [[10.0, 10, 90, 100], [100, 60, 150, 110], [120, 5, 140, 25]], format="XYXY", canvas_size=(120, 160)
)
Draw = Callable[[], dict[str, float | str]]


def resize(step: v2.Transform) -> Draw:
    return lambda: dict(zip(("height", "width"), step(IMAGE).shape[1:], strict=True))


def zoom_out() -> dict[str, float | str]:
    image, boxes = v2.RandomZoomOut()(IMAGE, BOXES)
    left, top = (boxes[0, :2] - BOXES[0, :2]).tolist()
    return {"height": image.shape[1], "width": image.shape[2], "left": left, "top": top}


def iou_crop() -> dict[str, float | str]:
    whole = {"top": 0, "left": 0, "height": 120, "width": 160, "is_within_crop_area": torch.ones(3)}
    drawn = v2.RandomIoUCrop().make_params([IMAGE, BOXES]) or whole
    kept = drawn.pop("is_within_crop_area").nonzero().flatten().tolist()
    return drawn | {"kept": str(kept)}


def cases() -> dict[str, Draw]:
    return {
        "RandomShortestSize": resize(v2.RandomShortestSize(list(range(48, 97, 8)), 110)),
        "RandomResize": resize(v2.RandomResize(40, 91)),
        "RandomZoomOut": zoom_out,
        "RandomIoUCrop": iou_crop,
    }
