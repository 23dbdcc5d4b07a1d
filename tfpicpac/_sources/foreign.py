"""The formats that are not read, so that a refusal can name them. One that gets a reader leaves these tables."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tfpicpac._sources.exports import Export

TO_COCO = "convert the labels to COCO, and give that file as the source"
_TO_TABLE = "save the labels as a CSV with the columns path and label"
_TO_IMAGES = "save the images as JPEG, PNG or TIFF files"
_NUMBER = r"-?\d{1,9}(\.\d{1,20})?([eE][-+]?\d{1,3})?"


class Foreign(NamedTuple):
    title: str  # ends the sentence "This file is ..."
    name: str  # a pattern for the end of its files' names, in lower case
    mark: str = ""  # a pattern for their text. Without one, the name is enough
    advice: str = TO_COCO
    mistaken_for: str = ""  # the format that recognises it, but would misread it

    def find(self, export: Export, names: Sequence[str]) -> list[str]:
        """Returns the files of this format among `names`, or some of them if they must be opened."""
        ending = re.compile(f"({self.name})$", re.IGNORECASE)
        named = list(filter(ending.search, names))
        return export.sniff(named, re.compile(self.mark, re.MULTILINE).search) if self.mark else named


# Label files that are known by their text.
LABELS = (
    Foreign("CreateML JSON", r"\.json", r'"coordinates"\s*:\s*\{'),
    Foreign("Supervisely JSON", r"\.json", r'"classTitle"\s*:'),
    Foreign("Datumaro JSON", r"\.json", r'"dm_format_version"\s*:|"label_id"\s*:[^{}]{0,200}"(bbox|points|rle)"\s*:'),
    Foreign("Datumaro JSON", r"\.json", r'"categories"\s*:\s*\{\s*"label"\s*:\s*\{'),
    Foreign("BDD100K (Scalabel) JSON", r"\.json", r'"box2d"\s*:\s*\{|"poly2d"\s*:\s*\['),
    Foreign("Cityscapes' polygons", r"\.json", r'"imgHeight"\s*:'),
    Foreign("VoTT JSON", r"\.json", r'"asset"\s*:\s*\{'),
    Foreign("LabelMe 3's XML with masks", r"\.xml", r"<segm>", mistaken_for="voc"),
    Foreign("DOTA's text", r"\.txt", rf"^({_NUMBER} +){{8}}[^\W\d]\S*( +\d)? *$|^imagesource:", mistaken_for="yolo"),
    Foreign("KITTI's text", r"\.txt", rf"^[^\W\d][\w-]* +[01]\.\d+ +[0-3]( +{_NUMBER}){{12,13}} *$"),
    Foreign("PASCAL's text of version 1", r"\.txt", r"^# (Compatible with )?PASCAL Annotation Version 1"),
    Foreign("WIDER FACE's text", r"\.txt", r"\.jpg *\n\d+ *\n(\d+ +){9}\d"),
    Foreign("MOTChallenge's text", r"(^|/)gt\.txt", rf"^\d+(, ?{_NUMBER}){{6,9}} *$"),
    Foreign(
        "a table of Open Images",
        r"\.csv",
        r"\A(ImageID,Source,LabelName,Confidence$|MaskPath,ImageID,LabelName)",
        mistaken_for="table",
    ),
)
# Binary files that often hold labels. They cannot be looked into.
OPAQUE = (
    Foreign("a MATLAB file", r"\.mat"),
    Foreign("a spreadsheet", r"\.(xlsx?|ods)", advice=_TO_TABLE),
    Foreign("a Parquet file that is damaged or holds no images", r"\.parquet", advice=_TO_TABLE),
    Foreign("an HDF5 file", r"\.(h5|hdf5)", advice=f"{_TO_IMAGES}, and {_TO_TABLE}"),
    Foreign("a pickle or a NumPy file", r"\.(pkl|pickle|npy|npz)", advice=f"{_TO_IMAGES}, and {_TO_TABLE}"),
)
# Files that hold the images themselves.
CONTAINERS = (
    Foreign("an archive", r"\.(zip|7z|rar|tar|tgz|tar\.\w+)", advice="unpack it"),
    Foreign("an Arrow file", r"\.arrow", advice=_TO_IMAGES),
    Foreign("an MXNet RecordIO file", r"\.rec", advice=_TO_IMAGES),
    Foreign("an LMDB database", r"\.mdb", advice=_TO_IMAGES),
    Foreign("an IDX file, as MNIST has", r"idx\d-ubyte(\.gz)?", advice=_TO_IMAGES),
    Foreign("a batch of CIFAR", r"(^|/)(data_batch_\d|test_batch)(\.bin)?", advice=_TO_IMAGES),
    Foreign("a DICOM file", r"\.(dcm|dicom)", advice=_TO_IMAGES),
    Foreign("a NIfTI volume", r"\.nii(\.gz)?", advice="save its slices as PNG or TIFF files"),
    Foreign("a whole-slide image", r"\.(svs|ndpi|mrxs)", advice="save its tiles as JPEG, PNG or TIFF files"),
    Foreign("a camera's raw file", r"\.(dng|cr[23]|nef|arw)", advice=_TO_IMAGES),
    Foreign("a video", r"\.(mp4|avi|mov|mkv|webm|mpe?g|wmv)", advice="save its frames as JPEG or PNG files"),
)


def mistaken_for(format: str) -> list[Foreign]:
    return [foreign for foreign in LABELS if foreign.mistaken_for == format]


def identify(export: Export, names: Sequence[str], among: Sequence[Foreign]) -> tuple[Foreign, list[str]] | None:
    """Returns the first of the formats that some of the files are in, and those files."""
    return next(((foreign, found) for foreign in among if (found := foreign.find(export, names))), None)
