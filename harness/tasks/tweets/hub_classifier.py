"""Run a Hub text or image classifier without training, with its labels mapped to the task's outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit, softmax

from harness.errors import HarnessError
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.runtime.backbone import Backbone
from harness.runtime.calibration_data import SAMPLE_TEXTS
from harness.runtime.pipelines import load_pipeline
from harness.runtime.session import ExportSpec, InferenceSession
from harness.runtime.tokenization import pad_sequences, run_length_bucketed, tokenize_windows
from harness.tasks.base import Method, MethodConfig, MethodContext
from harness.tasks.tweets import outputs
from harness.tasks.tweets.schema import TextPrediction, TweetLabels
from harness.types import Array, JsonObject

if TYPE_CHECKING:
    from torch import nn


class HubClassifierConfig(MethodConfig):
    """The settings of `hub-text-classifier` and `hub-image-classifier`."""

    labels: dict[str, list[str] | dict[str, list[str]]]
    """For a binary output, the Hub model's positive labels. For another output, its labels by class."""
    window: int = 256
    """The maximum number of tokens in a sliding window."""


class HubClassifier(Method[Post, TextPrediction, TweetLabels]):
    """Maps the logits of a pretrained classifier to the card's outputs."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = HubClassifierConfig(**context.settings)
        self.backbone = context.backbones[self.required_backbones[0]]
        outputs.validate_output_names(context.outputs)
        if set(self.config.labels) != set(context.outputs):
            raise HarnessError(
                "`settings.labels` must map each of the card's `outputs`, and no other: "
                f"it has {list(self.config.labels)}, and `outputs` is {list(context.outputs)}."
            )

    def _build_predictions(self, logits: Array, window_counts: Sequence[int]) -> list[TextPrediction]:
        """Merge `logits`, of shape (window_count, label_count), into a prediction per post."""
        hub_config = self.backbone.load_config()
        label_count = logits.shape[1]
        is_multi_label = is_multi_label_config(hub_config) or label_count == 1
        label_scores = _LabelProbabilities(
            expit(logits) if is_multi_label else softmax(logits, axis=1),
            {label: index for index, label in enumerate(list_labels(hub_config, label_count))},
            is_multi_label,
        )
        probabilities = {name: self._map_labels(name, label_scores) for name in self.context.outputs}
        return outputs.merge_windows(probabilities, window_counts)

    def _map_labels(self, output_name: str, label_scores: _LabelProbabilities) -> Array:
        """Return the probabilities of `output_name`, of shape (window_count, class_count)."""
        mapping = self.config.labels[output_name]
        classes = outputs.CLASSES[output_name]
        is_binary = outputs.is_binary_output(output_name)
        if isinstance(mapping, list) and is_binary:
            positive = label_scores.compute_union(mapping)
            return np.stack([1 - positive, positive], axis=1).clip(0, 1)
        if isinstance(mapping, list) or not set(mapping) <= set(classes):
            expected = "a list of labels" if is_binary else f"a list for each of {classes}"
            raise HarnessError(f"`settings.labels.{output_name}` must be {expected}, not {mapping}.")
        columns = [label_scores.compute_union(mapping.get(str(name), [])) for name in classes]
        class_scores = np.stack(columns, axis=1)
        return np.asarray(class_scores / class_scores.sum(axis=1, keepdims=True))


class HubTextClassifier(HubClassifier):
    """A pretrained `AutoModelForSequenceClassification`."""

    required_backbones = ("text",)

    def predict(self, records: Sequence[Post]) -> list[TextPrediction]:
        max_length = self.config.window
        windows_by_text = [tokenize_windows(self.backbone, record.text, max_length) for record in records]
        windows = [window for text_windows in windows_by_text for window in text_windows]
        logits = run_length_bucketed(self._session, windows, self.backbone.get_pad_token_id(), max_length)
        return self._build_predictions(logits, [len(text_windows) for text_windows in windows_by_text])

    @cached_property
    def _session(self) -> InferenceSession:
        spec = ExportSpec(
            "text-classifier",
            self.backbone.identity,
            partial(_build_classifier, self.backbone),
            partial(_get_sample_inputs, self.backbone, self.config.window),
        )
        return InferenceSession(spec, self.context.runtime.precision)


class HubImageClassifier(HubClassifier):
    """A pretrained `AutoModelForImageClassification`. Each image of a post is a window."""

    required_backbones = ("image",)
    requires_float32 = True

    def predict(self, records: Sequence[Post]) -> list[TextPrediction]:
        if not all(record.images for record in records):
            raise HarnessError(f"{self.context.model_name} classifies images, and a post has none.")
        logits = np.array([self._compute_logits(image) for record in records for image in record.images])
        return self._build_predictions(logits, [len(record.images) for record in records])

    @cached_property
    def _pipeline(self) -> Any:
        return load_pipeline(self.backbone, "image-classification", "AutoModelForImageClassification")

    def _compute_logits(self, image: ImageInput) -> Array:
        model_output = self._pipeline.forward(self._pipeline.preprocess(image.decode()))
        return np.asarray(model_output["logits"][0])


def list_labels(hub_config: JsonObject, default_count: int = 2) -> list[str]:
    """Return the labels of a transformers config in index order. A config omits the default labels."""
    names = hub_config.get("id2label") or {index: f"LABEL_{index}" for index in range(default_count)}
    return [names[index] for index in sorted(names, key=int)]


def is_multi_label_config(hub_config: JsonObject) -> bool:
    """Return whether a transformers config declares that its labels are not mutually exclusive."""
    return hub_config.get("problem_type") == "multi_label_classification"


@dataclass(frozen=True)
class _LabelProbabilities:
    """The probabilities of a Hub model's labels, of shape (window_count, label_count)."""

    probabilities: Array
    label_indices: dict[str, int]
    is_multi_label: bool

    def compute_union(self, labels: Sequence[str]) -> Array:
        """Return each window's probability of any of `labels`."""
        for label in labels:
            if label not in self.label_indices:
                raise HarnessError(f"The model has no label '{label}', only {', '.join(self.label_indices)}.")
        columns = self.probabilities[:, [self.label_indices[label] for label in labels]]
        return np.asarray(columns.max(axis=1, initial=0) if self.is_multi_label else columns.sum(axis=1))


def _build_classifier(backbone: Backbone) -> nn.Module:
    from harness.modeling.towers import SequenceClassifier

    return SequenceClassifier(backbone.load("AutoModelForSequenceClassification"))


def _get_sample_inputs(backbone: Backbone, max_length: int) -> Sequence[Array]:
    sequences = [tokenize_windows(backbone, text, max_length)[0] for text in SAMPLE_TEXTS]
    return pad_sequences(sequences, backbone.get_pad_token_id())
