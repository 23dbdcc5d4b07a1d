"""Files of lines: tables, lists, YOLO's labels, class names, legends and image sets."""

import numpy as np
from cases import import_and_read, importing, loader_module, reading
from exports import BLANK, picture, voc, write

from tfpicpac._sources import resolve_source

read_flist = loader_module("neuralgym._lists").read_flist
list_images = loader_module("mmseg._listing").list_images

IMAGES = {"a.png": BLANK, "b.png": BLANK}
write(".", IMAGES | {"a_edge.jpg": BLANK})  # an flist's paths start from the working directory
TABLES = [
    "path,label,weight,ok,split\na.png,café,0.5,TRUE,train\nb.png,big dog,,false,val\n",
    "sep=;\nImages;;\n\nFile Name;Class;n\na.png;1;1.000,5\nb.png;2;1\xa0200\n;;\n",
    'id\tlabel\tzip\n"a"\t0,5\t007\nb\t-1e3\t9007199254740993\n',
    "\ufeffcat|a.png\r\ndog|b.png\r\n",
    "filename, cat, dog\na.png, 1, 1\nb.png, 0, 1\n",
    "id,tags,caption\na,cat dog,One\nb,cat,Two\na,emu,Three\n",
]
LINES = [
    '{"file_name": "a.png", "label": "cat", "n": [1, 2]}\n{"file_name": "b.png", "label": "dog", "n": [3, 4]}',
    '{"file_name": "a.png", "objects": {"bbox": [[10, 5, 20, 10]], "categories": [0]}}\n{"file_name": "b.png"}',
]
LISTS = ["a.png\nb.png\n", '# comment\npath label\n"a.png" 3\r\nb.png   big dog\n', "a\t1\nb\t2", "a 1\nb 2"]
LISTS += ["a.png b.png", "cat dog\na.png 1 -1\nb.png 1 1", "a.png 10,5,30,15,0 1,1,2,2,1\nb.png"]
BOXES = [
    "filename,width,height,class,xmin,ymin,xmax,ymax,farm\na.png,40,20,cat,10,5,30,15,3\nb.png,40,20,,,,,,4\n",
    "image;label;cx;cy;w;h;iscrowd;split\na.png;2.0;20,5;10;20;10;1;train\n./a.png;0;5;5;2;2;0;val\n",
    'image,class,xywh,difficult\na.png,cat,"[10, 5, 20, 10]",no\nb.png,dog,"(0.5 1 2 3)",\n',
    "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,0.25,0.75,0.25,0.75",
    "a.png,10,5,30,15,cat\nb.png,1,1,2,2,dog\n",
    "ImageId_ClassId,EncodedPixels\na.png_1,1 5 21 5\na.png_2,\nb.png_1,700 30\n",
]
ROW = "0 0.5 0.5 0.5 0.5"
ROWS = [f"{ROW}\n# no\n1 0,5 0,5 0,2 0,2 17\n", "0 .25 .25 .75 .25 .5 .75", f"{ROW} .5 .25 2 0 0 0", "0;.5;.5;1;1"]
POSES = "names: [cat, dog]\nkpt_shape: [2, 2]\nflip_idx: [1, 0]"
YOLO = {"images/a.png": BLANK, "labels/a.txt": ROW}
NAMES = ["cat\ndog\n", "\ufeff__ignore__\r\nbackground\r\ncat\r\ncat\r\n"]
INDICES = np.arange(800, dtype=np.uint8).reshape(20, 40) // 100
PAINTED = np.uint8([(0, 0, 0), (250, 50, 83), (61, 61, 245)])[INDICES]
LEGENDS = [
    "# label:color_rgb:parts:actions\nsky:0,0,0::\ncar:250,50,83::\nbig dog:61,61,245::",
    "Name;R;G;B\nsky;0;0;0\ncar;250;50;83.0\n",
    "0 0 0\tsky\n250 50 83\tcar\n",
    "sky #000000\ncar #FA3253\n",
    "Pixel Value, Class\n0, sky\n1, car\n2, 7",
    "0=0\n1=300\n",
    "sky\ncar\nbig dog",
]
VOC = {"JPEGImages/a.png": BLANK, "Annotations/a.xml": voc(("cat", 11, 6, 30, 15))}


def masks(pixels):
    return {"images/a.png": BLANK, "masks/a.png": picture(pixels)}


def list_files(path, **options):
    resolve_source(path, **options).require_files()


def import_with_legend(path):
    import_and_read(path.parent, mask_values=path)


def list_split(path):
    list_images({"img_dir": path.parent, "split": path, "img_suffix": ".png"}, "utf-8-sig")


CASES = [
    reading(list_files, "t.csv", TABLES, IMAGES),
    reading(lambda path: list_files(path, text_encoding="utf-16"), "t.csv", [TABLES[2].encode("utf-16")], IMAGES),
    reading(list_files, "t.txt", LISTS + TABLES, IMAGES),
    reading(lambda path: list_files(path, split="train", classes=["café", "1"]), "t.tsv", TABLES, IMAGES),
    importing("t.csv", TABLES, IMAGES, "t.csv"),
    importing("t.txt", LISTS, IMAGES, "t.txt"),
    importing("t.csv", TABLES, IMAGES),
    importing("metadata.jsonl", LINES, IMAGES),
    importing("t.csv", BOXES, IMAGES),
    importing("t.csv", BOXES, IMAGES, "t.csv", format="boxes", split="train", classes=["a", "b", "cat"]),
    importing("a.txt", ROWS, IMAGES),
    importing("a.txt", [*ROWS, f"{ROW} .5 .25 0 0"], {"a.png": BLANK, "data.yaml": POSES}, format="yolo"),
    importing("classes.txt", NAMES, YOLO),
    importing("classes.txt", NAMES, VOC),
    importing("class_names.txt", NAMES, masks(INDICES)),
    importing("train.txt", ['"C:\\data\\b.png"\nimages/a.png\n'], YOLO, split="train"),
    importing("obj.data", ["classes = 1\ntrain = data/images # x\nnames = a.names"], YOLO | {"a.names": "cat"}),
    importing("labelmap.txt", LEGENDS, masks(PAINTED)),
    importing("labelmap.txt", LEGENDS, masks(INDICES)),
    importing("labelmap.txt", LEGENDS, masks(255 * (INDICES % 2))),
    importing("labelmap.txt", LEGENDS, VOC),
    reading(import_with_legend, "legend", LEGENDS, masks(INDICES)),
    importing("ImageSets/Main/train.txt", ['a\r\nb -1\n"JPEGImages\\a.png" 1\n'], VOC, split="train"),
    importing("train.txt", ["cat/a.png 0\ndog/a\n"], {"cat/a.png": BLANK, "dog/a.png": BLANK}, split="train"),
    reading(read_flist, "a.flist", ["a.png\n\nb.png\r\n"]),
    reading(lambda path: read_flist(path, guided=True, on_error="skip"), "a.flist", ["a.png\nb.png\n"]),
    reading(list_split, "split.txt", ["a\r\nb\n"], IMAGES),
]
