"""Making new databases from old ones, and exporting them. Each function is also a `tfpicpac` command.

A `source` is a database's path, a `Database`, a pattern, or a list of these, which is read as `merge` joins it. It is
never changed. A destination appears only once it is complete, and replaces a file only with `overwrite=True`.
`progress` draws a bar in a terminal or notebook. Each function returns a report: print it, or read its `read` (a
count), `written` (records by path) and `notes`.

Records keep their ids, names, columns and bytes, unless changing those is the tool's job. A damaged record stops a
tool, and so does an empty result. An interrupted tool starts again from the beginning.

A file that PicPac indexed by `label2` keeps that index, and so gets no class names or seek indexes. It joins only
others of its kind.
"""

from tfpicpac.tools._export import export
from tfpicpac.tools._pixels import convert, crop
from tfpicpac.tools._relabel import relabel
from tfpicpac.tools._selection import filter, merge, split

__all__ = ["convert", "crop", "export", "filter", "merge", "relabel", "split"]
