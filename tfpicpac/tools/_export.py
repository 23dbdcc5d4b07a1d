"""Writing a database in the formats that other tools read."""

from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_empty_folder, drafted, drafted_folder
from tfpicpac.tools._coco import write_coco
from tfpicpac.tools._folders import write_folders
from tfpicpac.tools._output import Path, Report, check_file
from tfpicpac.tools._source import Source
from tfpicpac.tools._tfrecord import write_tfrecord

FORMATS = {"folders": write_folders, "coco": write_coco, "tfrecord": write_tfrecord}


def export(source: object, destination: Path, *, format: str, overwrite: bool = False, progress: bool = True) -> Report:
    """Writes the images and labels as plain files. docs/commands.md describes each format.

    >>> tp.tools.export("photos.db", "photos/", format="folders")

    Args:
        destination: A folder that is new or empty; for "tfrecord", a file.
        format: "folders" for classes, masks or targets; "coco" for objects; "tfrecord" for any labels.
        overwrite: Whether to replace a TFRecord file. A folder's contents are never replaced.
    """
    write = FORMATS[check.choice("format", format, FORMATS)]
    check.flag("overwrite", overwrite)
    opened = Source(source, progress)
    path = check_file(opened, destination, overwrite) if format == "tfrecord" else check_empty_folder(destination)
    with drafted(path, overwrite) if format == "tfrecord" else drafted_folder(path) as draft:
        write(opened, draft)
    return Report(len(opened), {path: len(opened)}, opened.notes)
