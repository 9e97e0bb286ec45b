"""Omni-dimensional dynamic convolution (Li, Zhou and Yao, 2022) with one kernel."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_shoot_detector.networks.blocks import batch_norm


class ODConv(nn.Module):
    """Attention scales the input channels, the kernel's taps and the output channels.

    Scaling shifted copies of the input equals scaling the taps, and keeps the weights static,
    which edge runtimes and quantisers need.
    """

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        hidden = max(inputs // 16, 16)
        self.kernel, self.stride = kernel, stride
        self.trunk = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(inputs, hidden, 1, bias=False),
            batch_norm(hidden),
            nn.ReLU(),
        )
        self.input_attention = nn.Conv2d(hidden, inputs, 1)
        self.output_attention = nn.Conv2d(hidden, outputs, 1)
        self.tap_attention = nn.Conv2d(hidden, kernel**2, 1) if kernel > 1 else None
        self.conv = nn.Conv2d(inputs * kernel**2, outputs, 1, bias=False)
        self.norm = batch_norm(outputs)

    def forward(self, x: Tensor) -> Tensor:
        context = self.trunk(x)
        x = x * self.input_attention(context).sigmoid()
        if self.tap_attention is not None:
            x = self._weighted_taps(x, self.tap_attention(context).sigmoid())
        x = self.conv(x) * self.output_attention(context).sigmoid()
        return functional.silu(self.norm(x))

    def _weighted_taps(self, x: Tensor, attention: Tensor) -> Tensor:
        padded = functional.pad(x, [self.kernel // 2] * 4)
        last = self.kernel - 1
        spans = [slice(tap, tap - last or None, self.stride) for tap in range(self.kernel)]
        taps = [padded[:, :, rows, columns] for rows in spans for columns in spans]
        return torch.cat([tap * attention[:, i : i + 1] for i, tap in enumerate(taps)], 1)
