"""Hashtag baselines: a logistic regression over no features, one similarity, or ten features."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import logit

from harness.inputs.hashtags import normalize_hashtag
from harness.inputs.records import Post
from harness.modeling.contrastive import AutoContrastiveEncoder
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.text_encoders import SentenceEncoder
from harness.tasks.base import MethodContext
from harness.tasks.hashtags.baseline_features import (
    EmptyFeatureExtractor,
    FeatureExtractor,
    RegressionFeatureExtractor,
    SimilarityFeatureExtractor,
)
from harness.tasks.hashtags.schema import HashtagMethod, HashtagPrediction, HashtagTrainingData
from harness.tasks.hashtags.verdicts import create_result
from harness.tasks.linear_model import LinearModel
from harness.training.config import TrainingSummary
from harness.types import Array
from harness.utils.arrays import load_array_group, save_array_groups

WEIGHTS_FILE = "model.safetensors"
STD_EPSILON = 1e-6


class LogisticBaseline(HashtagMethod):
    """A logistic regression over the features of `extractor`."""

    def __init__(self, context: MethodContext, extractor: FeatureExtractor) -> None:
        super().__init__(context)
        self.extractor = extractor

    def fit(self, data: HashtagTrainingData, model_directory: Path) -> TrainingSummary:
        self.extractor.fit([example.record for example in data.train], model_directory)
        examples = [example for example in data.train if example.labels]
        features_by_post = self.extractor.extract_features([example.record for example in examples])
        inputs = []
        labels = []
        for example, features in zip(examples, features_by_post, strict=True):
            for tag, tag_features in zip(example.record.hashtags, features, strict=True):
                label = example.labels["hashtags"].get(normalize_hashtag(tag))
                if label is not None:
                    inputs.append(tag_features)
                    labels.append(label)
        linear_model = _fit_logistic_regression(np.array(inputs), np.array(labels))
        save_array_groups(model_directory / WEIGHTS_FILE, linear=linear_model)
        return {}

    def load(self, model_directory: Path) -> None:
        self.linear_model = LinearModel(**load_array_group(model_directory / WEIGHTS_FILE, "linear"))
        self.extractor.load(model_directory)

    def predict(self, records: Sequence[Post]) -> list[HashtagPrediction]:
        predictions: list[HashtagPrediction] = []
        for post, features in zip(records, self.extractor.extract_features(records), strict=True):
            probabilities = self.linear_model.predict_probabilities(features)
            results = list(map(create_result, post.hashtags, probabilities, strict=True))
            predictions.append({"hashtags": results})
        return predictions


class ConstantBaseline(LogisticBaseline):
    """Predicts the fraction of matches in the training data."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context, EmptyFeatureExtractor())


class ZeroShotBaseline(LogisticBaseline):
    """The cosine similarity of the image and the hashtag. Training only calibrates it."""

    required_backbones = ("image_text",)

    def __init__(self, context: MethodContext) -> None:
        image_encoder = AutoContrastiveEncoder(context.backbones["image_text"], context.runtime)
        super().__init__(context, SimilarityFeatureExtractor(image_encoder))
        self._image_encoder = image_encoder

    @property
    def requires_float32(self) -> bool:
        return self._image_encoder.requires_float32


class RegressionBaseline(LogisticBaseline):
    """A logistic regression over ten features of the image, the text and the other hashtags."""

    required_backbones = ("image_text", "sentences")

    def __init__(self, context: MethodContext) -> None:
        image_encoder = ImageTextEncoder(context.backbones["image_text"], context.runtime)
        sentence_encoder = SentenceEncoder(context.backbones["sentences"], context.runtime)
        super().__init__(context, RegressionFeatureExtractor(image_encoder, sentence_encoder))


def _fit_logistic_regression(inputs: Array, labels: Array) -> LinearModel:
    """Fit on standardized `inputs`, and fold the standardization into the weights."""
    from sklearn.linear_model import LogisticRegression

    if not inputs.shape[1]:
        return LinearModel(np.zeros(0), logit([labels.mean()]))
    mean = inputs.mean(0)
    std = inputs.std(0) + STD_EPSILON
    classifier = LogisticRegression(max_iter=1000).fit((inputs - mean) / std, labels)
    weights = classifier.coef_[0] / std
    return LinearModel(weights, classifier.intercept_ - weights @ mean)
