"""The detection recipe runs as it is written, from an export to mAP. tests/manual proves its scoring."""

import runpy
import shutil

import keras
from pages import ROOT, run_python

sea = runpy.run_path(str(ROOT / "notebooks/sea.py"))


def test_the_detection_recipe_learns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sea["coco"](tmp_path / "export/train", count=16)
    shutil.copytree("export/train", "export/val")  # so short a training can only learn these by heart
    shutil.copy("export/val/images/000.jpg", "photo.jpg")
    keras.utils.set_random_seed(0)
    variables = run_python("docs/start/detection.md", {})
    assert variables["evaluation"].stats[1] > 0.3  # AP at an IoU of 0.5
