"""What `Writer` adds to an `Appender`: it notes what kinds of label there are, and sorts the classes that it met.

A writer without `classes` sorts the class names when it closes. If it is stopped early, the file keeps them in the
order in which they first appeared, which `Database.classes` shows, until a writer that appends to it closes.
`tp.dataset` numbers such classes in sorted order all the same, so finishing the file changes no label unless it adds a
class.
"""

import dataclasses

from tfpicpac._base.destination import drafted
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_STORED_BYTES
from tfpicpac._base.terminal import some
from tfpicpac._records.appender import Appender, Entry, write_extended
from tfpicpac._records.metadata import Schema
from tfpicpac._records.roles import TARGET, settle_roles
from tfpicpac._records.store import RecordStore


class LabelAppender(Appender):
    """An entry's label is None if the user gave none."""

    def __init__(self, path: str, schema: Schema, max_record_bytes: int, reopen: bool) -> None:
        super().__init__(path, schema, max_record_bytes, reopen)
        self._path = path
        self.stated_roles = dict(self.schema.roles)
        self._labelled = self._has_labels() if self.count else None  # None while either kind of record may come

    def append(self, entry: Entry) -> None:
        labelled = entry.label is not None
        if self._labelled not in (None, labelled):
            this, others = ("a label", "none") if labelled else ("no label", "labels")
            raise DataError(
                f"it has {this}, but the records before it have {others}, and a missing label would pass for class 0; "
                "give every record a label, or write those without one to another file"
            )
        self._hold_to_named_images(entry)
        if not labelled:
            entry.label = entry.shapes[0].label if entry.shapes else 0
        if not self.count:
            self.schema.other["labelled"] = labelled
            if not labelled and len(entry.fields) > 1:  # its objects, mask or target imply a label
                del self.schema.other["labelled"]
        super().append(entry)
        if self.count == 1:
            self._labelled = labelled
        if entry.shapes and not self.schema.labelled:
            del self.schema.other["labelled"]

    def finish(self, complete: bool) -> None:
        self._settle()
        names = self.schema.classes if complete and self.schema.provisional else None
        if names and names == sorted(names):
            del self.schema.other["provisional_classes"]
            self._summarised = False
        self.close()
        if names and names != sorted(names):
            _sort_classes(self._path)

    def _hold_to_named_images(self, entry: Entry) -> None:
        if not self.count:
            self.schema.other.pop("roles", None)  # of a record that was refused
            if roles := settle_roles(entry.images, self.stated_roles):
                self.schema.other["roles"] = roles
        elif entry.images.keys() != (names := self.schema.roles.keys() - {TARGET}):
            raise ValueError(
                f"every record needs the named images of the first ({some(sorted(names)) or 'none'}), but got "
                f"{some(entry.images) or 'none'}; a missing depth map is one of zeros"
            )

    def _has_labels(self) -> bool | None:
        """Returns whether the stored records were given labels, or None if the file does not tell."""
        if "labelled" in self.schema.other:
            return self.schema.labelled
        if not self.tally and RecordStore(self._path).labels().any():
            return True
        return None


def _sort_classes(path: str) -> None:
    """Writes the file again with its classes in the order of their names, as import numbers them."""
    stored = RecordStore(path, max_record_bytes=MAX_STORED_BYTES)
    names = stored.schema.classes or []
    other = {key: value for key, value in stored.schema.other.items() if key != "provisional_classes"}
    label_of = {name: label for label, name in enumerate(sorted(names))}
    records = (dataclasses.replace(record, label=label_of[names[int(record.label)]]) for record in stored)
    with drafted(path, overwrite=True) as draft:
        write_extended(draft, records, Schema(sorted(names), stored.schema.columns, other), path)
