"""From PicPac's transform dicts to the native steps, with every parameter checked and every default filled in."""

from collections.abc import Callable, Sequence

from tfpicpac._base import arguments as check
from tfpicpac._base.json_types import Json
from tfpicpac.loaders.picpac._options import Options, suggestion
from tfpicpac.loaders.picpac._plugins import plugin_step

Step = Json

_COLOUR_CODES = ("BGR2GRAY", "GRAY2BGR", "BGR2RGB", "BGR2HSV", "HSV2BGR", "BGR2Lab", "Lab2BGR")
_MOST_FACETS = 1024
_MOST_NESTING = 16
_UNLIMITED = 2**31 - 1  # a common way to write "no maximum"


def _index(o: Options, default: int = 1) -> Step:
    return {"index": o.integer("index", default, -1, _MOST_FACETS)}


def _border(o: Options) -> Step:
    return {"border_type": o.choice("border_type", "constant", ("constant", "replicate", "reflect"))}


def _interval(o: Options, centre: float, reach: float, suffix: str = "", **limits: float) -> list[float]:
    reach = o.number(f"range{suffix}", reach, 0)
    return [o.number(f"min{suffix}", centre - reach, **limits), o.number(f"max{suffix}", centre + reach, **limits)]


def _resize(o: Options) -> Step:
    size = o.integer("size", 0)
    sides = {side: o.integer(side, size) for side in ("width", "height")}
    least, most = o.integer("min_size", 0), o.integer("max_size", 0, 0, _UNLIMITED)
    if any(sides.values()) and not all(sides.values()):
        o.refuse("resize needs both width and height, or neither")
    if most and least > most:
        o.refuse(f"min_size {least} is over max_size {most}")
    if any(side and not least <= side <= (most or side) for side in sides.values()):
        o.refuse("width and height must lie between min_size and max_size")
    return sides | {"min_size": least, "max_size": most}


def _pad(o: Options) -> Step:
    size = o.integer("size", 400)
    return {side: o.integer(side, size, 1) for side in ("width", "height")}


def _clip(o: Options) -> Step:
    step = _border(o) | {"center": o.flag("center")}
    for axis, side in (("x", "width"), ("y", "height")):
        highest = {"min": check.MAX_SIDE, "max": _UNLIMITED, "round": check.MAX_SIDE, "max_crop": check.MAX_SIDE}
        limits = {key: o.integer(f"{key}_{side}", o.integer(key, 0, 0, top), 0, top) for key, top in highest.items()}
        if size := o.integer(side, o.integer("size", 0)):
            limits["min"] = limits["max"] = size
        if limits["max"] and limits["max"] < max(limits["min"], limits["round"]):
            o.refuse(f"the {side} is at most {limits['max']}, which is below its min or round")
        step[axis] = limits | {"shift": o.integer(f"shift_{axis}", o.integer("shift", 0))}
    return step


def _normalize(o: Options) -> Step:
    step: Step = {}
    for key, default in (("mean", 0), ("std", 1)):
        value = o.get(key, default)
        step[key] = {"values": check.per_channel(o.name(key), value), "all": not check.is_list(value)}
    if 0 in step["std"]["values"]:
        o.refuse("std cannot be 0")
    return step


def _affine(o: Options) -> Step:
    def around(centre: float, key: str, most: float) -> list[float]:
        return [centre - (reach := o.number(key, 0, 0, most)), centre + reach]

    return _border(o) | {
        "rotate": around(0, "rotate", 180),
        "scale": around(1, "scale", 0.99),
        "shear": around(0, "shear", 80),
        "shift": around(0, "shift", check.MAX_SIDE),
    }


def _rasterize(o: Options) -> Step:
    inks = [ink for ink in ("tag", "serial", "palette") if o.flag(f"use_{ink}")]
    if "tag" in inks and "palette" in inks:
        o.refuse("use_tag and use_palette exclude each other")
    return _index(o) | {
        "channels": o.integer("channels", 1, 1, 512),
        "dtype": o.dtype(),
        "thickness": o.integer("thickness", -1, -(2**15), 2**15),
        "copy": o.integer("copy", -1, -1, _MOST_FACETS),
        "ink": inks[0] if inks else "label",
    }


def _grid(o: Options) -> Step:
    return _index(o) | {"downsize": o.integer("downsize", 1, 1)}


def _anchors(kind: str) -> Callable[[Options], Step]:
    def read(o: Options) -> Step:
        name = o.name("priors")
        pairs = [check.pair(name, prior, "a list of [width, height]") for prior in o.items("priors")]
        if pairs and kind != "box":
            o.refuse("only anchors.dense.box takes priors")
        return _grid(o) | {
            "step": "anchors",
            "kind": kind,
            "lower_th": o.number("lower_th", 0.4),
            "upper_th": o.number("upper_th", 0.6),
            "weighted": o.flag("weighted"),
            "params_default": o.number("params_default", 0),
            "priors": [[check.number(name, side, 0) for side in pair] for pair in pairs],
        }

    return read


_READERS: dict[str, Callable[[Options], Step]] = {
    "resize": _resize,
    "scale": lambda o: {"scale": o.number("scale", 1, 1e-6, 1e6)},
    "pyramid": lambda o: {"count": o.integer("count", 0, 0, 64), "rate": o.number("rate", 0.5, 1e-6, 1e6)},
    "pad": _pad,
    "random_square_clip": lambda o: {
        "size": o.integer("size", 512, 1),
        "pad": o.number("pad", 0),
        "center": o.flag("center"),
    },
    "clip": _clip,
    "clip_square": lambda o: _border(o) | {"shift": o.integer("shift", 0)},
    "normalize": _normalize,
    "colorspace": lambda o: {
        "code": o.choice("code", None, _COLOUR_CODES),
        "mul0": o.number("mul0", 1),
        "mul1": o.number("mul1", 1),
    },
    "augment.flip": lambda o: {way: o.flag(way) for way in ("horizontal", "vertical", "transpose")},
    "augment.scale": lambda o: {"scale": _interval(o, 1, 0, low=0)},
    "augment.rotate": lambda o: _border(o) | {"degrees": _interval(o, 0, 0)},
    "augment.affine": _affine,
    "augment.add": lambda o: {"channels": [_interval(o, 0, o.number("range", 0, 0), k) for k in "123"]},
    "augment.blur": lambda o: _border(o) | {"sigma": [o.number("min", 0, 0, 1000), o.number("max", 3, 0, 1000)]},
    "augment.flip_color": lambda o: {},
    "sometimes": lambda o: {"chance": o.number("chance", 0.5, 0, 1)},
    "some_of": lambda o: {"count": o.integer("count", 1, 0, max(len(o.items("transforms")), 1))},
    "rasterize": _rasterize,
    "drop": _index,
    "featurize": _index,
    "mask": lambda o: _index(o, -1) | {"ref": o.integer("ref", 0), "value": o.number("value", 1, 0, 255)},
    "erode_mask": lambda o: (
        _index(o, -1) | _border(o) | {"radius": o.integer("radius", 0), "iterations": o.integer("iterations", 1)}
    ),
    "box_feature": lambda o: _index(o) | {"min_area": o.number("min_area", 1)},
    "keypoints.basic": lambda o: (
        _grid(o) | {"classes": o.integer("classes", 1, 1, 2048), "radius": o.number("radius", 5, 0)}
    ),
    **{f"anchors.dense.{kind}": _anchors(kind) for kind in ("point", "circle", "box")},
}
_COMBINATORS = ("sometimes", "some_of")
_SIZE_KEEPERS = {"normalize", "colorspace", "erode_mask", *_COMBINATORS} | {
    f"augment.{name}" for name in ("add", "blur", "flip_color", "flip", "rotate", "affine")
}


def read_transforms(owner: Options, perturb: bool, depth: int = 0) -> list[Step]:
    """The steps for `owner`'s "transforms". Augmentations are checked, but left out without `perturb`."""
    if depth > _MOST_NESTING:
        owner.refuse(f"transforms are nested over {_MOST_NESTING} deep")
    steps = []
    for number, entry in enumerate(owner.items("transforms")):
        o = Options(entry, f"{owner.name('transforms')}[{number}]")
        kind = o.get("type")
        if not isinstance(kind, str):
            check.refuse(o.name("type"), "the name of a transform", kind)
        common = {"step": kind, "type": kind, "perturb": perturb}
        if plugin := plugin_step(common, entry):
            steps.append(plugin)
            continue
        if kind not in _READERS:
            o.refuse(f"there is no transform {kind!r:.80}{suggestion(kind, _READERS)}")
        step = common | _READERS[kind](o)
        if kind in _COMBINATORS:
            step["transforms"] = read_transforms(o, perturb, depth + 1)
        o.warn_of_unknown()
        if perturb or not (kind in _COMBINATORS or kind.startswith("augment.")):
            steps.append(step)
    return steps


def fix_size(steps: Sequence[Step], fixed: bool = False) -> bool:
    """Whether each facet comes out the same size for all samples. `fixed` says that it went in so."""
    for step in steps:
        kind = step["step"]
        if kind in ("pad", "random_square_clip") or (kind == "resize" and step["width"]):
            fixed = True
        elif kind == "clip":
            axes = [step["x"], step["y"]]
            trims = step["perturb"] and any(axis["max_crop"] for axis in axes)
            fixed = all(axis["min"] == axis["max"] > 0 for axis in axes) or (fixed and not trims)
        elif kind in ("augment.scale", "plugin") or step.get("transpose"):
            fixed = False
        elif kind in _COMBINATORS:
            fixed = fixed and _keep_size(step["transforms"])
    return fixed


def _keep_size(steps: Sequence[Step]) -> bool:
    return all(
        step["step"] in _SIZE_KEEPERS and not step.get("transpose") and _keep_size(step.get("transforms", ()))
        for step in steps
    )
