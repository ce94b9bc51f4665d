#!/usr/bin/env python3
"""Exports a deep transformer with MindSpore itself: a real dump to set beside anf-gen's."""

import argparse
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import nn, ops

TOKENS, WIDTH = 4, 8


class Block(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm([WIDTH])
        self.query = nn.Dense(WIDTH, WIDTH)
        self.key = nn.Dense(WIDTH, WIDTH)
        self.value = nn.Dense(WIDTH, WIDTH)
        self.feed_forward = nn.SequentialCell(
            nn.LayerNorm([WIDTH]), nn.Dense(WIDTH, WIDTH), nn.GELU(), nn.Dense(WIDTH, WIDTH)
        )

    def construct(self, x: Any) -> Any:
        normed = self.attention_norm(x)
        scores = ops.matmul(self.query(normed), self.key(normed).T) / WIDTH**0.5
        x = x + ops.matmul(ops.softmax(scores), self.value(normed))
        return x + self.feed_forward(x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="a file name that ends in .mindir")
    parser.add_argument("--layers", type=int, default=100, help="default: %(default)s")
    options = parser.parse_args()

    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_recursion_limit(max(1000, 20 * options.layers))
    ms.set_seed(0)
    network = nn.SequentialCell([Block() for _ in range(options.layers)])
    trained = nn.WithLossCell(network, nn.MSELoss())
    step = nn.TrainOneStepCell(trained, nn.Momentum(network.trainable_params(), 0.01, 0.9))
    data = ms.Tensor(np.ones((TOKENS, WIDTH), np.float32))
    ms.export(step, data, data, file_name=options.output, file_format="MINDIR")


if __name__ == "__main__":
    main()
