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
        size, spec = context.image_shapes[0][view], target._spec_for_any_size
        if size not in (None, target.image_size):
            raise ValueError(f"the images have the size {size}, but {target._type} is for {target.image_size}")
        follows = size is None and spec is not None
        if size is None and not follows and context.batch_size > 1:
            raise ValueError(
                f"the batches differ in size, but {target._type} with your own boxes or grids is only for "
                f"{target.image_size}; leave those out, and the anchors follow each batch's size"
            )
        # `first` keeps these parts from being taken for another target's.
        shared, parts = {"view": view, "first": len(request.outputs)}, dict[str, Structure]()
        for part, (name, dtype, shape) in enumerate(target._parts):
            is_last = part == len(target._parts) - 1
            options = {"target": spec if follows else target._spec, "follows": follows} if is_last else {}
            static = target._shape_for_any_size(shape) if follows else shape
            parts[name] = request.add("target_part", dtype, static, part=part, **options, **shared)
        return parts

    return objects.make(target._type, for_view)
