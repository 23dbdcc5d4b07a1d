"""The displacement fields of torchvision's and Albumentations' distortions."""

import sys
from pathlib import Path

import albumentations as A
import numpy as np
import torch
from torchvision.transforms import v2

sys.path.insert(0, str(Path(__file__).parents[2] / "helpers"))
from fields import HEIGHT, WIDTH, measure_elastic, measure_smooth

DRAWS = 1000


def torchvision_shifts(step: v2.ElasticTransform) -> np.ndarray:
    grid = step.make_params([torch.zeros(1, HEIGHT, WIDTH)])["displacement"][0].numpy()
    return grid * [WIDTH / 2, HEIGHT / 2]  # the grid runs from -1 to 1


def albumentations_shifts(step: A.DualTransform, shape: tuple[int, int] = (HEIGHT, WIDTH)) -> np.ndarray:
    maps = step.get_params_dependent_on_data({"shape": shape}, {})
    rows, columns = np.indices((HEIGHT, WIDTH))
    return np.dstack([maps["map_x"][:HEIGHT, :WIDTH] - columns, maps["map_y"][:HEIGHT, :WIDTH] - rows])


def cases():
    elastic = v2.ElasticTransform(20.0, 3.0)
    normal, uniform = A.ElasticTransform(20 / 0.72, 3), A.ElasticTransform(10, 3, noise_distribution="uniform")
    grid = A.GridDistortion(4, 0.3)
    camera, fisheye = A.OpticalDistortion(0.3), A.OpticalDistortion((-0.2, 0.6), mode="fisheye")
    for step in normal, uniform, grid, camera, fisheye:
        step.set_random_seed(0)
    return {
        "torchvision elastic": lambda: measure_elastic(torchvision_shifts(elastic)),
        # It divides its noise by the largest, so the strength depends a little on the size.
        "albumentations elastic": lambda: measure_elastic(albumentations_shifts(normal, (384, 384))),
        "albumentations uniform elastic": lambda: measure_elastic(albumentations_shifts(uniform)),
        "grid": lambda: measure_smooth(albumentations_shifts(grid)),
        "camera": lambda: measure_smooth(albumentations_shifts(camera)),
        "fisheye": lambda: measure_smooth(albumentations_shifts(fisheye)),
    }
