"""Every next step that import suggests, followed as a user would: with the values that the message gives."""

import ast
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from advice import AB, ALONE, BOX, CAT, FIRST, FORMAT, PATTERN, ROW, SPLIT, Case, Step, follow, inside, zipped
from exports import BLANK, MASK, PHOTO, coco, picture, voc, write

import tfpicpac as tp
from tfpicpac._sources import resolve_source

COLOURS = np.repeat(np.uint8([[[200, 0, 9], [0, 90, 9]]]), 20, axis=0).repeat(20, axis=1)
NOISE = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
AS_SOURCE = r"import '(?P<source>[^']*)' as the source(, with \w+='[^']*')?"
THE_FILE = r"^(?P<source>\S+) looks .* as the source(, with root='[^']*')?"
VOC_SET = {"Annotations/a.xml": voc(CAT), "Annotations/b.xml": voc(CAT), **inside("JPEGImages", AB)}
TWO_COCO = {"one.json": coco([BOX]), "two.json": coco([BOX]), "a.png": BLANK}
TURNED = {"a.jpg": picture(format="JPEG", orientation=6), "a.xml": voc(CAT)}

CASES = {
    "splits or classes": Case(
        inside("train", AB) | inside("valid", AB) | inside("cat", AB),
        [
            Step(SPLIT, ("folders", 2), classes=None),
            Step("name one of those folders", ("folders", 2), source="train", classes=None),
            Step(r"in classes .* as in (?P<classes>\[.*\])", ("folders", 6)),
        ],
        {"classes": ["cat"]},
    ),
    "splits in lists": Case(
        VOC_SET | {"ImageSets/Main/train.txt": "a", "ImageSets/Main/val.txt": "b"},
        [Step(SPLIT, ("voc", 1)), Step("split='all'", ("voc", 2))],
    ),
    "splits in a column": Case(
        AB | {"t.csv": "path,label,split\na.png,x,train\nb.png,y,val"},
        [Step(SPLIT, ("table", 1)), Step("split='all'", ("table", 2))],
        {"source": "t.csv"},
    ),
    "splits of two years": Case(
        inside("val2014", AB) | inside("val2017", AB),
        [Step(r"any of '(?P<split>\w+)'.*give the whole name", ("folders", 2))],
        {"split": "val"},
    ),
    "masks for some of VOC": Case(
        VOC_SET | {"SegmentationClass/a.png": BLANK, "ImageSets/Segmentation/default.txt": "a"},
        [Step(SPLIT, ("voc", 1))],
    ),
    "alike classes": Case(
        inside("Cat", AB) | inside("cat", AB),
        [
            Step(r"as in (?P<classes>\[.*\])", ("folders", 4)),
            Step("with each to keep them apart", ("folders", 4), classes=["Cat", "cat"]),
        ],
    ),
    "mostly loose images": Case(AB | {"cat/c.png": BLANK}, [Step(PATTERN, ("folders", 2))]),
    "lost images": Case({"a.png": BLANK, "b.png": b"cut"}, [Step("allow_losses=True", ("folders", 1))]),
    "too many pixels": Case(AB, [Step("raise max_pixels", ("folders", 2), max_pixels=800)], {"max_pixels": 799}),
    "too many bytes": Case(
        {"a.png": picture(NOISE)},
        [Step("raise max_record_bytes", ("folders", 1), max_record_bytes=9000)],
        {"max_record_bytes": 2000},
    ),
    "quality alone": Case(AB, [Step("encoding='jpeg'", ("folders", 2))], {"quality": 50}),
    "turned by EXIF": Case(
        TURNED, [Step("orientation='stored'", ("voc", 1)), Step("or '(?P<orientation>upright)'", ("voc", 1))]
    ),
    "perhaps turned by EXIF": Case(
        TURNED | {"a.xml": voc(CAT, size=(20, 40))}, [Step("orientation='stored'", ("voc", 1))]
    ),
    "another encoding": Case(
        {"a.png": BLANK, "a.xml": voc(("café", 2, 2, 9, 9)).encode("windows-1252")},
        [Step(r"text_encoding .* such as '(?P<text_encoding>[\w-]+)'", ("voc", 1))],
    ),
    "a table as folders": Case(
        AB | {"t.txt": "a.png 0\nb.png 1"},
        [Step("use '(?P<format>table)'", ("table", 2))],
        {"source": "t.txt", "format": "folders"},
    ),
    "no column of images": Case(
        AB | {"t.csv": "scan,site,label\na,x,cat\nb,y,dog"},
        [Step("name it with image_column", ("table", 2), image_column="scan")],
        {"source": "t.csv"},
    ),
    "no column of labels": Case(
        AB | {"t.csv": "path,site,kind\na.png,x,cat\nb.png,y,dog"},
        [Step("label_column .* chooses one", ("table", 2), label_column="kind")],
        {"source": "t.csv"},
    ),
    "labels that are partly numbers": Case(
        AB | {"c.png": BLANK, "t.csv": "path,label\na.png,1\nb.png,2\nc.png,2+"},
        [Step("list the labels in classes", ("table", 3), classes=["1", "2", "2+"])],
        {"source": "t.csv"},
    ),
    "a damaged training table": Case(
        AB | {"train.csv": "path,label\na.png,café".encode("windows-1252"), "val.csv": "path,label\nb.png,dog"},
        [Step("or pass classes", ("table", 1), classes=["café", "dog"])],
        {"source": "val.csv"},
    ),
    "a damaged training archive": Case(
        {"train.zip": b"cut", "val.zip": zipped(inside("cat", AB))},
        [Step("unless classes .* is given", ("folders", 2), classes=["cat"])],
        {"source": "val.zip"},
    ),
    "several tables": Case(
        AB | {"one.csv": "path,label\na.png,x\nb.png,y", "two.csv": "path,label\na.png,y\nb.png,x"},
        [Step(FIRST, ("table", 2))],
    ),
    "a table against the class folders": Case(
        {"cat/a.png": BLANK, "cat/b.png": BLANK, "dog/c.png": BLANK, "t.csv": "path,label\na.png,x\nb.png,y\nc.png,y"},
        [Step(r"but (?P<source>\S+) labels", ("table", 3)), Step(FORMAT, ("folders", 3))],
    ),
    "boxes without a class": Case(
        {"a.png": BLANK, "t.csv": "file,x1,y1,x2,y2,kind\na.png,1,1,5,5,cat\na.png,2,2,8,8,dog"},
        [Step(r"label_column='\w+'", ("boxes", 1)), Step("name that in classes", ("boxes", 1), classes=["pet"])],
    ),
    "boxes of one class": Case(
        {"a.png": BLANK, "t.csv": "file,x1,y1,x2,y2,kind\na.png,1,1,5,5,cat"},
        [Step("label_column .* sets it", ("boxes", 1), label_column="kind")],
    ),
    "boxes in one column": Case(
        {"a.png": BLANK, "t.csv": "file,label,bbox\na.png,cat,1 1 5 5"},
        [Step("holds them all xyxy", ("boxes", 1), {"t.csv": "file,label,xyxy\na.png,cat,1 1 5 5"})],
    ),
    "corners or centres": Case(
        {"a.png": BLANK, "t.csv": "file,label,x,y,w,h\na.png,cat,35,10,8,8"},
        [Step("to cx, cy for the centre", ("boxes", 1), {"t.csv": "file,label,cx,cy,w,h\na.png,cat,35,10,8,8"})],
    ),
    "several tables of boxes": Case(
        {"a.png": BLANK} | {f"{name}.csv": f"file,label,x1,y1,x2,y2\na.png,{name},1,1,5,5" for name in ("cat", "dog")},
        [Step(FIRST, ("boxes", 1))],
    ),
    "regions under other names": Case(
        {"a.png": BLANK, "t.csv": "file,label,a,b,c,d\na.png,cat,1,1,5,5\na.png,cat,2,2,8,8"},
        [Step("boxes xmin, ymin", ("boxes", 1), {"t.csv": "file,label,xmin,ymin,xmax,ymax\na.png,cat,1,1,5,5"})],
        {"source": "t.csv"},
    ),
    "a table of a few images": Case(
        AB | {"c.png": BLANK, "t.csv": "path,label\na.png,cat"},
        [Step(r"^(?P<source>\S+) names .* as the source", ("table", 1)), Step(FORMAT, ("folders", 3))],
    ),
    "a list without folders": Case(
        inside("cat", AB) | inside("dog", AB) | {"train.txt": "a.png", "test.txt": "b.png"},
        [Step("list each image with its folder", ("folders", 1), {"train.txt": "cat/a.png"})],
        {"split": "train"},
    ),
    "a repeated id": Case(
        AB | {"a.json": coco([BOX]) | {"images": [{"id": 1, "file_name": name} for name in AB]}},
        [Step("renumber them", ("coco", 2), {"a.json": coco([BOX], images=AB)})],
    ),
    "several COCO files": Case(TWO_COCO, [Step(FIRST, ("coco", 1))]),
    "several COCO files in an archive": Case(
        {"set.zip": zipped(TWO_COCO)},
        [Step("give one as the source", ("coco", 1), source="set.zip/two.json")],
        {"source": "set.zip"},
    ),
    "keypoints beside instances": Case(
        {"annotations/instances.json": coco([BOX]), "annotations/person_keypoints.json": coco([BOX]), "a.png": BLANK},
        [Step(r"labels in (?P<source>\S+), give it as the source", ("coco", 1))],
    ),
    "images elsewhere": Case(
        {"set/a.xml": voc(CAT), "photos/a.png": BLANK},
        [Step("name their folder with root", ("voc", 1), root="photos")],
        {"source": "set"},
    ),
    "namesakes": Case(
        {"labels/a.txt": ROW, "small/a.png": BLANK, "large/a.png": BLANK},
        [Step("name their folder with root", ("yolo", 1), root="large")],
    ),
    "namesakes of masks": Case(
        {f"{folder}/a.png": MASK for folder in ("masks", "images/x", "images/y")}
        | {"images/x/b.png": PHOTO, "masks/b.png": MASK},
        [Step("could be any of .* the other as masks", ("masks", 2), source="images/x", masks="masks")],
    ),
    "XML entities": Case(
        {"a.png": BLANK, "a.xml": '<!DOCTYPE annotation [<!ENTITY e "x">]>' + voc(CAT)},
        [Step("remove its DOCTYPE", ("voc", 1), {"a.xml": voc(CAT)})],
    ),
    "several YOLO configurations": Case(
        {"a.png": BLANK, "a.txt": ROW, "one.yaml": "names: [cat]", "two.yaml": "names: [dog]"},
        [Step(FIRST, ("yolo", 1))],
    ),
    "YOLO's ids named two ways": Case(
        {"x/a.png": BLANK, "x/a.txt": ROW, "x/classes.txt": "cat", "y/b.png": BLANK, "y/b.txt": ROW}
        | {"y/classes.txt": "dog"},
        [Step("import each folder with the same classes", ("yolo", 1), source="y", classes=["cat", "dog"])],
    ),
    "YOLO's ids beyond the names": Case(
        {"a.png": BLANK, "a.txt": "1" + ROW[1:], "data.yaml": "names: [cat]"},
        [
            Step("give all 2 .* with classes", ("yolo", 1), classes=["cat", "dog"]),
            Step("correct the names", ("yolo", 1), {"data.yaml": "names: [cat, dog]"}),
        ],
    ),
    "YOLO's names missing": Case(
        {"a.png": BLANK, "a.txt": ROW, "data.yaml": "names: gone.txt"},
        [Step("give the names with classes", ("yolo", 1), classes=["cat"])],
    ),
    "YOLO without names": Case(
        {"a.png": BLANK, "a.txt": ROW}, [Step("classes .* names them", ("yolo", 1), classes=["cat"])]
    ),
    "masks in colours": Case(
        {"images/a.png": PHOTO, "masks/a.png": picture(COLOURS)},
        [Step("with mask_values", ("masks", 1), mask_values={(200, 0, 9): "cat", (0, 90, 9): "dog"})],
        {"classes": ["cat", "dog"]},
    ),
    "masks that are pictures": Case(
        {"images/a.png": picture(NOISE), "masks/a.png": picture(NOISE)}, [Step(FORMAT, ("targets", 1))]
    ),
    "several sets of masks": Case(
        {"images/a.png": PHOTO, "masks/a.png": MASK, "labels/a.png": MASK},
        [Step("sets of masks, '(?P<masks>[^']*)'.* with masks", ("masks", 1))],
    ),
    "masks or targets": Case(
        {"input/a.png": PHOTO, "target/a.png": picture(COLOURS[..., 0])},
        [Step("format='masks'", ("masks", 1)), Step("format='targets'", ("targets", 1))],
    ),
    "masks in a folder of any name": Case(
        {"photos/a.png": PHOTO, "drawn/a.png": MASK},
        [Step("and the other as masks", ("masks", 1), source="photos/*.png", masks="drawn")],
        {"format": "masks", "source": "photos"},
    ),
    "a format that is not read": Case(
        {"images/a.png": BLANK, "labelTxt/a.txt": "2 2 12 2 12 9 2 9 ship 0"}, [Step(ALONE, ("folders", 1))]
    ),
    "a folder of archives": Case(
        {"all/set.zip": zipped(AB)}, [Step("unpack it", ("folders", 2), inside("all", AB))], {"source": "all"}
    ),
    "unknown sidecars": Case(AB | {"a.pts": "1 2", "b.pts": "3 4"}, [Step(ALONE, ("folders", 2))]),
    "unknown sidecars beside masks": Case(
        {"PNGImages/a.png": PHOTO, "PedMasks/a_mask.png": MASK, "Annotation/a.txt": "Objects : 1"},
        [Step(ALONE, ("masks", 1))],
    ),
    "other objects in a second format": Case(
        {"a.png": BLANK, "a.xml": voc(CAT), "a.txt": ROW + "0 0.2 0.2 0.1 0.1"},
        [Step("instead, import with " + FORMAT, ("yolo", 1)), Step(ALONE, ("voc", 1))],
    ),
    "a table beside objects": Case(
        VOC_SET | {"weather.csv": "file,label\na.png,rain\nb.png,sun"},
        [Step(THE_FILE, ("table", 2)), Step(ALONE, ("voc", 2))],
    ),
    "masks beside boxes": Case(
        {"images/a.png": PHOTO, "labels/a.txt": ROW, "masks/a.png": MASK},
        [Step(AS_SOURCE, ("masks", 1)), Step(ALONE, ("yolo", 1))],
    ),
    "masks beside the source": Case(
        {"images/a.png": PHOTO, "masks/a.png": MASK},
        [Step(AS_SOURCE, ("masks", 1)), Step(ALONE, ("folders", 1))],
        {"source": "images"},
    ),
    "masks as a class, in an archive": Case(
        {"set.zip": zipped({"aerial/v/a.png": PHOTO, "roads/v/a.png": MASK})},
        [Step(AS_SOURCE, ("masks", 1)), Step(ALONE, ("folders", 2))],
        {"source": "set.zip"},
    ),
    "masks among the images": Case(
        {"a.png": PHOTO, "a_roads.jpg": picture(np.full((20, 40), 255, np.uint8), "JPEG")},
        [Step(AS_SOURCE, ("masks", 1)), Step(ALONE, ("folders", 2))],
    ),
    "sidecars beside the source": Case(
        {"images/train/a.png": BLANK, "labels/train/a.txt": ROW},
        [Step(AS_SOURCE, ("yolo", 1)), Step(ALONE, ("folders", 1))],
        {"source": "images/train"},
    ),
    "COCO beside the source": Case(
        {"photos/a.png": BLANK, "annotations/instances.json": coco([BOX])},
        [Step(THE_FILE, ("coco", 1)), Step(ALONE, ("folders", 1))],
        {"source": "photos"},
    ),
    "a table of splits beside the source": Case(
        inside("scans", AB) | {"truth.csv": "file,label,split\na.png,cat,train\nb.png,dog,val"},
        [Step(THE_FILE + ", with a split", ("table", 1), split="val")],
        {"source": "scans"},
    ),
    "a table beside the source": Case(
        inside("scans", AB) | {"truth.csv": "file,site,kind\na.png,x,cat\nb.png,y,dog"},
        [Step(THE_FILE + ".*label_column", ("table", 2), label_column="kind"), Step(ALONE, ("folders", 2))],
        {"source": "scans"},
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_step_that_a_message_suggests_works(tmp_path, case):
    follow(case, tmp_path)


@pytest.mark.parametrize(
    ("files", "photos"),
    [
        ({"images/a.png": PHOTO, "images/b.jpg": PHOTO, "masks/a.png": MASK, "masks/b.png": MASK}, 2),
        ({"a.jpg": PHOTO, "a_mask.png": MASK}, 1),
        ({"aerial/a.png": PHOTO, "roads/a.png": picture(format="JPEG")}, 2),
        (VOC_SET | {"SegmentationClass/a.png": BLANK, "SegmentationObject/a.png": BLANK}, 2),
        ({"jpg/a.png": BLANK, "jpg/b.jpg": BLANK, "imagelabels.mat": b"\0"}, 2),
        (inside("cat", AB) | inside("dog", AB) | inside(".", AB) | {"c.png": BLANK, "d.png": BLANK}, 4),
    ],
)
def test_what_a_dataset_suggests_in_place_of_a_folder_gives_the_photos(tmp_path, files, photos):
    with pytest.raises(ValueError, match="pattern") as refusal:
        resolve_source(write(tmp_path / "set", files)).require_files()
    listing = resolve_source(re.search(PATTERN, str(refusal.value))["source"])
    assert len(listing) == photos
    assert MASK not in [Path(path).read_bytes() for path in listing.paths]


@pytest.mark.parametrize("others", [{"a_mask.png": MASK}, {"deep/b.png": PHOTO, "a.xml": voc(CAT)}])
def test_no_pattern_is_suggested_where_none_gives_the_photos(tmp_path, others):
    with pytest.raises(ValueError, match="pass a list of their paths"):
        resolve_source(write(tmp_path / "set", {"a.png": PHOTO} | others))


def test_what_a_dataset_suggests_for_a_list_works(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, inside("x", AB) | inside("y", AB)))
    with pytest.raises(FileNotFoundError, match="correct the path, or pass root="):
        resolve_source(["a.png"]).require_files()
    resolve_source(["a.png"], root="x").require_files()
    with pytest.raises(FileNotFoundError, match="import each folder, and list those"):
        resolve_source(["x", "y"]).require_files()
    assert len(resolve_source([tp.import_data(name, f"{name}.db").destination for name in "xy"])) == 2


@pytest.fixture(scope="module")
def messages():
    """The sentences in the source of import, with {} for each value that is filled in."""
    package, found = Path(tp.__file__).parent, []
    for path in [*(package / "_sources").rglob("*.py"), *(package / "_importers").rglob("*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr | ast.Constant) and node not in docstrings:
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                found.append("".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts))
    return "\n".join(text for text in found if re.search(r"\b[a-z]+ [a-z]+\b", text) and "<" not in text)


def test_every_option_that_a_message_names_exists(messages):
    options = {*inspect.signature(tp.import_data).parameters, *inspect.signature(tp.Table).parameters}
    named = set(re.findall(r"\b([a-z_]+)=", messages)) | set(re.findall(r"\braise (\w+_\w+)", messages))
    assert len(named) > 8
    assert named <= options


def test_every_flag_that_a_message_names_exists_and_stands_beside_its_option(messages, capsys):
    from tfpicpac.cli import main

    with pytest.raises(SystemExit):
        main(["import", "--help"])
    named = set(re.findall(r"--[a-z][a-z-]+(?![\w{])", messages))
    assert len(named) > 8
    assert named <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    for option, flag in re.findall(r"\b(\w+_\w+|\w+(?==))(?:=\S+)? \(--(?:no-)?([a-z-]+)\)", messages):
        assert option == flag.replace("-", "_")
