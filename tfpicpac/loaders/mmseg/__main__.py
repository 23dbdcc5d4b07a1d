"""`python -m tfpicpac.loaders.mmseg`: `preprocess` as a command."""

import argparse
import sys
from collections.abc import Sequence

from tfpicpac._base import command_line
from tfpicpac._base.json_types import Json
from tfpicpac.loaders.mmseg import preprocess


def main(argv: Sequence[str] | None = None) -> int:
    parser = command_line.Parser(
        prog="python -m tfpicpac.loaders.mmseg",
        description="Write the sliding windows of an mmsegmentation config's test images.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    sides: Json = {"nargs": 2, "type": int, "metavar": ("HEIGHT", "WIDTH")}
    add("--config", dest="config_path", metavar="FILE", required=True, help="a 0.x config; it is Python, and gets run")
    add("--save-dir", metavar="FOLDER", required=True, help="where the windows go")
    add("--img-dir", metavar="FOLDER", help="the images (default: the config's)")
    add("--img-suffix", metavar="TEXT", help="how their names end (default: by the config's dataset type)")
    add("--crop-size", **sides, help="of a window (default: 512 512)")
    add("--stride", **sides, help="from one window to the next (default: 384 384)")
    add("--pad", action="store_true", help="pad images that are smaller than a window")
    add("--text-encoding", metavar="NAME", help="of the config and its split, if they are not UTF-8")
    return command_line.run(preprocess, vars(parser.parse_args(argv)))


if __name__ == "__main__":
    sys.exit(main())
