"""Following the next step that a message of import suggests, as a user would: with the values that it gives."""

import ast
import io
import json
import re
import zipfile
from typing import NamedTuple

import pytest
from exports import BLANK, write

import tfpicpac as tp

ROW = "0 0.5 0.5 0.2 0.2\n"
CAT = ("cat", 2, 2, 9, 9)
BOX = {"bbox": [1, 1, 8, 8]}
AB = {"a.png": BLANK, "b.png": BLANK}
SPLIT, FORMAT = r"split='[\w/]+'", r"format='\w+'"
ALONE = r"To take [^.]*format='\w+'"
PATTERN = r"pattern (such as )?'(?P<source>[^']*)'"
FIRST = r"'(?P<source>[^']*)'.*; give one as the source"
_PATHS = ("source", "root", "masks", "targets")


class Step:
    """`words` find the step in the message. `gives` is the format and the number of images that it leads to.

    Options that the words spell out are taken from them. Others are the user's to supply, as are mended `files`.
    None removes an option or a file.
    """

    def __init__(self, words, gives, files=None, **options):
        self.words, self.gives, self.files, self.options = words, gives, files or {}, options

    def options_from(self, message):
        found = re.search(self.words, message)
        assert found, f"the message lacks {self.words!r}: {message}"
        spelled = {name: ast.literal_eval(value) for name, value in re.findall(r"(\w+)=('[^']*'|True)", found[0])}
        named = {name: ast.literal_eval(v) if v[0] == "[" else v for name, v in found.groupdict().items()}
        return spelled | named | self.options


class Case(NamedTuple):
    """Importing `files` with `options` gives a message, and each of `steps` is a way on from it."""

    files: dict
    steps: list[Step]
    options: dict = {}  # noqa: RUF012


def edit(name, before, words, after, gives, beside=AB, **options):
    """A case whose one step is to change the file `name`."""
    return Case(beside | {name: before}, [Step(words, gives, {name: after})], options)


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return data.getvalue()


def follow(case, tmp_path):
    for number, step in enumerate(case.steps):
        folder = write(tmp_path / str(number) / "set", case.files)
        changes = step.options_from(_what_it_says(folder, case.options))
        for name, content in step.files.items():
            if content is None:
                (folder / name).unlink()
            else:
                write(folder, {name: content})
        report = _run(folder, case.options | changes)
        assert (report.format, report.imported) == step.gives, step.words
        assert not report.skipped or "allow_losses" in changes, step.words


def _run(folder, options):
    options = {name: value for name, value in options.items() if value is not None}
    paths = {name: folder / options[name] for name in _PATHS if isinstance(options.get(name), str)}
    usual = {"source": folder, "destination": folder.parent / "out.db", "overwrite": True, "workers": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return tp.import_data(**usual | options | paths)


def _what_it_says(folder, options):
    try:
        report = _run(folder, options)
    except (ValueError, OSError) as error:
        return str(error)
    return "\n".join([*report.notes, *map(": ".join, report.skipped + report.label_problems + report.passed_over)])
