"""Taking over the records that a stopped writer left under an unfinished header, so that appending can go on."""

import os
from dataclasses import dataclass, field

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_STORED_BYTES
from tfpicpac._records import metadata
from tfpicpac._records.class_names import CLASS_NAME
from tfpicpac._records.store import RecordStore


@dataclass
class _Segment:
    """The intact records that follow one another after the header."""

    end: int
    sizes: list[int] = field(default_factory=list)
    labels: list[float] = field(default_factory=list)
    named: set[float] = field(default_factory=set)  # the labels whose names these records carry


def recover(path: str, file: _core.records.Writer) -> RecordStore:
    """Finishes the file's unfinished segment, if it has one, and returns all that it then holds.

    `file` is the native writer, which is left ready to append. Only bytes without an intact record are dropped. If a
    record cannot be kept in place, this raises and leaves the file as it was.
    """
    stored = RecordStore(path, max_record_bytes=MAX_STORED_BYTES)
    start = stored.file.end()
    if _core.records.unfinished_bytes(os.fsencode(path), start):
        segment, keep_rest = _examine(stored, start)
        if segment.sizes:
            file.continue_at(os.path.getsize(path) if keep_rest else segment.end)
            file.finish_segment(start, segment.sizes, segment.labels)
            stored = RecordStore(path, max_record_bytes=MAX_STORED_BYTES)
    file.continue_at(stored.file.end())
    return stored


def _examine(stored: RecordStore, start: int) -> tuple[_Segment, bool]:
    """Returns the records under the header at `start`, and whether all that follows them is sound."""
    survey = _core.records.Survey(os.fsencode(stored.path), MAX_STORED_BYTES, start)
    segment, later_faults, later_records = _Segment(start + _core.records.SEGMENT_BYTES), False, False
    for finding in (finding for found in iter(survey.next, []) for finding in found):
        if finding.fault:
            later_faults |= finding.offset != start
        elif finding.offset == segment.end and len(segment.sizes) < _core.records.SEGMENT_RECORDS:
            segment.end += finding.size
            segment.sizes.append(finding.size)
            record = survey.read(finding, 0, MAX_STORED_BYTES)
            segment.labels.append(record["label"])
            if CLASS_NAME in record["extras"]:
                segment.named.add(record["label"])
        else:
            later_records = True
        if later_records and (later_faults or not segment.sizes):
            raise _needs_repair(stored, f"is damaged after offset {start}, before records that are intact")
    later_schema = not later_faults and survey.block(metadata.SCHEMA)
    classes = metadata.Schema.decode(later_schema).classes if later_schema else stored.schema.classes
    if classes and max(set(segment.labels) - segment.named, default=0) >= len(classes):
        raise _needs_repair(stored, "ends with records whose class names were never stored")
    return segment, not later_faults


def _needs_repair(stored: RecordStore, fault: str) -> DataError:
    return DataError(f"{stored.path} {fault}; save its records with tfpicpac repair, and append to the saved file")
