"""Miniatures of everyday models."""

from mindspore import Tensor, nn, ops

from .registry import network, noise, seeded


@network("mlp", (noise(1, 2, 8),), (noise(2, 2, 8),))
def mlp() -> nn.Cell:
    return seeded(
        nn.SequentialCell(
            nn.Dense(8, 16), nn.ReLU(), nn.Dense(16, 8), nn.Tanh(), nn.Dense(8, 3), nn.Softmax()
        )
    )


@network("conv_net", (noise(1, 2, 1, 12, 12),), (noise(2, 2, 1, 12, 12),))
def conv_net() -> nn.Cell:
    return seeded(
        nn.SequentialCell(
            nn.Conv2d(1, 4, 3, has_bias=True),
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
            nn.Conv2d(4, 6, 3, pad_mode="valid"),
            nn.ReLU(),
            nn.AvgPool2d(2, 2),
            nn.Flatten(),
            nn.Dense(24, 5),
        )
    )


def conv_norm(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Cell:
    return nn.SequentialCell(nn.Conv2d(inputs, outputs, size, stride), nn.BatchNorm2d(outputs))


class ResidualBlock(nn.Cell):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = conv_norm(inputs, outputs, 3, stride)
        self.second = conv_norm(outputs, outputs, 3)
        same_shape = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same_shape else conv_norm(inputs, outputs, 1, stride)

    def construct(self, x: Tensor) -> Tensor:
        return ops.relu(self.second(ops.relu(self.first(x))) + self.shortcut(x))


@network("resnet", (noise(1, 2, 3, 8, 8),), (noise(2, 2, 3, 8, 8),))
class ResNet(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_norm(3, 4, 3)
        self.blocks = nn.SequentialCell(ResidualBlock(4, 4, 1), ResidualBlock(4, 8, 2))
        self.head = nn.Dense(8, 5)
        seeded(self)

    def construct(self, x: Tensor) -> Tensor:
        return self.head(self.blocks(ops.relu(self.stem(x))).mean((2, 3)))


@network("transformer", (noise(1, 2, 5, 8),), (noise(2, 2, 5, 8),))
class TransformerBlock(nn.Cell):
    """Pre-norm self-attention with two heads of width 4, then a feed-forward layer."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm((8,))
        self.query = nn.Dense(8, 8)
        self.key = nn.Dense(8, 8)
        self.value = nn.Dense(8, 8)
        self.merge = nn.Dense(8, 8)
        self.feed_forward = nn.SequentialCell(
            nn.LayerNorm((8,)), nn.Dense(8, 16), nn.GELU(), nn.Dense(16, 8)
        )
        seeded(self)

    def heads(self, x: Tensor) -> Tensor:
        return x.reshape(x.shape[0], x.shape[1], 2, 4).transpose(0, 2, 1, 3)

    def construct(self, x: Tensor) -> Tensor:
        y = self.attention_norm(x)
        scores = ops.bmm(self.heads(self.query(y)), self.heads(self.key(y)).transpose(0, 1, 3, 2))
        mixed = ops.bmm(ops.softmax(scores / 2), self.heads(self.value(y)))
        x = x + self.merge(mixed.transpose(0, 2, 1, 3).reshape(x.shape))
        return x + self.feed_forward(x)


@network("train_step", (noise(1, 4, 3), noise(2, 4, 2)), (noise(3, 4, 3), noise(4, 4, 2)))
def train_step() -> nn.Cell:
    """The loss, its gradient and one update of the weights."""
    model = seeded(nn.SequentialCell(nn.Dense(3, 4), nn.ReLU(), nn.Dense(4, 2)))
    optimizer = nn.Momentum(model.trainable_params(), learning_rate=0.1, momentum=0.9)
    return nn.TrainOneStepCell(nn.WithLossCell(model, nn.MSELoss()), optimizer).set_train()
