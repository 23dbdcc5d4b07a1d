"""The tf.data graph: steps, then the sampler's op and the batch's op in a parallel map."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac._base import custom_ops
from tfpicpac._dataset.catalog import Catalog, FileCatalog
from tfpicpac._dataset.order import Order
from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac._dataset.request import Batch, Request
from tfpicpac._dataset.weighting import Groups
from tfpicpac._records.source_spec import source_spec


class Graph:
    """Makes datasets over one source and pipeline. It keeps nothing of the catalog, which may then be released."""

    def __init__(
        self, catalog: Catalog, pipeline: Pipeline, on_error: str, budgets: dict[str, Any], parallel_calls: int
    ) -> None:
        self._source = source_spec(catalog.source_spec(), **budgets)
        self._paths = tf.constant(
            np.array(catalog.paths if isinstance(catalog, FileCatalog) else [], object), tf.string
        )
        self._pipeline, self._settings = pipeline, catalog.class_spec() | {"on_error": on_error}
        self._parallel_calls = parallel_calls

    def batches(
        self, pool: np.ndarray | None, groups: Groups, order: Order, request: Request, assemble: Callable[[Batch], Any]
    ) -> tf.data.Dataset:
        ops, paths = custom_ops.library(), self._paths
        hold = ops.tfpicpac_hold(custom_ops.spec(**self._source))
        positions_in_pool = tf.constant([] if pool is None else pool, tf.int64)
        # Stand-ins and partners never come from a class or database of weight 0.
        sizes, quotas = np.transpose(groups)
        drawn = positions_in_pool
        if pool is not None and not quotas.all():
            drawn = tf.constant(pool[np.repeat(quotas > 0, sizes)], tf.int64)
        engine = self._pipeline.spec() | self._settings | request.settings | {"outputs": request.outputs}
        sample_spec, batch_spec = (
            custom_ops.spec(**order.spec(), groups=groups),
            custom_ops.spec(**engine, source=self._source),
        )

        @tf.autograph.experimental.do_not_convert
        def load(pass_key: tf.Tensor, step: tf.Tensor) -> Any:
            positions, keys, counted = ops.tfpicpac_sample(
                order.seed, pass_key, step, positions_in_pool, spec=sample_spec
            )
            arrays = ops.tfpicpac_batch(positions, keys, drawn, paths, hold, types=request.types(), spec=batch_spec)
            element = assemble(Batch(arrays, tf.ensure_shape(counted, [request.batch_size])))
            return element if order.batched else tf.nest.map_structure(lambda tensor: tensor[0], element)

        options = tf.data.Options()
        # Checkpoints then hold the step and no pixels.
        options.experimental_symbolic_checkpoint = True
        policies = tf.data.experimental.AutoShardPolicy
        options.experimental_distribute.auto_shard_policy = policies.OFF if order.shards > 1 else policies.DATA
        batches = order.steps(int(sizes.sum())).map(load, num_parallel_calls=self._parallel_calls, deterministic=True)
        return batches.prefetch(1).with_options(options)
