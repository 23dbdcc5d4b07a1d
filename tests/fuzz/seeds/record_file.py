"""PicPac's own small databases, and ours with columns, extras and metadata of more than one segment."""

import tempfile
from pathlib import Path

import numpy as np

import tfpicpac as tp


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
