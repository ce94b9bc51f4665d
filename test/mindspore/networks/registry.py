"""The list of networks, and functions that make their inputs and weights."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from mindspore import Parameter, Tensor, nn

Case = Sequence[np.ndarray]
Constructor = TypeVar("Constructor", bound=Callable[[], nn.Cell])


@dataclass(frozen=True)
class Network:
    name: str
    build: Callable[[], nn.Cell]
    # Inputs that between them take every branch.
    cases: Sequence[Case]
    # The input shapes to export with, None for an unknown dimension. Default: the first case's.
    shapes: Sequence[Sequence[int | None]] | None
    deterministic: bool
    # Take the expected results from PyNative mode, as graph mode cannot run the original on a CPU.
    eager: bool


NETWORKS: dict[str, Network] = {}


def network(
    name: str,
    *cases: Case,
    shapes: Sequence[Sequence[int | None]] | None = None,
    deterministic: bool = True,
    eager: bool = False,
) -> Callable[[Constructor], Constructor]:
    """Registers the decorated cell class, or function that returns a cell."""

    def register(build: Constructor) -> Constructor:
        if name in NETWORKS:
            raise ValueError(f"two networks are called {name}")
        NETWORKS[name] = Network(name, build, cases, shapes, deterministic, eager)
        return build

    return register


def f32(value: float | Sequence[float]) -> np.ndarray:
    return np.array(value, np.float32)


def i32(value: int) -> np.ndarray:
    return np.array(value, np.int32)


def noise(seed: int, *shape: int) -> np.ndarray:
    """Values in [-1, 1). RandomState, as NumPy promises never to change its stream."""
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def weight(name: str, *values: float) -> Parameter:
    return Parameter(Tensor(f32(values)), name=name)


def seeded(cell: nn.Cell) -> nn.Cell:
    """Gives each weight values that depend only on its name and shape."""
    for name, parameter in cell.parameters_and_names():
        values = noise(zlib.crc32(name.encode()), *parameter.shape) / 2
        # Scales stay near 1, and variances positive.
        if name.endswith(("gamma", "moving_variance")):
            values += 1
        parameter.set_data(Tensor(values))
    return cell
