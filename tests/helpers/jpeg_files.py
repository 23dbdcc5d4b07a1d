"""Generated JPEGs, for tests and as seeds for fuzzing."""

import functools

import cv2
import numpy as np

SUBSAMPLING = {"grey": (1, 1), "444": (1, 1), "422": (2, 1), "440": (1, 2), "420": (2, 2)}


@functools.cache
def make(width, height, sampling, quality=90, optimize=False, restart=0, seed=0, contrast=1.0, progressive=False):
    """Smooth colours under noise that grows from left to right, so blocks range from nearly empty to full."""
    random = np.random.default_rng(seed)
    smooth = cv2.resize(random.uniform(-128, 128, (5, 5, 3)), (width, height))
    noise = random.normal(size=smooth.shape) * np.linspace(0, 11, width)[:, None] ** 2
    pixels = (128 + contrast * np.clip(smooth + noise, -128, 127)).astype(np.uint8)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, int(optimize)]
    options += [cv2.IMWRITE_JPEG_RST_INTERVAL, restart, cv2.IMWRITE_JPEG_PROGRESSIVE, int(progressive)]
    if sampling != "grey":
        options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")]
    return cv2.imencode(".jpg", pixels[..., 0] if sampling == "grey" else pixels, options)[1].tobytes()
