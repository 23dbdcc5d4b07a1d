"""Users' text in pictures and pages."""

import functools
import itertools
import math
import unicodedata

import numpy as np
from PIL import Image, ImageDraw

from tfpicpac._base.errors import warn
from tfpicpac._base.terminal import printable
from tfpicpac._looking.colours import Colour
from tfpicpac._looking.fonts import Font, built_in, font_for

LINE = 16  # pixels
_BASELINE = 12
_LONGEST = 400  # characters that are ever measured
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and Indic scripts, and of emoji
_DIGIT = 5  # the width of one in the box for a missing glyph


def readable(text: str) -> str:
    """Spells out control characters, and bytes that are not UTF-8. Every kind of space stays as it is."""
    if text.isprintable():
        return text
    return "".join(c if c in _JOINERS or unicodedata.category(c) == "Zs" else printable(c) for c in text)


def shorten(text: str, length: int) -> str:
    """Cuts out the middle, since names often differ only at their ends."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[len(text) - (length + 1) // 2 :]}"


def width_of(text: str) -> int:
    return math.ceil(sum(_advance(font, run) for font, run in _runs(text)))


def fit(text: str, width: int) -> str:
    """Returns as much of it as takes at most `width` pixels."""
    text = unicodedata.normalize("NFC", readable(shorten(text, _LONGEST)))
    kept, fitted = len(text), text
    while kept and (needed := width_of(fitted)) > width:
        kept = max(min(kept - 1, kept * width // needed), 0)
        fitted = shorten(text, kept)
    return fitted


def wrap(text: str, width: int, most_lines: int) -> list[str]:
    """Breaks at spaces where it can. If the lines do not hold it all, the last loses its middle."""
    rest, lines = unicodedata.normalize("NFC", readable(shorten(text, _LONGEST))), list[str]()
    while len(lines) < most_lines - 1 and len(rest) > 1 and (needed := width_of(rest)) > width:
        end = max(len(rest) * width // needed, 1)
        while end > 1 and width_of(rest[:end]) > width:
            end -= 1
        space = rest.rfind(" ", end // 2, end + 1)
        end = space if space > 0 else end
        lines.append(rest[:end])
        rest = rest[end:].lstrip(" ")
    return [*lines, fit(rest, width)]


def write(canvas: np.ndarray, text: str, left: int, top: int, colour: Colour) -> None:
    """Writes one line that `fit` or `wrap` gave. What lies past the canvas is left out."""
    if any(font is None for font, _ in _runs(text)):
        warn(
            "no installed font has some characters of these names, so each is drawn as a box with its code; install "
            "one (on Debian: apt install fonts-noto-core fonts-noto-cjk), or copy it to ~/.fonts, and start again"
        )
    ink = _ink(text)[max(-top, 0) :]
    part = canvas[max(top, 0) : top + LINE, left : left + ink.shape[1]]
    opacity = ink[: part.shape[0], : part.shape[1], None] / 255
    part[:] = np.rint(part * (1 - opacity) + opacity * colour)


@functools.lru_cache(1024)
def _ink(text: str) -> np.ndarray:
    picture = Image.new("L", (width_of(text) + 1, LINE))
    pen, left = ImageDraw.Draw(picture), 0.0
    for font, run in _runs(text):
        if font:
            pen.text((left, _BASELINE), run, 255, font, anchor="ls")
        else:
            _draw_code(pen, round(left), run)
        left += _advance(font, run)
    return np.asarray(picture)


@functools.lru_cache(4096)
def _runs(text: str) -> list[tuple[Font | None, str]]:
    """Cuts it where the font changes. Each character that no font has is a run of its own."""
    characters: list[tuple[Font | None, str]] = []
    for character in text:
        before = characters[-1][0] if characters else None
        if character.isspace():  # within a run, so that words from right to left keep their order
            characters.append((before or font_for("a"), " "))
        elif character not in _JOINERS and not "\ufe00" <= character <= "\ufe0f":
            characters.append((font_for(character), character))
        elif before:
            characters.append((before, character))
    runs: list[tuple[Font | None, str]] = []
    for font, group in itertools.groupby(characters, lambda pair: pair[0]):
        run = "".join(character for _, character in group)
        runs += [(font, run)] if font else [(None, character) for character in run]
    return runs


def _advance(font: Font | None, run: str) -> float:
    return font.getlength(run) if font else len(_code_rows(run)[0]) * _DIGIT + 5


def _code_rows(character: str) -> tuple[str, str]:
    code = f"{ord(character):0{4 if character <= chr(0xFFFF) else 6}X}"
    return code[: len(code) // 2], code[len(code) // 2 :]


def _draw_code(pen: ImageDraw.ImageDraw, left: int, character: str) -> None:
    """A box with the code point, as browsers draw it. Unlike an empty box, it keeps different names apart."""
    pen.rectangle((left, 1, left + _advance(None, character) - 2, LINE - 1), outline=110)
    for row, digits in enumerate(_code_rows(character)):
        for column, digit in enumerate(digits):
            pen.text((left + 2 + column * _DIGIT, 8 + 6 * row), digit, 255, built_in(7), anchor="ls")
