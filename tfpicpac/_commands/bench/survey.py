"""A look at a random sample of a source's images."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._dataset.catalog import Catalog, DatabaseCatalog
from tfpicpac._dataset.table_store import TableStore
from tfpicpac._records.fast import gains_from_fast

_MOST_IMAGES, _MOST_BYTES = 256, 256 << 20


@dataclass
class Survey:
    total: int  # records in the source
    database: bool
    images: list[bytes] = field(default_factory=list)  # the sample, less those that cannot be read
    formats: Counter[str] = field(default_factory=Counter)
    short_sides: list[int] = field(default_factory=list)
    decoded_bytes: int = 0
    slow: int = 0  # images that encoding="fast" would speed up
    missing_index_bytes: int = 0  # of the seek indexes that could be stored, but are not

    def in_all(self, sampled: float) -> float:
        """An estimate for the source, from a sum over the sample."""
        return sampled * self.total / len(self.images)


def take_survey(catalog: Catalog) -> Survey:
    survey = Survey(len(catalog), any(not isinstance(store, TableStore) for store in catalog.databases))
    held = 0
    for position in np.random.default_rng(0).choice(len(catalog), min(len(catalog), _MOST_IMAGES), replace=False):
        try:
            image = catalog.image(int(position))
            info = _core.codecs.probe(image)
            _core.codecs.decode(image)
        except DataError:
            continue
        survey.images.append(image)
        survey.formats[info.format] += 1
        survey.short_sides.append(min(info.width, info.height))
        survey.decoded_bytes += info.width * info.height * info.channels * np.dtype(info.dtype).itemsize
        survey.slow += gains_from_fast(image)
        if info.format == "jpeg" and not _has_index(catalog, int(position)):
            survey.missing_index_bytes += len(_core.jpeg.build_seek_index(image))
        if (held := held + len(image)) > _MOST_BYTES:
            break
    if not survey.images:
        raise DataError("none of the images that were tried can be read; `tfpicpac import` says why for each")
    return survey


def _has_index(catalog: Catalog, position: int) -> bool:
    if not isinstance(catalog, DatabaseCatalog):
        return False
    database, record = catalog._locate(position)
    if isinstance(database, TableStore):
        return False
    return _core.records.SEEK_INDEX in database.file.read(record, 0, database.max_record_bytes)["extras"]
