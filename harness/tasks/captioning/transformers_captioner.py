"""Captioning with any transformers image-to-text model, through its processor and `generate`."""

from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoImageProcessor, AutoProcessor, AutoTokenizer

from harness.inputs.images import ImageInput
from harness.runtime.backbone import Backbone
from harness.runtime.devices import get_device, uses_gpu
from harness.tasks.captioning.config import HubCaptionerConfig
from harness.tasks.captioning.schema import CAPTION_COUNT, CaptionCandidate, CaptionedImage, SearchOptions
from harness.tasks.captioning.smolvlm_networks import AUTO_CLASS, IGNORE_INDEX
from harness.training.config import TrainingSummary
from harness.training.loop import compute_mean_loss, train
from harness.training.lora import inject_lora, merge_lora
from harness.training.weights import load_trainable_weights, save_trainable_weights
from harness.types import Precision

# Matches the modules inside numbered layers, except those of the vision encoder.
DECODER_LAYER_PATTERN = r"^(?!.*(?:vision|image_encoder)|encoder\.).*\.\d+\."
# The extra beam replaces a caption that deduplication removes.
BEAM_WIDTH = CAPTION_COUNT + 1
VALIDATION_BATCH_SIZE = 8


class _TrainingSample(NamedTuple):
    image: ImageInput
    caption: str


class _ModelLoss(nn.Module):
    """Adapts a transformers model to the training loop, which expects `forward` to return the loss."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, **batch: Tensor) -> Tensor:
        loss: Tensor = self.model(**batch).loss
        return loss


class TransformersCaptioner:
    """A `hub.CaptioningBackend` for vision-encoder-decoder models, BLIP and chat models."""

    def __init__(self, backbone: Backbone, config: HubCaptionerConfig, precision: Precision) -> None:
        self.backbone = backbone
        self.config = config
        self.uses_autocast = precision == "fast" and uses_gpu()
        model_type = backbone.load_config()["model_type"]
        self.is_encoder_decoder = model_type == "vision-encoder-decoder"
        self.is_blip = model_type == "blip"

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(self.backbone.get_directory(), padding_side="right")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    @cached_property
    def processor(self) -> Any:
        processor_class: Any = AutoImageProcessor if self.is_encoder_decoder else AutoProcessor
        return processor_class.from_pretrained(self.backbone.get_directory())

    @cached_property
    def blip_start_token_id(self) -> int:
        """The token that BLIP generates from, `[DEC]`. Its tokenizer starts a text with `[CLS]` instead."""
        return int(AutoConfig.from_pretrained(self.backbone.get_directory()).text_config.bos_token_id)

    @cached_property
    def chat_prompt(self) -> str:
        """The instruction in the model's chat template, or "" if the model has no template."""
        if not getattr(self.processor, "chat_template", None):
            return ""
        content = [{"type": "image"}, {"type": "text", "text": self.config.prompt}]
        messages = [{"role": "user", "content": content}]
        return str(self.processor.apply_chat_template(messages, add_generation_prompt=True))

    def fit(
        self,
        training_images: list[CaptionedImage],
        validation_images: list[CaptionedImage],
        weights_path: Path,
        *,
        checkpoint_path: Path,
        max_steps: int | None,
    ) -> TrainingSummary:
        training_samples = [
            _TrainingSample(image, caption) for image, captions in training_images for caption in captions
        ]
        validation_samples = [_TrainingSample(image, captions[0]) for image, captions in validation_images]
        validation_batches = list(batched(validation_samples, VALIDATION_BATCH_SIZE, strict=False))
        model, summary = train(
            self._build_model,
            training_samples,
            self._collate_samples,
            lambda model: -compute_mean_loss(model, validation_batches, self._collate_samples),
            self.config.recipe,
            checkpoint_path,
            max_steps=max_steps,
        )
        save_trainable_weights(model, weights_path)
        return summary

    def load(self, weights_path: Path | None) -> None:
        loss_module = self._build_model()
        if weights_path:
            load_trainable_weights(loss_module, weights_path)
        merge_lora(loss_module)
        self.model = loss_module.model.eval().to(get_device())

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        return [self._generate_for_image(image) for image in images]

    def _generate_for_image(self, image: ImageInput) -> list[CaptionCandidate]:
        inputs = self._preprocess_inputs([image], [""] if self.chat_prompt else None).to(self.model.device)
        # Training ends a response with the tokenizer's EOS token, which the generation config may omit.
        eos_options = {"eos_token_id": self.tokenizer.eos_token_id} if self.chat_prompt else {}
        with torch.inference_mode(), torch.autocast(self.model.device.type, enabled=self.uses_autocast):
            outputs = self.model.generate(
                **inputs,
                **eos_options,
                do_sample=False,
                num_beams=BEAM_WIDTH,
                num_return_sequences=BEAM_WIDTH,
                max_new_tokens=self.config.max_tokens,
                length_penalty=0.0,  # Makes `sequences_scores` unnormalized log-probabilities.
                output_scores=True,
                return_dict_in_generate=True,
            )
        prompt_length = inputs["input_ids"].shape[1] if self.chat_prompt else int(self.is_blip)
        texts = self.tokenizer.batch_decode(outputs.sequences[:, prompt_length:], skip_special_tokens=True)
        return [
            CaptionCandidate(text, float(log_prob) + self.config.length_bonus * self._count_tokens(text))
            for text, log_prob in zip(texts, outputs.sequences_scores, strict=True)
        ]

    def _preprocess_inputs(self, images: list[ImageInput], responses: list[str] | None) -> Any:
        """Return the processor's batch for `images`, with prompt and response text if `responses` is set."""
        decoded_images = [image.decode() for image in images]
        if responses is None:
            return self.processor(images=decoded_images, return_tensors="pt")
        return self.processor(
            images=[[image] for image in decoded_images] if self.chat_prompt else decoded_images,
            text=[self.chat_prompt + response for response in responses],
            padding=True,
            padding_side="right",
            return_tensors="pt",
        )

    def _collate_samples(self, samples: list[_TrainingSample]) -> dict[str, Tensor]:
        images = [sample.image for sample in samples]
        captions = [sample.caption for sample in samples]
        eos_token = self.tokenizer.eos_token or ""
        if self.is_encoder_decoder:
            targets = self.tokenizer(
                [caption + eos_token for caption in captions], padding=True, return_tensors="pt"
            )
            labels = targets.input_ids.masked_fill(targets.attention_mask == 0, IGNORE_INDEX)
            return {**self._preprocess_inputs(images, None), "labels": labels}
        responses = [f" {caption}{eos_token}" for caption in captions] if self.chat_prompt else captions
        batch = dict(self._preprocess_inputs(images, responses))
        if self.is_blip:
            batch["input_ids"][:, 0] = self.blip_start_token_id
        labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, IGNORE_INDEX)
        if self.chat_prompt:
            for row_index, response in enumerate(responses):
                prompt_length = int(batch["attention_mask"][row_index].sum()) - self._count_tokens(response)
                labels[row_index, :prompt_length] = IGNORE_INDEX
        return {**batch, "labels": labels}

    def _count_tokens(self, text: str) -> int:
        return len(self.tokenizer.tokenize(text))

    def _build_model(self) -> _ModelLoss:
        model = self.backbone.load(AUTO_CLASS)
        if self.config.rank:
            inject_lora(model, self.config.rank, DECODER_LAYER_PATTERN)
        return _ModelLoss(model)
