"""Prepare DeBERTa-v2 and v3 for inference."""

from typing import Any

import torch
from torch import Tensor, nn


class _Constant(nn.Module):
    def __init__(self, value: Tensor) -> None:
        super().__init__()
        self.value = nn.Buffer(value, persistent=False)

    def forward(self, _: Tensor) -> Tensor:
        return self.value


@torch.no_grad()
def precompute_position_projections(model: Any) -> None:
    """Replace each layer's projections of the relative position embeddings by their values, in place.

    They do not depend on the input, and OpenVINO fails to compile a quantized layer whose input is
    constant. A transformers `model` of another architecture is unchanged.
    """
    if model.config.model_type != "deberta-v2" or not model.base_model.encoder.relative_attention:
        return
    encoder = model.base_model.encoder
    embeddings = encoder.get_rel_embedding()[None]
    for layer in encoder.layer:
        attention = layer.attention.self
        for name in ("query_proj", "key_proj"):
            projection = getattr(attention, name if attention.share_att_key else f"pos_{name}", None)
            if projection is not None:
                setattr(attention, f"pos_{name}", _Constant(projection(embeddings)))
        attention.share_att_key = False
