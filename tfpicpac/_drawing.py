"""Pictures of batches."""

import math
import os
from collections.abc import Sequence

import cv2
import numpy as np

_CELL, _CAPTION, _GAP = 128, 20, 4


def contact_sheet(images: np.ndarray, captions: Sequence[str], columns: int = 8) -> np.ndarray:
    """RGB images with values from 0 to 255, in a grid, each above its caption."""
    rows = math.ceil(len(images) / columns)
    cells = np.full((rows * columns, _CELL + _CAPTION, _CELL + _GAP, 3), 255, np.uint8)
    for cell, image, caption in zip(cells, images, captions, strict=False):
        cell[:_CELL, :_CELL] = cv2.resize(np.clip(image, 0, 255), (_CELL, _CELL)).round()
        cv2.putText(cell, caption, (2, _CELL + 13), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
    return np.vstack([np.hstack(list(row)) for row in np.split(cells, rows)])


def save_png(picture: np.ndarray, path: str | os.PathLike[str]) -> None:
    with open(path, "wb") as file:
        file.write(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
