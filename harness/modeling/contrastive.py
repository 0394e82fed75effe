"""CLIP and SigLIP models through transformers, for any that `ImageTextEncoder` is not written for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from harness.inputs.images import ImageInput
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.vectors import l2_normalize
from harness.runtime import devices
from harness.runtime.backbone import Backbone
from harness.runtime.context import RuntimeContext
from harness.types import Array

CONTRASTIVE_MODEL_TYPES = ("clip", "siglip", "siglip2")
# SigLIP 2 at a fixed resolution has the model type of SigLIP 1, and another tokenizer and pad token.
SIGLIP_2_VOCABULARY_SIZE = 256_000
BATCH_SIZE = 16


class ContrastiveEncoder(Protocol):
    """Embeds images and texts in one space. Each result has shape (count, embedding_size) and unit rows."""

    def encode_images(self, images: Sequence[ImageInput]) -> Array: ...

    def encode_texts(self, texts: Sequence[str]) -> Array: ...


class TransformersContrastiveEncoder:
    """Runs in float32, with the preprocessing that the backbone's own files specify."""

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        self.backbone = backbone
        self._cache = runtime.feature_cache

    def encode_images(self, images: Sequence[ImageInput]) -> Array:
        def encode_batch(batch: list[ImageInput]) -> Array:
            inputs = self._processor(images=[image.decode() for image in batch], return_tensors="pt")
            return self._run_tower(self._model.get_image_features, inputs)

        namespace = f"contrastive image {self.backbone.identity}"
        return np.array(self._cache.get_or_compute(namespace, images, encode_batch, BATCH_SIZE))

    def encode_texts(self, texts: Sequence[str]) -> Array:
        def encode_batch(batch: list[str]) -> Array:
            # SigLIP is trained on lowercase text padded to its full length. Neither affects CLIP.
            inputs = self._processor(
                text=[text.lower() for text in batch],
                padding="max_length",
                truncation=True,
                max_length=self._model.config.text_config.max_position_embeddings,
                return_tensors="pt",
            )
            return self._run_tower(self._model.get_text_features, inputs)

        namespace = f"contrastive text {self.backbone.identity}"
        return np.array(self._cache.get_or_compute_texts(namespace, texts, encode_batch, BATCH_SIZE))

    @cached_property
    def _model(self) -> Any:
        return self.backbone.load().to(devices.get_device()).eval()

    @cached_property
    def _processor(self) -> Any:
        from transformers import AutoProcessor

        return AutoProcessor.from_pretrained(self.backbone.get_directory(), trust_remote_code=False)

    def _run_tower(self, get_features: Any, inputs: Any) -> Array:
        import torch

        with torch.inference_mode():
            return l2_normalize(get_features(**inputs.to(self._model.device)).pooler_output.cpu().numpy())


class AutoContrastiveEncoder:
    """Selects the fastest encoder for `backbone` at first use, because that downloads the backbone."""

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        self._backbone = backbone
        self._runtime = runtime

    @cached_property
    def requires_float32(self) -> bool:
        """False only for SigLIP 2, which `ImageTextEncoder` runs in the requested precision."""
        config = self._backbone.load_config()
        vocabulary_size = config.get("text_config", {}).get("vocab_size")
        return (config.get("model_type"), vocabulary_size) != ("siglip", SIGLIP_2_VOCABULARY_SIZE)

    def encode_images(self, images: Sequence[ImageInput]) -> Array:
        return self._encoder.encode_images(images)

    def encode_texts(self, texts: Sequence[str]) -> Array:
        return self._encoder.encode_texts(texts)

    @cached_property
    def _encoder(self) -> ContrastiveEncoder:
        encoder_class = TransformersContrastiveEncoder if self.requires_float32 else ImageTextEncoder
        return encoder_class(self._backbone, self._runtime)
