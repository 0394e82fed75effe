"""The tweet classifier's text encoder: fine-tuning, optional knowledge distillation, and inference."""

import gc
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, cast

import numpy as np
from pydantic import Field, model_validator

from harness.runtime.backbone import Backbone
from harness.runtime.calibration_data import SAMPLE_TEXTS
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.runtime.tokenization import pad_sequences, run_length_bucketed, tokenize_truncated
from harness.tasks.base import MethodConfig
from harness.tasks.tweets import outputs
from harness.tasks.tweets.normalization import normalize_text
from harness.training.config import TrainingConfig, TrainingSummary
from harness.types import Array
from harness.utils.hashing import compute_file_hash

if TYPE_CHECKING:
    from harness.tasks.tweets.network import MultiTaskModel, TextScorer

WEIGHTS_FILE = "encoder.safetensors"
MAX_LENGTH = 128
ENCODING_BATCH_SIZE = 512
# Increment when the exported graph changes, to invalidate its cached conversion.
EXPORT_VERSION = 1


class DistillationConfig(MethodConfig):
    """A larger Hub encoder, which is fully fine-tuned on the same rows, distilled, and discarded."""

    repo: str
    revision: str
    recipe: TrainingConfig
    """The teacher's hyperparameters."""
    student_recipe: TrainingConfig
    """Replaces `settings.recipe`, which suits a small training set, when the teacher is used."""
    min_rows: int = 100_000
    """With fewer training rows, as with `train --data`, the teacher would overfit and is skipped."""

    @model_validator(mode="after")
    def _validate_backbone(self) -> Self:
        self.create_backbone()
        return self

    def create_backbone(self) -> Backbone:
        """Return the teacher's backbone."""
        return Backbone(repo=self.repo, revision=self.revision)


class RefinementConfig(MethodConfig):
    """A last training stage, on targeted rows mixed with a replay of the first stage."""

    rows: dict[str, int]
    """By dataset, the number of targeted rows. The stage is skipped if the card trains on none of them."""
    replay_rows: int = Field(ge=0)
    """The number of first-stage rows. The model's own earlier outputs are their soft labels."""
    recipe: TrainingConfig


class EncoderConfig(MethodConfig):
    """The architecture and the hyperparameters of the encoder."""

    rank: int | None = None
    """The LoRA rank. With None, every weight but the word embeddings is trained."""
    frozen_layers: int = 0
    """The number of lowest layers that get no LoRA adapters."""
    teacher: DistillationConfig | None = None
    refinement: RefinementConfig | None = None
    recipe: TrainingConfig = TrainingConfig()


class EncoderSummary(TrainingSummary, total=False):
    """The summary of the encoder's main run, with those of its optional stages."""

    teacher: TrainingSummary
    refinement: TrainingSummary


class LabelledTexts(NamedTuple):
    """Normalized texts, with class indices of shape (text_count, output_count)."""

    texts: list[str]
    targets: Array

    def sample(self, row_count: int) -> LabelledTexts:
        """Return a seeded sample of at most `row_count` rows, without replacement."""
        indices = np.random.default_rng(0).permutation(len(self.texts))[:row_count]
        return LabelledTexts([self.texts[index] for index in indices], self.targets[indices])


class FineTunedEncoder:
    """Maps texts to the logits of the heads of `output_names`, and to the embeddings that they read."""

    def __init__(
        self, backbone: Backbone, output_names: Sequence[str], config: EncoderConfig, runtime: RuntimeContext
    ) -> None:
        self.backbone = backbone
        self.output_names = output_names
        self.config = config
        self.runtime = runtime

    def fit(
        self,
        training: LabelledTexts,
        validation: LabelledTexts,
        checkpoint_path: Path,
        output_directory: Path,
        max_steps: int | None = None,
    ) -> EncoderSummary:
        """Fine-tune the backbone, distilling `config.teacher` if there is one, and save the weights.

        Args:
            checkpoint_path: The teacher's checkpoint has the same name, with `-teacher` after the stem.
            max_steps: Applies to the teacher and to the student separately.
        """
        from harness.training.weights import save_trainable_weights

        recipe = self.config.recipe
        teacher_config = self.config.teacher
        teacher_logits = teacher_summary = None
        if teacher_config and len(training.texts) >= teacher_config.min_rows:
            teacher_logits, teacher_summary = self._fit_teacher(
                teacher_config, training, validation, checkpoint_path, max_steps
            )
            gc.collect()  # Accelerate leaves the teacher in reference cycles, which hold its GPU memory.
            recipe = teacher_config.student_recipe

        model, summary = self._train_model(
            training, validation, recipe, checkpoint_path, max_steps, teacher_logits
        )
        save_trainable_weights(model, output_directory / WEIGHTS_FILE)
        encoder_summary = cast("EncoderSummary", summary)
        if teacher_summary is not None:
            encoder_summary["teacher"] = teacher_summary
        return encoder_summary

    def refine(
        self,
        targeted: LabelledTexts,
        replay: LabelledTexts,
        validation: LabelledTexts,
        recipe: TrainingConfig,
        checkpoint_path: Path,
        model_directory: Path,
        max_steps: int | None = None,
    ) -> TrainingSummary:
        """Continue training the weights that `fit` saved in `model_directory`, and replace them.

        Self-distillation on `replay` preserves what the heads learned. `targeted` has only hard labels,
        because the saved weights are expected to be wrong on it.

        Args:
            checkpoint_path: As for `fit`. This stage's checkpoint has `-refinement` after the stem.
        """
        from harness.tasks.tweets.fine_tuning import compute_teacher_logits
        from harness.training.weights import save_trainable_weights

        weights_path = model_directory / WEIGHTS_FILE
        replay_logits = compute_teacher_logits(
            _build_model(self.backbone, self.output_names, self.config, weights_path).scorer,
            _tokenize_texts(self.backbone, replay.texts),
            self.backbone.get_pad_token_id(),
        )
        missing_logits = np.full((len(targeted.texts), replay_logits.shape[1]), np.nan, np.float32)
        model, summary = self._train_model(
            LabelledTexts(replay.texts + targeted.texts, np.concatenate([replay.targets, targeted.targets])),
            validation,
            recipe,
            checkpoint_path.with_stem(f"{checkpoint_path.stem}-refinement"),
            max_steps,
            np.concatenate([replay_logits, missing_logits]),
            weights_path,
        )
        save_trainable_weights(model, weights_path)
        return summary

    def load(self, model_directory: Path) -> None:
        """Create the inference session for the weights in `model_directory`."""
        weights_path = model_directory / WEIGHTS_FILE
        self.identity = f"{self.backbone.identity} {compute_file_hash(weights_path)}"
        spec = ExportSpec(
            "tweet-encoder",
            f"{self.identity} {EXPORT_VERSION}",
            partial(_load_embedding_scorer, self.backbone, self.output_names, self.config, weights_path),
            partial(_get_sample_inputs, self.backbone),
            is_capturable=self.backbone.is_capturable,
        )
        self._session = InferenceSession(spec, self.runtime.precision)
        self._session.start_loading()  # The tokenizer takes as long to load.

    def compute_logits(self, texts: Sequence[str]) -> Array:
        """Return shape (text_count, logit_count). Each text is truncated to `MAX_LENGTH` tokens."""
        namespace = f"tweet {self.identity} {self.runtime.precision_label}"
        cache = self.runtime.feature_cache
        return np.array(cache.get_or_compute(namespace, texts, self._encode_batch, ENCODING_BATCH_SIZE))

    def compute_embeddings(self, texts: Sequence[str]) -> Array:
        """Return shape (text_count, hidden_size). A text that `compute_logits` just ran is not run again."""
        cache = self.runtime.feature_cache
        embeddings = cache.get_or_compute(
            self._embedding_namespace, texts, lambda batch: self._run_session(batch)[1], ENCODING_BATCH_SIZE
        )
        return np.array(embeddings)

    @property
    def _embedding_namespace(self) -> str:
        return f"tweet embedding {self.identity} {self.runtime.precision_label}"

    def _encode_batch(self, texts: list[str]) -> Array:
        logits, embeddings = self._run_session(texts)
        self.runtime.feature_cache.store_recent_text_features(self._embedding_namespace, texts, embeddings)
        return logits

    def _run_session(self, texts: list[str]) -> list[Array]:
        """Return the logits and the embeddings."""
        sequences = _tokenize_texts(self.backbone, texts)
        pad_token_id = self.backbone.get_pad_token_id()
        head_outputs = run_length_bucketed(self._session, sequences, pad_token_id, MAX_LENGTH)
        return np.split(head_outputs, [_count_logits(self.output_names)], axis=1)

    def _fit_teacher(
        self,
        config: DistillationConfig,
        training: LabelledTexts,
        validation: LabelledTexts,
        student_checkpoint_path: Path,
        max_steps: int | None,
    ) -> tuple[Array, TrainingSummary]:
        """Fine-tune the teacher. Return its logits for `training.texts`, and the summary of its run."""
        from harness.tasks.tweets.fine_tuning import compute_teacher_logits

        backbone = config.create_backbone()
        teacher = FineTunedEncoder(backbone, self.output_names, EncoderConfig(), self.runtime)
        checkpoint_path = student_checkpoint_path.with_stem(f"{student_checkpoint_path.stem}-teacher")
        model, summary = teacher._train_model(training, validation, config.recipe, checkpoint_path, max_steps)
        sequences = _tokenize_texts(backbone, training.texts)
        return compute_teacher_logits(model.scorer, sequences, backbone.get_pad_token_id()), summary

    def _train_model(
        self,
        training: LabelledTexts,
        validation: LabelledTexts,
        recipe: TrainingConfig,
        checkpoint_path: Path,
        max_steps: int | None,
        teacher_logits: Array | None = None,
        initial_weights_path: Path | None = None,
    ) -> tuple[MultiTaskModel, TrainingSummary]:
        from harness.tasks.tweets.fine_tuning import create_rows, train_model

        return train_model(
            partial(_build_model, self.backbone, self.output_names, self.config, initial_weights_path),
            create_rows(_tokenize_texts(self.backbone, training.texts), training.targets, teacher_logits),
            create_rows(_tokenize_texts(self.backbone, validation.texts), validation.targets),
            self.backbone.get_pad_token_id(),
            recipe,
            checkpoint_path,
            max_steps,
            self.backbone.is_capturable(),
        )


def _tokenize_texts(backbone: Backbone, texts: Sequence[str]) -> list[list[int]]:
    """Return the token ids of each text's first window. Duplicate texts are tokenized once."""
    distinct_texts = list(dict.fromkeys(texts))
    ids_by_text = dict(
        zip(distinct_texts, tokenize_truncated(backbone, distinct_texts, MAX_LENGTH), strict=True)
    )
    return [ids_by_text[text] for text in texts]


def _count_logits(output_names: Sequence[str]) -> int:
    return sum(outputs.count_classes(outputs.get_head_names(output_names)))


def _build_model(
    backbone: Backbone, output_names: Sequence[str], config: EncoderConfig, weights_path: Path | None
) -> MultiTaskModel:
    """Return the model with the trained weights at `weights_path`, or untrained if it is None."""
    from harness.tasks.tweets.network import MultiTaskModel, TextScorer
    from harness.training.weights import load_trainable_weights

    scorer = TextScorer(backbone.load(), _count_logits(output_names), config.rank, config.frozen_layers)
    model = MultiTaskModel(scorer, output_names)
    if weights_path:
        load_trainable_weights(model, weights_path)
    return model


def load_merged_scorer(
    backbone: Backbone, output_names: Sequence[str], config: EncoderConfig, weights_path: Path
) -> TextScorer:
    """Load the trained weights, and merge the LoRA adapters into the backbone."""
    from harness.training.lora import merge_lora

    model = _build_model(backbone, output_names, config, weights_path)
    merge_lora(model)
    return model.scorer


def _load_embedding_scorer(
    backbone: Backbone, output_names: Sequence[str], config: EncoderConfig, weights_path: Path
) -> TextScorer:
    scorer = load_merged_scorer(backbone, output_names, config, weights_path)
    scorer.append_embedding_outputs()
    return scorer


def _get_sample_inputs(backbone: Backbone) -> Sequence[Array]:
    sequences = _tokenize_texts(backbone, [normalize_text(text) for text in SAMPLE_TEXTS])
    return pad_sequences(sequences, backbone.get_pad_token_id())
