"""The torch module of YuNet-n (Wu et al. 2023), with batch normalization folded into the convolutions."""

from torch import Tensor, nn
from torch.nn import functional

CHANNEL_COUNT = 64
LEVEL_COUNT = 3
# The class logit, the objectness logit, 4 box offsets and 10 landmark offsets.
HEAD_CHANNEL_COUNT = 16


class SeparableConvolution(nn.Module):
    """A pointwise convolution, then a 3 x 3 depthwise convolution."""

    def __init__(
        self, input_channels: int = CHANNEL_COUNT, output_channels: int = CHANNEL_COUNT, *, relu: bool = True
    ) -> None:
        super().__init__()
        self.pointwise = nn.Conv2d(input_channels, output_channels, 1)
        self.depthwise = nn.Conv2d(output_channels, output_channels, 3, padding=1, groups=output_channels)
        self.activation = nn.ReLU() if relu else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        output: Tensor = self.activation(self.depthwise(self.pointwise(features)))
        return output


class YuNet(nn.Module):
    """A backbone, a top-down feature pyramid, and an anchor-free head at strides 8, 16 and 32."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 16, 3, stride=2, padding=1),
            nn.ReLU(),
            SeparableConvolution(16, 16),
            nn.MaxPool2d(2),
            SeparableConvolution(16, 16),
            SeparableConvolution(16),
            SeparableConvolution(),
            SeparableConvolution(),
        )
        self.stages = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(2), SeparableConvolution(), SeparableConvolution())
            for _ in range(LEVEL_COUNT)
        )
        self.laterals = nn.ModuleList(SeparableConvolution() for _ in range(LEVEL_COUNT))
        self.heads = nn.ModuleList(
            nn.Sequential(
                SeparableConvolution(), SeparableConvolution(output_channels=HEAD_CHANNEL_COUNT, relu=False)
            )
            for _ in range(LEVEL_COUNT)
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """Run on uint8 RGB of shape (batch_size, height, width, 3), whose sides are multiples of 32.

        Returns:
            For each stride, shape (batch_size, HEAD_CHANNEL_COUNT, height / stride, width / stride).
        """
        features = self.stem(pixels.float().permute(0, 3, 1, 2).contiguous())
        levels = []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        for index in reversed(range(LEVEL_COUNT)):
            if index + 1 < LEVEL_COUNT:
                upsampled = functional.interpolate(levels[index + 1], levels[index].shape[2:])
                levels[index] = levels[index] + upsampled
            levels[index] = self.laterals[index](levels[index])
        return tuple(head(level) for head, level in zip(self.heads, levels, strict=True))
