"""The torch module of dlib's face recognition ResNet, which has 29 convolutions."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.types import Array

PIXEL_MEANS = (122.782, 117.001, 104.298)
PIXEL_SCALE = 256
EMBEDDING_SIZE = 128
# The output channels and the stride of each residual block.
BLOCKS = (
    (32, 1), (32, 1), (32, 1),
    (64, 2), (64, 1), (64, 1), (64, 1),
    (128, 2), (128, 1), (128, 1),
    (256, 2), (256, 1), (256, 1),
    (256, 2),
)  # fmt: skip


class DlibResNet(nn.Module):
    """Embeds uint8 RGB face chips of shape (batch_size, 150, 150, 3).

    Args:
        tensors: The result of `dlib_format.read_resnet`.
    """

    def __init__(self, tensors: Mapping[str, Array]) -> None:
        super().__init__()
        input_channels = BLOCKS[0][0]
        self.convolutions = nn.ModuleList([nn.Conv2d(3, input_channels, 7, stride=2)])
        for channels, stride in BLOCKS:
            # dlib pads a convolution only if its stride is 1.
            self.convolutions.append(nn.Conv2d(input_channels, channels, 3, stride, padding=int(stride == 1)))
            self.convolutions.append(nn.Conv2d(channels, channels, 3, padding=1))
            input_channels = channels
        self.projection = nn.Linear(input_channels, EMBEDDING_SIZE, bias=False)
        self.load_state_dict(
            {name: torch.tensor(tensors[name]).view_as(tensor) for name, tensor in self.state_dict().items()}
        )
        self.pixel_means = nn.Buffer(torch.tensor(PIXEL_MEANS))

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        features = ((pixels.float() - self.pixel_means) / PIXEL_SCALE).permute(0, 3, 1, 2).contiguous()
        features = functional.max_pool2d(self.convolutions[0](features).relu(), 3, stride=2)
        for index, (_, stride) in enumerate(BLOCKS):
            residual = self.convolutions[2 * index + 2](self.convolutions[2 * index + 1](features).relu())
            if stride == 2:
                features = functional.avg_pool2d(features, 2)
                # dlib adds tensors of different shapes as if the smaller had trailing zeros.
                extra_size = features.shape[2] - residual.shape[2]
                extra_channels = residual.shape[1] - features.shape[1]
                residual = functional.pad(residual, (0, extra_size, 0, extra_size))
                features = functional.pad(features, (0, 0, 0, 0, 0, extra_channels))
            features = (features + residual).relu()
        return (self.projection(features.mean((2, 3))),)
