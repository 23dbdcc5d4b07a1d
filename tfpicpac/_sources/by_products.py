"""The files that lie in sets of images and are known to be neither images nor labels."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from tfpicpac._sources.files import is_named_as_image, is_unreadable_original, read_start

_BY_SUFFIX = {
    "a document": ".md .rst .pdf .doc .docx .html .htm .cff .bib .url",
    "a script or its settings": ".py .pyc .ipynb .sh .bat .ps1 .m .r .js .css .toml .cfg .ini .lock .dvc",
    "a model": ".pt .pth .ckpt .weights .onnx .pb .tflite .keras .safetensors .engine",
    "a cache or a log": ".cache .shapes .log .tmp .thm .ovr",
    "a point cloud": ".pcd .ply",
    "a checksum": ".md5 .sha1 .sha256",
    "what a camera or an editor notes of an image": ".xmp .aae .pp3 .dop .tfw .jgw .pgw .wld .prj",
}
_KINDS = {suffix: kind for kind, suffixes in _BY_SUFFIX.items() for suffix in suffixes.split()}
_BY_NAME = {
    "a document": r"readme.*|(licen[cs]es?|copying|notice|citation|changelog|authors|credits|attributions?)(\..*)?",
    "a script or its settings": r"requirements.*\.txt|makefile|dockerfile",
    "a checksum": r"(md5|sha\d+|check)sums?(\..*)?",
    "a model's output": r"(.*[-_ ])?(sample[-_ ]?)?(submission|predictions?|preds)\b.*|results\.(csv|txt)",
    "what a camera or an editor notes of an image": r".*\.(aux\.xml|supplemental-metadata\.json)",
}
_NAMES = {kind: re.compile(pattern) for kind, pattern in _BY_NAME.items()}
# Ultralytics and Weights & Biases leave plots and predictions here, and installed packages have icons.
_TOOL_FOLDER = re.compile(
    r"(^|/)(runs/(detect|segment|classify|pose|obb|[\w-]+/exp\d*)|wandb/(offline-|latest-)?run[^/]*"
    r"|site-packages|node_modules)$"
)
_THUMBNAIL_FOLDER = re.compile(r"(^|/)_?thumbnails/", re.IGNORECASE)
_CACHED_PIXELS = re.compile(rb"'descr': '\|u1'.*'shape': \(\d+, \d+, 3\)")
_LABEL_ARRAY = re.compile(r"(^|[/_-])(labels|y(_train|_test|_val)?)\.npy$")
UNEXPLAINED = "unexplained"
COPY = "a cache or thumbnail of an image"


def by_product(name: str) -> str:
    """Returns what a file is that was not listed as an image, such as "a document", or "" if that is not known."""
    last = name.rpartition("/")[2].lower()
    if kind := _KINDS.get(os.path.splitext(last)[1]):
        return kind
    if is_named_as_image(last) and not _LABEL_ARRAY.search(last):
        return COPY
    if is_unreadable_original(last):
        return "an image of a type that is not read"
    if is_tool_folder(name):
        return "a folder of a tool's own files"
    return next((kind for kind, pattern in _NAMES.items() if pattern.fullmatch(last)), "")


def is_document(name: str) -> bool:
    """For a name without folders, such as LICENSE.txt."""
    return bool(_NAMES["a document"].fullmatch(name.lower()))


def has_known_suffix(name: str) -> bool:
    """Whether it is no image even if it starts as one, as Ultralytics's labels.cache starts as a NumPy array."""
    return os.path.splitext(name)[1].lower() in _KINDS


def is_tool_folder(name: str) -> bool:
    return bool(_TOOL_FOLDER.search(name))


def is_label_array(path: str) -> bool:
    """Whether it has one axis, unlike a mask of the same name."""
    return bool(path.endswith(".npy") and _LABEL_ARRAY.search(path) and re.search(rb"\(\d+,\)", read_start(path, 128)))


def find_copies(folder: str, images: Sequence[str]) -> set[str]:
    """Returns those of the images that a tool made from the others."""
    return _cached_arrays(folder, images) | _thumbnails(folder, images)


def _cached_arrays(folder: str, images: Sequence[str]) -> set[str]:
    """Ultralytics's cache="disk" saves each photo's pixels beside it. An array of another kind may be a mask."""
    if not (arrays := [name for name in images if name.endswith(".npy")]):
        return set()
    photos = {name.rpartition(".")[0] for name in images if not name.endswith(".npy")}
    beside = (name for name in arrays if name.removesuffix(".npy") in photos)
    return {name for name in beside if _CACHED_PIXELS.search(read_start(os.path.join(folder, name), 128))}


def _thumbnails(folder: str, images: Sequence[str]) -> set[str]:
    """A class may be named "thumbnails" too, so each must have a namesake, and these must be much larger."""
    marked = {name for name in images if "humbnails/" in name and _THUMBNAIL_FOLDER.search(name)}
    namesakes: dict[str, list[str]] = defaultdict(list)
    for name in images if marked else ():
        if name not in marked:
            namesakes[_stem(name)].append(name)
    if not all(_stem(name) in namesakes for name in marked):
        return set()
    some = sorted(marked)[:20]
    small = sum(_size(folder, name) for name in some)
    large = sum(_size(folder, namesakes[_stem(name)][0]) for name in some)
    return marked if 4 * small < large else set()


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def _size(folder: str, name: str) -> int:
    path = os.path.join(folder, name)
    return os.path.getsize(path) if os.path.isfile(path) else 0
