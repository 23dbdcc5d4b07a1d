"""Stores how torchvision, timm and Albumentations draw, so that the quick tests need none of them.

    PYTHON tests/golden/draws/make.py FAMILY ...

PYTHON has those libraries, and need not have tfpicpac. A family is a module in this folder. Its `cases()` returns
{case: draw}, and each call of `draw()` runs the real library once and returns {measure: number or text}. A draw may
leave a measure out. The figures go to FAMILY.json, which `assert_draws_match` in tests/helpers/draws.py reads.
"""

import argparse
import collections
import importlib
import importlib.metadata
import json
import random
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

HERE = Path(__file__).resolve().parent
LIBRARIES = ("albumentations", "timm", "torchvision")
QUANTILES = np.linspace(0, 1, 21)
DRAWS = 10_000  # a family may set its own


def summarise(values: list[Any]) -> dict[str, Any]:
    """Returns the share of each text or, for numbers, their quantiles and the share that is at most each."""
    if isinstance(values[0], str):
        shares = {text: round(count / len(values), 4) for text, count in sorted(collections.Counter(values).items())}
        return {"count": len(values), "shares": shares}
    numbers = np.round(np.asarray(values, np.float64), 6)
    quantiles = np.unique(np.quantile(numbers, QUANTILES, method="inverted_cdf"))
    at_most = [round(float(np.mean(numbers <= quantile)), 4) for quantile in quantiles]
    return {"count": len(values), "quantiles": quantiles.tolist(), "at_most": at_most}


def measure(draw: Callable[[], Mapping[str, Any]], count: int) -> dict[str, Any]:
    values = collections.defaultdict(list)
    for _ in range(count):
        for name, value in draw().items():
            values[name].append(value)
    return {name: summarise(values[name]) for name in sorted(values)}


def store(family: str) -> None:
    module = importlib.import_module(family)
    lines = [f'"versions": {json.dumps({name: importlib.metadata.version(name) for name in LIBRARIES})}']
    for case, draw in module.cases().items():
        random.seed(0)
        np.random.seed(0)
        torch.manual_seed(0)  # Albumentations has generators of its own, which a family seeds with set_random_seed
        measures = measure(draw, getattr(module, "DRAWS", DRAWS))
        listed = ",\n".join(f"  {json.dumps(name)}: {json.dumps(figures)}" for name, figures in measures.items())
        lines.append(f"{json.dumps(case)}: {{\n{listed}\n}}")
    (HERE / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="+", metavar="FAMILY")
    sys.path.append(str(HERE.parents[1] / "helpers"))  # for measures that the tests share
    for name in parser.parse_args().families:
        store(name)
