"""Requests through obstore, and their errors in words that hold no secret."""

import posixpath
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import unquote

from tfpicpac._base.errors import import_extra
from tfpicpac._remote.settings import Remote

# obstore retries a request until its answer begins. These are the waits before one whose body broke off is sent again.
_PAUSES = (0.1, 0.5, 2.0, 5.0)
_STATUS = re.compile(r"status(?: code)?: (\d{3})\b")
_NOT_IN_PARTS = "NotPartial|RangeNotSupported|non-partial"
_PAST_THE_END = rf"\b416\b|StartTooLarge|{_NOT_IN_PARTS}"  # an empty file is sent whole
_CAUSES = {
    "TimedOut|timed out": "it timed out",
    "Connection ?[Rr]efused": "the connection was refused",
    "dns error": "its host was not found",
    "[Cc]ertificate": "its certificate was not accepted",
    _NOT_IN_PARTS: "the server does not send parts of files",
    "BareRedirect|incorrectly configured region": "the bucket is in another region; set `region`",
    "ConnectionReset|IncompleteMessage|IncompleteBody|UnexpectedEof": "the connection was dropped",
}
_KEYS = "check the keys in the environment, or in tp.Remote(url, storage_options=...)"


class Head(NamedTuple):
    size: int
    version: str


class Bucket:
    """The place of one database. Files are named by their paths from its folder, and the database itself by ""."""

    def __init__(self, remote: Remote) -> None:
        key = remote.url.split("/", 3)[3]
        self._is_web = remote.url.startswith("http")
        self._key = unquote(key) if self._is_web else key
        self._store = remote._store

    def head(self) -> Head:
        with _in_plain_words():
            return _head_of(self._store.head(self._key))

    def neighbours(self) -> list[str]:
        """Returns the keys of the files in the database's folder."""
        if self._is_web:
            raise ValueError("a web server cannot be listed; give a list of URLs, or a pattern such as x-*-of-00012.db")
        with _in_plain_words():
            listing = self._store.list_with_delimiter(posixpath.dirname(self._key) or None)
        return [entry["path"] for entry in listing["objects"]]

    def download(self, name: str, start: int, end: int) -> tuple[Head, Any]:
        """Returns the file's version and a buffer of the range, which is short if the file ends in it."""
        key = posixpath.normpath(posixpath.join(posixpath.dirname(self._key), name)) if name else self._key
        if key.split("/")[0] in ("..", ""):
            raise FileNotFoundError("it lies outside the bucket")
        with _in_plain_words():
            try:
                return self._get(key, start, end)
            except _errors().BaseError as error:
                if re.search(_PAST_THE_END, str(error)) and (head := _head_of(self._store.head(key))).size <= start:
                    return head, b""
                raise

    def _get(self, key: str, start: int, end: int) -> tuple[Head, Any]:
        pauses = iter(_PAUSES)
        while True:
            answer = self._store.get(key, options={"range": (start, end)})
            head = _head_of(answer.meta)
            try:
                return head, answer.bytes()
            except _errors().GenericError:
                if (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)


def _errors() -> ModuleType:
    return import_extra("obstore", "remote").exceptions


def _head_of(meta: Any) -> Head:
    return Head(meta["size"], f"{meta['size']} {meta['e_tag'] or meta['last_modified']}")


@contextmanager
def _in_plain_words() -> Iterator[None]:
    """obstore's messages quote requests and answers, which can hold keys. So none of their text is passed on."""
    errors = _errors()
    try:
        yield
    except (FileNotFoundError, errors.NotFoundError):
        raise FileNotFoundError("there is no such file") from None
    except (errors.PermissionDeniedError, errors.UnauthenticatedError):
        raise PermissionError(f"access was denied; {_KEYS}") from None
    except (errors.BaseError, OSError, ValueError) as error:
        raise OSError(_describe(str(error))) from None


def _describe(message: str) -> str:
    status = _STATUS.search(message)
    causes = (words for sign, words in _CAUSES.items() if re.search(sign, message))
    cause = f"the server answered {status[1]}" if status else next(causes, "the request failed")
    if re.search(r"Credential|TokenRequest|/api/token|169\.254\.|metadata\.google", message):
        return f"no credentials could be had ({cause}); {_KEYS}"
    return f"it could not be downloaded: {cause}; check the address and the network, and try again"
