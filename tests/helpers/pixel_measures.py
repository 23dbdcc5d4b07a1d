"""The images that colour steps are tried on, and what is measured of the results.

The tests take these measures of our steps, and tests/golden/draws of other libraries'. So it imports only NumPy.
"""

import numpy as np

FILL = (0, 255, 0)


def scene():
    """Ramps of colour, with a grain that sharpening changes."""
    rows, columns = np.mgrid[:36, :48]
    ramps = np.stack([40 + 3 * columns, 170 - 2 * rows - columns, 30 + rows * columns // 14], -1)
    return np.uint8(ramps + (rows * 5 + columns * 3)[..., None] % 7 * 6)


def of_scene(image):
    image = np.round(np.asarray(image, np.float64))
    outside = (image == FILL).all(-1)
    red, green, blue = image.mean((0, 1))
    middle = image[12:24, 16:32]
    return {
        "red": red,
        "green": green,
        "blue": blue,
        "red less blue": red - blue,
        "spread": middle[..., 0].std(),
        "grain": np.abs(np.diff(middle[..., 2])).mean(),
        "percent outside": 100 * outside.mean(),
        "percent outside on the left": 100 * outside[:, :24].mean(),
        "percent outside at the top": 100 * outside[:18].mean(),
    }


def dot():
    """One white pixel, which a blur turns into its kernel."""
    return np.pad(np.full((1, 1), 255, np.uint8), 8)


def of_dot(image):
    rows, columns = np.squeeze(image).nonzero()
    sides = {"height": np.ptp(rows), "width": np.ptp(columns)}
    return {
        "area": rows.size,
        "x": columns.mean(),
        "y": rows.mean(),
        "slant": np.mean((rows - 8) * (columns - 8)),
    } | sides


def blank():
    return np.zeros((40, 60), np.uint8)


def of_blank(image):
    """Where it has been painted, and with what."""
    image = np.squeeze(np.asarray(image))
    rows, columns = image.nonzero()
    if not rows.size:
        return {"painted": "no"}
    return {
        "painted": "yes",
        "area": rows.size,
        "top": rows.min(),
        "right": columns.max(),
        "rows": np.unique(rows).size,
        "columns": np.unique(columns).size,
        "value": image[rows[0], columns[0]],
    }
