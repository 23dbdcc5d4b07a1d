"""The explorer's pages on one database."""

import bisect
import dataclasses
import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import flask
from flask import request
from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._explore import details
from tfpicpac._explore.query import MAX_SEED, Query
from tfpicpac._explore.search import Search
from tfpicpac._looking import OVERLAYS, drawing, legends
from tfpicpac._looking.colours import Palette
from tfpicpac._looking.records import Viewer, record_scenes
from tfpicpac._looking.scene import Category, Names, Scene
from tfpicpac._looking.sheets import Layout
from tfpicpac._looking.text import shorten
from tfpicpac._records.store import RecordStore
from tfpicpac.transforms._parsing import parse_transforms

PAGE = 60
_THUMBNAIL, _LARGE, _OTHER, _PREVIEW = 192, 640, 320, 240
_PREVIEWS, _PREVIEW_ROWS = 10, 4  # the latter where a record has several images
_LONGEST_NAME = 160  # characters on a card
_LARGEST_NUMBER = 4096  # in typed transforms, which bounds the memory that one request can take


@dataclass
class _Card:
    position: int
    label: str
    filename: str = ""
    categories: set[Category] = field(default_factory=set)
    has_clear_pixels: bool = False


class Pages:
    """`version` differs for each database that is opened, so that a browser keeps nothing of the one before."""

    def __init__(self, database: RecordStore, transforms: str, version: str) -> None:
        self._database, self._names, self._transforms, self._version = database, Names.of(database), transforms, version
        self._search, self._thumbnails = Search(database), Viewer(database, (), _THUMBNAIL)
        info = database.label_info()
        masks = info.has_masks or "mask" in database.schema.roles.values()
        present = info.max_objects, masks or info.has_outlines, info.keypoint_count, masks or info.max_objects
        self._overlays = [name for name, there in zip(OVERLAYS, present, strict=True) if there]
        self._keypoint_count = info.keypoint_count

    def grid(self) -> str:
        query = self._query()
        matches = self._search.find(query.label, query.name)
        pages = max(-(-len(matches.positions) // PAGE), 1)
        page = min(max(request.args.get("page", 1, int), 1), pages)
        positions = [int(position) for position in matches.positions[(page - 1) * PAGE : page * PAGE]]
        self._database.prefetch(positions)
        cards = [self._card(position, query) for position in positions]
        palette = Palette(category for card in cards for category in card.categories)
        legend = legends.class_entries(palette, [self._names] * any(card.has_clear_pixels for card in cards))
        if "keypoints" in query.overlays:
            legend += legends.keypoint_entries(self._names, range(self._keypoint_count))
        classes = self._search.classes
        if query.label is not None and query.label not in classes:
            classes = classes | {query.label: (self._names.label(query.label), 0)}
        return self._render(
            "grid.html",
            query,
            address=query.link("grid", page=page if page > 1 else None),
            matches=matches,
            cards=[(card, self._thumbnail_link(card, query, palette)) for card in cards],
            page=page,
            pages=pages,
            classes=classes,
            legend=legend,
        )

    def record(self, position: int) -> str:
        self._require(position)
        query, database = self._query(), self._database
        positions = self._search.find(query.label, query.name).positions
        before, after = bisect.bisect_left(positions, position), bisect.bisect_right(positions, position)
        values: Json = {
            "address": query.link("record", position=position),
            "previous": int(positions[before - 1]) if before else None,
            "next": int(positions[after]) if after < len(positions) else None,
            "page": before // PAGE + 1,
            "transforms": self._transforms if query.transforms is None else query.transforms,
            "max_objects": details.MAX_OBJECTS,
            "max_seed": MAX_SEED,
        }
        try:
            record = database[position]
            values["properties"] = details.properties(database, record, self._thumbnails.own_label(record))
            values["objects"] = details.objects(database, record)
        except DataError as error:
            values["problem"] = str(error)
        stored, previews = Viewer(database, (), _LARGE).scenes(position), list[list[Scene]]()
        stored[0].captions = ()
        try:
            steps = parse_transforms(values["transforms"], _LARGEST_NUMBER)
            layout = Layout(_PREVIEWS if len(stored) == 1 else _PREVIEW_ROWS, 1, _PREVIEW, ())
            previews = record_scenes(database, position, steps, query.seed, layout)
        except (ValueError, MemoryError) as error:
            values["preview_problem"] = str(error) or "out of memory"
        scenes = list(itertools.chain(stored, *previews))
        palette = Palette(category for scene in scenes for category in scene.categories(query.overlays))
        values["figures"] = _figures(stored[:1], _LARGE, query, palette) + _figures(stored[1:], _OTHER, query, palette)
        rows = previews if len(stored) > 1 else [scenes[1:]]
        values["previews"] = [_figures(row, _PREVIEW, query, palette) for row in rows]
        values["legend"] = legends.legend_of(scenes, query.overlays, palette)
        return self._render("record.html", query, position=position, **values)

    def thumbnail(self, position: int) -> flask.Response:
        self._require(position)
        scene, overlays = self._thumbnails.scenes(position)[0], self._query().overlays
        pairs = re.findall(r"([0-9]{1,12})_([0-9]{1,4})", request.args.get("colours", ""))
        palette = Palette(scene.categories(overlays), {int(number): int(colour) for number, colour in pairs})
        picture = drawing.draw(scene, _THUMBNAIL, overlays, palette)
        return flask.Response(drawing.encode(Image.fromarray(picture)), mimetype="image/jpeg")

    def _query(self) -> Query:
        query = Query.of_request()
        return dataclasses.replace(query, transforms=None) if query.transforms == self._transforms else query

    def _require(self, position: int) -> None:
        if position >= len(self._database):
            flask.abort(
                404, f"There is no record {position}. The database has {len(self._database):,}, counted from 0."
            )

    def _card(self, position: int, query: Query) -> _Card:
        try:
            record = self._database[position]
        except DataError:
            return _Card(position, "(unreadable)")
        label, filename = self._thumbnails.own_label(record), record.filename or ""
        card = _Card(position, shorten(label, _LONGEST_NAME), shorten(filename, _LONGEST_NAME))
        with suppress(DataError):  # which its thumbnail tells of
            objects = record._parse_objects() if {"boxes", "masks", "names"} & {*query.overlays} else []
            mask = record.mask if "masks" in query.overlays else None
            card.categories = self._names.categories((int(found["label"]) for found in objects), mask)
            card.has_clear_pixels = mask is not None and not mask.all()
        return card

    def _thumbnail_link(self, card: _Card, query: Query, palette: Palette) -> str:
        """It carries the colours that the page's legend has given to the card's classes, if not their usual ones."""
        moved = "-".join(f"{each.number}_{palette.moved[each]}" for each in sorted(card.categories & {*palette.moved}))
        values = {"position": card.position, "show": query.show(), "colours": moved or None, "version": self._version}
        return flask.url_for("thumbnail", **values)  # type: ignore[arg-type]

    def _render(self, template: str, query: Query, **values: object) -> str:
        shared = {"total": len(self._database), "damage": self._database.damage, "version": self._version}
        return flask.render_template(
            template, query=query, overlays=self._overlays, all_overlays=OVERLAYS, **shared, **values
        )


def _figures(scenes: Sequence[Scene], size: int, query: Query, palette: Palette) -> list[tuple[str, Sequence[str]]]:
    """Each one's picture and captions."""
    pictures = (Image.fromarray(drawing.draw(scene, size, query.overlays, palette)) for scene in scenes)
    return [(drawing.data_uri(picture), scene.captions) for picture, scene in zip(pictures, scenes, strict=True)]
