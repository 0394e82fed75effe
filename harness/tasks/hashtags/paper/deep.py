"""The paper's networks: dense layers on metadata, fine-tuned BERT, ResNet50 and VGG19, and their fusion.

Training has two stages, as in the authors' notebooks: the new layers learn on frozen features, and
then the encoders are fine-tuned with them. The hashtags share the encoders, and each has its own head.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
import torch
from safetensors.torch import save_file

from harness.inputs.images import ImageInput
from harness.modeling import vgg
from harness.modeling.image_encoders import resize_images
from harness.modeling.text_encoders import SentenceEncoder
from harness.modeling.towers import ImageTower, MeanPooledEncoder
from harness.runtime.backbone import Backbone
from harness.runtime.hub_files import SUPPORT_SUFFIXES
from harness.runtime.tokenization import pad_sequences, tokenize_windows
from harness.tasks.base import MethodContext
from harness.tasks.hashtags.paper.base import PaperBaseline
from harness.tasks.hashtags.paper.features import PaperConfig, PaperEncoder, PaperFeatureExtractor
from harness.tasks.hashtags.paper.networks import LateFusionLoss, LateFusionNetwork
from harness.tasks.hashtags.paper.samples import (
    SHARED_HEAD,
    TagSample,
    collect_labelled_samples,
    select_heads,
)
from harness.tasks.hashtags.schema import HashtagExample, HashtagTrainingData
from harness.training import loop
from harness.training.config import TrainingConfig, TrainingSummary
from harness.training.weights import load_trainable_weights, save_trainable_weights
from harness.types import Array

WEIGHTS_FILE = "model.safetensors"
SHAPE_FILE = "shape.json"
VALIDATION_BATCH_SIZE = 16
# Decoding an image takes longer than a training step on it. This many 224-pixel images take 600 MB.
MAX_CACHED_IMAGES = 4096
STD_EPSILON = 0.1
UNLABELLED = -1.0

type Batch = dict[str, torch.Tensor]


class LateFusionConfig(PaperConfig):
    """The settings of `paper-deep`."""

    recipe: TrainingConfig = TrainingConfig(epochs=100, batch_size=32, learning_rate=1e-3, validations=50)
    """The first stage, on frozen features."""
    tuning: TrainingConfig | None = TrainingConfig(
        epochs=100, batch_size=32, learning_rate=2e-5, validations=1
    )
    """The fine-tuning stage, or None to skip it."""


class NetworkShape(TypedDict):
    """The content of `SHAPE_FILE`.

    Attributes:
        tags: The heads, in the order of the logits.
        scaling: The means and the standard deviations of the metadata features.
        widths: By input name, the size of its feature vector.
    """

    tags: list[str]
    scaling: NotRequired[list[list[float]]]
    widths: dict[str, int]


class LateFusionSummary(TrainingSummary, total=False):
    """After fine-tuning, `frozen` describes the first stage, and `kept` names the stage that was saved."""

    frozen: TrainingSummary
    kept: Literal["frozen", "tuned"]


class _TrainingRow(NamedTuple):
    """A distinct network input, with `labels` of shape (head_count,) and frozen `features` by input name."""

    sample: TagSample
    labels: Array
    features: dict[str, Array]


class LateFusionBaseline(PaperBaseline):
    """Trains a `LateFusionNetwork`, and saves the stage with the lower validation loss."""

    uses_training_loop = True

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = LateFusionConfig(**context.settings)
        self.extractor = PaperFeatureExtractor(context, self.config)

    def fit(self, data: HashtagTrainingData, model_directory: Path) -> TrainingSummary:
        train_examples = self.extractor.filter_examples(data.train)
        self.heads = select_heads(train_examples, self.config.pooled)
        self.shape: NetworkShape = {"tags": self.heads, "widths": {}}
        if "metadata" in self.config.inputs:
            self.shape["scaling"] = self._compute_metadata_scaling(train_examples)
        train_rows = self._build_rows(train_examples)
        validation_rows = self._build_rows(self.extractor.filter_examples(data.validation)) or train_rows
        self.shape["widths"] = {name: len(vector) for name, vector in train_rows[0].features.items()}
        (model_directory / SHAPE_FILE).write_text(json.dumps(self.shape))

        # `max_steps` limits only the fine-tuning stage, because this one is cheap.
        frozen_model, frozen_summary = loop.train(
            lambda: LateFusionLoss(self._build_network(), {}),
            train_rows,
            self._collate_features,
            partial(_compute_validation_score, rows=validation_rows, collate=self._collate_features),
            self.config.recipe,
            data.checkpoint_path,
        )
        save_trainable_weights(frozen_model.network, model_directory / WEIGHTS_FILE)
        del frozen_summary["validation_scores"]
        if not (self.extractor.encoders and self.config.tuning):
            return frozen_summary

        collate = partial(self._collate_raw_inputs, load_pixels=lru_cache(MAX_CACHED_IMAGES)(_load_pixels))
        tuned_model, tuned_summary = loop.train(
            lambda: LateFusionLoss(frozen_model.network, self._build_towers()),
            train_rows,
            collate,
            partial(_compute_validation_score, rows=validation_rows, collate=collate),
            self.config.tuning,
            data.checkpoint_path.with_stem(f"{data.checkpoint_path.stem}-tuning"),
            max_steps=data.max_steps,
        )
        is_improved = tuned_summary["validation_score"] > frozen_summary["validation_score"]
        if is_improved:
            save_trainable_weights(tuned_model.network, model_directory / WEIGHTS_FILE)
            for name, tower in tuned_model.towers.items():
                self._save_tower(name, tower, model_directory / name)
        summary: LateFusionSummary = {
            "frozen": frozen_summary,
            **tuned_summary,
            "kept": "tuned" if is_improved else "frozen",
        }
        return summary

    def load(self, model_directory: Path) -> None:
        self.shape = json.loads((model_directory / SHAPE_FILE).read_text())
        self.heads = self.shape["tags"]
        self.network = self._build_network().eval()
        load_trainable_weights(self.network, model_directory / WEIGHTS_FILE)
        for name in list(self.extractor.encoders):
            if (model_directory / name).is_dir():
                self.extractor.set_backbone(name, Backbone(path=model_directory / name))

    def predict_probabilities(self, samples: list[TagSample]) -> Array:
        features = self._extract_features(samples)
        head_indices = [self.heads.index(sample.head) for sample in samples]
        with torch.no_grad():
            logits = self.network(**{name: torch.tensor(array).float() for name, array in features.items()})
        return np.asarray(logits.sigmoid()[range(len(samples)), head_indices].tolist())

    def _build_network(self) -> LateFusionNetwork:
        return LateFusionNetwork(self.shape["widths"], len(self.heads))

    def _build_towers(self) -> dict[str, torch.nn.Module]:
        return {name: _build_tower(encoder) for name, encoder in self.extractor.encoders.items()}

    def _compute_metadata_scaling(self, examples: list[HashtagExample]) -> list[list[float]]:
        samples, _ = collect_labelled_samples(examples, self.heads)
        features = np.ma.masked_invalid(self.extractor.extract_features("metadata", samples))
        return [features.mean(0).filled(0).tolist(), (features.std(0).filled(0) + STD_EPSILON).tolist()]

    def _extract_features(self, samples: list[TagSample]) -> dict[str, Array]:
        """Return features by input name. Metadata is standardized, with missing-value indicators."""
        features: dict[str, Array] = {
            name: self.extractor.extract_features(name, samples) for name in self.config.inputs
        }
        if "metadata" in features:
            mean, std = self.shape["scaling"]
            z_scores = (features["metadata"] - mean) / std
            features["metadata"] = np.hstack([np.nan_to_num(z_scores), np.isnan(z_scores)])
        return features

    def _build_rows(self, examples: list[HashtagExample]) -> list[_TrainingRow]:
        """Merge the samples of a post into one multi-label row, unless the features depend on the hashtag."""
        samples, labels = collect_labelled_samples(examples, self.heads)
        if not samples:
            return []
        features = self._extract_features(samples)
        is_tag_an_input = SHARED_HEAD in self.heads or "metadata" in self.config.inputs
        rows: dict[object, _TrainingRow] = {}
        for index, sample in enumerate(samples):
            key = (sample.post.image, sample.post.text, sample.tag if is_tag_an_input else None)
            if key not in rows:
                sample_features = {name: array[index] for name, array in features.items()}
                rows[key] = _TrainingRow(sample, np.full(len(self.heads), UNLABELLED), sample_features)
            rows[key].labels[self.heads.index(sample.head)] = labels[index]
        return list(rows.values())

    def _collate_features(self, rows: list[_TrainingRow]) -> Batch:
        arrays = {name: [row.features[name] for row in rows] for name in rows[0].features}
        arrays["labels"] = [row.labels for row in rows]
        return {name: torch.from_numpy(np.array(values, np.float32)) for name, values in arrays.items()}

    def _collate_raw_inputs(
        self, rows: list[_TrainingRow], load_pixels: Callable[[ImageInput, int], Array]
    ) -> Batch:
        """As `_collate_features`, with token ids or pixels for each input that has an encoder."""
        arrays: dict[str, Array] = {}
        for name, encoder in self.extractor.encoders.items():
            if isinstance(encoder, SentenceEncoder):
                texts = [self.extractor.build_text(row.sample) for row in rows]
                sequences = [
                    tokenize_windows(encoder.backbone, text, encoder.MAX_LENGTH)[0] for text in texts
                ]
                pad_token_id = encoder.backbone.get_pad_token_id()
                arrays[name], arrays["attention_mask"] = pad_sequences(sequences, pad_token_id)
            else:
                images = [row.sample.post.images[0] for row in rows]
                arrays[name] = np.concatenate([load_pixels(image, encoder.image_size) for image in images])
        return self._collate_features(rows) | {
            name: torch.from_numpy(array) for name, array in arrays.items()
        }

    def _save_tower(self, input_name: str, tower: Any, output_directory: Path) -> None:
        """Save a fine-tuned tower in the layout of a local backbone, which `load` gives to its encoder."""
        output_directory.mkdir(exist_ok=True)
        if input_name == "vgg":
            save_file(tower.state_dict(), output_directory / vgg.WEIGHTS_FILE)
            return
        for path in self.context.backbones[input_name].get_directory().iterdir():
            if path.name.endswith(SUPPORT_SUFFIXES):
                shutil.copyfile(path, output_directory / path.name)
        pretrained_model = tower.encoder if input_name == "bert" else tower.tower
        pretrained_model.save_pretrained(output_directory)


def _load_pixels(image: ImageInput, image_size: int) -> Array:
    """Return shape (1, image_size, image_size, 3)."""
    return resize_images([image], image_size)


def _build_tower(encoder: PaperEncoder) -> torch.nn.Module:
    """Return the trainable PyTorch module behind `encoder`."""
    if isinstance(encoder, SentenceEncoder):
        bert = encoder.backbone.load()
        bert.get_input_embeddings().requires_grad_(False)
        return MeanPooledEncoder(bert)
    if isinstance(encoder, vgg.VggEncoder):
        return encoder.build_tower()
    return ImageTower(encoder.backbone)


def _compute_validation_score(
    model: LateFusionLoss, rows: Sequence[_TrainingRow], collate: Callable[[list[_TrainingRow]], Batch]
) -> float:
    """Return the negative mean loss, so that higher is better."""
    return -loop.compute_mean_loss(model, list(batched(rows, VALIDATION_BATCH_SIZE, strict=False)), collate)
