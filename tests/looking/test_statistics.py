"""Statistics and duplicates, against NumPy and plain loops."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from engine import encode, noise, smooth
from PIL import Image
from scenes import write

import tfpicpac as tp
from tfpicpac._looking import duplicates
from tfpicpac._looking.duplicates import _earliest_similar
from tfpicpac.cli import main


def test_figures_equal_numpys(tmp_path):
    images = [noise(10, 30), noise(40, 20, seed=1) // 3, noise(20, 20, 1, seed=2)]
    boxes = [[("a", (0, 0, 8, 4)), ("a", (1, 1, 3, 7))], [("c", (2, 2, 12, 32))], []]
    records = [
        {"image": image, "objects": [tp.Object(name, xyxy=box) for name, box in each], "mask": image[..., 0] % 2}
        for image, each in zip(images, boxes, strict=True)
    ]
    records.append({"image": encode(smooth(48, 64), "JPEG")[:-300], "objects": []})
    found = write(tmp_path / "a.db", records, classes=["a", "b", "c"], mask_classes=["even", "odd"]).statistics()
    pixels = np.concatenate([np.broadcast_to(image, (*image.shape[:2], 3)).reshape(-1, 3) for image in images])
    assert np.allclose(found.mean, pixels.mean(0)) and np.allclose(found.std, pixels.std(0))
    assert found.image_sizes.tolist() == [[10, 30], [40, 20], [20, 20]]
    assert np.allclose(found.box_sizes, [[4, 8], [6, 2], [30, 10]], atol=1e-3)
    assert (found.class_counts, found.object_counts) == ({"a": 1, "b": 0, "c": 1}, {"a": 2, "b": 0, "c": 1})
    assert found.mask_shares["odd"] == pytest.approx((pixels[:, 0] % 2).mean())
    assert found.unreadable == [3] and "1 unreadable" in str(found)


def test_a_sample_still_counts_every_class(tmp_path):
    db = write(tmp_path / "a.db", [{"image": np.full((2, 2, 5), n, np.uint16), "label": n // 90} for n in range(100)])
    found = db.statistics(10)
    assert found.class_counts == {"0": 90, "1": 10} and len(found.image_sizes) == 10
    assert "a sample of 10" in str(found) and db.statistics(None).mean == pytest.approx([49.5] * 5)
    assert str(write(tmp_path / "empty.db", []).statistics()) == "0 records"


def test_picpacs_files_are_counted_by_reading():
    db = tp.Database(Path(__file__).parents[1] / "golden/picpac/db/boxes.db")
    labels = [str(thing.label) for record in db for thing in record.objects or ()]
    assert labels and db.statistics(1).object_counts == {label: labels.count(label) for label in labels}


def test_the_command_prints_json_and_plots_any_name(tmp_path, capsys):
    db = write(tmp_path / "a.db", [{"image": np.full((4, 6), np.nan, np.float32), "label": r"$\nonsense{$ 猫"}])
    assert main(["stats", db.path, "--all", "--json", "--picture", str(tmp_path / "a.png")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["mean"] == [None] and printed["image_sizes"]["width"]["max"] == 6
    assert (np.asarray(Image.open(tmp_path / "a.png")) == (31, 119, 180)).all(-1).mean() > 0.1  # the bar


@pytest.mark.parametrize(
    ("missing", "user", "command"),
    [
        ("matplotlib.figure", "tfpicpac._looking.plots", ["stats", "--picture", "a.png"]),
        ("flask", "tfpicpac._explore.app", ["explore"]),
    ],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, capsys, missing, user, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.delitem(sys.modules, user, raising=False)
    assert main([*command, write("a.db", [{"image": noise(2, 2)}]).path]) == 1
    assert f"pip install {missing.partition('.')[0]}" in capsys.readouterr().err


def test_duplicates_within_and_between(tmp_path, capsys):
    a, b, c = (smooth(120, 160, seed, cell=40) for seed in range(3))
    small = encode(cv2.resize(b, (80, 60), interpolation=cv2.INTER_AREA), "JPEG", quality=85)
    train = write(tmp_path / "train.db", [{"image": image} for image in (a, b, a, small, a)])
    test = write(tmp_path / "test.db", [{"image": image, "filename": "x\x1b"} for image in (c, c, small, a)])
    assert train.duplicates() == [(2, 0), (4, 0)]
    assert train.duplicates(similar=True) == [(2, 0), (3, 1), (4, 0)]
    assert test.duplicates(train) == [(2, 3), (3, 0)]
    assert test.duplicates(train.path, similar=True) == [(2, 1), (3, 0)]
    empty = write(tmp_path / "empty.db", [])
    assert empty.duplicates(similar=True) == empty.duplicates(train) == train.duplicates(empty, similar=True) == []
    assert main(["duplicates", test.path, train.path, "--picture", str(tmp_path / "pairs.png")]) == 0
    assert capsys.readouterr().out == "#2 x\\x1b  repeats  #3\n#3 x\\x1b  repeats  #0\n2 duplicates among 4 records\n"
    assert Image.open(tmp_path / "pairs.png").width > 4 * 160
    assert main(["duplicates", test.path, "--json"]) == 0
    pair = {"record": {"position": 1, "filename": "x\x1b"}, "repeats": {"position": 0, "filename": "x\x1b"}}
    assert json.loads(capsys.readouterr().out) == {"records": 4, "duplicates": [pair]}


def test_unreadable_records_are_left_out_with_a_warning(tmp_path):
    photo = encode(smooth(48, 64), "JPEG")
    db = write(tmp_path / "a.db", [{"image": image} for image in (photo[:-300], photo, photo)])
    with pytest.warns(UserWarning, match="1 unreadable record"):
        assert db.duplicates(similar=True) == [(2, 1)]


def test_the_buckets_miss_no_similar_pair():
    random = np.random.default_rng(0)
    blocks = random.integers(20, 230, (40, 4, 1, 2, 1))[random.integers(40, size=300)]
    blocks = blocks + random.integers(0, 5, blocks.shape)
    rows = np.broadcast_to(blocks, (300, 4, 4, 2, 24)).reshape(300, -1).astype(np.uint8)
    close = np.abs(blocks[:, None] - blocks).max((2, 3, 4, 5)) <= 3
    assert 50 < (close.argmax(1) < np.arange(300)).sum() < 250
    assert np.array_equal(_earliest_similar(rows, 300), close.argmax(1))


def test_copies_are_found_among_images_of_like_brightness_with_linear_work(monkeypatch):
    random, groups, sizes = np.random.default_rng(0), duplicates._groups, []
    originals = random.normal(200, 14, (1900, 768))
    copies = originals[-100:] + random.normal(0, 2, (100, 768))
    rows = np.concatenate([originals, copies]).clip(0, 255).round().astype(np.uint8)

    def counted_groups(*arguments):
        found = list(groups(*arguments))
        sizes.extend(map(len, found))
        return found

    monkeypatch.setattr(duplicates, "_groups", counted_groups)
    assert _earliest_similar(rows, 2000).tolist() == [*range(1900), *range(1800, 1900)]
    assert np.square(sizes).sum() < 9 * 400 * len(rows)  # pairs, in nine grids


def test_real_photos_match_their_copies_and_no_others(real_data, tmp_path):
    paths = [str(path) for path in sorted((real_data / "photos").glob("*.JPEG"))[:20]]
    tp.import_data(paths, tmp_path / "a.db")
    tp.import_data(paths, tmp_path / "b.db", short_side=128, quality=75)
    assert tp.Database(tmp_path / "b.db").duplicates(tmp_path / "a.db", similar=True) == [(n, n) for n in range(20)]


def test_plotting_without_matplotlib_names_the_extra():
    program = "import sys; sys.modules['matplotlib'] = None; import tfpicpac._looking.plots"
    assert "the extra 'plot'" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
