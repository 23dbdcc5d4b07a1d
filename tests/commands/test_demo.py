"""`tfpicpac demo`."""

import re

from engine import encode, noise
from PIL import Image

from tfpicpac.cli import main


def test_it_learns_generated_shapes_and_draws_a_batch(tmp_path, capsys):
    assert main(["demo", "--steps", "80", "--picture", str(tmp_path / "batch.png")]) == 0
    printed = capsys.readouterr().out
    assert len(re.findall(r"[\d,]+ images per second", printed)) == 2
    assert float(re.search(r"Accuracy.*: ([\d.]+)%", printed)[1]) > 45  # chance is 25
    assert len(Image.open(tmp_path / "batch.png").getcolors(2**24)) > 10_000


def test_a_folder_without_classes_is_refused(tmp_path, capsys):
    (tmp_path / "a.png").write_bytes(encode(noise(8, 8)))
    assert main(["demo", str(tmp_path)]) == 1
    assert "a folder for each class" in capsys.readouterr().err
