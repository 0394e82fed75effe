"""SmolVLM in inference sessions, with one small tile per image and beam search over a KV cache."""

from functools import partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harness.inputs.images import ImageInput
from harness.modeling.image_encoders import resize_images
from harness.runtime.backbone import Backbone
from harness.runtime.batch_sizes import get_image_batch_size
from harness.runtime.calibration_data import load_sample_images
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.runtime.tokenization import load_tokenizer
from harness.tasks.captioning.beam_search import BeamSearch, DecoderState
from harness.tasks.captioning.config import HubCaptionerConfig
from harness.tasks.captioning.schema import CaptionCandidate, CaptionedImage, SearchOptions
from harness.tasks.captioning.smolvlm_prompt import SmolVlmPrompt, TrainingSample
from harness.training.config import TrainingSummary
from harness.types import Array, DeviceArray
from harness.utils.hashing import compute_file_hash

if TYPE_CHECKING:
    from torch import Tensor, nn

ENCODER_BATCH_SIZE = 2
VALIDATION_BATCH_SIZE = 4
CACHE_LENGTH_AXIS = 3


class SmolVlmCaptioner:
    """A `hub.CaptioningBackend` for Idefics3 models. Training fits LoRA adapters on the decoder only."""

    def __init__(
        self, backbone: Backbone, config: HubCaptionerConfig, image_size: int, runtime: RuntimeContext
    ) -> None:
        self.backbone = backbone
        self.config = config
        self.image_size = image_size
        self.runtime = runtime
        self.prompt = SmolVlmPrompt(backbone, config.prompt, image_size)
        encoder_spec = ExportSpec(
            name="caption-encoder",
            identity=f"{backbone.identity} {image_size}",
            build_module=partial(_build_vision_encoder, backbone, image_size),
            get_sample_inputs=lambda: [resize_images(load_sample_images(), image_size)],
        )
        self.encoder_session = InferenceSession(encoder_spec, runtime.precision)

    def fit(
        self,
        training_images: list[CaptionedImage],
        validation_images: list[CaptionedImage],
        weights_path: Path,
        *,
        checkpoint_path: Path,
        max_steps: int | None,
    ) -> TrainingSummary:
        import torch

        from harness.tasks.captioning.smolvlm_networks import IGNORE_INDEX, PackedCaptionLoss, TextDecoder
        from harness.training.loop import compute_mean_loss, train
        from harness.training.weights import save_trainable_weights

        def collate_samples(samples: list[TrainingSample]) -> dict[str, Tensor]:
            inputs = self.prompt.create_training_inputs(samples, IGNORE_INDEX)
            return {name: torch.from_numpy(array) for name, array in inputs.items()}

        validation_samples = self._create_samples(validation_images)
        validation_batches = list(batched(validation_samples, VALIDATION_BATCH_SIZE, strict=False))
        model, summary = train(
            lambda: PackedCaptionLoss(TextDecoder(self.backbone, self.config.rank)),
            self._create_samples(training_images),
            collate_samples,
            lambda model: -compute_mean_loss(model, validation_batches, collate_samples),
            self.config.recipe,
            checkpoint_path,
            get_length=lambda sample: sum(map(len, sample.caption_token_ids)),
            max_steps=max_steps,
        )
        save_trainable_weights(model, weights_path)
        return summary

    def load(self, weights_path: Path | None) -> None:
        weights_hash = compute_file_hash(weights_path) if weights_path else None
        decoder_spec = ExportSpec(
            name="caption-decoder",
            identity=f"{self.backbone.identity} {weights_hash}",
            build_module=partial(_build_cached_decoder, self.backbone, self.config.rank, weights_path),
            get_sample_inputs=self.prompt.create_export_inputs,
            quantization="weights",
            dynamic_axes=((1,), (1,), (1,), (CACHE_LENGTH_AXIS,)),
        )
        self.decoder_session = InferenceSession(decoder_spec, self.runtime.precision)

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        search = BeamSearch(
            step=self._decode_next_token,
            detokenize=load_tokenizer(self.backbone).decode,
            end_token_id=self.prompt.end_token_id,
            max_tokens=self.config.max_tokens,
            length_bonus=self.config.length_bonus,
            options=options,
        )
        prefill_inputs = self.prompt.create_prefill_inputs(np.array(self._encode_images(images)))
        log_probs, state = self._run_decoder(*prefill_inputs)
        return search.generate_candidates(log_probs, state)

    def _decode_next_token(self, token_ids: Array, state: DecoderState) -> tuple[Array, DecoderState]:
        [kv_cache] = state
        row_count = len(kv_cache)
        unused_image_embeddings = np.zeros((row_count, 1, self.prompt.text_config["hidden_size"]), np.float32)
        # Entry 0 of the cache is padding, and has no position.
        position_ids = np.full((row_count, 1), kv_cache.shape[CACHE_LENGTH_AXIS] - 1)
        return self._run_decoder(token_ids[:, None], unused_image_embeddings, position_ids, kv_cache)

    def _run_decoder(
        self, input_ids: Array, image_embeddings: Array, position_ids: Array, kv_cache: DeviceArray
    ) -> tuple[Array, DecoderState]:
        log_probs, kv_cache = self.decoder_session.run_with_cache(
            input_ids, image_embeddings, position_ids, kv_cache=kv_cache, axis=CACHE_LENGTH_AXIS
        )
        return log_probs, [kv_cache]

    def _encode_images(self, images: list[ImageInput]) -> list[Array]:
        """Return a float16 array of shape (image_token_count, hidden_size) per image."""

        def encode_batch(batch: list[ImageInput]) -> Array:
            [image_embeddings] = self.encoder_session.run(resize_images(batch, self.image_size))
            return image_embeddings.astype(np.float16)

        # This string keys existing on-disk feature stores.
        namespace = f"seen {self.encoder_session.spec.identity} {self.runtime.precision_label}"
        batch_size = get_image_batch_size(ENCODER_BATCH_SIZE)
        return self.runtime.feature_cache.get_or_compute(namespace, images, encode_batch, batch_size)

    def _create_samples(self, captioned_images: list[CaptionedImage]) -> list[TrainingSample]:
        embeddings_by_image = self._encode_images([image for image, _ in captioned_images])
        samples = []
        for image_embeddings, (_, captions) in zip(embeddings_by_image, captioned_images, strict=True):
            token_ids = [
                self.prompt.tokenize(f" {caption}")[: self.config.max_tokens] for caption in captions
            ]
            samples.append(TrainingSample(image_embeddings, token_ids))
        return samples


def _build_vision_encoder(backbone: Backbone, image_size: int) -> nn.Module:
    from harness.tasks.captioning.smolvlm_networks import VisionEncoder

    return VisionEncoder(backbone, image_size)


def _build_cached_decoder(backbone: Backbone, lora_rank: int | None, weights_path: Path | None) -> nn.Module:
    from harness.tasks.captioning.smolvlm_networks import load_cached_decoder

    return load_cached_decoder(backbone, lora_rank, weights_path)
