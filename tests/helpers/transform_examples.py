"""An example of each transform. Tests take their names from the package, so a new one fails until it is here."""

from tfpicpac import transforms as T

NAMES = sorted(set(T.__all__) - {"Transform"})

# Each suits an image of any size, and draws as much as it can.
_EXAMPLES = [
    T.CenterCrop((20, 44), fill=114),
    T.ColorJitter(0.3, 0.3, 0.3, 0.2),
    T.CopyPaste(0.7),
    T.CutMix(),
    T.ElasticTransform(60, 4),
    T.GaussianBlur(),
    T.GaussianNoise(),
    T.GridDistortion(),
    T.LargeScaleJitter(32),
    T.MixUp(1),
    T.Mosaic(48),
    T.Normalize([120, 110, 100], 60),
    T.OneOf([T.RandomFlip(p=1), T.RandomGrayscale(1), []], weights=[1, 2, 1]),
    T.OpticalDistortion(0.3),
    T.Pad((1, 2), border="edge"),
    T.PadToMultiple(16),
    T.RandAugment(3, (0, 30)),
    T.RandomAffine(rotation=30, scale=0.2, translation=0.1, shear=10),
    T.RandomApply(T.RandomFlip(p=1)),
    T.RandomCrop((20, 44)),
    T.RandomErasing(fill="noise"),
    T.RandomFlip("horizontal_and_vertical"),
    T.RandomGrayscale(0.5),
    T.RandomObjectCrop(16),
    T.RandomPerspective(0.3),
    T.RandomResizedCrop(24),
    T.RandomRotate90(),
    T.Resize((24, 28), letterbox=True),
    T.Views([T.RandomCrop(16), T.RandomCrop(8)]),
    T.WhiteLevel(4095),
]
EXAMPLES = {type(step).__name__: step for step in _EXAMPLES}
