"""PicPac's own small databases, and ours with columns, extras, long metadata, a chain's index, links and
named images.
"""

import tempfile
from pathlib import Path

import numpy as np

import tfpicpac as tp
from tfpicpac import _core


def seeds():
    for path in sorted(Path("tests/golden/picpac/db").glob("*.db")):
        if path.stat().st_size < 17_000:
            yield path.read_bytes()
    for class_count in (2, 900):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "seed.db")
            with tp.Writer(path, classes=[f"class {i}" for i in range(class_count)]) as writer:
                for i in range(40):
                    writer.append(np.full((1, 2), i, np.uint8), i % 2, filename=f"{i}.png", age=i / 2, site="a" * i)
            yield path.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        writer = _core.records.Writer(bytes(path := Path(folder, "linked.db")))
        for i in range(5):
            links = {0: (b"a.jpg", i), 1: (b"b.jpg", 0), 7: (b"c.png", 0)} if i % 2 else {}
            writer.append(i, i, 0, [b"image", b"target"], links=links, images=[(b"depth", b"far"), (b"right", b"view")])
            writer.sync()
        writer.append_chain_index()
        writer.close()
        yield path.read_bytes()
