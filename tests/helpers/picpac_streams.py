"""Small databases and streams for the tests of tfpicpac.loaders.picpac."""

import json
from pathlib import Path

import cv2
import numpy as np

from tfpicpac.loaders import picpac

GOLDEN = Path(__file__).parents[1] / "golden" / "picpac" / "db"


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def shape(kind, label=1, **geometry):
    return {"type": kind, "label": label, "geometry": geometry}


def write(path, *records, labels=None, flags=picpac.COMPACT):
    """A field is bytes, an array (stored raw) or a list of shapes."""

    def encode(field):
        if isinstance(field, list):
            return json.dumps({"shapes": field}).encode()
        return field if isinstance(field, bytes) else picpac.encode_raw(field)

    with picpac.Writer(path, flags | picpac.OVERWRITE) as writer:
        for i, fields in enumerate(records):
            writer.append(labels[i] if labels else 0, *map(encode, fields))
    return path


def step(kind, **parameters):
    return {"type": kind, **parameters}


def stream(db, *transforms, **config):
    """One pass in file order, unless the config says otherwise."""
    return picpac.ImageStream({"db": db, "loop": False, "shuffle": False, "transforms": list(transforms)} | config)


def facets(db, *transforms, **config):
    return stream(db, *transforms, **config).next()[1:]


def ids(db, **config):
    return [i for meta, *_ in stream(db, images=[], batch=4096, **config) for i in meta.ids.tolist()]
