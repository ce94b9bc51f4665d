"""Small MindSpore networks. Their exports, in test/models, are the optimizer's test inputs."""

from . import branches, effects, functions, layers, loops, shapes
from .registry import NETWORKS, Network

__all__ = ["NETWORKS", "Network", "branches", "effects", "functions", "layers", "loops", "shapes"]
