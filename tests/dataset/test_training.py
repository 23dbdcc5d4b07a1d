"""Datasets in Keras and in tf.function."""

import warnings
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import encode, noise
from numbered import numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T


class Recorder(keras.Model):
    """Notes the sum of each batch that `fit` gives it."""

    def __init__(self, **options):
        super().__init__()
        self.notes = SimpleNamespace(count=tf.Variable(0), sums=tf.Variable(tf.zeros(100)))  # which no backup holds
        self.compile(optimizer="sgd", **options)
        self.built = True

    def call(self, images):
        return images

    def train_step(self, images):
        self.notes.sums[self.notes.count].assign(tf.reduce_sum(images))
        return {"loss": tf.cast(self.notes.count.assign_add(1), tf.float32)}

    def seen(self):
        return self.notes.sums[: self.notes.count].numpy().tolist()


def test_with_a_global_seed_epochs_differ_and_runs_match(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(noise(200, 200))

    def run(threads):
        keras.utils.set_random_seed(1)
        model = Recorder()
        dataset = tp.dataset(tmp_path / "a.db", T.RandomCrop(8), outputs="images", num_parallel_calls=threads)
        model.fit(dataset, epochs=3, verbose=0)
        return model.seen()

    first = run(1)
    assert len(set(first)) == 3 and run(4) == first
    tf.random.set_seed(None)


def test_fit_never_runs_out_of_data_when_records_are_skipped(tmp_path):
    for at in range(10):
        (tmp_path / f"{at}.png").write_bytes(b"junk" if at == 4 else encode(tile(at)))
    dataset, model = tp.dataset(tmp_path, outputs="images", batch_size=4, on_error="skip"), Recorder()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*ran out of data")
        model.fit(dataset, epochs=3, verbose=0)
    assert len(dataset) == 3 and len(model.seen()) == 9


@pytest.mark.parametrize("together", [1, 2])
def test_resume_continues_a_backed_up_run_with_the_same_batches(tmp_path, together):
    with tp.Writer(tmp_path / "a.db") as writer:
        for seed in range(7):
            writer.append(noise(30, 30, seed=seed))

    def run(*more):
        model, resume = Recorder(steps_per_execution=together), tp.Resume()
        options = {"outputs": "images", "batch_size": 2, "repeat": True, "seed": 0, "start_step": resume}
        dataset = tp.dataset(tmp_path / "a.db", T.RandomCrop(8), **options).map(lambda images: images + 1)
        callbacks = [resume, keras.callbacks.BackupAndRestore(tmp_path / "backup"), *more]
        model.fit(dataset, epochs=4, steps_per_epoch=3, callbacks=callbacks, verbose=0)
        return model.seen()

    whole = run()
    with pytest.raises(ZeroDivisionError):
        run(keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: 1 / (epoch - 2)))
    assert run() == whole[len(whole) // 2 :] and len(set(whole)) == len(whole)


def test_resume_counts_all_the_batches_of_a_step_and_needs_its_dataset(tmp_path):
    path, resume = numbered(tmp_path / "a.db", 50), tp.Resume(batches_per_step=2)
    with pytest.raises(ValueError, match="belongs to no dataset"):
        resume.on_train_begin()
    dataset = tp.dataset(path, outputs="ids", batch_size=1, shuffle=False, repeat=True, seed=0, start_step=resume)
    resume.set_model(SimpleNamespace(steps_per_execution=1))
    resume.set_params({"steps": 5})
    resume.on_epoch_begin(3)
    assert next(iter(dataset)) == [30]


def test_fit_evaluate_and_predict(tmp_path):
    path = numbered(tmp_path / "a.db", [at >= 100 for at in range(200)])
    scale, split = T.Normalize([100, 0, 0], 50), {"validation_split": 0.25}
    weighted = {"outputs": ("images", "labels", "sample_weights"), "class_weights": "balanced"}
    train = tp.dataset(path, scale, seed=0, subset="training", **weighted, **split)
    held = tp.dataset(path, scale, subset="validation", **split)
    model = keras.Sequential(
        [keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(2, "softmax", kernel_initializer="zeros")]
    )
    model.compile(keras.optimizers.SGD(0.5), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(train, epochs=3, verbose=0)
    assert model.evaluate(held, verbose=0)[1] > 0.9

    names = tp.dataset(path, outputs="filenames", subset="validation", **split).unbatch().as_numpy_iterator()
    numbers = np.array([int(name.removesuffix(b".png")) for name in names])
    np.testing.assert_array_equal(np.argsort(model.predict(held, verbose=0)[:, 1]), np.argsort(numbers))


@pytest.mark.parametrize("made_inside", [False, True])
def test_each_call_of_a_tf_function_is_a_new_pass(tmp_path, caplog, made_inside):
    path = numbered(tmp_path / "a.db", 30)

    def make():
        return tp.dataset(path, outputs="ids", batch_size=7, seed=0)

    outside = make()

    @tf.function
    def one_pass():
        found = tf.TensorArray(tf.int64, 0, dynamic_size=True, infer_shape=False)
        for batch in make() if made_inside else outside:
            found = found.write(found.size(), batch)
        return found.concat()

    passes = [tuple(one_pass().numpy()) for _ in range(3)]
    assert len(set(passes)) == 3 and all(sorted(order) == list(range(30)) for order in passes)
    assert "AutoGraph" not in caplog.text


def test_a_small_net_learns_real_classes(real_data, tmp_path):
    for split in ("train", "test"):
        tp.import_data(real_data / "classes" / split, tmp_path / f"{split}.db")
    keras.utils.set_random_seed(0)
    layers = keras.layers
    convolutions = [[layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D()] for filters in (16, 32)]
    model = keras.Sequential([*convolutions[0], *convolutions[1], layers.Flatten(), layers.Dense(4, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(tp.dataset(tmp_path / "train.db", value_range=(0, 1), seed=0), epochs=15, verbose=0)
    tf.random.set_seed(None)
    accuracy = model.evaluate(tp.dataset(tmp_path / "test.db", value_range=(0, 1)), verbose=0)[1]
    assert accuracy >= 0.7
