"""The captioning method for pretrained image-to-text models."""

from functools import cached_property
from pathlib import Path
from typing import Protocol

from harness.errors import HarnessError
from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.tasks.base import MethodContext, TrainingData
from harness.tasks.captioning.base import (
    MAX_VALIDATION_IMAGES,
    WEIGHTS_FILE,
    Captioner,
    collect_captioned_images,
    find_weights_file,
)
from harness.tasks.captioning.config import HubCaptionerConfig
from harness.tasks.captioning.schema import CaptionCandidate, CaptionedImage, CaptionLabels, SearchOptions
from harness.tasks.captioning.smolvlm import SmolVlmCaptioner
from harness.training.config import TrainingSummary


class CaptioningBackend(Protocol):
    """Trains and runs a pretrained image-to-text model."""

    def fit(
        self,
        training_images: list[CaptionedImage],
        validation_images: list[CaptionedImage],
        weights_path: Path,
        *,
        checkpoint_path: Path,
        max_steps: int | None,
    ) -> TrainingSummary:
        """Fine-tune the model, and save its trainable weights to `weights_path`."""

    def load(self, weights_path: Path | None) -> None:
        """Apply the weights that `fit` saved. With None, the pretrained model runs unchanged."""

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        """Return the caption candidates of each image."""


class HubCaptioner(Captioner):
    """Runs SmolVLM in inference sessions if `image_size` is set, and any model in transformers otherwise."""

    required_backbones = ("captioner",)
    uses_training_loop = True

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = HubCaptionerConfig(**context.settings)

    @cached_property
    def backend(self) -> CaptioningBackend:
        backbone = self.context.backbones["captioner"]
        image_size = self.config.image_size
        if not image_size:
            from harness.tasks.captioning.transformers_captioner import TransformersCaptioner

            return TransformersCaptioner(backbone, self.config, self.context.runtime.precision)
        model_type = backbone.load_config()["model_type"]
        if model_type != "idefics3":
            raise HarnessError(
                f"`image_size` is only for Idefics3 models, such as SmolVLM; model_type is '{model_type}'."
            )
        return SmolVlmCaptioner(backbone, self.config, image_size, self.context.runtime)

    def fit(self, data: TrainingData[Profile, CaptionLabels], model_directory: Path) -> TrainingSummary:
        if self.config.image_size and not self.config.rank:
            raise HarnessError(f"Training with `image_size`={self.config.image_size} needs a LoRA `rank`.")
        return self.backend.fit(
            collect_captioned_images(data.train),
            collect_captioned_images(data.validation)[:MAX_VALIDATION_IMAGES],
            model_directory / WEIGHTS_FILE,
            checkpoint_path=data.checkpoint_path,
            max_steps=data.max_steps,
        )

    def load(self, model_directory: Path) -> None:
        super().load(model_directory)
        self.backend.load(find_weights_file(model_directory))

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        return self.backend.generate_candidates(images, options)
