"""The zoo's networks for images: six from mindcv, and four of our own."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import nn, ops

from network import Array, Builder, Network, noise, varied


def calibrate(cell: Any, batch: Array) -> None:
    """Gives each BatchNorm about the statistics of what reaches it, as training would.

    Otherwise the signal fades in an untrained network, until its output ignores its input.
    """
    norms = [layer for _, layer in cell.cells_and_names() if isinstance(layer, nn.BatchNorm2d)]
    averages = [(n, weight) for n in norms for weight in (n.moving_mean, n.moving_variance)]
    for _, weight in averages:
        weight.set_data(ms.Tensor(np.zeros(weight.shape, np.float32)))
    if norms:
        cell.set_train(True)(ms.Tensor(batch))
    for norm, weight in averages:
        # One step has moved it this part of the way from zero.
        weight.set_data(ms.Tensor(weight.asnumpy() / np.float32(norm.momentum)))


def from_mindcv(name: str, shrink: Callable[[Any], Any]) -> Builder:
    def build(small: bool) -> Network:
        from mindcv import models

        cell = shrink(models) if small else models.create_model(name)
        size = 64 if small else 224
        calibrate(varied(cell), noise(2, 3, size, size))
        return Network(cell.set_train(False), [noise(1, 3, size, size)])

    return build


def convolve(inputs: int, outputs: int, size: int = 3, stride: int = 1, act: Any = nn.ReLU) -> Any:
    return nn.SequentialCell(
        nn.Conv2d(inputs, outputs, size, stride, "pad", size // 2, weight_init="HeUniform"),
        nn.BatchNorm2d(outputs),
        act(),
    )


class UNet(nn.Cell):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        widths = [width << level for level in range(depth + 1)]

        def twice(inputs: int, outputs: int) -> Any:
            return nn.SequentialCell(convolve(inputs, outputs), convolve(outputs, outputs))

        self.first = twice(3, width)
        self.pool = nn.MaxPool2d(2, 2)
        self.downs = nn.CellList([twice(each, 2 * each) for each in widths[:-1]])
        rising = widths[-2::-1]
        self.ups = nn.CellList([nn.Conv2dTranspose(2 * w, w, 2, 2, has_bias=True) for w in rising])
        self.merges = nn.CellList([twice(2 * each, each) for each in rising])
        self.head = nn.Conv2d(width, 2, 1, has_bias=True)

    def construct(self, x: Any) -> Any:
        x = self.first(x)
        skips = []
        for down in self.downs:
            skips.append(x)
            x = down(self.pool(x))
        for level in range(len(self.ups)):
            x = self.merges[level](ops.cat((skips[-1 - level], self.ups[level](x)), 1))
        return self.head(x)


class CrossStage(nn.Cell):
    """Half of the channels pass through residual blocks, and half go around them."""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        half = outputs // 2
        self.enter = convolve(inputs, outputs, 1, act=nn.SiLU)
        self.blocks = nn.CellList([convolve(half, half, act=nn.SiLU) for _ in range(depth)])
        self.leave = convolve(outputs, outputs, 1, act=nn.SiLU)

    def construct(self, x: Any) -> Any:
        around, through = ops.chunk(self.enter(x), 2, 1)
        for block in self.blocks:
            through = through + block(through)
        return self.leave(ops.cat((around, through), 1))


class Detector(nn.Cell):
    """In the style of YOLO: a pyramid of pools, a top-down neck, and boxes decoded at 3 scales."""

    def __init__(self, width: int, depth: int, classes: int) -> None:
        super().__init__()
        self.stem = convolve(3, width, 3, 2, nn.SiLU)
        self.stages = nn.CellList(
            [
                nn.SequentialCell(
                    convolve(w, 2 * w, 3, 2, nn.SiLU), CrossStage(2 * w, 2 * w, depth)
                )
                for w in (width, 2 * width, 4 * width, 8 * width)
            ]
        )
        self.pool = nn.MaxPool2d(5, 1, "same")
        self.pooled = convolve(48 * width, 16 * width, 1, act=nn.SiLU)
        self.necks = nn.CellList([CrossStage(3 * w, w, depth) for w in (8 * width, 4 * width)])
        self.fields = 5 + classes
        self.heads = nn.CellList(
            [nn.Conv2d(w * width, 3 * self.fields, 1, has_bias=True) for w in (16, 8, 4)]
        )

    def decode(self, x: Any, stride: int) -> Any:
        batch, _, rows, columns = x.shape
        x = ops.sigmoid(x.reshape(batch, 3, self.fields, rows, columns).transpose(0, 1, 3, 4, 2))
        grid = ops.stack(ops.meshgrid(ops.arange(columns), ops.arange(rows), indexing="xy"), -1)
        x[..., 0:2] = (x[..., 0:2] * 2 - 0.5 + grid) * stride
        x[..., 2:4] = (x[..., 2:4] * 2) ** 2 * stride
        return x.reshape(batch, -1, self.fields)

    def construct(self, x: Any) -> Any:
        x = self.stem(x)
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        once = self.pool(x)
        x = self.pooled(ops.cat((x, once, self.pool(once)), 1))
        boxes = [self.decode(self.heads[0](x), 32)]
        for level in range(2):
            skip = features[2 - level]
            x = self.necks[level](ops.cat((ops.interpolate(x, skip.shape[2:]), skip), 1))
            boxes.append(self.decode(self.heads[level + 1](x), 16 >> level))
        return ops.cat(boxes, 1)


def unet(small: bool) -> Network:
    size = 32 if small else 256
    return Network(varied(UNet(4, 2) if small else UNet(32, 4)), [noise(1, 3, size, size)])


def detector(small: bool) -> Network:
    size = 64 if small else 416
    cell = Detector(4, 1, 2) if small else Detector(32, 2, 80)
    return Network(varied(cell), [noise(1, 3, size, size)])


def video(small: bool) -> Network:
    widths = [3, 4, 8] if small else [3, 32, 64, 128, 256]
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Conv3d(inputs, outputs, 3, weight_init="HeUniform"), nn.BatchNorm3d(outputs)]
        layers += [nn.ReLU(), nn.MaxPool3d(2, 2)]
    layers += [nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Dense(widths[-1], 101)]
    clip = noise(1, 3, 4, 16, 16) if small else noise(1, 3, 16, 112, 112)
    return Network(varied(nn.SequentialCell(layers)), [clip])


def training_step(small: bool) -> Network:
    from mindcv.models import resnet

    if small:
        stages = [
            convolve(3, 8),
            nn.MaxPool2d(2, 2),
            convolve(8, 8),
            nn.AvgPool2d(16),
            nn.Flatten(),
        ]
        cell = nn.SequentialCell([*stages, nn.Dense(8, 10)])
    else:
        cell = resnet.resnet18(num_classes=10)
    loss = nn.WithLossCell(varied(cell), nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
    step = nn.TrainOneStepCell(loss, nn.Momentum(cell.trainable_params(), 0.01, 0.9))
    size = 32 if small else 64
    return Network(step.set_train(), [noise(8, 3, size, size), np.arange(8, dtype=np.int32)])


NETWORKS: dict[str, Builder] = {
    "resnet50": from_mindcv(
        "resnet50", lambda m: m.resnet.ResNet(m.resnet.Bottleneck, [1] * 4, 10, base_width=4)
    ),
    "mobilenet_v3_small_100": from_mindcv(
        "mobilenet_v3_small_100", lambda m: m.mobilenetv3.MobileNetV3("small", 0.35, num_classes=10)
    ),
    "efficientnet_b0": from_mindcv(
        "efficientnet_b0",
        lambda m: m.efficientnet.EfficientNet("efficientnet_b0", 0.2, 0.25, 0.25, num_classes=10),
    ),
    "vit_b_32_224": from_mindcv(
        "vit_b_32_224",
        lambda m: m.vit.VisionTransformer(64, 16, embed_dim=48, depth=1, num_heads=2),
    ),
    "swin_tiny": from_mindcv(
        "swin_tiny",
        lambda m: m.swintransformer.SwinTransformer(
            64, embed_dim=16, depths=[2, 1], num_heads=[2, 2], window_size=4
        ),
    ),
    "convnext_tiny": from_mindcv(
        "convnext_tiny", lambda m: m.convnext.ConvNeXt(3, 10, [1] * 4, [16, 16, 32, 32])
    ),
    "unet": unet,
    "detector": detector,
    "video": video,
    "training_step": training_step,
}
