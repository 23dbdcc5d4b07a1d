"""Draws the manual's pictures, from generated data: python docs/pictures/make.py"""

import sys
import tempfile
import textwrap
from pathlib import Path

from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._looking.levels import to_rgb
from tfpicpac._looking.records import Viewer
from tfpicpac._looking.sheets import Layout, sheet
from tfpicpac.transforms._parsing import parse_transforms

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "notebooks"))
import sea  # noqa: E402

RECORD = 42
AUGMENT = """
    RandomResizedCrop((180, 240), scale=(0.45, 1), ratio=(1.2, 1.5)), RandomFlip(),
    RandomAffine(rotation=25, fill=(225, 230, 235)), ColorJitter(0.2, 0.2, 0.2, 0.03)
"""
GALLERY = """
    Resize(192)
    Resize(192, letterbox=True)
    Resize(short_side=24)
    Pad(32, fill=128)
    PadToMultiple(100)
    PadToBatch(160)
    CenterCrop(160)
    Crop(160, top=40)
    RandomCrop(160)
    RandomResizedCrop(192)
    RandomObjectCrop(128)
    LargeScaleJitter(256)
    RandomIoUCrop(min_ious=[0.1])
    RandomZoomOut(2, p=1)
    RandomFlip(p=1)
    RandomRotate90([1])
    RandomAffine(rotation=30)
    RandomAffine(shear=25)
    RandomPerspective(0.6)
    ElasticTransform(500, 12)
    GridDistortion(4, 0.7)
    OpticalDistortion((0.8, 0.8))
    ColorJitter(hue=0.3)
    HSVJitter(0.1)
    RGBShift(60, 60, 60)
    ChannelShuffle((2, 1, 0))
    RandomPhotometricDistort(p=1)
    RandomGrayscale(1)
    Invert()
    Solarize()
    Posterize(2)
    Gamma(2)
    AutoContrast()
    Equalize()
    CLAHE(4)
    Sharpness(20)
    BoxBlur(15)
    MedianBlur(15)
    MotionBlur(31, 30)
    JPEGCompression(3)
    GaussianBlur(3)
    GaussianNoise(30)
    RandomErasing(1)
    CoarseDropout(8)
    RandAugment(3, 15)
    TimmRandAugment(p=1)
    TrivialAugmentWide()
    AutoAugment()
    Mosaic((384, 512))
    MixUp(32)
    CutMix(1.0)
    CopyPaste(1)
    Normalize((20, 80, 130), (60, 50, 40))
    RandomApply(RandomFlip(p=1), p=0.9)
    OneOf([GaussianBlur(3), GaussianNoise(30)])
    PerBatch(RandomFlip(p=0.9))
    Schedule({0: Mosaic(256), 5000: []})
    Views([RandomCrop(128), RandomCrop(128)])
"""


def gallery(database: tp.Database) -> Image.Image:
    layout, scenes = Layout(1, 6, 160, ("boxes", "keypoints")), []
    for text in ["", *GALLERY.strip().splitlines()]:
        steps = parse_transforms(text)
        name, bracket, arguments = text.strip().partition("(")
        for scene in Viewer(database._store, steps, layout.size).scenes(RECORD, key=3):
            scene.captions = [name or "as stored", *textwrap.wrap(bracket + arguments, 24)]
            if name == "Normalize":  # the viewer undoes it
                small = [*steps, T.Resize(long_side=layout.size)]
                images = tp.dataset(database, small, outputs="images", batch_size=None, shuffle=False)
                scene.image = to_rgb(list(images.as_numpy_iterator())[RECORD])
            scenes.append(scene)
    return sheet(scenes, layout)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tp.import_data(sea.coco(Path(scratch, "sea"), count=48), Path(scratch, "sea.db"))
        database = tp.Database(Path(scratch, "sea.db"))
        augmented = database.show(RECORD, parse_transforms(AUGMENT), count=4, size=240, seed=1)
        for name, picture in {"augmented": augmented, "transforms": gallery(database)}.items():
            picture.save(HERE / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
