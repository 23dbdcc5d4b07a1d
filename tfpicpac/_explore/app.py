"""The explorer's pages. All state is in the address, so the browser's history has every view."""

import bisect
import os
import secrets
import socket
from dataclasses import dataclass
from typing import Any

from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import printable
from tfpicpac._explore import details
from tfpicpac._explore.search import Search
from tfpicpac._looking import OVERLAYS, drawing
from tfpicpac._looking.records import Viewer, has_own_labels, show_records
from tfpicpac._looking.scene import Names
from tfpicpac._records.store import RecordStore
from tfpicpac.transforms._base import as_steps
from tfpicpac.transforms._combinators import Steps
from tfpicpac.transforms._parsing import parse_transforms

try:
    import flask
    from flask import request
    from markupsafe import Markup
    from werkzeug import serving
except ImportError as error:
    raise ImportError("the explorer needs Flask, the extra 'explore'; run: pip install flask") from error

PAGE = 60
_THUMBNAIL, _LARGE, _PREVIEW = 192, 640, 240
_LARGEST_NUMBER = 4096  # in typed transforms, which bounds the memory that one request can take
_SUGGESTED = "RandomResizedCrop(224, scale=(0.3, 1)), RandomFlip(), RandomAffine(rotation=15), ColorJitter(0.3, 0.3)"
_HOSTS = ("localhost", "127.0.0.1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' data:; style-src 'self'; script-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # the next explorer on this port may show another database
}


@dataclass
class _Query:
    """The choices that last from page to page."""

    label: int | None
    name: str
    overlays: list[str]
    transforms: str | None

    @classmethod
    def of_request(cls) -> "_Query":
        arguments = request.args
        # A form sends nothing for a box that is not ticked, so it always sends one empty `show`.
        shown = arguments.getlist("show") or OVERLAYS
        overlays = [name for name in OVERLAYS if name in shown]
        return cls(arguments.get("label", type=int), arguments.get("name", "").strip(), overlays, arguments.get("t"))

    def show(self) -> list[str] | None:
        return None if len(self.overlays) == len(OVERLAYS) else ["", *self.overlays]

    def link(self, endpoint: str, **values: Any) -> str:
        values |= {"label": self.label, "name": self.name or None, "show": self.show(), "t": self.transforms}
        return flask.url_for(endpoint, **values)


class _Pages:
    def __init__(self, database: RecordStore, transforms: Steps) -> None:
        self._database, self._names, self._labelled = database, Names.of(database), has_own_labels(database)
        self._search, self._thumbnails = Search(database), Viewer(database, (), _THUMBNAIL)
        self._transforms = ", ".join(map(repr, as_steps("transforms", transforms))) or _SUGGESTED
        info = database.label_info()
        present = info.max_objects, info.has_masks or info.has_outlines, info.keypoint_count, info.max_objects
        self._overlays = [name for name, there in zip(OVERLAYS, present, strict=True) if there]

    def grid(self) -> str:
        query = _Query.of_request()
        matches = self._search.find(query.label, query.name)
        pages = max(-(-len(matches.positions) // PAGE), 1)
        page = min(max(request.args.get("page", 1, int), 1), pages)
        cards = [self._card(int(position)) for position in matches.positions[(page - 1) * PAGE : page * PAGE]]
        classes = self._search.classes
        return self._render("grid.html", query, matches=matches, cards=cards, page=page, pages=pages, classes=classes)

    def record(self, position: int) -> str:
        self._require(position)
        query, database = _Query.of_request(), self._database
        positions = self._search.find(query.label, query.name).positions
        before, after = bisect.bisect_left(positions, position), bisect.bisect_right(positions, position)
        values: Json = {
            "previous": int(positions[before - 1]) if before else None,
            "next": int(positions[after]) if after < len(positions) else None,
            "page": before // PAGE + 1,
            "transforms": self._transforms if query.transforms is None else query.transforms,
            "seed": min(max(request.args.get("seed", 0, int), 0), 2**32),
            "max_objects": details.MAX_OBJECTS,
        }
        try:
            record = database[position]
            values["properties"] = details.properties(database, record, self._labelled)
            values["objects"] = details.objects(database, record)
        except DataError as error:
            values["problem"] = str(error)
        scenes = Viewer(database, (), _LARGE).scenes(position)
        for scene in scenes:
            scene.captions = ()
        values["picture"] = drawing.data_uri(drawing.sheet(scenes, drawing.Layout(1, 1, _LARGE, query.overlays)))
        try:
            steps = parse_transforms(values["transforms"], _LARGEST_NUMBER)
            layout = drawing.Layout(10, 5, _PREVIEW, query.overlays)
            values["preview"] = drawing.data_uri(show_records(database, position, steps, values["seed"], layout))
        except (ValueError, MemoryError) as error:
            values["preview_problem"] = str(error) or "out of memory"
        return self._render("record.html", query, position=position, **values)

    def thumbnail(self, position: int) -> flask.Response:
        self._require(position)
        picture = drawing.draw(self._thumbnails.scenes(position)[0], _THUMBNAIL, _Query.of_request().overlays)
        return flask.Response(drawing.encode(Image.fromarray(picture)), mimetype="image/jpeg")

    def _require(self, position: int) -> None:
        if position >= len(self._database):
            flask.abort(404, f"The database has {len(self._database):,} records, which count from 0.")

    def _card(self, position: int) -> tuple[int, str, str]:
        try:
            record = self._database[position]
        except DataError:
            return position, "(unreadable)", ""
        return position, self._names.label(record.label) if self._labelled else "", record.filename or ""

    def _render(self, template: str, query: _Query, **values: object) -> str:
        shared = {"title": os.path.basename(self._database.path), "total": len(self._database), "query": query}
        return flask.render_template(template, overlays=self._overlays, all_overlays=OVERLAYS, **shared, **values)


def make_app(database: RecordStore, token: str, transforms: Steps = ()) -> flask.Flask:
    """Every request needs the token. Links carry it, since a cookie would also go to other users' local servers."""
    app, pages = flask.Flask(__name__), _Pages(database, transforms)
    app.jinja_env.finalize = _as_text
    app.add_url_rule("/", "grid", pages.grid)
    app.add_url_rule("/records/<int:position>", "record", pages.record)
    app.add_url_rule("/records/<int:position>.jpg", "thumbnail", pages.thumbnail)
    app.before_request(_check_origin)
    app.before_request(lambda: _check_token(token))
    app.url_defaults(lambda _, values: values.update(token=token))
    app.after_request(_add_headers)
    app.register_error_handler(OSError, lambda error: (printable(str(error)), 500, {"Content-Type": "text/plain"}))
    return app


def make_server(app: flask.Flask, listener: socket.socket) -> serving.BaseWSGIServer:
    class Quiet(serving.WSGIRequestHandler):
        def log_request(self, *_: object) -> None:
            pass

    host, port = listener.getsockname()
    return serving.make_server(host, port, app, threaded=True, request_handler=Quiet, fd=listener.fileno())


def _as_text(value: Any) -> Any:
    """Jinja escapes markup. This spells out control characters, and bytes in a name that are not UTF-8."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
