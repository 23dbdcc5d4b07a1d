"""Finding the faults in a database, and saving what is intact."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tfpicpac import _core
from tfpicpac._base.arguments import flag
from tfpicpac._base.destination import check_destination, drafted
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_PIXELS, MAX_RECORD_BYTES, MAX_STORED_BYTES, check_limits
from tfpicpac._base.parallel import announced
from tfpicpac._base.paths import is_url
from tfpicpac._base.terminal import counted, printable, with_progress
from tfpicpac._records import metadata
from tfpicpac._records.appender import Appender, entry_of, write_plain
from tfpicpac._records.class_names import name_in
from tfpicpac._records.images import target_scale, upright_size
from tfpicpac._records.record import Record
from tfpicpac._records.store import DatabasePath
from tfpicpac._remote import locate

_MAX_UNNAMED_CLASSES = 100_000


class Fault(NamedTuple):
    record: int | None  # its position, unless the fault is not in a record or a lost header hides the count
    offset: int
    reason: str

    def __str__(self) -> str:
        return ("" if self.record is None else f"record {self.record}, ") + f"offset {self.offset}: {self.reason}"


@dataclass(repr=False)
class CheckReport:
    """The result of `check` or `repair`. Print it for a summary.

    Attributes:
        path: The database that was examined.
        intact: How many records are sound, or were saved.
        faults: The `record`, `offset` and `reason` of each fault.
        destination: Where `repair` saved the records.
        notes: What else to know.
    """

    path: str
    intact: int = 0
    faults: list[Fault] = field(default_factory=list)
    destination: str | None = None
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        lines = [f"{self.path}: {counted(self.intact, 'intact record')}, {counted(len(self.faults), 'fault')}"]
        lines += [f"  {fault}" for fault in self.faults] + self.notes
        if self.destination:
            lines.append(f"Saved {counted(self.intact, 'record')} to {self.destination}")
        elif self.faults:
            lines.append("tfpicpac repair saves what is intact to a new file.")
        return "\n".join(map(printable, lines))


def check(
    path: DatabasePath,
    *,
    progress: bool = True,
    max_pixels: int = MAX_PIXELS,
    max_record_bytes: int = MAX_RECORD_BYTES,
) -> CheckReport:
    """Verifies a database's structure and checksums, and decodes every image, mask and annotation.

    >>> assert not tp.check("photos.db").faults
    """
    max_record_bytes, max_pixels = check_limits(max_record_bytes, max_pixels)
    progress = flag("progress", progress)
    report = CheckReport(locate(path))
    survey = _survey(report.path, max_record_bytes)
    for finding in _intact(survey, report, progress):
        try:
            _decode(_read(survey, finding, metadata.Schema(), max_pixels))
            report.intact += 1
        except (DataError, FileNotFoundError) as error:
            report.faults.append(_fault(finding, str(error)))
    size = survey.file_size()
    if not survey.checksummed():
        report.notes.append("It has no checksums, so changes that still decode cannot be found.")
    elif not report.faults and not _is_finished(survey, report.intact):
        report.faults.append(Fault(None, size, "the file is cut short, or its writer has not closed it"))
    if not size:
        report.faults.append(Fault(None, 0, "the file is empty"))
    return report


def _is_finished(survey: _core.records.Survey, count: int) -> bool:
    """A file of PicPac's that has gained seek indexes has checksums, but neither schema nor summary."""
    return not survey.block(metadata.SCHEMA) or _summary(survey).get("records") == count


def _summary(survey: _core.records.Survey) -> Json:
    return metadata.decode_summary(survey.block(metadata.SUMMARY))


def repair(
    path: DatabasePath,
    destination: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    progress: bool = True,
) -> CheckReport:
    """Copies every intact record, with its id, to a new database. The damaged one is only read.

    >>> print(tp.repair("damaged.db", "saved.db"))

    Where a header is ruined or unfinished, or bytes were inserted or removed, it searches for records byte by byte and
    proves each by its checksum. Class names and column types survive if either end of the file does. A name that a
    writer met along the way needs the file's end, or the first record of that class.

    PicPac's own files have no checksums. There a record is taken if its header looks right and its image, if it is one,
    decodes; a change that still decodes cannot be found. The repaired file is again in PicPac's plain format.

    Raises:
        DataError: There is no record to save.
    """
    progress = flag("progress", progress)
    report = CheckReport(locate(path))
    whole = _survey(report.path, MAX_STORED_BYTES)
    report.destination = check_destination(destination, overwrite, inputs=[report.path])
    # The last schema may come after the records, so a first pass looks for it.
    for _ in _findings(whole, progress):
        pass
    with drafted(report.destination, overwrite) as draft:
        if whole.checksummed() and not whole.by_label2():
            _save_extended(draft, _surviving_schema(whole, report), report, progress)
        else:
            records = _plain_records(report, progress)
            report.intact = write_plain(draft, records, whole.by_label2(), keyed=whole.checksummed())
        if not whole.checksummed():
            report.notes.append("It has no checksums, so changes that still decode were copied.")
        if not report.intact:
            raise DataError(f"{report.path} has no intact record to save; restore it from a copy")
    return report


def _save_extended(path: str, schema: metadata.Schema, report: CheckReport, progress: bool) -> None:
    survey = _survey(report.path, MAX_STORED_BYTES)
    store = Appender(path, schema, MAX_STORED_BYTES, destination=report.destination or path)
    lost = 0  # names
    for finding in _intact(survey, report, progress):
        try:
            record = _read(survey, finding, schema, MAX_PIXELS)
            if not finding.extended and (reason := _broken_image(record)):
                raise DataError(reason)
            lost += _name_class(schema, record, _MAX_UNNAMED_CLASSES - lost)
            store.append(entry_of(record))
        except (ValueError, FileNotFoundError) as error:
            report.faults.append(_fault(finding, str(error)))
    store.close()
    report.intact = store.count
    if lost:
        report.notes.append(f"The names of {counted(lost, 'class')} were lost.")


def _name_class(schema: metadata.Schema, record: Record, most_unknown: int) -> int:
    """Extends the classes as far as the record's label. Returns how many of the new names had to be made up."""
    classes, name = schema.classes, name_in(record._extras)
    if classes is None or not len(classes) <= record.label < len(classes) + most_unknown:
        return 0
    unknown = range(len(classes), int(record.label) + (name is None))
    classes += [f"unknown class {label}" for label in unknown] + ([] if name is None else [name])
    return len(unknown)


def _plain_records(report: CheckReport, progress: bool) -> Iterator[Record]:
    survey = _survey(report.path, MAX_STORED_BYTES)
    for finding in _intact(survey, report, progress):
        record = _read(survey, finding, metadata.Schema(), MAX_PIXELS)
        if reason := _broken_image(record):
            report.faults.append(_fault(finding, reason))
        else:
            yield record


def _broken_image(record: Record) -> str | None:
    """Without checksums, the only sign of damage. A field that is no image at all may be the user's own data."""
    with suppress(DataError, IndexError):
        _core.codecs.probe(record.fields[0], max_pixels=MAX_PIXELS)
        try:
            _core.codecs.decode(record.fields[0], max_pixels=MAX_PIXELS)
        except DataError as error:
            return str(error)
    return None


def _surviving_schema(survey: _core.records.Survey, report: CheckReport) -> metadata.Schema:
    """Classes are only ever added, so of the last schema and the summary's copy, the later has no fewer."""
    copy = _summary(survey).get("schema")
    blocks = [block for block in (copy and json.dumps(copy).encode(), survey.block(metadata.SCHEMA)) if block]
    if not blocks:
        report.notes.append("Any class names and column types were lost, so labels are numbers and columns unreadable.")
        return metadata.Schema()
    return max(map(metadata.Schema.decode, blocks), key=lambda schema: len(schema.classes or ()))


def _survey(path: str, max_record_bytes: int) -> _core.records.Survey:
    try:
        return _core.records.Survey(os.fsencode(path), max_record_bytes)
    except (ValueError, OSError) as error:
        raise type(error)(f"{path}: {error}") from None


def _findings(survey: _core.records.Survey, progress: bool) -> Iterable[_core.records.Finding]:
    return with_progress((finding for found in iter(survey.next, []) for finding in found), None, "records", progress)


def _intact(survey: _core.records.Survey, report: CheckReport, progress: bool) -> Iterator[_core.records.Finding]:
    """The findings that are records. The others go to the report."""

    def prefetch(findings: list[_core.records.Finding]) -> None:
        for finding in findings:
            if not finding.fault:
                survey.prefetch_linked(finding)

    findings = _findings(survey, progress)
    for finding in announced(findings, prefetch) if is_url(report.path) else findings:
        if finding.fault:
            report.faults.append(_fault(finding, finding.fault))
        else:
            yield finding


def _read(
    survey: _core.records.Survey, finding: _core.records.Finding, schema: metadata.Schema, max_pixels: int
) -> Record:
    stored = survey.read(finding, len(schema.columns), MAX_STORED_BYTES)
    return Record._from_stored(stored, schema, None, max_pixels)


def _decode(record: Record) -> None:
    for part in ("image", "objects", "images"):
        getattr(record, part)
    for name, data in record._named.items():
        with located(f"its image {name!r}"):
            target_scale(upright_size(record._encoded), upright_size(data))


def _fault(finding: _core.records.Finding, reason: str) -> Fault:
    return Fault(None if finding.position < 0 else finding.position, finding.offset, reason)
