"""Turning the bytes of a user's text file into text. The encoding is stated, and never guessed."""

import codecs
import os

from tfpicpac._base.errors import DataError

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte order mark
MAX_TEXT_BYTES = 2**32
ENCODING_ADVICE = (
    "save it as UTF-8, or name its encoding with text_encoding (--text-encoding), such as 'windows-1252', 'gbk' or "
    "'utf-16'"
)


def check_text_encoding(name: str) -> str:
    """Returns Python's own name for the encoding. Every name of UTF-8 stands for the default."""
    try:
        "".encode(name)  # unlike a look-up, this refuses codecs such as "hex"
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"text_encoding must name an encoding, such as 'gbk', but is {name!r:.80}") from None
    known = codecs.lookup(name).name
    return DEFAULT_ENCODING if known == "utf-8" else known


def read_text(path: str, text_encoding: str) -> str:
    """The text of a list or table, with lines that end in \\n."""
    if os.path.getsize(path) > MAX_TEXT_BYTES:
        raise DataError(f"{path} is over the limit of 4 GiB for a list or table; split it")
    with open(path, "rb") as file:
        try:
            return decode(file.read(), text_encoding)
        except DataError as error:
            raise DataError(f"{path} {error}") from None


def decode(data: bytes, text_encoding: str) -> str:
    """Lines come back ending in \\n. An error names the line, and leaves the file's name to the caller."""
    try:
        text = data.decode(text_encoding)
    except UnicodeError as error:
        raise undecodable(error, text_encoding) from None
    if "\0" in text:  # a binary file, or UTF-16 without a byte order mark
        raise _not_text(text[: text.index("\0")], text_encoding)
    return _with_plain_newlines(text)


def undecodable(error: UnicodeError, text_encoding: str) -> DataError:
    """The error to raise for a failure to decode, whether it was ours or a parser's."""
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    return _not_text(before.decode(text_encoding, "replace"), text_encoding)


def _not_text(before: str, text_encoding: str) -> DataError:
    line = _with_plain_newlines(before).count("\n") + 1
    name = "UTF-8" if text_encoding == DEFAULT_ENCODING else text_encoding
    return DataError(f"line {line} is not {name} text; {ENCODING_ADVICE}")


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
