"""Who runs which recipe of classification.py on which JPEGs."""

from functools import partial
from typing import Any

import classification as recipes
import photo_sets
from workload import Contender, Workload

_TWO_EPOCHS = 16  # batches of warm-up, for up to 500 photos


def _ours(recipe: str, variant: str = "", threads: int | None = None, **options: Any) -> Contender:
    name = f"tfpicpac, {variant}" if variant else "tfpicpac"
    return Contender(name, partial(recipes.tfpicpac, recipe, **options), threads=threads, warm_up=_TWO_EPOCHS)


def _peers(recipe: str, *names: str) -> list[Contender]:
    known = [
        Contender("tf.data", partial(recipes.tfdata, recipe), antialiased=False),
        Contender("tf.data, antialiased", partial(recipes.tfdata, recipe, antialias=True)),
        Contender("tf.data, reduced", partial(recipes.tfdata, recipe, reduced=True), antialiased=False),
        Contender("Keras layers", partial(recipes.keras_layers, recipe), antialiased=False),
        Contender("DALI", partial(recipes.dali, recipe), external=True),
        Contender("FFCV", partial(recipes.ffcv, recipe), external=True),
        Contender("TurboLoader", recipes.turboloader, antialiased=False, external=True),
        Contender("TurboLoader, antialiased", partial(recipes.turboloader, antialias=True), external=True),
        Contender("Albumentations", partial(recipes.opencv, recipe), antialiased=False, external=True),
    ]
    return [next(peer for peer in known if peer.name == name) for name in names]


_USUAL = ("tf.data", "tf.data, antialiased", "DALI", "FFCV", "Albumentations")
_TURBO = ("TurboLoader", "TurboLoader, antialiased")

WORKLOADS = [
    Workload(
        "train",
        photo_sets.original,
        [
            _ours("train"),
            _ours("train", "tp.batches", front_end="batches"),
            _ours("train", "1 thread", threads=1),
            _ours("train", "plain files", storage="files"),
            _ours("train", "cache", cache=True),
            _ours("train", "raw", storage="raw"),
        ],
        _peers("train", *_USUAL, *_TURBO),
    ),
    Workload(
        "train-linked",
        photo_sets.original,
        [_ours("train", storage="linked"), _ours("train", "copied")],
        _peers("train", "tf.data", "tf.data, antialiased"),
    ),
    Workload("train-256", photo_sets.short_side_256, [_ours("train")], _peers("train", *_USUAL, *_TURBO)),
    Workload("val", photo_sets.original, [_ours("val")], _peers("val", *_USUAL)),
    Workload(
        "affine", photo_sets.original, [_ours("affine")], _peers("affine", "Keras layers", "DALI", "Albumentations")
    ),
    Workload(
        "train-12mp",
        photo_sets.twelve_megapixels,
        [Contender("tfpicpac", partial(recipes.tfpicpac, "train"))],
        _peers("train", "tf.data", "tf.data, reduced", "DALI", "FFCV", "Albumentations", *_TURBO),
        batch_size=8,
    ),
    Workload(
        "tiny",
        photo_sets.thumbnails,
        [_ours("tiny"), _ours("tiny", "rebatched", merged=16), _ours("tiny", "tp.batches", front_end="batches")],
        _peers("tiny", "tf.data", "DALI", "FFCV", "Albumentations"),
    ),
    Workload(
        "train-large",
        photo_sets.many_copies,
        [_ours("train")],
        _peers("train", "tf.data", "DALI", "FFCV", "Albumentations", *_TURBO),
    ),
    # The other two hold or map their files, so dropping the page cache would not reach them.
    Workload("train-cold", photo_sets.many_copies, [_ours("train")], _peers("train", "tf.data", "DALI"), cold=True),
]
