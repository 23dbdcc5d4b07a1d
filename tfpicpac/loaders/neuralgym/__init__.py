"""neuralgym's `DataFromFNames`, without queue runners. docs/migrating/neuralgym.md lists what differs."""

from tfpicpac.loaders.neuralgym._data import DataFromFNames
from tfpicpac.loaders.neuralgym._lists import read_flist
from tfpicpac.loaders.neuralgym._sizing import np_random_crop

__all__ = ["DataFromFNames", "np_random_crop", "read_flist"]
