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


class WritingBlock(nn.Cell):
    """Updates its state and its values in place, whole and through views."""

    def __init__(self) -> None:
        super().__init__()
        self.dense = nn.Dense(WIDTH, WIDTH)
        self.state = ms.Parameter(np.zeros((TOKENS, WIDTH), np.float32), requires_grad=False)

    def construct(self, x: Any) -> Any:
        y = self.dense(x)
        y += x
        y.view(TOKENS * WIDTH).mul_(0.5)
        self.state.add_(y)
        z = ops.tanh(y) + self.state.narrow(0, 0, 1)
        z -= y.select(0, 1)
        return z


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="a file name that ends in .mindir")
    parser.add_argument("--layers", type=int, default=100, help="default: %(default)s")
    parser.add_argument("--writes", action="store_true", help="layers that write in place instead")
    options = parser.parse_args()

    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_recursion_limit(max(1000, 20 * options.layers))
    ms.set_seed(0)
    data = ms.Tensor(np.ones((TOKENS, WIDTH), np.float32))
    block = WritingBlock if options.writes else Block
    network = nn.SequentialCell([block() for _ in range(options.layers)])
    if options.writes:
        ms.export(network, data, file_name=options.output, file_format="MINDIR")
        return
    trained = nn.WithLossCell(network, nn.MSELoss())
    step = nn.TrainOneStepCell(trained, nn.Momentum(network.trainable_params(), 0.01, 0.9))
    ms.export(step, data, data, file_name=options.output, file_format="MINDIR")


if __name__ == "__main__":
    main()
