"""TFRecord files of `tf.train.Example`s.

TensorFlow takes seconds to load, holds the only compiled copy of that message, and does not say where in the file a
value lies. So its few fields are encoded and decoded here.
"""

import dataclasses
import re
from collections.abc import Iterator

from tfpicpac._base.errors import DataError
from tfpicpac._sources.formats._containers.model import Container, Row
from tfpicpac._sources.formats._containers.reading import format_of
from tfpicpac._sources.formats.tfrecord import framing
from tfpicpac._sources.formats.tfrecord.examples import parse_example
from tfpicpac._sources.formats.tfrecord.metadata import declare
from tfpicpac._sources.formats.tfrecord.writing import write
from tfpicpac._sources.reading.model import Request
from tfpicpac._sources.writing.model import Part

_SUFFIX = r"\.(tfrecords?|tfrec|tfr|records?)([-_]\d+([-_]of[-_]\d+)?)?"
_COMPRESSED = r"(\.(gz|gzip|zlib|zz))?$"
_CERTAIN = re.compile(_SUFFIX + _COMPRESSED, re.IGNORECASE)
_NAME = re.compile(rf"({_SUFFIX}|\d-of-\d+){_COMPRESSED}", re.IGNORECASE)  # ImageNet's shards have no suffix


def _recognise(path: str) -> bool:
    return bool(_CERTAIN.search(path)) or framing.starts_with_record(path)


def _rows(path: str, request: Request, with_images: bool) -> Iterator[Row]:
    for index, (data, offset) in enumerate(framing.read_records(path, whole=with_images)):
        try:
            yield parse_example(data, offset, with_images)
        except DataError as error:
            raise DataError(f"record {index} is damaged, or is no tf.train.Example: {error}") from None


_CONTAINER = Container(_NAME, _recognise, _rows, framing.is_compressed, declare, float_type="float32")
FORMAT = dataclasses.replace(
    format_of("tfrecord", "TFRecords", _CONTAINER), write=write, holds=set(Part), is_one_file=True
)
