"""From a config to the spec of a native stream or loader."""

import os

import numpy as np

from tfpicpac import _machine
from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError, warn
from tfpicpac._base.json_types import Json
from tfpicpac._dataset.catalog import DatabaseCatalog
from tfpicpac._dataset.splits import held_out
from tfpicpac._records.source_spec import source_spec
from tfpicpac._records.store import RecordStore
from tfpicpac.loaders.picpac._options import Options
from tfpicpac.loaders.picpac._transforms import read_transforms

_MODULUS = 2**31 - 1  # of PicPac's generator
_MOST_GROUPS = 2000
# An ImageLoader is often given the config of the stream that its model was trained on.
_STREAM_KEYS = (
    "db loop shuffle reshuffle stratify oversample split split_fold split_negate stable_folds mixin mixin_max "
    "mixin_group_reset mixin_group_delta images annotate raw batch cache threads preload on_error"
)


def loader_spec(config: object) -> Json:
    o = Options(config, "config")
    spec = _sample_spec(o) | {"images": [0]}
    o.warn_of_unknown(_STREAM_KEYS.split())
    return spec


def stream_spec(config: object) -> Json:
    o = Options(config, "config")
    spec = _sample_spec(o)
    for key, default in (("images", [0]), ("annotate", []), ("raw", [])):
        spec[key] = [check.integer(f"a field in {o.name(key)}", field, 0, 5) for field in o.items(key, default)]
    spec |= {key: o.flag(key, True) for key in ("loop", "shuffle", "reshuffle")}
    spec |= {key: o.flag(key) for key in ("stratify", "oversample", "split_negate")}
    spec["mixin_group_reset"] = o.number("mixin_group_reset", -1)
    spec["mixin_group_delta"] = o.number("mixin_group_delta", 0)
    spec["on_error"] = o.choice("on_error", "raise", ("raise", "skip"))
    spec["batch"] = o.integer("batch", 1, 1, 2**24)
    spec["threads"] = o.integer("threads", 0, 0, 4096) or 4
    spec["batches_ahead"] = max(spec["threads"], -(-o.integer("preload", 256) // spec["batch"]))
    spec["split"] = max(o.integer("split", 1, -1, 2**31 - 1), 1)
    spec["split_fold"] = o.integer("split_fold", 0, 0, spec["split"] - 1)
    if spec["split_negate"] and spec["split"] == 1:
        o.refuse("split_negate needs a split of 2 or more")

    databases, most_mixed = [_open(o, "db")], o.integer("mixin_max", 0, 0, 2**63)
    counts = [len(databases[0])]
    if o.get("mixin"):
        databases.append(_open(o, "mixin"))
        counts.append(min(len(databases[1]), most_mixed or 2**63))
    spec["source"] = _source(databases, counts, o.flag("cache", True))
    if spec["stratify"]:
        _check_groups(o, spec, [db.file.groups()[:count] for db, count in zip(databases, counts, strict=True)])
    if o.flag("stable_folds", True) and spec["split"] > 1:
        spec["held_out"] = _held_out(databases, counts, spec["split_fold"], spec["split"])
    o.warn_of_unknown()
    return spec


def _sample_spec(o: Options) -> Json:
    return {
        "seed": o.integer("seed", 2016, -(2**63), 2**64 - 1) % 2**64 % _MODULUS,
        "channels": o.integer("channels", -1, -check.MAX_SIDE),
        "dtype": o.dtype(),
        "order": o.choice("order", "NHWC", ("NHWC", "NCHW")),
        "colorspace": o.choice("colorspace", "BGR", ("BGR", "RGB")),
        "dump": o.integer("dump", 0),
        "perturb": (perturb := o.flag("perturb")),
        "transforms": read_transforms(o, perturb),
    }


def _open(o: Options, key: str) -> RecordStore:
    if not isinstance(path := o.get(key), str | bytes | os.PathLike):
        check.refuse(o.name(key), "the path of a database", path)
    database = RecordStore(os.fsdecode(path))
    if database.damage and o.get("on_error") != "skip":
        raise DataError(
            f'{database.path}: {database.damage}; restore the file, or set "on_error": "skip" to use the records '
            "that are whole"
        )
    return database


def _source(databases: list[RecordStore], counts: list[int], cache: bool) -> Json:
    """Streams over the same databases, such as two folds, share one cache."""
    files = [
        {"path": database.path, "count": count, "fingerprint": str(database.file.fingerprint(count))}
        for database, count in zip(databases, counts, strict=True)
    ]
    return source_spec({"databases": files}, pixel_budget=_machine.memory() // 2 if cache else 0, owner="picpac")


def _check_groups(o: Options, spec: Json, groups: list[np.ndarray]) -> None:
    if len(groups) > 1:
        if spec["mixin_group_reset"] >= 0:
            groups[1] = np.full_like(groups[1], spec["mixin_group_reset"])
        groups[1] = groups[1] + np.float32(spec["mixin_group_delta"])
    values = np.concatenate(groups)
    unusable = np.flatnonzero(~((values >= 0) & (values < _MOST_GROUPS) & (values == np.floor(values))))
    if not unusable.size:
        return
    first = int(unusable[0])
    key, record = ("db", first) if first < len(groups[0]) else ("mixin", first - len(groups[0]))
    problem = (
        f"stratify needs whole labels from 0 to {_MOST_GROUPS - 1}, "
        f"but {os.fsdecode(o.get(key))} record {record} has {values[first]:g}"
    )
    if spec["split"] > 1:
        o.refuse(f"{problem}; turn stratify off")
    warn(f"{problem}; all records form one group, as in PicPac")
    spec["stratify"] = False


def _held_out(databases: list[RecordStore], counts: list[int], fold: int, folds: int) -> str:
    """Returns "1" for each record of the fold and "0" for any other. They are the folds that `tp.dataset` makes."""
    sides = (held_out(DatabaseCatalog([database], None), fold=(fold, folds)) for database in databases)
    parts = [side[:count] for side, count in zip(sides, counts, strict=True)]
    return np.where(np.concatenate(parts), b"1", b"0").tobytes().decode()
