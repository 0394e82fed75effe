"""Score an image together with its words, by logistic regression on frozen encoders."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from harness.errors import HarnessError, InputError
from harness.inputs.records import Post
from harness.modeling.image_encoders import ImageTextEncoder
from harness.tasks.base import Example, Method, MethodConfig, MethodContext, TrainingData
from harness.tasks.protocols import Predictor
from harness.tasks.tweets import outputs
from harness.tasks.tweets.meme_features import FeatureScaler, MemeInputs, compute_log_odds, count_scores
from harness.tasks.tweets.meme_training import LinearHead, fit_head, fit_verdict_head
from harness.tasks.tweets.schema import TextPrediction, TweetLabels
from harness.training.config import TrainingSummary
from harness.types import Array

WEIGHTS_FILE = "model.safetensors"


class ZeroShotPrompts(MethodConfig):
    """Descriptions of images. The zero-shot score is the difference between the mean similarities."""

    derogatory: list[str] = Field(min_length=1)
    harmless: list[str] = Field(min_length=1)


class MemeFusionConfig(MethodConfig):
    """The settings of `meme-fusion`."""

    inputs: list[Literal["image", "text"]] = Field(default=["image", "text"], min_length=1)
    """The modalities that are used. One alone is an ablation."""
    text_outputs: list[str] = list(outputs.PUBLIC_OUTPUTS)
    """The outputs of the part `text` that are features."""
    inverse_regularization: dict[str, Annotated[float, Field(gt=0)]] = {}
    """By output, scikit-learn's `C`. The default is 1."""
    false_positive_rates: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    """By dataset, the largest fraction of its harmless rows that `derogatory` may flag. The default is 5%."""
    prompts: ZeroShotPrompts | None = None
    """Adds the image's zero-shot score to the features of `derogatory`. Only training embeds the prompts."""


class MemeFusion(Method[Post, TextPrediction, TweetLabels]):
    """Classifies a post's first image with its text. It runs no OCR: the caller supplies the words."""

    required_backbones = ("image_text",)

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = MemeFusionConfig(**context.settings)
        outputs.validate_output_names([*context.outputs, *self.config.text_outputs])

    def fit(self, data: TrainingData[Post, TweetLabels], model_directory: Path) -> TrainingSummary:
        """Fit each output on the rows that have its label. A `picture_text` label stands in for OCR.

        Raises:
            InputError: A row has no image, or an output has too few rows of a class.
        """
        examples = data.train + data.validation
        inputs = self._encode_posts([_append_transcription(example) for example in examples])
        scaler = FeatureScaler.fit(inputs)
        features = scaler.transform(inputs)
        targets = outputs.encode_targets([example.labels for example in examples], self.context.outputs)
        sources = [example.source for example in examples]

        tensors = dict(vars(scaler))
        for name, classes in zip(self.context.outputs, targets.T, strict=True):
            inverse_regularization = self.config.inverse_regularization.get(name, 1.0)
            if name == "derogatory":
                rates = self.config.false_positive_rates
                direction = self._compute_zero_shot_direction()
                head = fit_verdict_head(
                    inputs, scaler, classes, sources, inverse_regularization, rates, direction
                )
            else:
                indices = np.flatnonzero(classes != outputs.IGNORE_INDEX)
                class_count = len(outputs.CLASSES[name])
                head = fit_head(features[indices], classes[indices], class_count, inverse_regularization)
            tensors |= {f"{name}.weights": head.weights, f"{name}.bias": head.bias}
        save_file(tensors, model_directory / WEIGHTS_FILE)
        return {}

    def load(self, model_directory: Path) -> None:
        tensors = load_file(model_directory / WEIGHTS_FILE)
        self.scaler = FeatureScaler(**{field.name: tensors[field.name] for field in fields(FeatureScaler)})
        self.heads = {
            name: LinearHead(tensors[f"{name}.weights"].astype(np.float32), tensors[f"{name}.bias"])
            for name in self.context.outputs
        }

    def predict(self, records: Sequence[Post]) -> list[TextPrediction]:
        if not records:
            return []
        features = self.scaler.transform(self._encode_posts(records))
        probabilities = {
            name: softmax(features[:, : len(head.weights)] @ head.weights + head.bias, axis=1)
            for name, head in self.heads.items()
        }
        return outputs.merge_windows(probabilities, [1] * len(records))

    @cached_property
    def _image_encoder(self) -> ImageTextEncoder:
        return ImageTextEncoder(self.context.backbones["image_text"], self.context.runtime)

    def _compute_zero_shot_direction(self) -> Array | None:
        prompts = self.config.prompts
        if prompts is None or "image" not in self.config.inputs:
            return None
        encode_texts = self._image_encoder.encode_texts
        return np.asarray(encode_texts(prompts.derogatory).mean(0) - encode_texts(prompts.harmless).mean(0))

    def _encode_posts(self, posts: Sequence[Post]) -> MemeInputs:
        no_columns = np.zeros((len(posts), 0), np.float32)
        embeddings = self._embed_images(posts) if "image" in self.config.inputs else no_columns
        if "text" not in self.config.inputs:
            return MemeInputs(embeddings, no_columns, [""] * len(posts))
        texts = [post.text for post in posts]
        return MemeInputs(embeddings, self._score_texts(texts), texts)

    def _embed_images(self, posts: Sequence[Post]) -> Array:
        images = [post.image for post in posts if post.image]
        if len(images) < len(posts):
            raise InputError(f"{self.context.model_name} needs an `image` in every row.")
        return self._image_encoder.encode_images(images)

    def _score_texts(self, texts: Sequence[str]) -> Array:
        output_names = self.config.text_outputs
        log_odds = np.full((len(texts), count_scores(output_names)), np.nan, np.float32)
        indices = [index for index, text in enumerate(texts) if text]
        if not indices:
            return log_odds
        classifier: Predictor[Post, TextPrediction] = self.context.get_part("text", Predictor)
        predictions = classifier.predict([Post(texts[index]) for index in indices])
        if missing_names := [name for name in output_names if name not in predictions[0]]:
            raise HarnessError(
                f"`parts.text` of {self.context.model_name} does not predict {', '.join(missing_names)}, "
                "which `settings.text_outputs` lists."
            )
        log_odds[indices] = [compute_log_odds(prediction, output_names) for prediction in predictions]
        return log_odds


def _append_transcription(example: Example[Post, TweetLabels]) -> Post:
    transcriptions = example.labels.get("picture_text")
    words = [example.record.text, *(transcriptions if isinstance(transcriptions, list) else ())]
    return Post(" ".join(filter(None, words)), example.record.image)
