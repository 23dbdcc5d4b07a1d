"""`pixels.py FOLDER` writes a picture there in each format, and what this build of tfpicpac makes of them."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T

FILES = {
    "baseline.jpg": {},
    "progressive.jpg": {"progressive": True},
    "plain.png": {},
    "plain.bmp": {},
    "plain.gif": {},
    "lossy.webp": {},
    "lossless.webp": {"lossless": True},
    **{f"{name}.tif": {"compression": name} for name in ("tiff_lzw", "tiff_adobe_deflate", "jpeg")},
}


def augmented(folder):
    steps = [T.RandomResizedCrop(64), T.RandomFlip(), T.RandAugment(), T.ColorJitter(0.3, 0.3, 0.3, 0.1)]
    paths = [str(folder / name) for name in FILES]
    return next(iter(tp.dataset(paths, steps, outputs="images", batch_size=200, repeat=True, seed=1))).numpy()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    colours = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    for name, options in FILES.items():
        Image.fromarray(colours).resize((301, 203)).save(folder / name, **options)
    np.save(folder / "augmented.npy", augmented(folder))
