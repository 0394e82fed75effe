"""The features that version 2 adds to those of `features`. Most are similarities of whitened embeddings.

All short phrases are close to each other in an encoder's space, and those of one kind, such as names or
titles, are closer still. Whitening by the reference topics discounts the directions that they share.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import regex

from harness.modeling.vectors import l2_normalize
from harness.tasks.hashtags.embedding import EmbeddedPost
from harness.tasks.hashtags.features import FeatureColumns, aggregate_other_tags, compute_ngram_coverage
from harness.tasks.hashtags.sources import IMAGE, OTHER_TAGS, TEXT
from harness.tasks.reference_embeddings import ReferenceEmbeddings
from harness.types import Array

# By the mask of the sources that they require. Trained weights depend on this order.
FEATURE_GROUPS = {
    IMAGE: ("image_whitened_similarity",),
    TEXT: (
        "text_whitened_similarity",
        "text_word_coverage",
        "accounts_ngram_overlap",
    ),
    OTHER_TAGS: (
        "other_tags_max_whitened_image_space_similarity",
        "other_tags_mean_whitened_image_space_similarity",
        "other_tags_max_whitened_sentence_space_similarity",
        "other_tags_mean_whitened_sentence_space_similarity",
    ),
    IMAGE | OTHER_TAGS: (
        "other_tags_max_whitened_image_similarity",
        "other_tags_mean_whitened_image_similarity",
        "other_tags_max_supported_similarity",
    ),
}
# Each is added to a covariance's diagonal, as a multiple of its mean variance.
IMAGE_SPACE_SHRINKAGE = 3.0
SENTENCE_SPACE_SHRINKAGE = 1.0
WORD_PATTERN = regex.compile(r"\w+")


@dataclass(frozen=True)
class Whitener:
    """A linear map that decorrelates embeddings. `mean` has shape (dim,), and `matrix` (dim, dim)."""

    mean: Array
    matrix: Array

    @classmethod
    def fit(cls, embeddings: Array, shrinkage: float) -> Self:
        """Estimate the map from `embeddings`, of shape (sample_count, dim)."""
        covariance = np.cov(embeddings.T, dtype=np.float32)
        covariance += shrinkage * covariance.diagonal().mean() * np.eye(len(covariance), dtype=np.float32)
        return cls(embeddings.mean(0), np.linalg.inv(np.linalg.cholesky(covariance)).T)

    def transform(self, embeddings: Array, mean: Array | None = None) -> Array:
        """Return unit vectors. `mean` replaces the fitted mean, for embeddings of another modality."""
        return l2_normalize((embeddings - (self.mean if mean is None else mean)) @ self.matrix)


class WhitenedFeatures:
    """Computes the features of `FEATURE_GROUPS`."""

    def __init__(self, references: ReferenceEmbeddings) -> None:
        self.references = references
        self.image_space = Whitener.fit(references.topic_image_embeddings, IMAGE_SPACE_SHRINKAGE)
        self.sentence_space = Whitener.fit(references.topic_sentence_embeddings, SENTENCE_SPACE_SHRINKAGE)

    def compute_columns(self, post: EmbeddedPost) -> FeatureColumns:
        """Return the features whose sources `post` has."""
        image_space_tags = self.image_space.transform(post.tag_image_embeddings)
        sentence_space_tags = self.sentence_space.transform(post.tag_sentence_embeddings)
        columns = {}
        if post.image_embedding is not None:
            image = self.image_space.transform(post.image_embedding, self.references.image_mean)
            columns["image_whitened_similarity"] = image_space_tags @ image
        if post.text_embedding is not None:
            text = self.sentence_space.transform(post.text_embedding, self.references.text_mean)
            columns["text_whitened_similarity"] = sentence_space_tags @ text
            columns |= _compute_lexical_features(post)
        if post.source_mask & OTHER_TAGS:
            image_similarity = columns.get("image_whitened_similarity")
            columns |= _compare_other_tags(post, image_space_tags, sentence_space_tags, image_similarity)
        return columns


def _compute_lexical_features(post: EmbeddedPost) -> FeatureColumns:
    text_words = set(WORD_PATTERN.findall(post.text.lower()))
    word_coverage = [np.mean([word in text_words for word in phrase.split()]) for phrase in post.phrases]
    return {
        "text_word_coverage": np.array(word_coverage),
        "accounts_ngram_overlap": compute_ngram_coverage(post.phrases, post.accounts),
    }


def _compare_other_tags(
    post: EmbeddedPost, image_space_tags: Array, sentence_space_tags: Array, image_similarity: Array | None
) -> FeatureColumns:
    """Compare each hashtag with the others, and with those that the image supports.

    Args:
        image_space_tags: Shape (tag_count, image_dim), whitened. `sentence_space_tags` is its counterpart.
        image_similarity: Shape (tag_count,), or None if the post has no image.
    """
    columns = {}
    total_similarities = 0
    for space_name, tags in (("image_space", image_space_tags), ("sentence_space", sentence_space_tags)):
        similarities = tags @ tags.T * ~post.shares_script
        maximum, mean = aggregate_other_tags(post, similarities)
        columns[f"other_tags_max_whitened_{space_name}_similarity"] = maximum
        columns[f"other_tags_mean_whitened_{space_name}_similarity"] = mean
        total_similarities += similarities
    if image_similarity is not None:
        maximum, mean = aggregate_other_tags(post, image_similarity)
        columns["other_tags_max_whitened_image_similarity"] = maximum
        columns["other_tags_mean_whitened_image_similarity"] = mean
        maximum, _ = aggregate_other_tags(post, total_similarities * image_similarity.clip(0))
        columns["other_tags_max_supported_similarity"] = maximum
    return columns
