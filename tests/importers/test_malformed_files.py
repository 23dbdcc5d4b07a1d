"""What fuzzing and reading found in the parsers that are written in Python. tests/fuzz/python has the harnesses."""

import io
import json
import struct
import tarfile
import zipfile

import pytest
from exports import BLANK, coco, write

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._records import metadata
from tfpicpac._sources import resolve_source

YOLO = {"a.txt": "0 0.5 0.5 0.5 0.5", "a.png": BLANK}


def test_true_is_no_id(imported):
    (record,) = imported({"a.json": coco([{"bbox": [1, 2, 3, 4], "id": True}]), "a.png": BLANK}).records
    assert record.objects[0].id is None


@pytest.mark.parametrize("escape", [r"\U00110000", r"\UFFFFFFFF"])
def test_an_escape_that_is_no_character(imported, escape):
    with pytest.raises(tp.DataError, match="not valid YAML"):
        imported(YOLO | {"data.yaml": f'names: ["{escape}"]'})


def test_long_cells_lines_and_paths_do_not_hang(imported, tmp_path):
    """Each once took time or memory as the square of its length."""
    write(tmp_path, {"t.csv": f"path,note\na.png,{'1' * 130_000}x", "t.txt": "x " * 300_000 + "a.png 3"})
    assert resolve_source(tmp_path / "t.csv").columns["note"][0].endswith("1x")
    assert resolve_source(tmp_path / "t.txt").labels.tolist() == [3]
    config = f"classes = 1\ntrain = {'x/' * 400_000}set\nnames = obj.names"
    files = {"obj.data": config, "obj.names": "cat"} | {f"set/{n}": data for n, data in YOLO.items()}
    assert imported(files).report.imported == 1


def header(name, size=0, type=tarfile.REGTYPE, format=tarfile.GNU_FORMAT, **pax):
    entry = tarfile.TarInfo(name)
    entry.size, entry.type, entry.pax_headers = size, type, pax
    return entry.tobuf(format)


def zip_with(spoil):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("é.png", BLANK)
    return spoil(file.getvalue())


ARCHIVES = {
    "back to itself.tar": header("a") + header("b", -512, b"Z"),
    "back by an attribute.tar": header("a") + header("b", -1536, b"Z", tarfile.PAX_FORMAT),
    "long name.tar": header("a", 2**50, tarfile.GNUTYPE_LONGNAME),
    "endless names.tar": header("a", 0, tarfile.GNUTYPE_LONGNAME) * 1000,
    "far.tar": header("a", 2**70, b"Z"),
    "sparse.tar": header("a", format=tarfile.PAX_FORMAT, **{"GNU.sparse.map": "x"}),
    "before its start.zip": zip_with(lambda data: data[:-6] + struct.pack("<IH", 2**24, 0)),
    "name.zip": zip_with(lambda data: data.replace("é".encode(), b"\xff\xff")),
    "longer than it is.zip": zip_with(
        lambda data: data.replace(struct.pack("<II", *[len(BLANK)] * 2), b"\0\1\0\0" * 2)
    ),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_whose_headers_are_nonsense(imported, name):
    with pytest.raises(tp.DataError, match=f"{name} is damaged"):
        imported({name: ARCHIVES[name] + bytes(1024) * name.endswith(".tar")}, name)


def test_a_member_that_lies_too_deep_is_skipped(imported):
    members = [header(name, len(BLANK)) + BLANK.ljust(512, b"\0") for name in ("a.png", "x/" * 1500 + "b.png")]
    (skipped,) = imported({"a.tar": b"".join(members) + bytes(1024)}, "a.tar", allow_losses=True).skipped
    assert skipped.endswith("over the limit of 100 folders deep")


SCHEMA = {"classes": ["cat"], "columns": [{"name": "age", "dtype": "int64", "shape": []}], "from a later version": [1]}
SOUND = {"schema": SCHEMA, "summary": {"records": 1}, "value": bytes(8), "size": bytes(8), "keys": 1}


def read_all(path, schema, summary, value, size, keys):
    """Writes a file whose checksums are right, whatever it holds."""
    writer = _core.records.Writer(bytes(path))
    writer.append_block(metadata.SCHEMA, schema if isinstance(schema, bytes) else json.dumps(schema).encode())
    writer.append(0, 0, 0, [BLANK], [1], {_core.records.ORIGINAL_SIZE: size}, [value])
    writer.append_block(metadata.KEYS, struct.pack("<II", keys, 1) + bytes(8 * keys))
    writer.append_block(metadata.SUMMARY, json.dumps(summary).encode())
    writer.close()
    database = tp.Database(path)
    return database[0].columns, database._store.keys("age").tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema": b"[" * 100_000}, "schema has no valid 'classes'"),
        ({"schema": {"classes": None}}, "schema has no valid 'columns'"),
        ({"schema": SCHEMA | {"classes": ["cat", 1]}}, "schema has no valid 'classes'"),
        ({"schema": SCHEMA | {"columns": [{"name": "age", "dtype": "O", "shape": []}]}}, "valid 'columns'"),
        ({"schema": SCHEMA | {"columns": [{"name": "age", "dtype": "int64", "shape": [True]}]}}, "valid 'columns'"),
        ({"schema": SCHEMA | {"keypoints": {"names": ["nose"], "skeleton": [[0, 1]]}}}, "valid 'keypoints'"),
        ({"summary": {"records": 1, "class_counts": [-1]}}, "summary has no valid 'class_counts'"),
        ({"summary": {"records": 1, "labels": {"target_scales": [[2]]}}}, "summary has no valid 'labels'"),
        ({"value": bytes(7)}, "record 0: a value of 7 bytes"),
        ({"size": bytes(9)}, "record 0: its original size"),
        ({"keys": 3}, "keys for 3 records"),
    ],
)
def test_metadata_that_is_nonsense(tmp_path, change, message):
    assert read_all(tmp_path / "sound.db", **SOUND) == ({"age": 0}, [0])
    with pytest.raises(tp.DataError, match=rf"odd\.db.*{message}"):
        read_all(tmp_path / "odd.db", **SOUND | change)
