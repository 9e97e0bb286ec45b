"""What every detector shares: YOLOv5's anchor heads, on the maps of a backbone and a neck."""

from torch import Tensor, nn


class DetectorNetwork(nn.Module):
    """RGB (B, 3, H, W) in 0..1 to logits (B, 3 * (5 + classes), H / s, W / s), s = 8, 16, 32."""

    def __init__(
        self, backbone: nn.Module, neck: nn.Module, widths: list[int], class_count: int
    ) -> None:
        super().__init__()
        self.backbone, self.neck = backbone, neck
        self.heads = nn.ModuleList(_head(width, class_count) for width in widths)

    def features(self, images: Tensor) -> list[Tensor]:
        """The backbone's maps at the three strides, then the neck's."""
        maps = self.backbone(images)
        return [*maps, *self.neck(*maps)]

    def answer(self, features: list[Tensor]) -> list[Tensor]:
        return [head(x) for head, x in zip(self.heads, features[3:], strict=True)]

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.answer(self.features(images))

    def reset_heads(self, class_count: int) -> None:
        self.heads = nn.ModuleList(_head(head.in_channels, class_count) for head in self.heads)  # type: ignore[arg-type]


def _head(inputs: int, class_count: int) -> nn.Conv2d:
    head = nn.Conv2d(inputs, 3 * (5 + class_count), 1)
    assert head.bias is not None
    # Nearly every cell is empty; starting there keeps the first steps calm.
    head.bias.data.view(3, -1)[:, 4] = -5.0
    return head
