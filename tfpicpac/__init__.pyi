from . import map_back as map_back
from . import targets as targets
from . import tools as tools
from . import transforms as transforms
from ._base.errors import DataError as DataError
from ._database import Database as Database
from ._detection.nms import batched_nms as batched_nms
from ._detection.nms import nms as nms
from ._detection.nms import soft_nms as soft_nms
from ._detection.stitching import merge_detections as merge_detections
from ._detection.stitching import stitch as stitch
from ._detection.tiled import predict_tiled as predict_tiled
from ._detection.tiles import tiles as tiles
from ._explore import explore as explore
from ._importers import import_data as import_data
from ._labels.objects import Object as Object
from ._looking.batches import show as show
from ._records.checking import check as check
from ._records.checking import repair as repair
from ._records.seek_index import add_seek_index as add_seek_index
from ._records.writer import Writer as Writer
from ._serving import DecodeDetections as DecodeDetections
from ._serving import Preprocess as Preprocess
from ._tf.builder import dataset as dataset
from ._tf.resume import Resume as Resume
from ._tf.skipped import skipped_records as skipped_records

__version__: str
