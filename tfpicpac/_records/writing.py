"""The life of a file that a user's writer holds open: who may write to it, how it ends, and what it replaces.

- `flush()`, or closing: All that was appended is on the disk. A flush adds about 24 KB, so do not flush each record.
- Ctrl-C, an exception, or `close()` in a signal handler: The file is finished, with the records appended so far.
- A write fails: The writer stops. Each later `append` raises the `OSError` again, and so does closing.
- The writer is killed, or the disk fills: Every whole record is in the file. Until it is closed again, opening warns,
  and sees only the flushed records and each full segment of 1020.
- `append=True` after that: Keeps every whole record, and `len(writer)` says where to go on. If one cannot be kept in
  place, it refuses and leaves the file for `repair`.
- A power failure: Flushed records are kept. If the disk wrote later pages out of order, the file may need `repair`.
- The file is deleted meanwhile: `flush()` and `close()` raise.
- A second writer: Refused, unless the file system has no locks. So is a forked child.
- The thread that appended opens the file, as after a forgotten `close()`: The writer flushes first, so every record is
  there.
- Any other reader meanwhile: Sees a prefix that has at least the flushed records. Open the file again to see more.

A `Writer` that overwrites replaces the file at `close()`, or at the end of a `with` block that did not raise. In these
cases its script may have given up, so it leaves the old file, and a warning says where its draft is:

- It is never closed, or `sys.exit` leaves its `with` block.
- `close()` is called during an exception, as from `finally`, `except` or `contextlib.closing`. To keep what was written
  before an error that you expect, call `close()` after the `except` block.
"""

import os
import sys
import threading
import weakref
from collections.abc import Callable
from multiprocessing.util import Finalize
from typing import Any, Generic, Protocol, TypeVar

from tfpicpac._base.destination import Draft, publish
from tfpicpac._base.errors import warn


class File(Protocol):
    def finish(self, complete: bool) -> None:
        """Closes it. A signal handler may call this at any point. `complete` is false if the writing broke off."""

    def flush(self) -> None:
        """Makes its records visible to readers."""

    def abandon(self) -> None:
        """Lets go of it without writing any more."""


F = TypeVar("F", bound=File)
_WRITINGS: "weakref.WeakValueDictionary[str, Writing[Any]]" = weakref.WeakValueDictionary()  # by path, without drafts


class Writing(Generic[F]):
    """Threads and signal handlers may share one. An existing file stays as it is until `close` replaces it.

    Args:
        owner: The writer. Once it is dropped, or the process exits, the file is closed.
        open_file: Takes the path to write to.
        replace: Whether to write a draft, which takes the destination's place.
        is_complete: Says whether a file that the user never closed has all its records.
    """

    def __init__(
        self,
        owner: object,
        destination: str,
        open_file: Callable[[str], F],
        replace: bool,
        is_complete: Callable[[], bool],
    ) -> None:
        self._destination, self._is_complete = destination, is_complete
        self._draft = Draft(destination) if replace else None
        try:
            self.file = open_file(self._draft.path if self._draft else destination)
        except BaseException:
            self._discard_draft()
            raise
        # A signal handler runs in the thread that it interrupts, which may hold the lock. Only a `with` statement on
        # the lock itself is sure to release it after Ctrl-C; a context manager written in Python is not.
        self._lock = threading.RLock()
        self._process, self._open, self._busy = os.getpid(), True, False
        self._handled_at_start = sys.exc_info()[1]  # a writer may be made and closed within an `except` block
        self._failure: OSError | None = None  # that stopped the writing, until closing has reported it
        self._queued: list[Callable[[F], object]] = []
        # Unlike weakref.finalize, this also runs when a worker of multiprocessing exits.
        self._at_end = Finalize(owner, self._close_unclosed, exitpriority=0)
        self._last_thread: int | None = None  # that wrote
        if not replace:
            _WRITINGS[destination] = self

    def write(self, action: Callable[[F], object]) -> None:
        """Calls it with the file. If a signal handler asks during another action, it is called after that one."""
        if os.getpid() != self._process:
            raise ValueError(
                f"the writer of {self._destination} belongs to the process that opened it; "
                "send it the records, or write a file for each process"
            )
        with self._lock:
            if self._failure:
                raise self._stopped_by(self._failure)
            if not self._open:
                raise ValueError(f"the writer of {self._destination} is closed")
            if self._busy:
                self._queued.append(action)
                return
            try:
                self._busy, self._last_thread = True, threading.get_ident()
                action(self.file)
            except OSError as error:
                self._failure = error
                self._abandon()
                raise
            finally:
                self._busy = False
            while self._queued and self._open:
                self.write(self._queued.pop(0))

    def flush_if_mine(self) -> None:
        if self._open and (os.getpid(), threading.get_ident()) == (self._process, self._last_thread):
            self.write(lambda file: file.flush())

    def close(self) -> None:
        """Finishes the file. During an exception, as in a `finally` block, the writing counts as broken off."""
        raised = sys.exc_info()[1]
        if raised is None or raised is self._handled_at_start:
            self._end(complete=True)
        else:
            self._break_off(f"was closed during {type(raised).__name__}")

    def leave_block(self, raised: type[BaseException] | None) -> None:
        """Ends a `with` block. An error explains itself, but `sys.exit` would lose the draft without a word."""
        if raised is None or issubclass(raised, Exception | KeyboardInterrupt):
            self._end(complete=raised is None)
        else:
            self._break_off(f"was ended by {raised.__name__}")

    def _end(self, complete: bool) -> None:
        """If the writing broke off, a new file keeps its records, and an old one is not replaced."""
        if os.getpid() != self._process:  # a forked child must not finish its parent's file
            return
        with self._lock:
            failure, self._failure = self._failure, None
            if failure and complete:  # the caller has swallowed it, and believes that all was written
                raise self._stopped_by(failure)
            if not self._open:
                return
            self._open = False
            try:
                if complete or not self._draft:
                    self.file.finish(complete)
                if complete and self._draft:
                    self._publish(self._draft)
            finally:
                self._abandon()

    def _break_off(self, how: str) -> None:
        """Ends the writing as incomplete. A draft is kept, and a warning says where."""
        if os.getpid() != self._process:
            return
        with self._lock:
            draft = self._draft if self._open else None
            if draft:
                draft.leave()
                self._draft = None
            self._end(complete=False)
        if draft:
            warn(f"{self._destination} was not replaced, as its writer {how}. {_whereabouts(draft)}")

    def _close_unclosed(self) -> None:
        if self._is_complete():
            self._end(complete=True)
        else:
            self._break_off("was never closed")

    def _stopped_by(self, failure: OSError) -> OSError:
        outcome = "was not replaced" if self._draft else "is incomplete"
        return type(failure)(f"{self._destination} {outcome}, as an earlier write failed: {failure}")

    def _publish(self, draft: Draft) -> None:
        try:
            publish(draft.path, self._destination, overwrite=True)
        except OSError as error:
            draft.leave()
            raise type(error)(f"{error}. {_whereabouts(draft)}") from None

    def _abandon(self) -> None:
        self._open = False
        self._at_end.cancel()
        self.file.abandon()
        self._discard_draft()

    def _discard_draft(self) -> None:
        if self._draft:
            self._draft.discard()


def flush_own_records(path: str) -> None:
    """Lets a thread read all that it has appended to a file, though it has not closed the writer."""
    if _WRITINGS and (writing := _WRITINGS.get(os.path.realpath(path))):
        writing.flush_if_mine()


def _whereabouts(draft: Draft) -> str:
    return f"Until it is next written, the new records are in {draft.path}"


def no_crash_since_now() -> Callable[[], bool]:
    """Returns a function that says whether no exception has gone uncaught since, and none is being handled."""
    before = getattr(sys, "last_value", None)
    return lambda: getattr(sys, "last_value", None) is before and sys.exc_info()[0] is None
