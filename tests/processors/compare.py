"""Runs the program of hashes on each processor, real or emulated, and fails unless all agree. `run` calls it.

compare.py X86_PROGRAM ARM_PROGRAM ARM_ROOT
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "helpers"))

import numpy as np
from engine import encode, noise, npy, smooth
from simd import SUPPORTED, WIDEST
from transform_examples import EXAMPLES

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._base import custom_ops

LABELS = {"outputs": ("images", "bounding_boxes", "segmentation_masks"), "box_format": "xyxy"}
# Between them they decode at every scale, and take every path through resampling.
GEOMETRY = {
    "whole": [],
    "crop": [T.RandomCrop((61, 75)), T.RandomFlip()],
    "narrow crop": [T.RandomCrop((9, 21)), T.RandomFlip()],
    "random crop": [T.RandomResizedCrop(56), T.RandomFlip(), T.Normalize([120, 110, 100], 60)],
    "turn": [T.RandomRotate90()],
    "affine": [T.RandomAffine(rotation=30, scale=0.3, shear=10)],
    "perspective": [T.RandomPerspective(0.3)],
    "no antialiasing": [T.Resize((50, 70), antialias=False)],
    **{f"resize to {side}": [T.Resize((side, side + 3))] for side in (9, 25, 48, 170)},
    **{kind: [T.Resize((67, 91), interpolation=kind)] for kind in ("nearest", "bicubic", "lanczos3")},
}


def photo(seed):
    return smooth(120, 157, seed) // 4 * 3 + noise(120, 157, seed=seed) // 4


def files():
    """Returns encoded images by their kind."""
    jpegs = [encode(photo(number), "JPEG", subsampling=number % 3, quality=70 + 5 * number) for number in range(6)]
    return {
        "JPEG": [*jpegs, encode(photo(6)[..., 0], "JPEG"), encode(photo(7), "JPEG", restart_marker_blocks=7)],
        "PNG": [encode(photo(0)), encode(photo(1)[..., 0]), encode(np.dstack([photo(2), photo(3)[..., :1]]))],
        "others": [encode(photo(0), "JPEG", progressive=True), encode(photo(1), "WEBP"), encode(photo(2), "TIFF")],
        "fast": [encode(photo(3)), encode(photo(4)[..., 0])],
        "floats": [npy(photo(number).astype(np.float32) * 0.9) for number in range(2)],
    }


def spec(database, steps, **options):
    return custom_ops.spec(**tp.batches(database, steps, batch_size=1, repeat=True, **options)._description.engine)


def cases(folder):
    """Yields names and specs."""
    for kind, images in files().items():
        encoding = "fast" if kind == "fast" else None
        with tp.Writer(database := folder / f"{kind}.db", classes=["a"], encoding=encoding) as writer:
            for number, image in enumerate(images):
                shape = tp.Object(0, polygons=[[(9, 9 + number), (90, 20), (40, 80)]])
                writer.append(image, objects=[shape], mask=photo(number)[..., 0] // 64)
        for name, steps in GEOMETRY.items():
            yield f"{kind}: {name}", spec(database, steps, channels=3, **LABELS)
        yield f"{kind}: one channel", spec(database, GEOMETRY["no antialiasing"], channels=1, outputs="images")
    database = folder / "JPEG.db"
    for name, step in EXAMPLES.items():
        yield name, spec(database, step, channels=3, outputs="images")
    for dtype in ("uint8", "float16", "bfloat16"):
        yield dtype, spec(database, T.ColorJitter(0.3, 0.3, 0.3, 0.2), channels=3, dtype=dtype, outputs="images")


def hashes(command, limit, target, specs):
    """Returns each case's hash, after checking that the program chose `target`."""
    environment = os.environ | {"TFPICPAC_SIMD": limit}
    chosen, *lines = subprocess.check_output(command, input="".join(specs), text=True, env=environment).splitlines()
    if chosen != target:
        raise SystemExit(f"{command} ran as {chosen}, not as {target}")
    return dict(line.split("\t") for line in lines)


def main(x86, arm, arm_root):
    with tempfile.TemporaryDirectory() as folder:
        specs = [f"{name}\t{spec}\n" for name, spec in cases(Path(folder))]
        results = {name: hashes([x86], name, name, specs) for name in SUPPORTED}
        results["Arm"] = hashes(["qemu-aarch64", "-cpu", "cortex-a72", "-L", arm_root, arm], "", "portable", specs)
        # An emulated processor refuses the instructions that it lacks. These are slow, so they run a sample.
        for model, target in ("Nehalem", "sse4"), ("qemu64", "portable"):
            results[model] = hashes(["qemu-x86_64", "-cpu", model, x86], "", target, specs[::8])
    expected, failed = results[WIDEST], False
    for name, found in results.items():
        wrong = [case for case in found if found[case] != expected[case]]
        print(f"{name}: {len(found) - len(wrong)} of {len(found)} hashes equal {WIDEST}'s", *wrong, sep="\n  differs: ")
        failed |= bool(wrong)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
