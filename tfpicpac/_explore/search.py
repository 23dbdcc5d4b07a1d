"""Finds records by class and by file name."""

import threading
import unicodedata
import weakref
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, LinkedFileNotFoundError
from tfpicpac._base.lazy import lazy_property
from tfpicpac._looking.records import is_multi_label, multi_labels
from tfpicpac._looking.scene import Names
from tfpicpac._looking.statistics import count_by_label
from tfpicpac._looking.text import readable
from tfpicpac._records.columns import decode_text
from tfpicpac._records.images import distinct_values
from tfpicpac._records.store import RecordStore

_PATIENCE = 0.5  # seconds that a request waits for the index, before it answers with what there is


@dataclass
class Matches:
    positions: Sequence[int] | np.ndarray
    searched: int  # the records looked at so far
    problem: str = ""  # why no more will be
    unreadable: Sequence[int] = ()  # records that might have matched


class Search:
    """Threads may share one. Records' own labels need no reading; anything else starts an index."""

    def __init__(self, database: RecordStore) -> None:
        self._database, self._lock = database, threading.Lock()
        self._indexes: dict[str, _Index] = {}
        names, tally = Names.of(database), database.tally
        # What a record's classes are: those of its objects, those in its mask, or its own one or several.
        own = "several" if is_multi_label(database) else "labels"
        self._kind = "objects" if tally.max_objects else "masks" if tally.images_per_mask_value else own
        masks = self._kind == "masks"
        counts = tally.images_per_mask_value if masks else count_by_label(database)[0]
        self.classes = {n: (names.mask_value(n) if masks else names.label(n), counts[n]) for n in sorted(counts)}

    def find(self, label: int | None, text: str) -> Matches:
        """Records of that class whose file names contain the text, in any letter case or Unicode form."""
        total = len(self._database)
        found, indexed = Matches(range(total), total), label is not None and self._kind != "labels"
        if label is not None and not indexed:
            found.positions = np.flatnonzero(self._labels == label)
        if indexed or text:
            index = self._index(self._kind if indexed else "labels")
            index.finished.wait(_PATIENCE)
            found.searched, found.problem = len(index.names), index.problem
            found.unreadable = index.unreadable[:]
            if label is not None and indexed:
                positions = np.array(index.positions_of.get(label, array("q"))[:], np.int64)
                found.positions = positions[positions < found.searched]
            if text:
                named = index.containing(_folded(text), found.searched)
                found.positions = named if label is None else np.intersect1d(named, found.positions, assume_unique=True)
        return found

    @lazy_property
    def _labels(self) -> np.ndarray:
        return self._database.labels()

    def _index(self, kind: str) -> "_Index":
        with self._lock:
            if kind == "labels" and self._indexes:  # every index has the names
                return next(iter(self._indexes.values()))
            if kind not in self._indexes:
                self._indexes[kind] = index = _Index(self._database, kind)
                weakref.finalize(self, index.stop)  # also at exit, which a thread in native code must not outlive
            return self._indexes[kind]


class _Index:
    """Reads all records once, on a thread of its own. Its lists only grow, so they can be read meanwhile."""

    def __init__(self, database: RecordStore, kind: str) -> None:
        self.names: list[str] = []
        self.unreadable: list[int] = []
        self.positions_of: dict[int, array[int]] = defaultdict(lambda: array("q"))
        self.problem, self.finished = "", threading.Event()
        self._database, self._kind, self._stopped = database, kind, False
        self._last: tuple[str, int, np.ndarray] | None = None
        self._thread = threading.Thread(target=self._build, name="tfpicpac-index", daemon=True)
        self._thread.start()

    def containing(self, text: str, count: int) -> np.ndarray:
        """Among the first `count`. Paging asks the same again."""
        last = self._last
        if last is None or last[:2] != (text, count):
            hits = [position for position, name in zip(range(count), self.names, strict=False) if text in name]
            self._last = last = text, count, np.array(hits, np.int64)
        return last[2]

    def stop(self) -> None:
        self._stopped = True
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _build(self) -> None:
        try:
            for position in range(len(self._database)):
                if self._stopped:
                    return
                try:
                    name, labels = self._read(position)
                except (DataError, LinkedFileNotFoundError):
                    self.unreadable.append(position)
                    name, labels = "", ()
                for label in labels:
                    self.positions_of[label].append(position)
                self.names.append(_folded(name))
        except (OSError, MemoryError) as error:
            self.problem = str(error) or "out of memory"
        finally:
            self.finished.set()

    def _read(self, position: int) -> tuple[str, Iterable[int]]:
        database = self._database
        if self._kind == "labels":  # making a Record would take several times as long
            extras = database.file.read(position, 0, database.max_record_bytes)["extras"]
            return decode_text(extras.get(_core.records.FILENAME, b"")), ()
        record = database[position]
        if self._kind == "several":
            return record.filename or "", multi_labels(record)
        if self._kind == "objects":
            return record.filename or "", {int(found["label"]) for found in record._parse_objects()}
        return record.filename or "", () if record.mask is None else distinct_values(record.mask).tolist()


def _folded(text: str) -> str:
    """Text as it is shown, with one form for each accent, case and kind of space."""
    if text.isascii():
        return readable(text).lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", readable(text)).casefold())
