"""A test pipeline, as the engine's steps."""

from dataclasses import dataclass, field
from typing import Any

from tfpicpac import transforms
from tfpicpac._base import arguments as check
from tfpicpac.loaders._engine import Options
from tfpicpac.transforms._base import to_json

# These change no pixel that a window holds. RandomFlip acts only if the pipeline asks for flips.
_INERT = ("LoadAnnotations", "ImageToTensor", "ToTensor", "DefaultFormatBundle", "Collect")
_KNOWN = ("LoadImageFromFile", "MultiScaleFlipAug", "Resize", "ResizeToMultiple", "RandomFlip", "Normalize", *_INERT)

STOCK_PIPELINE: list[Options] = [
    {
        "type": "MultiScaleFlipAug",
        "img_scale": (2048, 512),
        "transforms": [
            {"type": "Resize"},
            {"type": "Normalize", "mean": (123.675, 116.28, 103.53), "std": (58.395, 57.12, 57.375)},
        ],
    }
]


@dataclass
class Pipeline:
    """`overrides` may hold img_scale, mean, std and to_rgb, which take the place of the pipeline's own."""

    overrides: Options
    steps: list[Options] = field(default_factory=list)
    values: Options = field(default_factory=lambda: {"bgr": True})  # the output's options

    def add(self, transforms: Any, scale: Any = None) -> None:
        """`scale` is a pair, or a ratio to the image's size."""
        if not isinstance(transforms, list | tuple) or not all(isinstance(item, dict) for item in transforms):
            check.refuse("the test pipeline", "a list of dicts", transforms)
        for transform in transforms:
            kind = check.choice("the type of a step of the test pipeline", transform.get("type"), _KNOWN)
            if kind == "MultiScaleFlipAug":
                self.add(transform.get("transforms"), self._one_scale(transform))
            elif kind == "Normalize":
                self._normalize(transform | self.overrides)
            elif kind.startswith("Resize"):
                if "mean" in self.values:
                    raise ValueError(f"the test pipeline has {kind} after Normalize; move it up")
                self.steps.append(self._resize(transform, scale) if kind == "Resize" else _to_multiple(transform))
            elif kind == "RandomFlip" and scale is None and (transform.get("prob") or transform.get("flip_ratio")):
                raise ValueError("the test pipeline flips at random, which file names cannot tell; remove RandomFlip")
            elif kind == "LoadImageFromFile":
                for name, usual in {"to_float32": False, "color_type": "color", "imdecode_backend": "cv2"}.items():
                    if transform.get(name, usual) != usual:
                        check.refuse(f"LoadImageFromFile's {name}", repr(usual), transform[name])

    def _one_scale(self, augmentation: Options) -> Any:
        scale: Any = self.overrides.get("img_scale", augmentation.get("img_scale"))
        ratios = augmentation.get("img_ratios")
        scales = list(scale) if check.is_list(scale) and check.is_list(next(iter(scale), None)) else [scale]
        ratios = [1.0] if ratios is None else ratios if check.is_list(ratios) else [ratios]
        if augmentation.get("flip") or len(scales) != 1 or len(ratios) != 1:
            raise ValueError(
                "the test pipeline asks for several scales or for flips, but windows are of one unflipped image; "
                "set flip=False and keep one img_scale, without img_ratios"
            )
        ratio = check.number("img_ratios", ratios[0], 1e-6)
        return ratio if scales[0] is None else tuple(int(side * ratio) for side in check.size("img_scale", scales[0]))

    def _resize(self, resize: Options, scale: Any) -> Options:
        if scale is None:
            if resize.get("ratio_range"):
                raise ValueError("the test pipeline resizes at random; remove ratio_range")
            scale = self._one_scale(resize)
        keep_ratio = bool(resize.get("keep_ratio", True))
        min_size = check.integer("min_size", resize.get("min_size") or 0) if keep_ratio else 0
        if isinstance(scale, float):
            return {"type": "ResizeByRatio", "ratio": scale, "min_size": min_size, "keep_ratio": keep_ratio}
        if min_size:
            return {"type": "ResizeByRatio", "ratio": 0, "min_size": max(min(scale), min_size), "keep_ratio": True}
        if keep_ratio:
            return to_json(transforms.Resize(short_side=min(scale), long_side=max(scale)))
        return to_json(transforms.Resize(scale[::-1]))

    def _normalize(self, normalize: Options) -> None:
        if "mean" in self.values:
            raise ValueError("the test pipeline has Normalize twice; keep one")
        self.values = {"bgr": not normalize.get("to_rgb", True)}
        for name in "mean", "std":
            self.values[name] = check.per_channel(name, normalize.get(name))
            if len(self.values[name]) != 3 or (name == "std" and not all(self.values[name])):
                check.refuse(name, "three numbers, and no deviation may be 0", normalize[name])


def _to_multiple(resize: Options) -> Options:
    check.choice("ResizeToMultiple's interpolation", resize.get("interpolation"), (None, "bilinear"))
    return {"type": "ResizeToMultiple", "multiple": check.integer("size_divisor", resize.get("size_divisor", 32), 1)}
