"""The versions of the fusion model's input: which features it has, and how they are standardized."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from harness.tasks.hashtags import features, whitened_features
from harness.tasks.hashtags.embedding import EmbeddedPost
from harness.tasks.hashtags.sources import SOURCE_BITS
from harness.tasks.reference_embeddings import ReferenceEmbeddings
from harness.types import Array
from harness.utils.preemption import yield_control

type FeatureVersion = Literal[1, 2]

MAX_Z_SCORE = 5
STD_EPSILON = 1e-3


@dataclass(frozen=True)
class FeatureScaler:
    """Standardizes features. `mean` and `std` have shape (feature_count,)."""

    mean: Array
    std: Array

    @classmethod
    def fit(cls, values: Array, is_available: Array) -> Self:
        """Compute each feature's statistics over the samples in which it is available."""
        available_values = np.ma.array(values, mask=~is_available)
        return cls(available_values.mean(0).filled(0), available_values.std(0).filled(1) + STD_EPSILON)


class FeatureExtractor:
    """Turns embedded posts into the MLP's input.

    Attributes:
        names: The features, in the order of their columns.
    """

    def __init__(self, references: ReferenceEmbeddings, version: FeatureVersion) -> None:
        self.references = references
        self._whitened_features = whitened_features.WhitenedFeatures(references) if version > 1 else None
        groups = [*features.FEATURE_GROUPS.items()]
        if self._whitened_features:
            groups += whitened_features.FEATURE_GROUPS.items()
        self.names = tuple(name for _, names in groups for name in names)
        self._required_sources = np.array([mask for mask, names in groups for _ in names])

    def compute_features(self, post: EmbeddedPost) -> Array:
        """Return shape (tag_count, feature_count). A feature is zero if `post` lacks one of its sources."""
        yield_control()
        columns = features.compute_columns(post, self.references)
        if self._whitened_features:
            columns |= self._whitened_features.compute_columns(post)
        zeros = np.zeros(len(post.phrases))
        return np.array([columns.get(name, zeros) for name in self.names], np.float32).T

    def get_feature_mask(self, source_masks: Array) -> Array:
        """Return whether each feature is available, with shape (*source_masks.shape, feature_count)."""
        return np.asarray(source_masks[..., None] & self._required_sources == self._required_sources)

    def standardize_features(self, values: Array, source_masks: Array, scaler: FeatureScaler) -> Array:
        """Return z-scores, which are zero where a source is masked, followed by +1 or -1 per source.

        Args:
            values: Shape (..., feature_count).
            source_masks: Broadcasts against the leading dimensions of `values`.
        """
        z_scores = ((values - scaler.mean) / scaler.std).clip(-MAX_Z_SCORE, MAX_Z_SCORE)
        z_scores = z_scores * self.get_feature_mask(source_masks)
        has_source = source_masks[..., None] & np.array([*SOURCE_BITS.values()]) > 0
        indicators = np.broadcast_to(2.0 * has_source - 1, (*z_scores.shape[:-1], len(SOURCE_BITS)))
        return np.concatenate([z_scores, indicators], axis=-1, dtype=np.float32)
