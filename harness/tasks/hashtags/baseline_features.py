"""The feature extractors of the hashtag baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from harness.inputs.hashtags import strip_hashtags
from harness.inputs.records import Post
from harness.modeling.contrastive import ContrastiveEncoder
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.text_encoders import SentenceEncoder
from harness.tasks.reference_embeddings import compute_similarity_std
from harness.types import Array
from harness.utils.arrays import load_array_group, save_array_groups

MOMENTS_FILE = "moments.safetensors"
# This is always encoded, which gives the embedding size even if a batch has no hashtags or images.
PLACEHOLDER_TAG = "photo"


class FeatureExtractor(Protocol):
    """Computes features of each hashtag of a post. By default it has no state to fit or load."""

    def fit(self, posts: Sequence[Post], model_directory: Path) -> None:
        """Estimate any statistics from `posts`, and write them into `model_directory`."""
        return

    def load(self, model_directory: Path) -> None:
        """Read what `fit` wrote."""
        return

    def extract_features(self, posts: Sequence[Post]) -> list[Array]:
        """Return an array of shape (tag_count, feature_count) for each post."""


class EmptyFeatureExtractor(FeatureExtractor):
    """Returns no features, which leaves a model only its bias."""

    def extract_features(self, posts: Sequence[Post]) -> list[Array]:
        return [np.zeros((len(post.hashtags), 0)) for post in posts]


class SimilarityFeatureExtractor(FeatureExtractor):
    """Returns the cosine similarity of the image and the unsegmented hashtag."""

    def __init__(self, image_encoder: ContrastiveEncoder) -> None:
        self.image_encoder = image_encoder

    def extract_features(self, posts: Sequence[Post]) -> list[Array]:
        image_embeddings, tag_embeddings = _embed_images_and_tags(posts, self.image_encoder)
        return [
            np.array([tag_embeddings[tag] @ image_embedding for tag in post.hashtags]).reshape(-1, 1)
            for post, image_embedding in zip(posts, image_embeddings, strict=True)
        ]


@dataclass(frozen=True)
class EmbeddingMoments:
    """The means, shape (dim,), and covariances, shape (dim, dim), of the training images and hashtags."""

    image_mean: Array
    image_covariance: Array
    tag_mean: Array
    tag_covariance: Array


class RegressionFeatures(NamedTuple):
    """The features of one hashtag. Trained weights depend on this order."""

    image_similarity: float
    image_z_score_over_images: float
    image_z_score_over_tags: float
    other_tags_mean_image_similarity: float
    log_tag_count: float
    tag_relative_position: float
    tag_log_length: float
    text_log_word_count: float
    text_similarity: float
    other_tags_max_similarity: float


@dataclass(frozen=True)
class _BatchEmbeddings:
    """The text embeddings of a batch.

    Attributes:
        tags: By hashtag, its embedding from the image-text encoder.
        tag_stds: By hashtag, the standard deviation of its similarity to the training images.
        sentences: By lowercase hashtag or caption text, its embedding from the sentence encoder.
    """

    tags: dict[str, Array]
    tag_stds: dict[str, float]
    sentences: dict[str, Array]


class RegressionFeatureExtractor(FeatureExtractor):
    """Returns `RegressionFeatures`."""

    def __init__(self, image_encoder: ImageTextEncoder, sentence_encoder: SentenceEncoder) -> None:
        self.image_encoder = image_encoder
        self.sentence_encoder = sentence_encoder

    def fit(self, posts: Sequence[Post], model_directory: Path) -> None:
        image_embeddings, embeddings_by_tag = _embed_images_and_tags(posts, self.image_encoder)
        tag_embeddings = np.array(list(embeddings_by_tag.values()))
        moments = EmbeddingMoments(
            image_mean=image_embeddings.mean(0).astype(np.float16),
            image_covariance=np.cov(image_embeddings.T).astype(np.float16),
            tag_mean=tag_embeddings.mean(0).astype(np.float16),
            tag_covariance=np.cov(tag_embeddings.T).astype(np.float16),
        )
        save_array_groups(model_directory / MOMENTS_FILE, moments=moments)
        self.load(model_directory)  # Training must use the same rounded values as inference.

    def load(self, model_directory: Path) -> None:
        arrays = load_array_group(model_directory / MOMENTS_FILE, "moments")
        self.moments = EmbeddingMoments(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def extract_features(self, posts: Sequence[Post]) -> list[Array]:
        image_embeddings, tag_embeddings = _embed_images_and_tags(posts, self.image_encoder)
        sentences = [*map(str.lower, tag_embeddings), *(strip_hashtags(post.text) for post in posts)]
        tag_stds = compute_similarity_std(np.array([*tag_embeddings.values()]), self.moments.image_covariance)
        batch = _BatchEmbeddings(
            tags=tag_embeddings,
            tag_stds=dict(zip(tag_embeddings, tag_stds, strict=True)),
            sentences=dict(zip(sentences, self.sentence_encoder.encode_texts(sentences), strict=True)),
        )
        image_stds = compute_similarity_std(image_embeddings, self.moments.tag_covariance)
        return [
            self._extract_post_features(post, image_embedding, image_std, batch)
            for post, image_embedding, image_std in zip(posts, image_embeddings, image_stds, strict=True)
        ]

    def _extract_post_features(
        self, post: Post, image_embedding: Array, image_std: float, batch: _BatchEmbeddings
    ) -> Array:
        text = strip_hashtags(post.text)
        image_similarities = {tag: batch.tags[tag] @ image_embedding for tag in post.hashtags}
        mean_over_tags = image_embedding @ self.moments.tag_mean
        rows = []
        for tag_index, tag in enumerate(post.hashtags):
            similarity = image_similarities[tag]
            mean_over_images = batch.tags[tag] @ self.moments.image_mean
            sentence_embedding = batch.sentences[tag.lower()]
            other_tags = [other_tag for other_tag in post.hashtags if other_tag != tag]
            other_image_similarities = [image_similarities[other_tag] for other_tag in other_tags]
            other_tag_similarities = [
                sentence_embedding @ batch.sentences[other_tag.lower()] for other_tag in other_tags
            ]
            rows.append(
                RegressionFeatures(
                    image_similarity=float(similarity),
                    image_z_score_over_images=float((similarity - mean_over_images) / batch.tag_stds[tag]),
                    image_z_score_over_tags=float((similarity - mean_over_tags) / image_std),
                    other_tags_mean_image_similarity=float(np.mean(other_image_similarities or [similarity])),
                    log_tag_count=np.log(len(post.hashtags)),
                    tag_relative_position=tag_index / len(post.hashtags),
                    tag_log_length=np.log(len(tag)),
                    text_log_word_count=np.log1p(len(text.split())),
                    text_similarity=float(sentence_embedding @ batch.sentences[text]) if text else 0,
                    other_tags_max_similarity=max(map(float, other_tag_similarities), default=0),
                )
            )
        return np.array(rows).reshape(-1, len(RegressionFeatures._fields))


def _embed_images_and_tags(
    posts: Sequence[Post], image_encoder: ContrastiveEncoder
) -> tuple[Array, dict[str, Array]]:
    """Return each post's image embedding, zero if it has no image, and the embedding of each hashtag."""
    tags = [PLACEHOLDER_TAG, *dict.fromkeys(tag for post in posts for tag in post.hashtags)]
    tag_embeddings = dict(zip(tags, image_encoder.encode_texts(tags), strict=True))
    zero_embedding = 0 * tag_embeddings[PLACEHOLDER_TAG]
    encoded_images = iter(image_encoder.encode_images([post.image for post in posts if post.image]))
    image_embeddings = np.array([next(encoded_images) if post.image else zero_embedding for post in posts])
    return image_embeddings, tag_embeddings
