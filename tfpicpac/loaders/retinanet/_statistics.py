"""Figures for choosing a `Config`."""

from typing import Any

import numpy as np

from tfpicpac._base.json_types import Json
from tfpicpac._base.parallel import map_on_threads
from tfpicpac.loaders import _engine
from tfpicpac.loaders.retinanet._anchors import anchors_from_fpn, anchors_targets, level_sizes
from tfpicpac.loaders.retinanet._config import Config, make_preparer
from tfpicpac.loaders.retinanet._dataset import open_images
from tfpicpac.loaders.retinanet._resizing import Preparer


def get_ds_info(dataset: object, config: Config, *, seed: int | None = None) -> tuple[list[Json], list[Any]]:
    """(meta, stats) of every image in order, without augmenting and with one try at a crop.

    The arguments are `data_generator`'s.

    `meta` has a dict of `id` and `info` for each image. `info` is 17 numbers: the original shape, its box count, the
    resized shape, its box count, the window, the scale and the crop (zeros if there is none).

    `stats` is eight lists with an item for each image: its size, its channels' means, its boxes' (height, width) and
    their count; then, once resized, its positive, neutral and negative anchors' counts and the positives' offsets.
    """
    images, unchanged = open_images(dataset), Preparer()
    preparer = make_preparer(config, training=False, max_num_crops=1)
    order = _engine.Order(len(images), 1, False, _engine.choose_seed(seed))

    def measure(position: int) -> tuple[Any, ...]:
        subject = images.open(position)
        before, after = subject(unchanged, 0, False), subject(preparer, order.picks(position)[1].item(), False)
        sizes = level_sizes(*after.image.shape[:2])
        anchors = np.concatenate(
            anchors_from_fpn(config.scales, config.ratios, sizes, config.fmap_strides, config.denser)
        )
        indicators, _, offsets = anchors_targets(anchors, after.boxes, np.ones(len(after.boxes)), 1)
        window, scale, _, crop = after.placement()
        counted = [number for example in (before, after) for number in (*example.image.shape, len(example.boxes))]
        return (
            {"id": images.users_id(position), "info": np.array([*counted, *window, scale, *(crop or (0, 0, 0, 0))])},
            before.image.shape[:2],
            before.image.mean(axis=0).mean(axis=0),
            before.boxes[:, 2:] - before.boxes[:, :2],
            len(before.boxes),
            *(int((indicators == kind).sum()) for kind in (1, 0, -1)),
            offsets[indicators == 1],
        )

    meta, *stats = map(list, zip(*map_on_threads(measure, range(len(images))), strict=True))
    return meta, stats
