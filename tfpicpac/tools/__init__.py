"""Making new databases from old ones, and exporting them. Each function is also a `tfpicpac` command.

A `source` is a database's path, a `Database`, a pattern, or a list of these, which is read as `merge` joins it. It is
never changed. A destination appears only once it is complete, and replaces a file only with `overwrite=True`.
`progress` draws a bar in a terminal or notebook. Each function returns a report: print it, or read its `read` (a
count), `written` (records by path) and `notes`.
"""

from tfpicpac.tools._export import export
from tfpicpac.tools._pixels import convert, crop
from tfpicpac.tools._relabel import relabel
from tfpicpac.tools._selection import filter, merge, split

__all__ = ["convert", "crop", "export", "filter", "merge", "relabel", "split"]
