import hashlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import tensorflow as tf
from loader_cases import assert_same, assert_trains, each_case, first_in_function, noise

from tfpicpac import DataError
from tfpicpac.loaders import mmseg
from tfpicpac.loaders.mmseg import _windows
from tfpicpac.loaders.mmseg.__main__ import main
from tfpicpac.loaders.mmseg._config import read_config

MEAN, STD = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
SMALL = {"img_dir": "data/images", "img_scale": (64, 16), "crop_size": 16, "stride": 12}
BASE = """
norm = dict(mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], to_rgb=True)
steps = [dict(type='Resize', keep_ratio=True), dict(type='RandomFlip'), dict(type='Normalize', **norm)]
steps += [dict(type=name, keys=['img']) for name in ('ImageToTensor', 'Collect')]
pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='MultiScaleFlipAug', img_scale=(2048, 512), flip=False, transforms=steps),
]
data = dict(test=dict(type='ADE20KDataset', data_root='data', img_dir='images', pipeline=pipeline))
"""


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data" / "images" / "deeper").mkdir(parents=True)
    (tmp_path / "configs" / "_base_").mkdir(parents=True)
    (tmp_path / "configs" / "_base_" / "base.py").write_text(BASE)


@pytest.fixture
def photos():
    for name, shape in {"b-1.jpg": (20, 41), "deeper/a.jpg": (33, 25)}.items():
        cv2.imwrite(f"data/images/{name}", noise(*shape, 3))


@pytest.fixture
def config(tmp_path):
    def write(text=""):
        (tmp_path / "configs" / "model.py").write_text(f"_base_ = ['./_base_/base.py']\n{text}\n")
        return "configs/model.py"

    return write


def with_augmentation(settings, transforms="dict(type='Resize', keep_ratio=True)"):
    step = f"dict(type='MultiScaleFlipAug', {settings}, transforms=[{transforms}])"
    return f"data = dict(test=dict(pipeline=[dict(type='LoadImageFromFile'), {step}]))"


def written(tmp_path):
    return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}


@each_case("slide_grid")
def test_recorded_grids(case, monkeypatch):
    arguments, names = case.args, []
    monkeypatch.setattr(_windows, "_save", lambda values, folder, window: names.append(window.name()))
    image = np.broadcast_to(np.float32(0), (1, 3, arguments["height"], arguments["width"]))
    count = mmseg.slide_crop(image, [arguments], SimpleNamespace(test_cfg=SimpleNamespace(**arguments)), "out")
    assert (names, count) == (case.expect["names"], len(names))


@each_case("slide_windows")
def test_recorded_windows(case, config, tmp_path, capsys):
    arguments, names = case.args, case.expect["names"]
    case.inputs["file"].tofile(f"data/images/{arguments['ori_filename']}")
    if case.name.startswith("full"):
        path = config("data = dict(test=dict(type='CustomDataset', img_suffix='.png'))")
        assert main(["--config", path, "--save-dir", "out"]) == 0
        wanted = dict(zip(names, case.expect["sha256"], strict=True))
        assert {name: hashlib.sha256(data).hexdigest() for name, data in written(tmp_path).items()} == wanted
    else:
        settings = {name: arguments[name] for name in ("img_scale", "crop_size", "stride")}
        assert mmseg.preprocess(None, "out", img_dir="data/images", **settings) == len(names)
        wanted = {name: window.tobytes() for name, window in zip(names, case.outputs["windows"], strict=True)}
        assert written(tmp_path) == wanted
        for name in names:
            (tmp_path / "out" / name).unlink()
        meta = arguments | {"ori_shape": cv2.imread(f"data/images/{arguments['ori_filename']}").shape}
        image = case.outputs["normalised"]
        mmseg.slide_crop(image.reshape(1, *image.shape[-3:]), [meta], {"test_cfg": arguments}, "out")
        assert written(tmp_path) == wanted
    assert f"{len(names)} binary files" in capsys.readouterr().out


@each_case("slide_merge")
def test_recorded_merges(case):
    names, logits, align_corners = case.args["names"], case.inputs["logits"], case.args["align_corners"]
    for name, values in zip(names, logits, strict=True):
        values.tofile(name)
    if case.name == "uncovered_pixels":
        with pytest.raises(DataError, match="no window of 'a' covers row 0, column 8"):
            dict(mmseg.slide_merge("."))
        return
    ((stem, got),) = mmseg.slide_merge(".", align_corners=align_corners, logits=True)
    if case.defect:
        boxes = [list(map(int, name.split("-")[-3].split(","))) for name in names]
        total, count = np.zeros((2, *got.shape), np.float32)
        for (x1, y1, x2, y2), values in zip(boxes, logits, strict=True):
            total[:, y1:y2, x1:x2] += values.reshape(3, y2 - y1, x2 - x1)
            count[:, y1:y2, x1:x2] += 1
        wanted, labels = total / count, (total / count).argmax(axis=0)
    else:
        wanted, labels = case.outputs["resized_logits"].reshape(got.shape), case.outputs["labels"]
    assert stem == names[0].rsplit("-", 3)[0]
    assert_same(got, wanted, 1e-4)
    assert_same(dict(mmseg.slide_merge(".", align_corners=align_corners))[stem], labels)


def test_dataset_holds_the_files_in_their_order(photos, tmp_path):
    assert mmseg.preprocess(None, "out", **SMALL) == 5
    dataset, files = mmseg.dataset(None, 2, return_names=True, **SMALL), written(tmp_path)
    batches = list(dataset.as_numpy_iterator())
    assert [len(windows) for windows, _ in batches] == [2, 2, 1]
    got = {name.decode(): window.tobytes() for batch in batches for window, name in zip(*batch, strict=True)}
    assert got == files and [name[0] for name in got] == list("bbbaa")
    assert_same(first_in_function(dataset)[0], batches[0][0])
    assert_trains(mmseg.dataset(None, 2, **SMALL).map(lambda windows: (windows, windows)), (3, 16, 16), 16)


@pytest.mark.parametrize("pad", [False, True])
def test_an_image_under_the_window_goes_through_an_identity_model(pad, tmp_path):
    cv2.imwrite("data/images/flat-and-wide.png", image := noise(10, 64, 3))
    mmseg.preprocess(None, "out", **SMALL, pad=pad)
    for name, data in written(tmp_path).items():
        window = np.frombuffer(data, "<f4").reshape(3, 16 if pad else 10, 16)
        assert not window[:, 10:].any()
        window.tofile(name.replace(".bin", "_0.bin"))
    wanted = ((image[..., ::-1] - MEAN) / STD).transpose(2, 0, 1)
    assert_same(dict(mmseg.slide_merge(".", logits=True))["flat-and-wide"], wanted, 1e-6)
    if not pad:
        with pytest.raises(tf.errors.InvalidArgumentError, match="flat-and-wide is smaller than a window"):
            list(mmseg.dataset(None, 2, **SMALL))


def test_equal_stems_are_refused_before_anything_is_written(photos, tmp_path):
    cv2.imwrite("data/images/a.png", noise(8, 8, 3))
    with pytest.raises(DataError, match=r"images/a\.png and .*deeper/a\.jpg"):
        mmseg.preprocess(None, "out", **SMALL)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({}, "no file that ends in _0.bin"),
        ({"a_0.bin": 4}, "is not named"),
        ({"a-0,0,2,2-2,2,3-1,2,2_0.bin": 30}, "cut short"),
        ({"a-0,0,2,2-2,4,3-1,2,4_0.bin": 32, "a-2,0,4,2-2,4,3-1,2,4_0.bin": 16}, "equal number of classes"),
        ({"a-0,0,2,2-2,2,3-1,2,2_0.bin": 16, "a-0,0,2,2-4,4,3-1,2,2_0.bin": 16}, "different images with one stem"),
        ({"a-0,0,2,2-999999,999999,3-1,2,2_0.bin": 16}, "past the limit"),
    ],
)
def test_bad_results(files, text, tmp_path):
    for name, size in files.items():
        (tmp_path / name).write_bytes(bytes(size))
    with pytest.raises(DataError, match=text):
        mmseg.slide_merge(".")


@pytest.mark.parametrize(
    ("settings", "transforms", "sizes"),
    [
        ("img_scale=(64, 16), img_ratios=[1.5]", "dict(type='Resize')", [(49, 24)]),
        ("img_scale=None, img_ratios=[1.5]", "dict(type='Resize')", [(61, 30)]),
        ("img_scale=[(30, 12)]", "dict(type='Resize', keep_ratio=False)", [(30, 12)]),
        ("img_scale=(30, 12)", "dict(type='Resize', min_size=24)", [(49, 24)]),
        (
            "img_scale=(64, 16)",
            "dict(type='Resize'), dict(type='ResizeToMultiple', size_divisor=8)",
            [(33, 16), (40, 16)],
        ),
    ],
)
def test_pipelines_equal_opencv(photos, config, settings, transforms, sizes, tmp_path):
    (tmp_path / "split.txt").write_bytes(b"\xef\xbb\xbfb-1\r\n\r\n")
    mmseg.preprocess(config(with_augmentation(settings, transforms)), "out", split="split.txt")
    image = cv2.imread("data/images/b-1.jpg")
    for size in sizes:
        image = cv2.resize(image, size)
    name = "b-1-0,0,{0},{1}-20,41,3-1,{1},{0}.bin".format(*sizes[-1])
    assert written(tmp_path) == {name: image.transpose(2, 0, 1).astype("<f4").tobytes()}


def test_inheritance(config, tmp_path):
    (tmp_path / "configs" / "more.yaml").write_text("model: {head: {depth: 1, width: 2}, neck: {depth: 3}}")
    path = config(
        "import os\n_base_ += ['more.yaml']\n"
        "model = dict(head=dict(depth=5), neck=dict(_delete_=True, kind={{ _base_.data.test.type }}))\n"
        "name = '{{fileBasenameNoExtension}}'"
    )
    settings = read_config(path)
    assert settings["model"] == {"head": {"depth": 5, "width": 2}, "neck": {"kind": "ADE20KDataset"}}
    assert settings["name"] == "model" and "os" not in settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_augmentation("img_scale=(64, 16), flip=True"), "several scales or for flips"),
        (with_augmentation("img_scale=(64, 16), img_ratios=[0.5, 1.0]"), "several scales"),
        (with_augmentation("img_scale=[(64, 16), (32, 8)]"), "several scales"),
        (with_augmentation("img_scale=(64, 16)", "dict(type='CLAHE')"), "'CLAHE'"),
        ("data = dict(test=dict(type='Mine'))", "img_suffix"),
        ("data = dict(test=dict(type='CityscapesDataset'))", "ends in _leftImg8bit.png"),
        ("data = dict(test=dict(img_dir='elsewhere'))", "data/elsewhere is no folder"),
        ("data = dict(test=dict(split='../configs/model.py'))", "model.py line 1: /"),
        ("data = None; test_dataloader = {}", "1.x"),
        ("\nx = (", "model.py line 3: SyntaxError"),
        ("x = y", "model.py line 2: NameError"),
        ("x = []; x.append(x)", "model.py: a setting holds itself"),
        ("_base_ = 'model.py'", "its own _base_"),
        ("_base_ = 'gone.py'", "gone.py is not a file; it is the _base_ of"),
        ("_base_ *= 2", "two of its _base_ files set data"),
    ],
)
def test_bad_configs_are_explained(photos, config, capsys, text, message):
    assert main(["--config", config(text), "--save-dir", "out"]) == 1
    assert message in capsys.readouterr().err


def test_a_split_in_another_encoding_needs_it_named(tmp_path):
    cv2.imwrite(str(tmp_path / "狗.png"), noise(8, 8))
    (tmp_path / "val.txt").write_bytes("狗\n".encode("gbk"))
    settings = {"img_dir": tmp_path, "img_suffix": ".png", "split": tmp_path / "val.txt", "img_scale": (8, 8)}
    with pytest.raises(DataError, match=r"val\.txt line 1 is not UTF-8 text.*text_encoding"):
        mmseg.preprocess(None, tmp_path / "out", **settings)
    assert mmseg.preprocess(None, tmp_path / "out", text_encoding="gbk", **settings) == 1


def test_a_bad_image_is_named(photos, tmp_path):
    (tmp_path / "data" / "images" / "cut.jpg").write_bytes(
        (tmp_path / "data" / "images" / "b-1.jpg").read_bytes()[:800]
    )
    with pytest.raises(DataError, match=r"cut\.jpg: JPEG data ends"):
        mmseg.preprocess(None, "out", **SMALL)
    with pytest.raises(tf.errors.DataLossError, match=r"cut\.jpg: JPEG data ends"):
        list(mmseg.dataset(**SMALL))
