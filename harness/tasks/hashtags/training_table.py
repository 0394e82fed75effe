"""The features, labels and loss weights on which the fusion model is trained."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.tasks.hashtags.augmentation import LabelledPost, SampleGenerator, SampleType
from harness.tasks.hashtags.feature_extractor import FeatureExtractor
from harness.types import Array

# By `SampleType`, relative to a match. Most real hashtags match, so synthetic negatives weigh little.
TYPE_WEIGHTS = {
    SampleType.MATCH: 1.0,
    SampleType.MISMATCH: 1.0,
    SampleType.SWAP: 0.06,
    SampleType.NEAR_MISS: 0.03,
    SampleType.TOPIC: 0.03,
}
DEGRADED_WEIGHT = 0.25


@dataclass(frozen=True)
class TrainingTable:
    """Unscaled training samples. Each array has one row per sample.

    Attributes:
        sources: The name of each sample's dataset.
    """

    features: Array
    source_masks: Array
    sample_types: Array
    is_degraded: Array
    sources: Array

    @classmethod
    def build(
        cls, labelled_posts: Iterable[LabelledPost], generator: SampleGenerator, extractor: FeatureExtractor
    ) -> Self:
        """Compute the features of every sample that `generator` derives from `labelled_posts`."""
        rows = []
        for item in labelled_posts:
            for post, samples in generator.generate_samples(item):
                features = extractor.compute_features(post)
                for tag_index, sample_type, source_mask, is_degraded in samples:
                    rows.append((features[tag_index], source_mask, sample_type, is_degraded, item.source))
        return cls(*map(np.array, zip(*rows, strict=True)))

    @property
    def labels(self) -> Array:
        """1 for a match and 0 for a mismatch."""
        return np.asarray(self.sample_types == SampleType.MATCH, int)

    def compute_weights(self, dataset_weights: Mapping[str, float]) -> Array:
        """Return the loss weights. A dataset that `dataset_weights` lacks has the weight 1."""
        weights = np.array([TYPE_WEIGHTS[sample_type] for sample_type in SampleType])[self.sample_types]
        for name, dataset_weight in dataset_weights.items():
            weights[self.sources == name] *= dataset_weight
        return np.where(self.is_degraded, DEGRADED_WEIGHT * weights, weights)
