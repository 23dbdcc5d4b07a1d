"""What release c8beaac wrote opens whole, and gives what it gave then. See tests/golden/c8beaac/make.py."""

import runpy
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfpicpac as tp

FOLDER = Path(__file__).parents[1] / "golden" / "c8beaac"
MAKER = runpy.run_path(str(FOLDER / "make.py"))


def expected(prefix):
    with np.load(FOLDER / "expected.npz") as stored:
        found = {name.removeprefix(prefix): stored[name] for name in stored if name.startswith(prefix)}
    assert found
    return found


def check_model(run, name, form):
    inputs = expected(f"{name}/in/") | {"files": [file.tobytes() for file in expected(f"{name}/file/").values()]}
    got, wanted = run({key: tf.constant(value) for key, value in inputs.items()}), expected(f"{name}/{form}/")
    assert got.keys() == wanted.keys()
    for key, value in wanted.items():
        # TensorFlow's own arithmetic rounds differently from one processor to another.
        ours = name == "native" and key not in ("boxes", "confidence")
        tolerance = 0 if ours else 1e-5 * np.abs(value).max()
        np.testing.assert_allclose(got[key], value, rtol=0, atol=tolerance, err_msg=key)


@pytest.mark.parametrize("name", MAKER["DATABASES"])
def test_its_databases_hold_what_they_held(name):
    wanted = {f"{name}/{key}": value for key, value in expected(f"{name}/").items()}
    np.testing.assert_equal(MAKER["contents"](FOLDER / name), wanted)
    images = tp.dataset(FOLDER / name, outputs="images", batch_size=None, value_range=(0, 255))
    assert len(list(images)) == len(tp.Database(FOLDER / name))


@pytest.mark.parametrize("name", ["crops.db", "shrunk.db"])
def test_its_databases_split_as_their_conversions_do_and_keep_crops_together(tmp_path, name):
    tp.tools.convert(FOLDER / name, tmp_path / name, encoding="raw")
    split = {"outputs": "ids", "fold": (0, 2), "subset": "validation", "batch_size": None}
    held, converted = (set(tp.dataset(place / name, **split).as_numpy_iterator()) for place in (FOLDER, tmp_path))
    assert held == converted
    sides = {(r.columns.get("source_position", r.id), r.id in held) for r in tp.Database(FOLDER / name)}
    assert len(sides) == len({photo for photo, _ in sides})


@pytest.mark.parametrize("name", MAKER["STREAMS"])
def test_its_iterator_checkpoints_go_on_with_the_same_batches(name):
    iterator = iter(MAKER["stream"](FOLDER, name))
    tf.train.Checkpoint(data=iterator).read(str(FOLDER / name)).assert_consumed()
    batches = [next(iterator) for _ in range(8)] if name == "endless" else list(iterator)
    got = [np.concatenate(part) for part in zip(*batches, strict=True)]
    np.testing.assert_equal(got, list(expected(f"{name}/").values()))


@pytest.mark.parametrize("name", ["native", "stock"])
def test_its_exported_models_give_the_same_results(name):
    check_model(tf.saved_model.load(FOLDER / name).serve, name, "exported")


@pytest.mark.parametrize("name", ["native", "stock"])
def test_its_keras_files_give_the_same_results_even_when_saved_again(tmp_path, name):
    model = keras.saving.load_model(FOLDER / f"{name}.keras")
    check_model(model, name, "keras")
    model.save(tmp_path / "again.keras")
    check_model(keras.saving.load_model(tmp_path / "again.keras"), name, "keras")
