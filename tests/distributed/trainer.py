"""A training process for test_distribution.py: trainer.py ROLE DATABASE prints what it saw as JSON."""

import json
import sys
import warnings

import keras
import numpy as np
import tensorflow as tf

import tfpicpac as tp

ROLE, DATABASE = sys.argv[1:]
SCALE = tp.transforms.Normalize([48, 0, 0], 24)


def make_model():
    dense = keras.layers.Dense(2, "softmax", kernel_initializer="zeros")
    model = keras.Sequential([keras.Input((4, 4, 3)), keras.layers.GlobalAveragePooling2D(), dense])
    model.compile(keras.optimizers.SGD(0.5), "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def fit_and_resume(strategy):
    with strategy.scope():
        whole, broken = make_model(), make_model()
    resume = tp.Resume()
    stream = tp.dataset(DATABASE, SCALE, batch_size=8, repeat=True, seed=0, start_step=resume)
    for model, first, end in [(whole, 0, 3), (broken, 0, 1), (broken, 1, 3)]:
        model.fit(stream, initial_epoch=first, epochs=end, steps_per_epoch=5, callbacks=[resume], verbose=0)
    return {
        "accuracy": whole.evaluate(tp.dataset(DATABASE, SCALE), verbose=0)[1],
        "resumed_equally": np.array_equal(whole.get_weights()[0], broken.get_weights()[0]),
        "backend": keras.backend.backend(),
    }


def ids_by_replica(strategy, distributed):
    batches = [strategy.experimental_local_results(batch) for batch in distributed]
    return [np.concatenate(replica).tolist() for replica in zip(*batches, strict=True)]


def mirrored():
    halves = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    ways = {
        "whole": strategy.experimental_distribute_dataset(tp.dataset(DATABASE, outputs="ids", batch_size=8, seed=0)),
        "from_function": strategy.distribute_datasets_from_function(
            lambda _: tp.dataset(DATABASE, outputs="ids", batch_size=4, seed=0)
        ),
    }
    epochs = {name: [ids_by_replica(strategy, way) for _ in range(2)] for name, way in ways.items()}
    return epochs | fit_and_resume(strategy)


def worker():
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    shard = (strategy.cluster_resolver.task_id, 2)
    result = {"whole_decoded": [], "from_function_decoded": []}

    def one_epoch(name, shard):
        """A note is taken of each batch that leaves our op, before the strategy could drop any."""

        def note(ids):
            result[f"{name}_decoded"] += ids.tolist()
            return ids

        stream = tp.dataset(DATABASE, outputs="ids", batch_size=8, repeat=True, seed=0, shard=shard)
        return stream.take(6).map(lambda ids: tf.ensure_shape(tf.numpy_function(note, [ids], tf.int64), [8]))

    whole = strategy.experimental_distribute_dataset(one_epoch("whole", shard))
    from_function = strategy.distribute_datasets_from_function(
        lambda context: one_epoch("from_function", (context.input_pipeline_id, context.num_input_pipelines))
    )
    result["whole"], result["from_function"] = (ids_by_replica(strategy, way)[0] for way in (whole, from_function))

    split = {"validation_split": 0.26, "subset": "validation", "stratify": True}  # 25 records
    held = tp.dataset(DATABASE, outputs="ids", batch_size=12, shard=shard, **split)
    result["held"] = ids_by_replica(strategy, strategy.experimental_distribute_dataset(held))[0]

    with strategy.scope():
        model = make_model()
    stream = tp.dataset(DATABASE, SCALE, batch_size=8, repeat=True, seed=0, shard=shard)
    # Keras 3's own fit fails under this strategy, with any dataset.
    step = tf.function(lambda batch: strategy.run(model.train_step, (batch,))["loss"])
    result["losses"] = [float(step(batch)) for batch in strategy.experimental_distribute_dataset(stream.take(18))]
    result["weights"] = model.get_weights()[0].tolist()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tp.dataset(DATABASE)
    return result | {"warned": any("shard=" in str(warning.message) for warning in caught)}


roles = {"mirrored": mirrored, "worker": worker, "plain": lambda: fit_and_resume(tf.distribute.get_strategy())}
print(json.dumps(roles[ROLE]()))
