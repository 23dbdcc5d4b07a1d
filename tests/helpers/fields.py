"""Measures of displacement fields, [HEIGHT, WIDTH, (x, y)] in pixels, that are taken alike of ours and of others'."""

import numpy as np

HEIGHT, WIDTH = 64, 80


def measure_elastic(shifts):
    """For a sigma of 3. The edges are left out, where other libraries' blur runs out of noise."""
    inner = shifts[8:-8, 8:-8]
    x, y = inner[..., 0], inner[..., 1]
    return {
        "one shift": float(x[20, 31]),
        "deviation x": float(x.std()),
        "deviation y": float(y.std()),
        "correlation across": _correlation(x[:, :-6], x[:, 6:]),
        "correlation down": _correlation(y[:-3], y[3:]),
        "correlation of x and y": _correlation(x, y),
    }


def measure_smooth(shifts):
    """At places that no draw takes outside the image."""
    places = [(8, 10), (24, 30), (40, 50), (56, 70)]
    return {f"{axis} at {place}": float(shifts[place][i]) for place in places for i, axis in enumerate("xy")}


def _correlation(a, b):
    return float(np.mean(a * b) / np.sqrt(np.mean(a * a) * np.mean(b * b)))
