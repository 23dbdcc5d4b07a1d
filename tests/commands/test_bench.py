"""`tfpicpac bench`. Nothing here depends on how long anything takes."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from engine import difference, encode, render, smooth

from tfpicpac import transforms as T
from tfpicpac._commands.bench.measure import STAGES, Result
from tfpicpac._commands.bench.plain import plain_dataset
from tfpicpac._commands.bench.report import advise, describe, summarize
from tfpicpac._commands.bench.survey import Survey, take_survey
from tfpicpac._dataset.catalog import open_catalog
from tfpicpac.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    for number in range(3):
        (folder / f"{number}.jpg").write_bytes(encode(smooth(200, 300, number, 4), "JPEG", progressive=number == 2))
    (folder / "cut.jpg").write_bytes((folder / "0.jpg").read_bytes()[:2000])
    return folder


def test_it_times_every_stage_and_plain_tf_data(folder, capsys):
    steps = "RandomResizedCrop(16), RandomFlip(), ColorJitter(0.1, 0.1, 0.1, 0.1), RandAugment()"
    assert main(["bench", str(folder), "--transforms", steps, "--batch-size", "4", "--seconds", "0", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["batch_shape"] == [4, 16, 16, 3] and summary["tf_data_left_out"] == ["RandAugment"]
    assert list(summary["stage_ms"]) == list(STAGES)
    assert min(summary["images_per_second"], summary["tf_data_images_per_second"], *summary["stage_ms"].values()) > 0
    assert "4 images: jpeg" in describe(summary)


def test_the_survey_finds_slow_jpegs_and_missing_indexes(folder):
    survey = take_survey(open_catalog(folder, None, "skip", 2**30))
    assert (survey.slow, survey.decoded_bytes) == (1, 3 * 200 * 300 * 3)
    assert 0 < survey.missing_index_bytes < 0.04 * sum(map(len, survey.images))


def test_plain_tf_data_does_the_same_work():
    png = encode(smooth(60, 90))
    steps = [T.Resize(short_side=48), T.Pad((0, 2)), T.CenterCrop(40), T.Normalize(100, 2)]
    batches = plain_dataset(Survey(1, False, [png], Counter(png=1)), steps, (40, 40), 1, "float32", 1)
    assert difference(next(iter(batches))[0], render(png, steps)).mean() < 0.5


HUGE = Survey(10**9, True, [b"x" * 10**5], Counter(jpeg=1), [400], decoded_bytes=500_000)


@pytest.mark.parametrize(
    ("slow", "survey", "advice"),
    [
        ("resample", {}, None),
        ("decode", {}, None),
        ("read", {}, "100TB of memory"),
        ("read", {"database": False}, "Import the files"),
        ("colour", {}, 'dtype="uint8"'),
        ("decode", {"total": 100}, "cache=True. It needs about 50.0MB"),
        ("decode", {"missing_index_bytes": 3000}, "`tfpicpac index`, or pass index_memory="),
        ("decode", {"slow": 1}, "convert --encoding fast"),
        ("decode", {"short_sides": [3000]}, "--short-side 448"),
        ("decode", {"slow": 1, "database": False}, "import --encoding fast"),
    ],
)
def test_advice_follows_the_slow_stage(slow, survey, advice):
    stage_ms = dict.fromkeys(STAGES, 0.01) | {slow: 1}
    result = Result(replace(HUGE, **survey), (64, 224, 224, 3), "float32", 4096, False, 1e3, stage_ms, None, [])
    assert [advice in text for text in advise(result)] == ([True] if advice else [])
    assert np.all([line.isprintable() and len(line) <= 100 for line in describe(summarize(result)).splitlines()])
