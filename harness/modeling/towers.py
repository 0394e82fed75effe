"""The torch modules of the shared encoders. Inference from a cached conversion does not import them.

Image inputs are uint8 RGB tensors of shape (batch_size, height, width, 3).
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from harness.modeling.deberta import precompute_position_projections
from harness.runtime.backbone import CAPTURABLE_MODEL_TYPES, Backbone

MAX_PIXEL_VALUE = 255
MASKED_ATTENTION_BIAS = -1e4
# The standard deviation of the Gaussian kernel that defines a region, in patches.
REGION_SIGMA = 0.9


class PixelNormalizer(nn.Module):
    """Standardizes pixels as the backbone's image processor does, and moves the channel axis first."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        config = backbone.load_image_config()
        self.mean = nn.Buffer(MAX_PIXEL_VALUE * torch.tensor(config["image_mean"]))
        self.std = nn.Buffer(MAX_PIXEL_VALUE * torch.tensor(config["image_std"]))

    def forward(self, pixels: Tensor) -> Tensor:
        return _normalize_pixels(pixels, self.mean, self.std)


class ImageTower(nn.Module):
    """A vision model that returns its pooled output and its last hidden state."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        model = backbone.load()
        self.normalizer = PixelNormalizer(backbone)
        self.tower = getattr(model, "vision_model", model)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.tower(pixel_values=self.normalizer(pixels))
        return output.pooler_output.flatten(1), output.last_hidden_state


class PatchTower(nn.Module):
    """SigLIP at a resolution of `image_size`, returning the patch states of the layers in `depths`."""

    def __init__(self, backbone: Backbone, image_size: int, depths: Sequence[int]) -> None:
        super().__init__()
        self.normalizer = PixelNormalizer(backbone)
        vision_model = backbone.load().vision_model
        self.patch_embedding = vision_model.embeddings.patch_embedding
        self.layers = vision_model.encoder.layers[: max(depths)]
        self.position_embeddings = nn.Buffer(
            interpolate_position_embeddings(vision_model.embeddings, image_size)
        )
        self.depths = depths

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        """Return layer-normalized states of shape (batch_size, patch_count, len(depths) * hidden_size)."""
        patch_embeddings = self.patch_embedding(self.normalizer(pixels)).flatten(2).transpose(1, 2)
        states = patch_embeddings + self.position_embeddings
        outputs = []
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, None)
            if depth in self.depths:
                outputs.append(nn.functional.layer_norm(states, [self.patch_embedding.out_channels]))
        return (torch.cat(outputs, 2),)


class RegionPooler(nn.Module):
    """Projects each patch through SigLIP's pooling head, and averages the patches near each position.

    A ViT stores a summary of the whole image in some background patches, and the head attends to those most.
    Patches with more than uniform attention are left out, or the ground would look like the subject.
    """

    def __init__(self, head: Any, grid_size: int) -> None:
        super().__init__()
        self.head = head
        coordinates = torch.cartesian_prod(torch.arange(grid_size), torch.arange(grid_size)).float()
        self.log_kernel = nn.Buffer(-torch.cdist(coordinates, coordinates).square() / (2 * REGION_SIGMA**2))

    def forward(self, patch_states: Tensor) -> tuple[Tensor]:
        attention = self.head.attention
        probes = self.head.probe.expand_as(patch_states[:, :1])
        _, attention_weights = attention(probes, patch_states, patch_states)
        is_summary = attention_weights > 1 / len(self.log_kernel)
        # Attention to a single patch gives the projection of its value.
        values = nn.functional.linear(
            patch_states, attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2]
        )
        pooled = attention.out_proj(values)
        embeddings = nn.functional.normalize(pooled + self.head.mlp(self.head.layernorm(pooled)), dim=-1)
        return ((self.log_kernel + MASKED_ATTENTION_BIAS * is_summary).softmax(-1) @ embeddings,)


class VggTower(nn.Module):
    """The convolutional layers of VGG19 with global average pooling. It starts with random weights."""

    def __init__(self) -> None:
        super().__init__()
        from torchvision.models import VGG19_Weights, vgg

        self.features = vgg.make_layers(vgg.cfgs["E"])
        transforms = VGG19_Weights.IMAGENET1K_V1.transforms()
        self.mean = nn.Buffer(MAX_PIXEL_VALUE * torch.tensor(transforms.mean), persistent=False)
        self.std = nn.Buffer(MAX_PIXEL_VALUE * torch.tensor(transforms.std), persistent=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        feature_map = self.features(_normalize_pixels(pixels, self.mean, self.std))
        return (feature_map.mean((2, 3)),)


class MeanPooledEncoder(nn.Module):
    """A transformers text encoder that returns the mean of its unmasked token states."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        mask = attention_mask
        if not mask.is_cpu and self.encoder.config.model_type in CAPTURABLE_MODEL_TYPES:
            # transformers reads a 2-D mask on the host, which waits for the device. It passes a 4-D mask on.
            mask = mask[:, None, None].bool()
        states = self.encoder(input_ids=input_ids, attention_mask=mask).last_hidden_state
        weights = attention_mask[..., None].float()
        return ((states * weights).sum(1) / weights.sum(1),)


class SequenceClassifier(nn.Module):
    """A transformers sequence classifier that returns only its logits."""

    def __init__(self, classifier: Any) -> None:
        super().__init__()
        precompute_position_projections(classifier)
        self.classifier = classifier

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        return (self.classifier(input_ids=input_ids, attention_mask=attention_mask).logits,)


class PairClassifier(SequenceClassifier):
    """A classifier of two texts of which the first ends with the token `separator_id`."""

    def __init__(self, classifier: Any, separator_id: int) -> None:
        super().__init__(classifier)
        self.separator_id = separator_id

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if getattr(self.classifier.config, "type_vocab_size", 0) > 1:
            is_separator = (input_ids == self.separator_id).long()
            inputs["token_type_ids"] = (is_separator.cumsum(1) - is_separator).clamp(max=1)
        return (self.classifier(**inputs).logits,)


def interpolate_position_embeddings(embeddings: Any, image_size: int) -> Tensor:
    """Resample the position embeddings of a ViT `embeddings` module for images of `image_size` pixels.

    Returns:
        Shape (1, patch_count, hidden_size).
    """
    table = embeddings.position_embedding.weight.detach()
    grid_size = round(len(table) ** 0.5)
    grid = table.T.unflatten(1, (grid_size, -1))
    resampled_grid = nn.functional.interpolate(
        grid[None], image_size // embeddings.patch_size, mode="bicubic"
    )
    return resampled_grid.flatten(2).transpose(1, 2).contiguous()


def _normalize_pixels(pixels: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    return ((pixels.float() - mean) / std).permute(0, 3, 1, 2)
