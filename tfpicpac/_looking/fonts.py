"""Finds an installed font for each character, since Pillow draws with one font at a time."""

import functools
import os
import sys
from contextlib import suppress
from pathlib import Path

import cv2
from PIL import ImageFont

SIZE = 12
_UNASSIGNED = "\U0010ffff"  # every font draws its sign for a missing glyph here
_PREFERRED = ("dejavusans.", "notosans-regular", "notosans", "sans")
_STYLES = ("bold", "italic", "oblique", "light", "thin", "black", "medium", "condensed", "mono")

Font = ImageFont.FreeTypeFont


@functools.cache
def font_for(character: str) -> Font | None:
    """Returns the plainest font that has a glyph for it."""
    for path in _font_files():
        if (probe := _open_probe(path)) and _glyph(probe, character) != _glyph(probe, _UNASSIGNED):
            return _open(path)
    return built_in(SIZE) if character.isascii() else None


@functools.cache
def built_in(size: int) -> Font:
    font = ImageFont.load_default(size)
    assert isinstance(font, Font)
    return font


@functools.cache
def _font_files() -> list[Path]:
    folders = [
        Path(cv2.__file__).parent / "qt/fonts",  # OpenCV's wheels bring DejaVu, with Greek, Cyrillic, Arabic and Hebrew
        Path(sys.prefix, "fonts"),  # conda's
        Path(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "fonts"),
        Path(os.path.expanduser("~/.fonts")),
        Path("/usr/local/share/fonts"),
        Path("/usr/share/fonts"),
    ]
    paths = (Path(parent, name) for folder in folders for parent, _, names in os.walk(folder) for name in names)
    return sorted((path for path in paths if path.suffix.lower() in (".ttf", ".otf", ".ttc")), key=_rank)


def _rank(path: Path) -> tuple[bool, list[bool], str]:
    name = path.name.lower()
    return any(style in name for style in _STYLES), [word not in name for word in _PREFERRED], name


@functools.cache
def _open(path: Path) -> Font:
    return Font(path, SIZE)


@functools.cache
def _open_probe(path: Path) -> Font | None:
    """Without shaping, which would add glyphs around a missing one. A font of bitmaps may lack our size."""
    with suppress(OSError):
        font = Font(path, SIZE, layout_engine=ImageFont.Layout.BASIC)
        _glyph(font, _UNASSIGNED)
        return font
    return None


def _glyph(font: Font, character: str) -> bytes:
    return bytes(font.getmask(character))
