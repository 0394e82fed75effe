"""A VGG19 image encoder from torchvision, since transformers has no VGG."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from harness.inputs.images import ImageInput
from harness.modeling.image_encoders import load_sample_pixels, resize_images
from harness.modeling.vectors import l2_normalize
from harness.runtime import downloads
from harness.runtime.backbone import Backbone
from harness.runtime.batch_sizes import get_image_batch_size
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.types import Array

if TYPE_CHECKING:
    from torch import nn

WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "dcbb9e9dad569fff7a846263a77324fc34978fea2bfb039c012d710e1776ae44"


class VggEncoder:
    """VGG19 with the fine-tuned weights of `backbone`, or with ImageNet weights if that is None."""

    image_size = 224

    def __init__(self, backbone: Backbone | None, runtime: RuntimeContext) -> None:
        self.backbone = backbone
        self.runtime = runtime

    def build_tower(self) -> nn.Module:
        """Return a new `VggTower` with the encoder's weights."""
        return _build_tower(self.backbone)

    def encode_images(self, images: Sequence[ImageInput]) -> Array:
        """Return L2-normalized embeddings of shape (image_count, 512)."""

        def encode_batch(batch: list[ImageInput]) -> Array:
            return l2_normalize(self._session.run(resize_images(batch, self.image_size))[0])

        namespace = f"vgg {self._session.spec.identity} {self.runtime.precision_label}"
        cache = self.runtime.feature_cache
        return np.array(cache.get_or_compute(namespace, images, encode_batch, get_image_batch_size()))

    @cached_property
    def _session(self) -> InferenceSession:
        spec = ExportSpec(
            "vgg",
            self.backbone.identity if self.backbone else "torchvision",
            partial(_build_tower, self.backbone),
            partial(load_sample_pixels, self.image_size, slice(2)),
            quantization="none",
        )
        return InferenceSession(spec, self.runtime.precision)


def _build_tower(backbone: Backbone | None) -> nn.Module:
    from safetensors.torch import load_file
    from torchvision.models import VGG19_Weights

    from harness.modeling.towers import VggTower

    tower = VggTower()
    if backbone:
        state_dict = load_file(backbone.get_directory() / WEIGHTS_FILE)
    else:
        url = VGG19_Weights.IMAGENET1K_V1.url
        full_state_dict = downloads.fetch_state_dict(url, WEIGHTS_SHA256, "VGG19's weights")
        state_dict = {
            name: tensor for name, tensor in full_state_dict.items() if name.startswith("features.")
        }
    tower.load_state_dict(state_dict)
    return tower
