"""How far ahead a dataset downloads from a bucket, and whether its order suits its cache."""

from collections.abc import Sequence
from typing import NamedTuple

from tfpicpac._base.parallel import map_in_order
from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._dataset.order import Order
from tfpicpac._records.store import RecordStore
from tfpicpac._remote import cache_size, settings
from tfpicpac._remote.cache import KEPT_SHARE
from tfpicpac.samplers import Blocks

_BLOCKS_AHEAD = 32  # of the cache, in an order without windows
_WINDOWS_IN_CACHE = 2.5  # the one in use, the next, and room for evicting
_SAMPLED = 16


class Streaming(NamedTuple):
    steps_ahead: int
    fits: bool  # whether the cache holds all the data


def plan_streaming(catalog: Catalog, pool_size: int, order: Order, jumps: bool) -> Streaming | None:
    """Returns None for a local source. `jumps` says that records are read out of turn, even if not shuffled."""
    if not (databases := catalog.remote_databases):
        return None
    urls = [database.path for database in databases]
    budget, record_bytes = min(map(cache_size, urls)), _bytes_per_record(databases)
    total = record_bytes * sum(map(len, databases))
    total = min(total, pool_size * (record_bytes + 2 * settings.BLOCK_BYTES))  # a few records need only their blocks
    fits = total <= KEPT_SHARE * budget
    ahead = min(_BLOCKS_AHEAD * settings.BLOCK_BYTES, budget / 4)
    if isinstance(order.sampler, Blocks) and order.shuffle:
        ahead = order.sampler.window * order.sampler.block_size * record_bytes
        # The blocks of the cache do not begin where the sampler's do.
        needed = _WINDOWS_IN_CACHE * (ahead + order.sampler.window * settings.BLOCK_BYTES)
        if not fits and needed > budget:
            raise ValueError(
                f"{order.sampler} needs a cache of {_gigabytes(needed)} for {urls[0]}, but that has "
                f"{_gigabytes(budget)}; lower its window, or raise cache_size"
            )
    elif not fits and (order.shuffle or (jumps and not isinstance(order.sampler, Blocks))):
        raise ValueError(
            f"{urls[0]} has about {_gigabytes(total)} and its cache {_gigabytes(budget)}, so records in random order "
            "would be downloaded again and again; pass sampler=tp.samplers.Blocks(), or raise cache_size"
        )
    samples_ahead = ahead / record_bytes * pool_size / len(catalog)
    return Streaming(max(round(min(samples_ahead, pool_size) / order.batch_size), 1), fits)


def require_cache_for_headers(catalog: Catalog) -> None:
    """Reading every image's header from a bucket downloads all of it, which is only worth while if it is kept."""
    if databases := catalog.remote_databases:
        total = _bytes_per_record(databases) * sum(map(len, databases))
        if total > KEPT_SHARE * min(cache_size(database.path) for database in databases):
            raise ValueError(
                f"AspectBuckets reads every image's size, but the {_gigabytes(total)} of {databases[0].path} do not "
                "fit its cache; raise cache_size, or pass sampler=tp.samplers.Blocks()"
            )


def _bytes_per_record(databases: Sequence[RecordStore]) -> float:
    """Returns what is downloaded for a record. Its linked bytes are estimated from a few."""
    own = sum(database.file.file_size() for database in databases) / max(sum(map(len, databases)), 1)
    linked = [database for database in databases if database.file.has_links()]
    looked_at = [linked[index] for index in spread(len(linked))]
    sample = [(db, position) for db in looked_at for position in spread(len(db), _SAMPLED // len(looked_at))]
    spans = list(map_in_order(lambda record: _linked_span(*record), sample, _SAMPLED))
    return max(own + sum(spans) / max(len(spans), 1), 1)


def _linked_span(database: RecordStore, position: int) -> int:
    """Returns a record's linked bytes, with what lies between them and its neighbour's and so comes in their blocks."""
    neighbour = database.links(position - 1 if position else min(1, len(database) - 1))
    span = 0
    for path, offset, size in database.links(position):
        distance = min((abs(offset - start) for other, start, _ in neighbour if other == path), default=0)
        span += max(size, min(distance, settings.BLOCK_BYTES))
    return span


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.3g} GB" if size < 1e11 else f"{size / 1e9:,.0f} GB"
