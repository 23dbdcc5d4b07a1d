"""Accents in the names of files, where Python takes those for ASCII."""

import os
import subprocess
import sys

from exports import BLANK, coco, write

import tfpicpac as tp

SETS = {
    "folders": {"café/é.png": BLANK},
    "table": {"é.png": BLANK, "t.csv": "path,label\né.png,café"},
    "coco": {"é.png": BLANK, "l.json": coco([{"bbox": [1, 1, 5, 5]}], ["é.png"], ["café"])},
}
SCRIPT = "import sys, tfpicpac as tp\nfor source in sys.argv[1:]: tp.import_data(source, f'{source}.db')"


def test_an_ascii_locale_loses_no_labels(tmp_path):
    sources = [*(write(tmp_path / name, files) for name, files in SETS.items()), tmp_path / "table/t.csv"]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", SCRIPT, *sources], env=os.environ | locale, check=True)
    assert [tp.Database(f"{source}.db").classes for source in sources] == [["café"]] * 4
