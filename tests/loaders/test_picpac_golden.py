"""tfpicpac.loaders.picpac against what PicPac 0.2.2 returned for the databases in golden/picpac."""

import hashlib
import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from tfpicpac.loaders import picpac

ROOT = Path(__file__).parents[1] / "golden" / "picpac"
CASES = {case["name"]: case for case in json.loads((ROOT / "cases.json").read_text())}
DATABASES = {database["name"]: database for database in json.loads((ROOT / "databases.json").read_text())}

pytestmark = pytest.mark.filterwarnings("ignore:.*form one group")


@pytest.fixture(autouse=True)
def in_golden_folder(monkeypatch):
    monkeypatch.chdir(ROOT)


def allowance(case, hints, dtype):
    """The largest difference that the hints add up to, or None for drawn shapes."""
    if "raster" in hints:
        return None
    steps = case["config"].get("transforms", [])
    codes = [step["code"] for step in steps if step["type"] == "colorspace"]
    whole = dtype.kind != "f"
    levels = {
        "exact": 0,
        "jpeg": 0,
        "float": 0,
        "resample": 1 if whole else 1e-3,
        "warp": 5,
        "color": 9 if "HSV2BGR" in codes else 2 * max(len(codes), 1),
    }
    std = min([np.min(step.get("std", 1)) for step in steps if step["type"] == "normalize"], default=1)
    return sum(levels[hint] for hint in hints) / std + ("float" in hints) * (1 if whole else 1e-4)


def beside_an_edge(image):
    pixels, square = image.astype(np.float32), np.ones((3, 3), np.uint8)
    return (cv2.dilate(pixels, square) != cv2.erode(pixels, square)).reshape(image.shape).any(axis=2)


def compare(case, hints, actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    most = allowance(case, hints, expected.dtype)
    if most is not None:
        difference = np.abs(actual.astype(np.float64) - expected)
        assert difference.max(initial=0) <= most
        assert "warp" not in hints or difference.mean() < 0.3 + ("resample" in hints)
        return
    if case["config"].get("order") == "NCHW":
        actual, expected = actual.transpose(0, 2, 3, 1), expected.transpose(0, 2, 3, 1)
    for ours, theirs in zip(actual, expected, strict=True):
        differs = (ours != theirs).any(axis=2)
        assert differs.mean() < 0.01
        assert not (differs & ~beside_an_edge(theirs)).any()


# Where a defect that we fix shows, these turn PicPac's arrays into the right ones.


def raw_channels(case, expected):
    for i in range(case["batches"]):
        stored = expected[f"b{i}.facet0"]
        if stored.shape[3] == 3:
            source = picpac.Reader(case["db"]).read(i).fields[0]
            grey = cv2.cvtColor(stored[0], cv2.COLOR_BGR2GRAY)[None, ..., None]
            expected[f"b{i}.facet0"] = np.rint(grey) if source[0] == 16 else grey  # the type of 3 uint8
        elif stored.shape[3] != 1:
            expected[f"b{i}.error"] = f"record {i}: field 0: an array of {stored.shape[3]} channels"
    case["facets"][0]["tolerance"] = ["color"]


def scale_blends_labels(case, expected):
    height, width = expected["b0.facet1"].shape[1:3]
    stored = [cv2.imdecode(np.frombuffer(record.fields[1], np.uint8), -1) for record in picpac.Reader(case["db"])]
    nearest = np.stack([cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST) for mask in stored])
    assert len(np.unique(nearest)) < len(np.unique(expected["b0.facet1"]))
    expected["b0.facet1"] = nearest[..., None]
    case["facets"][1]["tolerance"] = ["exact"]


def box_outside_and_arect_corners(case, expected):
    rows = expected["b0.facet2"][:-1].copy()  # the last is the sliver
    height, width = expected["b0.facet0"].shape[1:3]
    shapes = [shape for record in picpac.Reader(case["db"]) for shape in json.loads(record.fields[1])["shapes"]]
    for row, shape in zip(rows, shapes, strict=False):
        if shape["type"] == "arect":
            g = shape["geometry"]
            corners = cv2.boxPoints(((g["x"], g["y"]), (g["w"], g["h"]), np.degrees(g["a"])))
            row[3:] = np.clip([*corners.min(axis=0), *corners.max(axis=0)], 0, [width - 1, height - 1] * 2)
    expected["b0.facet2"] = rows


def empty_feature(case, expected):
    for i in range(case["batches"]):
        expected[f"b{i}.facet2"] = expected[f"b{i}.facet2"].reshape(-1, 7)


def flip_offset(case, expected):
    """PicPac's masks lie one pixel too far along each mirrored axis."""
    for i, (draws, *_) in enumerate(case["draws"]):
        down, right = np.array([draws["vertical"], draws["horizontal"]], int)[:: -1 if draws["transpose"] else 1]
        moved = expected[f"b{i}.facet1"][:, down:, right:]
        expected[f"b{i}.facet1"] = np.pad(moved, [(0, 0), (0, down), (0, right), (0, 0)], "edge")


CORRECTIONS = {
    "raw_ignores_channels": raw_channels,
    "augment_scale_label_image": scale_blends_labels,
    "box_feature_ellipse_arect": box_outside_and_arect_corners,
    "box_feature_no_rows": empty_feature,
    "augment_flip": flip_offset,
}


def test_each_marked_defect_is_corrected_or_kept_on_purpose():
    assert len(CASES) == 116
    assert {name for name, case in CASES.items() if set(case["defects"]) - {"clip-corner"}} <= CORRECTIONS.keys()


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    case = json.loads(json.dumps(CASES[name]))
    expected = dict(np.load(case["expected"]))
    CORRECTIONS.get(name, lambda *_: None)(case, expected)
    if case["kind"] == "loader":
        loader = picpac.ImageLoader(case["config"])
        records = list(picpac.Reader(case["db"]))
        assert len(records) == case["batches"]
        for i, record in enumerate(records):
            compare(
                case, case["facets"][0]["tolerance"], loader.load_binary(record.fields[0]), expected[f"b{i}.facet0"]
            )
        return

    stream = picpac.ImageStream(case["config"] | {"stable_folds": False})
    assert stream.size() == case["size"]
    for i in range(case["batches"]):
        if f"b{i}.error" in expected:
            with pytest.raises(ValueError, match=expected[f"b{i}.error"]):
                stream.next()
            continue
        meta, *facets = stream.next()
        np.testing.assert_array_equal(meta.ids, expected[f"b{i}.ids"], strict=True)
        np.testing.assert_array_equal(meta.labels, expected[f"b{i}.labels"], strict=True)
        raw = range(len(case["config"].get("raw", [])))
        assert meta.raw == [[expected[f"b{i}.raw{j}.{s}"].tobytes() for s in range(len(meta.ids))] for j in raw]
        for k, (facet, about) in enumerate(zip(facets, case["facets"], strict=True)):
            if about["kind"] == "none":
                assert facet is None
            else:
                compare(case, about["tolerance"], facet, expected[f"b{i}.facet{k}"])
    if not case["endless"]:
        with pytest.raises(StopIteration):
            stream.next()


@pytest.mark.parametrize("name", DATABASES)
def test_rewriting_a_database_gives_the_same_bytes(name, tmp_path):
    about, listed = DATABASES[name], np.load(f"records/{name}.npz")
    flags = picpac.COMPACT * about["compact"] | picpac.INDEX_LABEL2 * about["index_label2"]
    reader = picpac.Reader(about["db"])
    assert len(reader) == reader.size() == about["records"]
    with picpac.Writer(tmp_path / "copy.db", flags) as writer:
        for record, types in zip(reader, listed["field_type"], strict=True):
            writer.setNextId(record.id)
            writer.append(record.label, *record.fields, label2=record.label2, field_types=types[: len(record.fields)])
    assert hashlib.sha256((tmp_path / "copy.db").read_bytes()).hexdigest() == about["sha256"]


def names_in(archive):
    return sorted({key.split(".")[0] for key in np.load(ROOT / archive)})


@pytest.mark.parametrize("name", names_in("encode_raw.npz"))
def test_raw_encoding(name, tmp_path):
    golden = np.load("encode_raw.npz")
    picpac.write_raw(tmp_path / "raw", golden[f"{name}.array"])
    encoded = picpac.encode_raw(golden[f"{name}.array"])
    assert encoded == (tmp_path / "raw").read_bytes() == golden[f"{name}.bytes"].tobytes()


@pytest.mark.parametrize("name", names_in("proposals.npz"))
def test_proposals(name):
    golden = {key.split(".")[1]: value for key, value in np.load("proposals.npz").items() if key.startswith(f"{name}.")}
    kind = picpac.BoxProposal if name.startswith("box") else picpac.CircleProposal
    proposal = kind(*(golden[key].item() for key in ("stride", "min_score", "max_overlap")))
    for prob in (golden["prob"], golden["prob"][..., None]):
        shapes = proposal.apply(prob, golden["params"], None)
        np.testing.assert_allclose(shapes, golden["output"], atol=1e-4, rtol=0, strict=True)
