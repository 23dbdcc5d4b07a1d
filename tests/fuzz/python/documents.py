"""Files with structure: JSON, XML and YAML labels, archives, image headers, and a database's metadata."""

import base64
import io
import json
import os
import shutil
import struct
import tarfile
import types
import zipfile
from contextlib import suppress

import cv2
import numpy as np
import projects
from cases import as_bytes, import_and_read, importing, mend_tar, reading
from exports import BLANK, coco, labelme, picture, voc

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._importers.foreign_headers import read_header
from tfpicpac._looking import overview
from tfpicpac._records import metadata
from tfpicpac._sources.formats.labelstudio import brush

shutil.disk_usage = lambda _: types.SimpleNamespace(free=1 << 20)  # an archive may fill the disk that it is given

IMAGES = {"a.png": BLANK, "b.png": BLANK}
TURNED = {"a.png": picture(orientation=7)}
BOX = {"bbox": [10, 5, 20, 10]}
FACE = {"id": 1, "name": "face", "supercategory": "none", "keypoints": ["l_eye", "r_eye"], "skeleton": [[1, 2]]}
COCO = [
    coco([BOX | {"area": 9.5, "iscrowd": 0}, BOX | {"image_id": 2, "attributes": {"rotation": 30}}], IMAGES),
    coco([{"segmentation": [[1, 2, 9, 2, 5, 6]]}, {"segmentation": [[1, 2], [9, 2], [5, 6]]}], categories=["a", "b"]),
    coco([{"segmentation": {"size": [20, 40], "counts": counts}, "iscrowd": 1} for counts in ([5, 795], "5kh0")]),
    coco([{"keypoints": [1, 2, 2, 5, 4, 1]}], categories=[FACE]),
]
SIZE = "<cx>9</cx><cy>9</cy><w>4</w><h>6</h><angle>0.5</angle>"
ROTATION = "<attributes><attribute><name>rotation</name><value>30</value></attribute></attributes>"
POLYGON = "<polygon><x1>10</x1><y1>5</y1><x2>30</x2><y2>5</y2><x3>20</x3><y3>15</y3></polygon>"
VOC = [voc(("cat", 11, 6, 30, 15, more)) for more in ("<difficult>1</difficult>", POLYGON, ROTATION)]
VOC += ['<?xml version="1.0" encoding="utf-8"?>' + voc(("cat", 1, 1, 5, 5, f"<robndbox>{SIZE}</robndbox>"))]
PATCH = {"mask": base64.b64encode(picture(np.eye(4, dtype=np.uint8))).decode(), "group_id": 0}
RECTANGLE = ("cat", "rectangle", [[0, 0], [14, 14]], {"group_id": 0})
LABELME = [
    labelme(RECTANGLE, ("nose", "point", [[3, 2]], {"group_id": 0}), ("cat", "mask", [[5, 2], [8, 5]], PATCH)),
    labelme(RECTANGLE, ("_background_", "circle", [[8, 8], [9, 9]]), ("__ignore__", None, [[1, 1], [9, 1], [5, 8]])),
    labelme(("cat", "linestrip", [[10, 6], [30, 6], [30, 16]]), ("dog", "points", [[4, 4]]), flags={"night": True}),
    labelme(flags={"cat": True, "dog": False}, imageData=base64.b64encode(BLANK).decode()),
]
GROUP = 'group_id="1" z_order="1"'
CVAT_SHAPES = [
    projects.cvat_box(more='rotation="30"', inside='<attribute name="a">b</attribute>') + '<tag label="day"/>',
    f'<mask label="cat" rle="1, 2, 1" left="1" top="2" width="2" height="2" {GROUP}/>' * 2,
    f'<polygon label="cat" points="1,2;9,2;5,8" {GROUP}/><polyline label="cat" points="1,2;9,2" {GROUP}/>',
    '<skeleton label="cat"><points label="l" points="9,8" outside="0"/></skeleton><ellipse label="a" cx="5" rx="2"/>',
]
CVAT = [projects.cvat({("Train", "a.png"): shapes}, projects.cvat_label("cat")) for shapes in CVAT_SHAPES]
OUTLINE = {"name": "polygon", "all_points_x": [1, 9, 5], "all_points_y": [2, 2, 8]}
REGIONS = projects.via({"a.png": [projects.region(pet="cat"), projects.region(OUTLINE, pet={"dog": True})]})
VIA = [REGIONS, {"_via_img_metadata": REGIONS, "_via_attributes": {"region": {"pet": {"options": {"1": "cat"}}}}}]
VIA += [projects.via3([2, 1, 1, 5, 5], [9, 12, 12, 4, 8, 9, 3], [6, 1, 2, 9, 2], [])]
BRUSH = projects.result("brushlabels", {"rle": brush.encode(np.eye(20, 40, dtype=bool)), "brushlabels": ["cat"]})
NOSE = projects.result("keypointlabels", {"x": 5, "y": 5, "keypointlabels": ["nose"]}, parentID="p")
TASKS = [[projects.task("a.png", [projects.rectangle(id="p", rotation=9), NOSE, BRUSH])]]
TASKS += [[projects.task("a.png", [projects.choices("a", "b")], [projects.choices("a")])]]
TASKS += [[projects.minimal_row("a.png", box=[projects.RECTANGLE | projects.SIZE], text=["a"], choice="b")]]
YOLO = {"train/images/a.png": BLANK, "train/labels/a.txt": "0 .5 .5 .5 .5 .5 .25 2 0 0 0", "a.names": "cat"}
YOLO |= {"list.txt": "train/images/a.png"}
POSES = {"kpt_shape": [2, 3], "flip_idx": [1, 0], "kpt_names": {0: ["l", "r"]}}
YAML = [
    "path: ../pets\ntrain: ../train/images # a\nval: &a [list.txt]\ntest: *a\nnames:\n  0: cat\n  2: 'dog'\n",
    '%YAML 1.1\n---\nnames: a.names\nkpt_shape: [2, 3]\ndownload: !!str |\n  x\nother: "\\x41\\U00000041"\n',
    {"path": ".", "train": ["train/images"], "val": "list.txt", "names": ["cat"]} | POSES,  # JSON is YAML too
]
MEMBERS = [
    [["cat", "folder", ""], ["cat/a.png", "file", ""], ["dog/b.png", "soft", "../cat/a.png"]],
    [["cat/a.png", "file", ""], ["cat/é.png", "hard", "cat/a.png"], ["dog.tar", "tar", "a.png"]],
]
TAR_TYPES = {"folder": tarfile.DIRTYPE, "soft": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE}
HEADERS = [".ppm", ".pam", ".pfm", ".hdr", ".ras", ".jp2", ".avif"]


def tar_of(members, mode="w", format=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode, format=format) as archive:
        for name, kind, target in members:
            data = BLANK if kind == "file" else tar_of([[target, "file", ""]]) if kind == "tar" else b""
            entry = tarfile.TarInfo(name)
            entry.type, entry.size, entry.linkname = TAR_TYPES.get(kind, tarfile.REGTYPE), len(data), target
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()[: archive.offset] if mode == "w" else file.getvalue()  # less its padding


def zip_of(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, kind, target in members:
            entry = zipfile.ZipInfo(name + "/" * (kind == "folder"))
            entry.external_attr = 0o120777 << 16 if kind == "soft" else 0
            data = target if kind == "soft" else tar_of([[target, "file", ""]]) if kind == "tar" else BLANK
            archive.writestr(entry, data, compression)
    return file.getvalue()


def import_tar(path):
    path.write_bytes(mend_tar(path.read_bytes()))
    import_and_read(path)


def import_members(path):
    """The input lists the members of a sound archive."""
    try:
        path.write_bytes((zip_of if path.suffix == ".zip" else tar_of)(json.loads(path.read_bytes())))
    except Exception:  # it is no such list
        return
    import_and_read(path)


def header_of(suffix):
    return cv2.imencode(suffix, np.zeros((33, 47, 3), "f4" if suffix in (".pfm", ".hdr") else "u1"))[1][:400].tobytes()


COLUMNS = [("age", "int64", []), ("farm", "string", []), ("place", "float32", [2])]
SCHEMA = {"classes": ["cat", "dog"], "columns": [{"name": n, "dtype": d, "shape": s} for n, d, s in COLUMNS]}
SCHEMA |= {"labelled": True, "mask_classes": ["sky"], "category_ids": [7, None], "roles": {"targets": "depth"}}
SCHEMA |= {"keypoints": {"names": ["l", "r"], "skeleton": [[0, 1]], "flip": [1, 0]}}
COUNTS = {"annotations": 1, "outlines": 1, "masks": 1, "targets": 1, "max_objects": 2, "max_keypoints": 2}
COUNTS |= {name: [[1, 1]] for name in ("target_scales", "objects_per_class", "images_per_mask_value")}
SUMMARY = {"records": 1, "schema": SCHEMA, "class_counts": [0, 1], "labels": COUNTS}
PARTS = {"schema": as_bytes(SCHEMA), "summary": as_bytes(SUMMARY), "keys": metadata.encode_keys(np.int64([[5, 6]]))}
PARTS |= {"values": b"\1\0\0\0\0\0\0\0|farm|\0\0\0\0\0\0\0\0", "size": struct.pack("<II", 40, 80)}


def database_with(part):
    """A file whose checksums are right, with the input as one of its parts."""

    def case(data):
        parts = PARTS | {part: data}
        with suppress(FileNotFoundError):
            os.unlink("in.db")
        writer = _core.records.Writer(b"in.db")
        try:
            writer.append_block(metadata.SCHEMA, parts["schema"])
            extras = {_core.records.ORIGINAL_SIZE: parts["size"], _core.records.FILENAME: parts["size"]}
            writer.append(0, 1, 0, [BLANK], [1], extras, parts["values"].split(b"|"))
            writer.append_block(metadata.KEYS, parts["keys"])
            writer.append_block(metadata.SUMMARY, parts["summary"])
        finally:
            writer.close()
        with suppress(tp.DataError):
            str(tp.check("in.db"))
        with suppress(tp.DataError):
            str(tp.repair("in.db", "out.db", overwrite=True))
        database = tp.Database("in.db")
        _ = (
            database._store.label_info(),
            database.skeleton,
            database.category_ids,
            overview.describe(overview.summarize(database._store)),
        )
        for name in database._store.schema.keyed_columns():
            database._store.keys(name)
        columns = database[0].columns
        with tp.Writer("in.db", append=True, keypoint_names=database.keypoint_names) as appender:
            if not columns.keys() & {"self", *tp.Writer.append.__annotations__}:
                appender.append(BLANK, 0, objects=[tp.Object(0, xyxy=(1, 1, 2, 2))], **columns)

    return case, [PARTS[part]]


CASES = [
    importing("a.json", COCO, IMAGES),
    importing("a.json", COCO, IMAGES, "a.json", format="coco", classes=["face", "b", "a", "cat"]),
    importing("a.json", COCO, TURNED, format="coco", orientation="stored"),
    importing("a.xml", VOC, IMAGES),
    importing("Annotations/17.xml", VOC, TURNED, format="voc", orientation="stored"),
    importing("a.json", LABELME, IMAGES),
    importing("c.json", LABELME, {}, format="labelme"),
    importing("a.json", LABELME, TURNED, format="labelme", orientation="stored", classes=["dog", "cat"]),
    importing("a.xml", CVAT, IMAGES, format="cvat"),
    importing("a.json", VIA, IMAGES, "a.json", format="via"),
    importing("a.csv", [projects.via_csv(REGIONS)], IMAGES, "a.csv", format="via"),
    importing("a.json", TASKS, IMAGES, "a.json", format="labelstudio"),
    importing("data.yaml", YAML, YOLO, split="train"),
    importing("data.yaml", YAML, YOLO, "data.yaml", format="yolo"),
    reading(import_and_read, "a.zip", [zip_of(members, how) for members in MEMBERS for how in (0, 8, 12, 14)]),
    reading(import_tar, "a.tar", [tar_of(members, format=format) for members in MEMBERS for format in (1, 2)]),
    reading(import_and_read, "a.tgz", [tar_of(MEMBERS[0], mode) for mode in ("w:bz2", "w:xz", "w:gz")]),
    reading(import_members, "a.zip", MEMBERS),
    reading(import_members, "a.tar", MEMBERS),
    (read_header, list(map(header_of, HEADERS))),
    *map(database_with, PARTS),
]
