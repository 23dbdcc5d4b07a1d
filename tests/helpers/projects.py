"""Small files of CVAT, VIA and Label Studio, for images that are 40 wide and 20 high."""

import csv
import io
import json

SIZE = {"original_width": 40, "original_height": 20}


def cvat(images, labels=""):
    """`images` is {name, or (subset, name): its shapes as XML}."""
    body = ""
    for key, shapes in images.items():
        named = f'name="{key}"' if isinstance(key, str) else 'subset="{}" name="{}"'.format(*key)
        body += f'<image id="0" {named} width="40" height="20">{shapes}</image>\n'
    return (
        f"<annotations><version>1.1</version><meta><task><labels>{labels}</labels></task></meta>\n{body}</annotations>"
    )


def cvat_box(label="cat", more="", inside=""):
    return f'<box label="{label}" xtl="10" ytl="5" xbr="30" ybr="15" {more}>{inside}</box>'


def cvat_label(name, type="any", more=""):
    return f"<label><name>{name}</name><type>{type}</type>{more}</label>"


def region(shape=None, **attributes):
    box = {"name": "rect", "x": 10, "y": 5, "width": 20, "height": 10}
    return {"shape_attributes": shape or box, "region_attributes": attributes}


def via(images, attributes=None):
    """`images` is {name: regions}, and `attributes` {name: its file attributes}."""
    return {
        f"{name}99": {"filename": name, "size": 99, "regions": own, "file_attributes": (attributes or {}).get(name, {})}
        for name, own in images.items()
    }


def via_csv(document, delimiter=","):
    header = "#filename file_size file_attributes region_count region_id region_shape_attributes region_attributes"
    rows = [header.split()]
    for entry in document.values():
        start = [entry["filename"], 99, json.dumps(entry["file_attributes"]), len(entry["regions"])]
        for id, own in enumerate(entry["regions"] or [{"shape_attributes": {}, "region_attributes": {}}]):
            rows.append([*start, id, *map(json.dumps, own.values())])
    return as_csv(rows, delimiter)


def as_csv(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def via3(*shapes, file_type=2):
    """Each shape is an `xy` in a.png, of the class dog."""
    return {
        "attribute": {
            "1": {"aname": "pet", "anchor_id": "FILE1_Z0_XY1", "type": 3, "options": {"0": "dog", "1": "cat"}}
        },
        "file": {"7": {"fid": 7, "fname": "a.png", "type": file_type}},
        "view": {"3": {"fid_list": [7]}},
        "metadata": {f"3_{i}": {"vid": "3", "z": [], "xy": xy, "av": {"1": "0"}} for i, xy in enumerate(shapes)},
    }


def result(type, value, id=None, control="label", **more):
    return {"id": id, "type": type, "from_name": control, "to_name": "image", "value": value} | SIZE | more


RECTANGLE = {"x": 25, "y": 25, "width": 50, "height": 50, "rotation": 0}  # as the other tools' boxes


def rectangle(label="cat", id=None, **value):
    return result("rectanglelabels", RECTANGLE | value | {"rectanglelabels": [label]}, id)


def choices(*names, control="choice"):
    return {"type": "choices", "from_name": control, "to_name": "image", "value": {"choices": list(names)}}


def task(name, *annotations, **more):
    """Each annotation is a list of results, or a whole dict."""
    listed = [{"result": own} if isinstance(own, list) else own for own in annotations]
    return {"id": 1, "data": {"image": f"/data/upload/1/0a1b2c3d-{name}"}, "annotations": listed} | more


def minimal_row(name, **controls):
    kept = {"annotator": 1, "annotation_id": 5, "lead_time": 2.5}
    return {"image": f"/data/local-files/?d=photos/{name}", "id": 1} | controls | kept
