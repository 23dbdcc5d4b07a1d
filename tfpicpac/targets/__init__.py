"""Training targets for detectors and pose models. Name one in `tp.dataset`'s `outputs`, or call it on objects."""

from tfpicpac.targets._anchors import Anchors
from tfpicpac.targets._base import Target
from tfpicpac.targets._maps import CenterHeatmaps, DenseAnchors, KeypointHeatmaps, KeypointMaps

__all__ = ["Anchors", "CenterHeatmaps", "DenseAnchors", "KeypointHeatmaps", "KeypointMaps", "Target"]
