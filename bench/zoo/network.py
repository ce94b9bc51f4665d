"""What the zoo's networks have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass
class Network:
    cell: Any
    inputs: list[Array]
    # The shapes to export with, where they are not those of the inputs. None is an unknown size.
    shapes: list[list[int | None]] | None = None
    # Turns MindSpore's first output into words.
    describe: Callable[[Array], str] | None = None


# The argument asks for a small version, with the same operators.
Builder = Callable[[bool], Network]


def noise(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def varied(cell: Any) -> Any:
    """Fresh scales, shifts and statistics are all 0 or 1, which hides a mistake in any of them."""
    random = np.random.default_rng(0)
    for weight in cell.get_parameters():
        data = weight.asnumpy()
        if data.dtype == np.float32 and data.size > 1 and data.min() == data.max():
            is_scale = data.min() > 0 or weight.name.endswith("gamma")
            low, high = (0.5, 1.25) if is_scale else (-0.2, 0.2)
            weight.set_data(type(weight)(random.uniform(low, high, data.shape).astype(np.float32)))
    return cell
