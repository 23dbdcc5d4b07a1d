"""Outputs that are named by an object from `tfpicpac.targets`."""

from tfpicpac._dataset.context import Context
from tfpicpac._dataset.objects import ObjectOutputs
from tfpicpac._dataset.request import Structure
from tfpicpac.targets._base import KeypointTarget, Target


def target_output(target: Target, context: Context, objects: ObjectOutputs) -> Structure:
    request = context.request
    if isinstance(target, KeypointTarget):
        wanted, stored = target._arguments["num_keypoints"], objects.use_keypoints()
        if wanted != stored:
            raise ValueError(f"{target._type} has num_keypoints={wanted}, but the source's objects have {stored}")

    def for_view(view: int) -> Structure:
        if (size := context.image_shapes[0][view]) not in (None, target.image_size):
            raise ValueError(f"the images have the size {size}, but {target._type} is for {target.image_size}")
        # `first` keeps these parts from being taken for another target's.
        shared, parts = {"view": view, "first": len(request.outputs)}, dict[str, Structure]()
        for part, (name, dtype, shape) in enumerate(target._parts):
            spec = target._spec if part == len(target._parts) - 1 else None
            parts[name] = request.add("target_part", dtype, shape, part=part, shape=shape, target=spec, **shared)
        return parts

    return objects.make(target._type, for_view)
