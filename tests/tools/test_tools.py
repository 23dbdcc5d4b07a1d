"""merge, filter, split, relabel, convert and crop."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import picpac_reader
import pytest
from databases import PICPAC, bands, class_names, classified, make, masked, noise, objects, pixels, scenes
from exports import coco, picture

import tfpicpac as tp
from tfpicpac import _core, tools
from tfpicpac.cli import main
from tfpicpac.loaders import picpac


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ids(path="out.db"):
    return [record.id for record in tp.Database(path)]


def test_merge_matches_classes_by_name():
    classified("a.db", ["cat", "dog"]), classified("b.db", ["owl", "dog", "cat"])
    tools.merge(["a.db", tp.Database("b.db")], "out.db")
    assert class_names("out.db") == ["cat", "dog", "owl", "dog", "cat"]
    assert ids() == [0, 1, 2, 3, 4] and pixels("out.db") == pixels("a.db") + pixels("b.db")
    assert [record.columns["patient"] for record in tp.Database("out.db")] == [0, 0, 0, 0, 1]


def test_merge_renumbers_objects_and_masks():
    scenes("a.db"), scenes("b.db", ["owl", "bird", "cat", "dog"])
    make("empty.db", [{"objects": []}])
    report = tools.merge(["a.db", "b.db", "empty.db"], "out.db")
    assert objects("out.db") == objects("a.db") * 2 + [[]]
    assert [record.label for record in tp.Database("out.db")] == [1, 0, 2, 1, 0, 2, 0]
    assert "image_id" in report.notes[0] and not tp.Database("out.db").columns
    assert tp.Database("out.db").keypoint_names == ["left_eye", "right_eye"]

    masked("c.db", ["sky", "road", "car"]), masked("d.db", ["car", "tree", "sky"])
    tools.merge(["c.db", "d.db"], "masks.db")
    assert bands("masks.db") == bands("c.db") + bands("d.db")


def test_masks_stay_ignored_when_merging_passes_255_classes():
    masked("a.db", [f"a{n}" for n in range(200)]), masked("b.db", [f"b{n}" for n in range(200)])
    tools.merge(["a.db", "b.db"], "out.db")
    assert bands("out.db")[::2] == [["a0", "a1", "a2", 65535], ["b0", "b1", "b2", 65535]]


def test_category_ids_follow_their_classes(imported):
    for name, categories in {"a": {3: "cat", 5: "dog"}, "b": {5: "dog", 9: "owl"}, "c": {3: "owl"}}.items():
        labels = coco([], categories=[{"id": id, "name": n} for id, n in categories.items()])
        shutil.move(imported({"a.png": picture(), "l.json": labels}).db.path, f"{name}.db")
    tools.merge(["b.db", "a.db"], "out.db")
    assert tp.Database("out.db").category_ids == [5, 9, 3]
    tools.relabel("out.db", "new.db", {"owl": "bird", "dog": "cat"})
    assert (tp.Database("new.db").classes, tp.Database("new.db").category_ids) == (["cat", "bird"], [3, 9])
    assert "disagree" in tools.merge(["a.db", "c.db"], "clash.db").notes[0]
    assert tp.Database("clash.db").category_ids is None


def test_merge_refuses_labels_that_do_not_fit():
    classified("names.db", ["cat"]), classified("numbers.db", [3]), scenes("scenes.db")
    masked("named.db", ["a", "b", "c"]), masked("bare.db", None)
    make("pose.db", [{"objects": []}], keypoint_names=["nose"])
    for first, second, message in [
        ("names.db", "numbers.db", "has class names"),
        ("names.db", "scenes.db", "has objects"),
        ("named.db", "bare.db", "has mask class names"),
        ("scenes.db", "pose.db", "different keypoints"),
    ]:
        with pytest.raises(ValueError, match=message):
            tools.merge([first, second], "out.db")
    assert not os.path.exists("out.db")


def test_merge_refuses_keypoints_that_flip_differently(imported):
    row = "0 .5 .5 .5 .5 .3 .3 2 .4 .4 2 .6 .6 2"
    for name, flip in {"a": [1, 0, 2], "b": [0, 2, 1]}.items():
        config = f"names: [cat]\nkpt_shape: [3, 3]\nflip_idx: {flip}"
        export = {"images/a.png": picture(), "labels/a.txt": row, "data.yaml": config}
        shutil.move(imported(export).db.path, f"{name}.db")
    with pytest.raises(ValueError, match="different keypoints"):
        tools.merge(["a.db", "b.db"], "out.db")


@pytest.mark.parametrize("name", ["boxes", "four_fields", "label2", "masks", "regression", "shapes", "typed_fields"])
def test_picpacs_records_are_copied_exactly(name):
    tools.filter(PICPAC / f"{name}.db", "out.db", positions=[0], invert=True)
    before, after = (
        [(r.id, r.label, r.label2, r.group, r.fields) for r in picpac_reader.read(path)]
        for path in (PICPAC / f"{name}.db", "out.db")
    )
    assert after == before[1:]


def test_filter_by_each_condition():
    classified("a.db", ["cat", "dog", "owl", "dog", "cat"]), scenes("scenes.db"), masked("m.db", ["sky", "road", "car"])
    with open("list.txt", "w") as file:
        file.write("4 1\n\n3\n")
    for arguments, expected in [
        ("a.db --classes dog,owl", [1, 2, 3]),
        ("a.db --classes dog --invert", [0, 2, 4]),
        ("a.db --positions list.txt --classes dog", [1, 3]),
        ("a.db --column patient=1", [2, 3]),
        ("a.db --filename [04].png", [0, 4]),
        ("scenes.db --classes dog", [0]),
        ("scenes.db --with-objects --invert", [1]),
        ("m.db --classes car", [0]),
    ]:
        source, *flags = arguments.split()
        assert main(["filter", source, "out.db", "--overwrite", *flags]) == 0
        assert ids() == expected, arguments


@pytest.mark.parametrize("options", [{"validation_split": 0.3}, {"fold": (1, 3), "group_by": "patient"}])
def test_split_makes_the_datasets_subsets(options):
    classified("a-0.db", ["cat", "dog", "cat"] * 3), classified("a-1.db", ["dog", "owl"] * 4)
    tools.merge("a-*.db", "all.db")
    tools.split("all.db", "training.db", "validation.db", **options)
    held = tp.dataset("all.db", batch_size=None, outputs="ids", subset="validation", **options)
    assert ids("validation.db") == sorted(int(id) for id in held.as_numpy_iterator())
    assert sorted(ids("training.db") + ids("validation.db")) == list(range(17))
    tools.split("a-*.db", "t.db", "v.db", **options)
    assert (pixels("v.db"), class_names("v.db")) == (pixels("validation.db"), class_names("validation.db"))


def test_relabel_records():
    classified("a.db", ["puppy", "cat", "junk", "dog"])
    assert main(["relabel", "a.db", "out.db", "--rename", "puppy=dog", "--drop", "junk", "--classes", "cat,dog"]) == 0
    assert [(r.id, r.label) for r in tp.Database("out.db")] == [(0, 1), (1, 0), (3, 1)]
    classified("numbers.db", [0, 5, 1])
    assert main(["relabel", "numbers.db", "named.db", "--rename", "5=0", "--classes", "no,yes"]) == 0
    assert class_names("named.db") == ["no", "no", "yes"]
    with pytest.raises(ValueError, match=r"numbers.db record 1: .* 5, but classes names only 0 to 1"):
        tools.relabel("numbers.db", "bad.db", classes=["no", "yes"])


def test_relabel_objects_keeps_images_without_them():
    before = objects(scenes("a.db"))
    tools.relabel("a.db", "out.db", {"dog": None, "bird": "owl"}, classes=["owl", "cat"])
    assert objects("out.db") == [[before[0][0]], [], [("owl", *before[2][0][1:]), before[2][1]]]
    assert [record.label for record in tp.Database("out.db")] == [1, 0, 0]


def test_relabel_masks():
    tools.relabel(masked("a.db", ["sky", "road", "car"]), "out.db", {"sky": None, "car": "road"})
    assert bands("out.db") == [[255, "road", "road", 255], [255, 255, "road", "road"]]
    tools.relabel(masked("white.db", None, [(0, 255, 0, 255)]), "binary.db", {255: 1}, classes=["no", "yes"])
    assert bands("binary.db") == [["no", "yes", "no", "yes"]]


def picpac_file(path, shapes, image=None, *more):
    writer = picpac.Writer(path, picpac.OVERWRITE)
    writer.append(1, image or picture(noise(0)), json.dumps({"shapes": shapes}).encode(), *more)
    writer.close()
    return path


def test_relabel_leaves_picpacs_own_labels_apart():
    box = {"type": "rect", "geometry": {"x": 0, "y": 0, "width": 1, "height": 1}, "tag": 4}
    tools.relabel(picpac_file("a.db", [box, box | {"label": 2}]), "out.db", {0: 6, 1: None})
    (record,) = picpac_reader.read("out.db")
    assert (record.label, json.loads(record.fields[1])) == (1, {"shapes": [box | {"label": 7}]})
    with pytest.raises(ValueError, match="cannot name both"):
        tools.relabel("a.db", "bad.db", classes=["a", "b"])
    with pytest.raises(ValueError, match="label for each channel"):
        tools.relabel(picpac_file("b.db", [box | {"label": [1, 2]}]), "bad.db", {0: 1})


def test_convert_shrinks_labels_with_the_image():
    tools.convert(scenes("a.db"), "half.db", short_side=10)
    first, _, last = tp.Database("half.db")
    assert np.abs(first.image - noise(0).reshape(10, 2, 20, 2, 3).mean(axis=(1, 3))).max() <= 0.5
    assert first.objects[0].xyxy == (1, 2, 6, 5) and first.objects[1].keypoints[0].tolist() == [11, 2, 2]
    assert np.argwhere(last.objects[0].mask)[[0, -1]].tolist() == [[2, 3], [4, 7]]
    tools.convert("half.db", "quarter.db", long_side=10, encoding="jpeg")
    record = tp.Database("quarter.db")[0]
    assert (record.original_size, record.filename, record.columns) == ((20, 40), "0.png", {"image_id": 100})

    tools.convert(masked("m.db", ["sky", "road", "car"]), "masks.db", short_side=10)
    assert bands("masks.db") == bands("m.db") and tp.Database("masks.db")[0].mask.shape == (10, 20)
    tools.convert(make("t.db", [{"target": noise(1, 40, 80)}]), "targets.db", short_side=5)
    assert tp.Database("targets.db")[0].target.shape == (10, 20, 3)


def test_convert_renews_the_seek_index():
    make("a.db", [{"image": picture(noise(0, 400, 500), "JPEG")}])
    tools.convert("a.db", "jpeg.db", encoding="jpeg", quality=80), tools.convert("a.db", "png.db", encoding="png")
    old, new, png = (tp.Database(f"{name}.db")[0] for name in ("a", "jpeg", "png"))
    index = _core.records.SEEK_INDEX
    assert old._extras[index] != new._extras[index] == _core.jpeg.build_seek_index(new.fields[0])
    assert index not in png._extras and np.array_equal(png.image, old.image)


def test_convert_picpacs_files():
    turned = {"type": "arect", "geometry": {"x": 20, "y": 10, "w": 8, "h": 4, "a": 0}}
    tools.convert(picpac_file("a.db", [turned]), "out.db", short_side=10)
    assert tp.Database("out.db")[0].objects[0].xyxy == (8, 4, 12, 6)
    with pytest.raises(ValueError, match="field 2 is of no known kind"):
        tools.convert(picpac_file("b.db", [], None, b"more"), "bad.db", short_side=10)
    with pytest.raises(ValueError, match="which way up"):
        tools.convert(picpac_file("c.db", [turned], picture(format="JPEG", orientation=6)), "bad.db", encoding="png")


def test_crop_cuts_out_each_object():
    report = tools.crop(scenes("a.db"), "out.db")
    assert class_names("out.db") == ["cat", "dog", "cat"] and "1 object" in report.notes[0]
    assert pixels("out.db") == [p.tolist() for p in (noise(0)[4:10, 2:12], noise(0)[2:18, 20:36], noise(2)[10:, 30:])]
    last = tp.Database("out.db")[2]
    assert (last.id, last.objects, last.columns) == (2, None, {"image_id": 102, "source_position": 2})
    tools.crop("a.db", "wide.db", margin=0.5)
    assert pixels("wide.db")[0] == noise(0)[1:13, :17].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("merge a.db a.db --overwrite", "is an input"),
        ("filter a.db link.db --classes cat --overwrite", "is an input"),
        ("merge a.db cut.db out.db", "tfpicpac repair"),
        ("merge a.db nowhere.db out.db", "does not exist"),
        ("merge flipped.db out.db", "flipped.db record 1"),
        ("filter a.db cut.db --classes cat", "exists"),
        ("filter a.db out.db", "give a condition"),
        ("filter a.db out.db --classes cow", "no class 'cow'"),
        ("filter a.db out.db --column age=3", "no column 'age'"),
        ("filter a.db out.db --column patient=9", "no record is left"),
        ("split a.db out.db ./out.db --fold 0 2", "name two files"),
        ("split flipped.db out.db other.db --fold 0 2", "record 1"),
        ("relabel a.db out.db --classes cat", "classes lacks 'dog'"),
        ("relabel a.db out.db --drop cat --masks", "has no masks"),
        ("convert a.db out.db", "give short_side"),
        ("crop a.db out.db", "has no objects"),
        ("export a.db out --format coco", "has no objects"),
        ("export flipped.db out --format folders", "record 1"),
        ("export a.db .. --format folders --overwrite", "not an empty folder"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cut short")
def test_a_refusal_is_one_line_and_changes_nothing(arguments, message, tmp_path, capsys):
    data = (tmp_path / classified("a.db", ["cat", "dog"])).read_bytes()
    (tmp_path / "cut.db").write_bytes(data[:-100])
    at = picpac_reader.read("a.db")[1].offset + 200
    (tmp_path / "flipped.db").write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    os.symlink("a.db", "link.db")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(arguments.split()) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_commands_report_as_json_without_loading_tensorflow(tmp_path):
    scenes("a.db")
    commands = ["merge a.db a.db m.db", "filter m.db f.db --with-objects", "split f.db t.db v.db --fold 0 2"]
    commands += ["relabel t.db r.db --rename cat=lion", "convert r.db s.db --short-side 10", "crop s.db c.db"]
    commands += [
        "export c.db c --format folders",
        "export s.db s --format coco",
        "export s.db x --format tfrecord --json",
    ]
    script = "import sys; from tfpicpac.cli import main; assert not any(main(c.split()) for c in sys.argv[1:]); "
    script += "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    environment = os.environ | {"PYTHONPATH": os.path.dirname(tp.__path__[0])}
    run = subprocess.run([sys.executable, "-c", script, *commands], capture_output=True, text=True, env=environment)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout[run.stdout.index("{") :]) == {
        "read": 2,
        "written": {str(tmp_path / "x"): 2},
        "notes": [],
    }
