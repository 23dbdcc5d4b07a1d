"""The arguments that say how a folder, list or table is read."""

from dataclasses import dataclass

from tfpicpac._base.text_files import DEFAULT_ENCODING


@dataclass
class Options:
    classes: list[str] | None = None
    image_column: str | None = None
    label_column: str | None = None
    root: str | None = None
    split: str | None = None
    text_encoding: str = DEFAULT_ENCODING
