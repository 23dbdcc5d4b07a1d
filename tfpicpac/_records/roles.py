"""The images that a sample has beside its own: their names, and the role that says how each is treated.

Holes and padding never blend with values, in any step or in shrinking. A hole is a file's no-data value, NaN in a
measurement, and in a depth map all that is not positive and finite. So is 0 in `targets` of no stated role that have
one channel of over 8 bits, unless the image has too. `MixUp` refuses images with holes, and every role but `photo` and
`target`.
"""

import re
from collections.abc import Iterable, Mapping

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.csv_files import fold
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some

ROLES = ("photo", "target", "mask", "depth", "measurement")
PICTURES = ("photo", "target")  # the roles whose values run from black to white
# The images of these two names need no role, and lie in a record's fields, where PicPac finds them.
MASK, TARGET = "segmentation_masks", "targets"
DEPTH_NAME = re.compile("(depths?|disparity|disparities)(maps?|images?)?")
_TELLING_NAMES = {
    "depth": DEPTH_NAME,
    "mask": re.compile(r"\w*masks?|trimaps?"),
    "photo": re.compile("(left|right)(images?|views?)?"),
}
_OTHER_OUTPUTS = {"images", "labels", "ids", "filenames", "sample_weights", "matrices", "original_sizes", "seeds"}
_OTHER_OUTPUTS |= {"bounding_boxes", "oriented_boxes", "instance_masks", "keypoints", "crowd", "difficult"}
_OTHER_OUTPUTS |= {"box_counts", "padding_masks"}


def check_roles(roles: object) -> dict[str, str]:
    """Checks the argument `roles`."""
    if not isinstance(roles, Mapping | None):
        check.refuse("roles", 'a dict from the names of images to their roles, such as {"right": "photo"}', roles)
    for name, role in (roles or {}).items():
        check_name(name)
        choices = ["mask"] if name == MASK else [other for other in ROLES if (name, other) != (TARGET, "mask")]
        check.choice(f"the role of {name!r}", role, choices)
    return {name: role for name, role in (roles or {}).items() if name != MASK}


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name and name.isprintable()):
        check.refuse("the name of an image", 'a text, such as "depth"', name)
    if name in _OTHER_OUTPUTS:
        raise ValueError(f"an image cannot be named {name!r}, as another output is; give it another name")


def role_of(name: str, stated: Mapping[str, str]) -> str:
    """Returns the stated role, or else the one that the name tells."""
    check_name(name)
    told = (role for role, names in _TELLING_NAMES.items() if names.fullmatch(fold(name)))
    if role := stated.get(name) or ("target" if name in (TARGET, "target") else next(told, None)):
        return role
    raise ValueError(
        f"the name {name!r} does not tell how that image is to be treated; pass roles={{{name!r}: ROLE}} with one of "
        f"{', '.join(ROLES)}"
    )


def settle_roles(names: Iterable[str], stated: Mapping[str, str]) -> dict[str, str]:
    """Returns the roles that a schema holds for a source with images of these names."""
    names = list(names)
    if absent := [name for name in stated if name not in (*names, TARGET)]:
        raise ValueError(f"roles names {absent[0]!r}, but the named images are {some(names) or 'none'}")
    roles = dict(stated) | {name: role_of(name, stated) for name in names if name not in (MASK, TARGET)}
    if len(roles) > _core.records.MAX_NAMED_IMAGES:
        raise ValueError(f"a record holds up to {_core.records.MAX_NAMED_IMAGES} named images, not {len(roles)}")
    return roles


def title(name: str) -> str:
    """Returns what a message calls the image, after "its" or "the"."""
    return {MASK: "mask", TARGET: "target"}.get(name, f"image {name!r}")


def is_deep_grey(channels: int, dtype: str) -> bool:
    """A target that is, beside an image that is not, is taken for a depth map unless its role is stated."""
    return channels == 1 and dtype != "uint8"


def check_fit(role: str | None, channels: int, scale: int) -> None:
    """Refuses an image that cannot have this role. `scale` is how many times its sample's size it is."""
    if role == "depth" and channels != 1:
        raise DataError(f"a depth map has one channel, but this has {channels}; give the depths, not a picture of them")
    if role == "photo" and scale != 1:
        raise DataError(f'a second photo has the size of the first, but this is {scale}x; give it the role "target"')
