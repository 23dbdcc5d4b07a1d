"""HTML for notebooks. All text is escaped here."""

from collections.abc import Sequence
from html import escape

from PIL import Image

from tfpicpac._looking import OVERLAYS, overview
from tfpicpac._looking.drawing import data_uri, draw
from tfpicpac._looking.records import Viewer
from tfpicpac._looking.text import readable
from tfpicpac._records.store import RecordStore

_THUMBNAILS, _SIZE = 8, 112
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'  # or a notebook would typeset what lies between two dollar signs
_SCROLL = "max-height:20em;overflow:auto"


def database_html(database: RecordStore) -> str:
    viewer, figures = Viewer(database, (), _SIZE), []
    for position in database.spread(_THUMBNAILS):
        scene = viewer.scenes(position)[0]
        picture = Image.fromarray(draw(scene, _SIZE, set(OVERLAYS) - {"names"}))
        caption = _text(scene.captions[0])
        figures.append(
            f'<div style="display:inline-block;margin:2px;width:{_SIZE}px;overflow:hidden;white-space:nowrap">'
            f'<img src="{data_uri(picture)}" alt="{caption}" title="{caption}"><br>{caption}</div>'
        )
    summary = escape(overview.describe(overview.summarize(database)))
    return f'<div {_NO_MATHS}><pre style="{_SCROLL}">{summary}</pre>{"".join(figures)}</div>'


def tables_html(tables: Sequence[Sequence[Sequence[str]]], note: str) -> str:
    """The first row of each is its header."""
    parts = []
    for header, *rows in tables:
        lines = ["".join(f"<th>{_text(cell)}</th>" for cell in header)]
        lines += ["".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows]
        parts.append(f'<div style="{_SCROLL}"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>')
    return f"<div {_NO_MATHS}>{''.join(parts)}<p>{_text(note)}</p></div>"


def _text(text: str) -> str:
    return escape(readable(text))
