"""The explorer's server: its routes, and whom it answers."""

import os
import secrets
import socket
import threading
import time
from typing import Any

from tfpicpac._base.errors import DataError, import_extra
from tfpicpac._looking.text import readable
from tfpicpac._records.store import RecordStore
from tfpicpac.transforms._base import as_steps
from tfpicpac.transforms._combinators import Steps

import_extra("flask", "explore")

import flask  # noqa: E402
from flask import request  # noqa: E402
from markupsafe import Markup  # noqa: E402
from werkzeug import exceptions, serving  # noqa: E402

from tfpicpac._explore.pages import Pages  # noqa: E402
from tfpicpac._explore.query import Query  # noqa: E402

_SUGGESTED = "RandomResizedCrop(224, scale=(0.3, 1)), RandomFlip(), RandomAffine(rotation=15), ColorJitter(0.3, 0.3)"
_WHILE_GROWING = 10  # seconds between openings of a file that is being written, since each may read all of it
_HOSTS = ("localhost", "127.0.0.1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' data:; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # the database may be replaced
}


class _Latest:
    """The pages of whichever database is now at a path."""

    def __init__(self, database: RecordStore, transforms: str) -> None:
        self._database, self._transforms, self._lock = database, transforms, threading.Lock()
        self._open(self._stamp())

    def pages(self) -> Pages:
        with self._lock:
            stamp = self._stamp()
            is_growing = self._database.file.growing() and stamp[:2] == self._opened_stamp[:2]
            if stamp != self._opened_stamp and not (is_growing and time.monotonic() < self._opened_at + _WHILE_GROWING):
                self._open(stamp)
            return self._pages

    def _stamp(self) -> tuple[int, ...]:
        if self._database.is_remote:
            return ()
        status = os.stat(self._database.path)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns

    def _open(self, stamp: tuple[int, ...]) -> None:
        """The stamp is taken first, so that a change during the opening is not missed."""
        old = self._database
        if not old.is_remote:
            self._database = RecordStore(old.path, max_record_bytes=old.max_record_bytes, max_pixels=old.max_pixels)
        self._pages = Pages(self._database, self._transforms, secrets.token_hex(4))
        self._opened_stamp, self._opened_at = stamp, time.monotonic()


def make_app(database: RecordStore, token: str, transforms: Steps = ()) -> flask.Flask:
    """Every request needs the token. Links carry it, since a cookie would also go to other users' local servers."""
    app = flask.Flask(__name__)
    latest = _Latest(database, ", ".join(map(repr, as_steps("transforms", transforms))) or _SUGGESTED)
    app.jinja_env.finalize = _as_text
    app.jinja_env.globals["title"] = os.path.basename(database.path)
    app.add_url_rule("/", "grid", lambda: latest.pages().grid())
    app.add_url_rule("/records/<int:position>", "record", lambda position: latest.pages().record(position))
    app.add_url_rule("/records/<int:position>.jpg", "thumbnail", lambda position: latest.pages().thumbnail(position))
    app.before_request(_check_origin)
    app.before_request(lambda: _check_token(token))
    app.url_defaults(lambda _, values: values.update(token=token))
    app.after_request(_add_headers)
    # These run only after the checks have passed, so their pages may hold the token.
    app.register_error_handler(404, _not_found)
    for kind in (OSError, DataError):
        app.register_error_handler(kind, lambda error: _error_page(f"The database cannot be read: {error}", 503))
    return app


def make_server(app: flask.Flask, listener: socket.socket) -> serving.BaseWSGIServer:
    class Quiet(serving.WSGIRequestHandler):
        def log_request(self, *_: object) -> None:
            pass

    host, port = listener.getsockname()
    return serving.make_server(host, port, app, threaded=True, request_handler=Quiet, fd=listener.fileno())


def _not_found(error: exceptions.NotFound) -> tuple[str, int]:
    return _error_page(str(error.description) if request.endpoint else f"There is no page {request.path}.", 404)


def _error_page(message: str, status: int) -> tuple[str, int]:
    return flask.render_template("error.html", message=message, query=Query.of_request()), status


def _as_text(value: Any) -> Any:
    """Jinja escapes markup. This spells out control characters, and bytes in a name that are not UTF-8."""
    return readable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _check_origin() -> None:
    """A web site can point a name of its own at this machine, or have the browser fetch from it."""
    host, _, port = request.headers.get("Host", "").lower().partition(":")
    if host not in _HOSTS or (port and not port.isdigit()):  # any port, for the sake of tunnels
        flask.abort(403, "The explorer answers only to localhost and 127.0.0.1.")
    from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if from_elsewhere and request.headers.get("Sec-Fetch-Dest") != "document":
        flask.abort(403, "Other sites may link to the explorer, but not load from it.")


def _check_token(token: str) -> None:
    """Any user of this machine can reach the port."""
    if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
        flask.abort(403, "Open the whole address that the explorer printed when it started, with its token.")


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response
