"""Writing small exports, and reading their databases back, for the tests of the importers."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

import tfpicpac as tp


def picture(pixels=(20, 40), format="PNG", orientation=None, palette=None, **options):
    """From an array, or from the (height, width) of a black one."""
    image = Image.fromarray(np.zeros(pixels, np.uint8) if isinstance(pixels, tuple) else pixels)
    if palette is not None:
        image.putpalette(np.uint8(palette).tobytes())
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][274] = orientation
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


BLANK = picture()  # 40 wide, 20 high
PHOTO = picture(np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8))
MASK = picture(np.pad(np.ones((8, 16), np.uint8), ((6, 6), (12, 12))))


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict | list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


class Imported:
    def __init__(self, source, destination, **options):
        self.report = tp.import_data(source, destination, overwrite=True, workers=1, **options)
        self.db = tp.Database(destination)
        self.records = list(self.db)
        self.problems = [": ".join(problem) for problem in self.report.label_problems]
        self.skipped = [": ".join(skip) for skip in self.report.skipped]

    @property
    def boxes(self):
        """{filename: [(class name, x0, y0, x1, y1)]}"""
        return {r.filename: [(self.db.classes[o.label], *o.xyxy) for o in r.objects] for r in self.records}


def coco(annotations, images=("a.png",), categories=("cat",), size=(40, 20)):
    """Ids count from 1, and an annotation has the first image and category unless it names others."""
    return {
        "images": [{"id": i, "file_name": n, "width": size[0], "height": size[1]} for i, n in enumerate(images, 1)],
        "categories": [{"id": i, "name": c} if isinstance(c, str) else c for i, c in enumerate(categories, 1)],
        "annotations": [{"id": i, "image_id": 1, "category_id": 1} | a for i, a in enumerate(annotations, 1)],
    }


def voc(*objects, filename="a.png", size=(40, 20)):
    """Each object is (name, xmin, ymin, xmax, ymax), and perhaps more XML."""
    body = "".join(
        f"<object><name>{name}</name>{''.join(more)}<bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin><xmax>{x1}</xmax>"
        f"<ymax>{y1}</ymax></bndbox></object>"
        for name, x0, y0, x1, y1, *more in objects
    )
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{filename}</filename><path>C:\\x\\{filename}</path>{stated}{body}</annotation>"


def labelme(*shapes, size=(40, 20), **more):
    """Each shape is (label, type, points), and perhaps a dict of more."""
    listed = [{"label": s[0], "shape_type": s[1], "points": s[2]} | dict(*s[3:]) for s in shapes]
    return {"shapes": listed, "imagePath": "a.png", "imageWidth": size[0], "imageHeight": size[1]} | more
