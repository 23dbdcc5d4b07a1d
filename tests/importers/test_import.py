"""tp.import_data and the tfpicpac command."""

import io
import json
import os
import subprocess
import sys

import cv2
import numpy as np
import picpac_reader
import pytest
from PIL import Image, ImageOps

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._records import appender
from tfpicpac.cli import main

NOISE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)


def encoded(array, format, orientation=None, **options):
    file = io.BytesIO()
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][274] = orientation
    Image.fromarray(array).save(file, format, **options)
    return file.getvalue()


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.fixture
def photos(tmp_path):
    jpeg = encoded(NOISE, "JPEG")
    contents = {"cat/1.jpg": jpeg, "cat/cut.jpg": jpeg[: len(jpeg) // 2], "cat/empty.jpg": b"", "cat/.DS_Store": b"x"}
    contents |= {"dog/2.jpg": encoded(NOISE, "PNG"), "dog/3.jpg": encoded(NOISE, "JPEG", 6), "README": b"text"}
    for name, data in contents.items():
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).write_bytes(data)
    return tmp_path / "photos"


@pytest.fixture
def import_one(tmp_path):
    def import_one(data, **options):
        (tmp_path / "image").write_bytes(data)
        tp.import_data([tmp_path / "image"], tmp_path / "a.db", overwrite=True, **options)
        record = tp.Database(tmp_path / "a.db")[0]
        return record, _core.codecs.probe(record.fields[0]).format

    return import_one


def test_class_folders_keep_their_bytes_and_report_the_rest(photos, tmp_path):
    report = tp.import_data(photos, tmp_path / "new" / "a.db")
    names = ["cat/1.jpg", "dog/2.jpg", "dog/3.jpg"]
    stored = [(r.id, r.label, r.fields) for r in picpac_reader.read(report.destination)]
    assert stored == [(i, min(i, 1), [(photos / name).read_bytes()]) for i, name in enumerate(names)]
    assert [record.filename for record in tp.Database(report.destination)] == names
    assert (report.imported, report.class_counts, report.turned) == (3, {"cat": 1, "dog": 2}, 1)
    assert [file.name for file in report.skipped] == ["cat/cut.jpg", "cat/empty.jpg"]
    assert "cat/empty.jpg: the file is empty" in str(report) and "DS_Store" not in str(report)


def test_a_table_keeps_its_order_and_columns(photos, tmp_path):
    for i in range(40):
        (photos / f"{99 - i}.jpg").symlink_to(f"dog/{2 + i % 2}.jpg")
    rows = [f"{99 - i}.jpg,{i / 4},p{i}" for i in range(40)]
    (photos / "t.csv").write_text("\n".join(["file,label,id", "gone.jpg,1,x", *rows]))
    report = tp.import_data(photos / "t.csv", tmp_path / "a.db", workers=3)
    assert report.skipped == [(f"{photos}/t.csv line 2: {photos}/gone.jpg", "No such file or directory")]
    found = [(r.id, r.label, r.columns) for r in tp.Database(tmp_path / "a.db")]
    assert found == [(i, i / 4, {"id": f"p{i}"}) for i in range(40)]


def test_a_failed_import_leaves_the_destination_as_it_was(photos, tmp_path, monkeypatch):
    destination = tmp_path / "a.db"
    destination.write_bytes(b"precious")
    with pytest.raises(FileExistsError):
        tp.import_data(photos, destination)
    with pytest.raises(tp.DataError, match=r"cat/cut\.jpg"):
        tp.import_data(photos, destination, overwrite=True, strict=True)
    with pytest.raises(tp.DataError, match="no image could be imported"):
        tp.import_data(["gone.jpg"], destination, overwrite=True)
    monkeypatch.setattr(appender.Appender, "close", lambda _, flush=True: sys.exit())
    with pytest.raises(SystemExit):
        tp.import_data(photos, destination, overwrite=True)
    assert destination.read_bytes() == b"precious" and sorted(os.listdir(tmp_path)) == ["a.db", "photos"]


def test_an_input_is_never_the_destination(photos):
    (photos / "list.txt").write_text("cat/1.jpg\n")
    for destination in (photos / "list.txt", photos / "cat/1.jpg"):
        with pytest.raises(ValueError, match="is an input"):
            tp.import_data(photos / "list.txt", destination, overwrite=True)


@pytest.mark.parametrize("format", ["BMP", "TIFF", "GIF", "WEBP", "PPM"])
def test_other_formats_become_png_without_loss(import_one, format):
    data = encoded(NOISE, format, lossless=True)
    record, stored_as = import_one(data)
    assert stored_as == "png"
    np.testing.assert_array_equal(record.image[..., :3], Image.open(io.BytesIO(data)).convert("RGB"))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_avif_is_turned_upright(import_one, orientation):
    data = encoded(cv2.resize(NOISE[:4, :6], (120, 80)), "AVIF", orientation, quality=100, subsampling="4:4:4")
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), int)
    assert np.abs(import_one(data)[0].image - upright).max() <= 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_shrinking_turns_upright_once(import_one, orientation):
    data = encoded(cv2.resize(NOISE[:4, :6], (120, 80)), "JPEG", orientation)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    record, stored_as = import_one(data, short_side=40)
    assert stored_as == "jpeg" and record.original_size == (upright.height, upright.width)
    assert np.abs(record.image - np.float32(upright.reduce(2))).mean() < 5


def test_nothing_is_enlarged(import_one):
    data = encoded(NOISE, "JPEG")
    record, _ = import_one(data, short_side=40, long_side=100, quality=50)
    assert record.fields == (data,) and record.original_size is None
    assert import_one(data, short_side=30, long_side=30)[0].image.shape == (20, 30, 3)


@pytest.mark.parametrize(("dtype", "channels", "format"), [("u2", 3, "png"), ("f4", 7, "raw"), ("i4", 1, "raw")])
def test_deep_images_keep_their_values_even_if_jpeg_is_asked_for(import_one, dtype, channels, format):
    small = (np.random.default_rng(0).random((4, 6, channels)) * 65535).astype(dtype)
    record, stored_as = import_one(saved(small.repeat(2, 0).repeat(2, 1)), short_side=4, encoding="jpeg")
    assert stored_as == format and record.image.dtype == dtype
    np.testing.assert_allclose(record.image, small, rtol=1e-6)


def test_hidden_colours_do_not_bleed(import_one):
    rgba = np.tile(np.uint8([[255, 0, 0, 200], [0, 255, 0, 0]]), (4, 2, 1))
    record, _ = import_one(encoded(rgba, "PNG"), short_side=2, encoding="jpeg")
    assert record.image.reshape(-1, 4).tolist() == [[255, 0, 0, 100]] * 4


def test_encodings(import_one):
    npy = saved(NOISE)
    assert [import_one(npy, encoding=e)[1] for e in ("jpeg", "png", "raw", "original")] == ["jpeg", "png", "raw", "npy"]
    low, high = (len(import_one(npy, encoding="jpeg", quality=q)[0].fields[0]) for q in (20, 95))
    assert low < high / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "cocoa"}, "'coco', .*'folders', 'labelme'"),
        ({"format": "table"}, "found no list or table"),
        ({"short_side": 0}, "short_side"),
        ({"encoding": "gif"}, "'jpeg', 'png'"),
        ({"quality": 50}, "encoding='jpeg'"),
        ({"classes": "cat,dog"}, "list of names"),
        ({"label_column": "x"}, "label_column is for format .*'boxes' or .*'table'"),
        ({"max_pixels": 100}, "max_pixels"),
        ({"max_record_bytes": 100}, "max_record_bytes"),
    ],
)
def test_wrong_options_and_limits(photos, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        tp.import_data(photos, tmp_path / "a.db", **options)


def test_every_real_format_imports(real_data, tmp_path):
    report = tp.import_data(real_data / "formats", tmp_path / "a.db", strict=True, long_side=64)
    assert report.imported == 231 and report.turned == 7


def test_commands(photos, tmp_path, capsys):
    db = str(tmp_path / "a.db")
    assert main(["import", str(photos), db, "--classes", "dog,cat", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["skipped"][1] == {"name": "cat/empty.jpg", "reason": "the file is empty"}
    assert main(["info", db, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["class_counts"] == {"dog": 2, "cat": 1} and summary["images"]["heights"] == [40, 60]
    assert main(["import", str(photos), db]) == 1
    assert capsys.readouterr().err.startswith(f"tfpicpac: error: {db} exists")


def test_names_cannot_steer_the_terminal(photos, tmp_path, capsys):
    (photos / "cat").rename(photos / "\x1b[2Jcat\udcff")
    db = str(tmp_path / "a.db")
    for command in (["import", str(photos), db], ["info", db], ["info", "\x1b[2J"]):
        main(command)
        text = "".join(capsys.readouterr())
        assert "\x1b" not in text and r"\x1b[2J" in text


def test_commands_load_neither_tensorflow_nor_opencv(tmp_path, photos):
    for command in (["import", photos, tmp_path / "a.db"], ["info", tmp_path / "a.db"]):
        result = subprocess.run([sys.executable, "-v", "-m", "tfpicpac", *command], capture_output=True, text=True)
        assert result.returncode == 0 and "import 'tfpicpac.cli'" in result.stderr
        assert "import 'tensorflow'" not in result.stderr and "import 'cv2'" not in result.stderr
