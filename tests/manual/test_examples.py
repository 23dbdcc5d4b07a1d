"""Every example in the manual runs, on generated files of the names that it uses."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import obstore
import pytest
from engine import encode, smooth
from exports import write
from pages import PAGES, ROOT, blocks, commands

import tfpicpac as tp
from tfpicpac import cli
from tfpicpac._sources import formats

sea = runpy.run_path(str(ROOT / "notebooks/sea.py"))
ONLY_PARSED = ("demo", "explore", "service")  # they train or serve, and have tests of their own
NEEDS_KERASHUB = "docs/start/detection.md"  # tests/kerashub runs it
# Every page finds the plain files. These are the databases that its Python takes for granted, as copies of which.
DATABASES = {
    "docs/guides/arrays-and-tensors.md": {"train.db": "streets.db"},
    "docs/guides/nms-and-targets.md": {"train.db": "streets.db"},
    "docs/guides/boxes-masks-keypoints.md": {
        "train.db": "streets.db",
        "val.db": "streets.db",
        "photos.db": "photos.db",
    },
    "docs/guides/recipes.md": {"objects.db": "streets.db"} | {db: db for db in ("photos.db", "masks.db", "depth.db")},
    "docs/migrating/picpac.md": {"train.db": "photos.db"},
    "docs/migrating/retinanet.md": {"cells.db": "cells.db"},
}


def classifier():
    model = keras.Sequential([keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(2, "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy")
    return model


def autoencoder():
    model = keras.Sequential([keras.layers.Dense(3)])
    model.compile("sgd", "mae")
    return model


def detector():
    images = keras.Input((640, 640, 3))
    raw = keras.layers.Reshape((1, 3))(keras.layers.GlobalAveragePooling2D()(images))
    boxes = raw[..., :1] * 0 + np.float32([100, 100, 300, 300])
    return keras.Model(images, tp.DecodeDetections(box_format="yxyx", from_logits=True)(boxes, raw))


# The variables that a page leaves to its reader.
GIVEN = {
    "README.md": lambda: {"model": classifier()},
    "docs/guides/boxes-masks-keypoints.md": lambda: {"detector": detector()},
    "docs/guides/importing.md": lambda: {"model": classifier()},
    "docs/migrating/edflow.md": lambda: {"model": autoencoder(), "paths": ["photo.jpg"] * 16},
    "docs/migrating/mmseg.md": lambda: {"model": keras.layers.Identity()},
    "docs/migrating/neuralgym.md": lambda: {"model": autoencoder()},
    "docs/migrating/picpac.md": lambda: {"model": classifier()},
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    photo, small = encode(smooth(70, 90), "JPEG"), smooth(40, 40)
    mask = (small[..., 0] // 86).astype("uint8")
    pipeline = [{"type": "LoadImageFromFile"}, {"type": "Resize", "keep_ratio": True}]
    config = {"test": {"type": "CustomDataset", "img_dir": "new", "pipeline": pipeline}}
    write(
        folder,
        {f"photos/{pet}/{n}.jpg": encode(smooth(70, 90, seed=n), "JPEG") for n, pet in enumerate(["dog", "cat"] * 9)}
        | dict.fromkeys(["photo.jpg", "a.jpg", "new/a.jpg"], photo)
        | dict.fromkeys(["scenes/images/a.png", "streets/images/a.png", "pets/images/a.png"], encode(small))
        | dict.fromkeys(["scans/a.png", "pairs/LR/a.png", "rooms/rgb/a.png"], encode(small))
        | dict.fromkeys(["scenes/masks/a.png", "drawn/a.png"], encode(mask))
        | {
            "pets/masks/a.png": encode(mask + 1),
            "streets/masks/a.png": encode(np.uint8([(0, 0, 0), (128, 64, 128), (128, 0, 192)])[mask]),
            "pairs/HR/a.png": encode(smooth(80, 80)),
            "rooms/depth/a.png": encode(mask * np.uint16(1500)),
            "train.csv": "path,label\na.jpg,cat\n",
            "train.flist": "photo.jpg\n",
            "CONFIG.py": f"data = {config}",
        },
    )
    for n in range(12):  # enough to hold some out
        large = smooth(80, 80, seed=n)
        write(folder / "scenes", {f"images/{n}.png": encode(large), f"masks/{n}.png": encode(large[..., 0] // 86)})
        write(folder / "pairs", {f"LR/{n}.png": encode(large[::2, ::2]), f"HR/{n}.png": encode(large)})
    np.save(folder / "a.npy", np.ones((70, 90, 1), bool))
    for name in ("export/train", "export/val", "poses"):
        sea["coco"](folder / name, count=12 if name == "poses" else 4)
    shutil.make_archive(folder / "export", "zip", folder / "export")
    shutil.make_archive(folder / "images", "gztar", folder / "new")
    (folder / "results").mkdir()
    (folder / "records").mkdir()
    photos = tp.import_data(folder / "photos", tmp_path_factory.mktemp("records") / "photos.db").destination
    tp.tools.export(photos, folder / "records/photos.tfrecord", format="tfrecord")
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


@pytest.fixture(scope="module")
def databases(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("databases")
    for name in ("photos", "monday", "tuesday"):
        tp.import_data(files / "photos", folder / f"{name}.db")
    tp.import_data(files / "poses", folder / "train.db")
    tp.tools.relabel(folder / "train.db", folder / "cells.db", {"jellyfish": None, "starfish": None})
    shutil.copy(folder / "train.db", folder / "streets.db")
    tp.import_data(files / "scenes", folder / "masks.db")
    with tp.Writer(folder / "depth.db") as writer:
        writer.append(smooth(48, 64), images={"depth": np.full((48, 64), 900, np.uint16)})
    pets = ["cat", "dog", "puppy", "kitten", "blurry"]
    for name, labels in {"pets": pets, "scans": [0, 1] * 5, "picpac": [0, 5]}.items():
        with tp.Writer(folder / f"{name}.db") as writer:
            for number, label in enumerate(labels):
                writer.append((files / "photo.jpg").read_bytes(), label, patient=number // 2)
    with tp.Writer(folder / "streets.db", append=True) as writer:
        writer.append((files / "photo.jpg").read_bytes(), objects=[], image_id=99)
    return folder


@pytest.fixture
def workplace(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # The same folder stands in for any bucket.
    monkeypatch.setattr("tfpicpac._remote.settings._open_store", lambda *_: obstore.store.LocalStore(tmp_path))
    monkeypatch.setattr("tfpicpac._remote._given", {})
    monkeypatch.setenv("TFPICPAC_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def brief_training(monkeypatch):
    fit = keras.Model.fit

    def briefly(model, *data, epochs=1, steps_per_epoch=None, **options):
        return fit(model, *data, epochs=1, steps_per_epoch=None if steps_per_epoch is None else 2, **options)

    monkeypatch.setattr(keras.Model, "fit", briefly)


@pytest.mark.parametrize("page", [page for page in PAGES if "python" in dict(blocks(page)) and page != NEEDS_KERASHUB])
def test_python(page, databases, workplace, brief_training):
    for name, original in DATABASES.get(page, {}).items():
        shutil.copy(databases / original, name)
    variables = GIVEN.get(page, dict)() | {"__name__": "__main__"}
    for language, block in blocks(page):
        if language == "python":
            exec(compile(block, PAGES[page], "exec"), variables)
        elif language == "sh" and "\ncc " in block:  # it builds what the next block loads
            subprocess.run(["sh", "-ec", block.replace("python ", f"{sys.executable} ")], check=True)


@pytest.mark.parametrize(
    "words",
    [
        words
        for page in PAGES
        for language, block in blocks(page)
        for words in commands(block)
        if language == "sh" and words[0] not in ONLY_PARSED
    ],
    ids=" ".join,
)
def test_command(words, databases, workplace):
    arguments = vars(cli._parser().parse_args(words))
    made = [arguments.get(name) for name in ("destination", "training", "validation")]
    for database in databases.iterdir():
        if database.name not in made:
            shutil.copy(database, ".")
    if made[0] and Path(made[0]).is_dir():
        shutil.rmtree(made[0])
    assert cli.main([*words, "--seconds", "0.2"] if words[0] == "bench" else words) == 0


def test_the_example_importer_needs_only_its_module(imported, monkeypatch, tmp_path):
    module = next(block for _, block in blocks("docs/internals/architecture.md") if "FORMAT" in block)
    (tmp_path / "lines.py").write_text(module)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    labels = {"train/a.boxes": "dog 1 2 50 9\ndog 1 x 3 4\n", "val/b.boxes": "cat 1 2 3 4"}
    pictures = dict.fromkeys(["train/a.png", "val/b.png"], encode(smooth(20, 40)))
    result = imported(labels | pictures, split="train", allow_losses=True)
    with pytest.raises(ValueError, match="holds boxes in lines, which must be imported"):
        tp.dataset(next(tmp_path.glob("export*")) / "train")
    assert result.report.format == "lines"
    assert result.boxes == {"train/a.png": [("dog", 1, 2, 40, 9)]}
    assert result.db.classes == ["cat", "dog"] and len(result.report.label_problems) == 2
