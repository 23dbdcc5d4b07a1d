"""Writing images/ and a CSV with a row for each box."""

import csv
import os

from tfpicpac._sources.writing.files import as_line, write_images
from tfpicpac._sources.writing.model import Contents, Part

HOLDS = {Part.OBJECTS, Part.CROWD, Part.DIFFICULT}
_HEADER = ["filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax", "iscrowd", "difficult"]


def write(contents: Contents, folder: str) -> None:
    """An image without objects has a row without a box."""
    names, used = list(map(as_line, contents.object_classes)), set()
    with open(os.path.join(folder, "boxes.csv"), "x", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(_HEADER)
        for stem, entry in write_images(contents, os.path.join(folder, "images")):
            image = [f"images/{stem}{entry.image.suffix}", *entry.image.size]
            for label, thing in entry.objects:
                assert thing.xyxy
                table.writerow([*image, names[label], *thing.xyxy, int(thing.crowd), int(thing.difficult)])
                used.add(names[label])
            if not entry.objects:
                table.writerow(image + [""] * (len(_HEADER) - len(image)))
    if contents.schema.classes and sorted(used) != names:
        contents.notes.append(
            "A table has no list of classes. To keep their labels, import it with classes (--classes)."
        )
