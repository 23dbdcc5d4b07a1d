"""Training targets for detectors and pose models. Name one in `tp.dataset`'s `outputs`, or call it on objects.

A dataset makes a target from all the transformed objects, whatever `max_boxes` is. Heatmaps are sampled at the cells'
centres, out to four deviations. One part of a target may hold 2³⁰ numbers.
"""

from tfpicpac.targets._anchors import Anchors
from tfpicpac.targets._base import Target
from tfpicpac.targets._maps import CenterHeatmaps, DenseAnchors, KeypointHeatmaps, KeypointMaps

__all__ = ["Anchors", "CenterHeatmaps", "DenseAnchors", "KeypointHeatmaps", "KeypointMaps", "Target"]
