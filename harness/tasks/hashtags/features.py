"""The fusion model's 34 basic features: how well a hashtag fits the image, the text and the other hashtags.

In feature names, `image_space` is the embedding space of the image-text encoder, and
`sentence_space` is that of the sentence encoder.
"""

from functools import lru_cache

import numpy as np
import regex
from scipy.special import softmax

from harness.modeling.word_segmentation import compute_rarity
from harness.tasks.hashtags.embedding import EmbeddedPost
from harness.tasks.hashtags.sources import IMAGE, OTHER_TAGS, TEXT
from harness.tasks.reference_embeddings import ReferenceEmbeddings, TopicType, compute_similarity_std
from harness.types import Array

type FeatureColumns = dict[str, Array]
"""By feature name, an array of shape (tag_count,)."""

# By the mask of the sources that they require. Trained weights depend on this order.
FEATURE_GROUPS = {
    0: (
        "tag_rarity",
        "tag_log_word_count",
        "tag_log_length",
        "tag_has_digit",
        "tag_image_similarity_mean",
        "tag_image_similarity_std",
        "image_space_brand_margin",
        "image_space_thing_margin",
        "image_space_topic_similarity",
        "sentence_space_brand_margin",
        "sentence_space_thing_margin",
        "sentence_space_topic_similarity",
    ),
    IMAGE: (
        "image_similarity",
        "image_z_score_over_images",
        "image_z_score_over_topics",
        "image_margin_over_topics",
        "image_margin_over_hard_negatives",
        "image_margin_over_brands",
        "image_topic_relatedness",
    ),
    TEXT: (
        "text_similarity",
        "text_z_score_over_texts",
        "text_z_score_over_topics",
        "text_ngram_overlap",
        "text_log_word_count",
    ),
    OTHER_TAGS: (
        "log_tag_count",
        "tag_relative_position",
        "other_tags_max_ngram_overlap",
        "other_tags_max_image_space_similarity",
        "other_tags_mean_image_space_similarity",
        "other_tags_max_sentence_space_similarity",
        "other_tags_mean_sentence_space_similarity",
    ),
    IMAGE | OTHER_TAGS: ("other_tags_mean_image_similarity", "image_margin_over_other_tags"),
    TEXT | OTHER_TAGS: ("other_tags_mean_text_similarity",),
}

# A reference topic with at least this cosine similarity to a hashtag is the hashtag itself.
SAME_TOPIC_SIMILARITY = 0.97
NEAREST_TOPIC_COUNT = 5
HARD_NEGATIVE_COUNT = 30
TOPIC_LOGIT_SCALE = 100
NGRAM_LENGTH = 4
# The training posts are tweets with few hashtags, so the count is clipped to prevent extrapolation.
MAX_TAG_COUNT = 10


def compute_columns(post: EmbeddedPost, references: ReferenceEmbeddings) -> FeatureColumns:
    """Return the features whose sources `post` has."""
    image_space = post.tag_image_embeddings @ references.topic_image_embeddings.T
    sentence_space = post.tag_sentence_embeddings @ references.topic_sentence_embeddings.T
    columns = _compute_tag_features(post, references, image_space, sentence_space)
    if post.image_embedding is not None:
        columns |= _compute_image_features(
            post, post.image_embedding, references, image_space, sentence_space
        )
    if post.text_embedding is not None:
        columns |= _compute_text_features(post, post.text_embedding, references)
    if post.source_mask & OTHER_TAGS:
        columns |= _compute_other_tag_features(post, image_space.mean(1), sentence_space.mean(1))
        columns |= _compute_interaction_features(post, columns)
    return columns


def compute_ngram_coverage(phrases: list[str], text: str) -> Array:
    """Return the fraction of each phrase's character n-grams that `text` contains."""
    text_ngrams = _extract_ngrams(text)
    return np.array([len(ngrams & text_ngrams) / len(ngrams) for ngrams in map(_get_tag_ngrams, phrases)])


def _compute_tag_features(
    post: EmbeddedPost, references: ReferenceEmbeddings, image_space: Array, sentence_space: Array
) -> FeatureColumns:
    """Describe the hashtag alone. An image can refute #nike or #pizza, but hardly #blessed.

    Args:
        image_space: Shape (tag_count, topic_count): each hashtag's similarity to the reference topics.
        sentence_space: The same, in the sentence encoder's space.
    """
    columns = {
        "tag_rarity": np.array([compute_rarity(phrase) for phrase in post.phrases]),
        "tag_log_word_count": np.log([len(phrase.split()) for phrase in post.phrases]),
        "tag_log_length": np.log([len(phrase) for phrase in post.phrases]),
        "tag_has_digit": np.array([any(map(str.isdigit, phrase)) for phrase in post.phrases]),
        "tag_image_similarity_mean": post.tag_image_embeddings @ references.image_mean,
        "tag_image_similarity_std": compute_similarity_std(
            post.tag_image_embeddings, references.image_covariance
        ),
    }
    for space_name, similarities in (("image_space", image_space), ("sentence_space", sentence_space)):
        other_topics = np.where(similarities < SAME_TOPIC_SIMILARITY, similarities, 0)
        brand, thing, word = (
            _average_nearest_topics(other_topics[:, references.topic_types == topic_type.value])
            for topic_type in (TopicType.BRAND, TopicType.THING, TopicType.WORD)
        )
        columns[f"{space_name}_brand_margin"] = brand - word
        columns[f"{space_name}_thing_margin"] = thing - word
        columns[f"{space_name}_topic_similarity"] = other_topics.mean(1)
    return columns


def _compute_image_features(
    post: EmbeddedPost,
    image_embedding: Array,
    references: ReferenceEmbeddings,
    image_space: Array,
    sentence_space: Array,
) -> FeatureColumns:
    """Compare each hashtag's similarity to the image with that of other images and other topics."""
    similarity = post.tag_image_embeddings @ image_embedding
    similarity_mean = post.tag_image_embeddings @ references.image_mean
    similarity_std = compute_similarity_std(post.tag_image_embeddings, references.image_covariance)
    topic_similarity = references.topic_image_embeddings @ image_embedding

    other_topics = np.where(image_space < SAME_TOPIC_SIMILARITY, image_space, -1)
    hard_negatives = np.argpartition(-other_topics, HARD_NEGATIVE_COUNT)[:, :HARD_NEGATIVE_COUNT]
    is_other_brand = (other_topics > -1) & (references.topic_types == TopicType.BRAND.value)
    brand_similarity = np.where(is_other_brand, topic_similarity, -1)
    # The image as a distribution over topics supports hashtags that are related to it but not depicted.
    topic_prior = references.topic_image_embeddings @ references.image_mean
    topic_distribution = softmax(TOPIC_LOGIT_SCALE * (topic_similarity - topic_prior))
    return {
        "image_similarity": similarity,
        "image_z_score_over_images": (similarity - similarity_mean) / similarity_std,
        "image_z_score_over_topics": (similarity - topic_similarity.mean()) / topic_similarity.std(),
        "image_margin_over_topics": similarity - topic_similarity.max(),
        "image_margin_over_hard_negatives": similarity - topic_similarity[hard_negatives].max(1),
        "image_margin_over_brands": similarity - brand_similarity.max(1),
        "image_topic_relatedness": sentence_space @ topic_distribution - sentence_space.mean(1),
    }


def _compute_text_features(
    post: EmbeddedPost, text_embedding: Array, references: ReferenceEmbeddings
) -> FeatureColumns:
    """Compare each hashtag's similarity to the text with that of other texts and other topics."""
    similarity = post.tag_sentence_embeddings @ text_embedding
    similarity_mean = post.tag_sentence_embeddings @ references.text_mean
    similarity_std = compute_similarity_std(post.tag_sentence_embeddings, references.text_covariance)
    topic_similarity = references.topic_sentence_embeddings @ text_embedding
    return {
        "text_similarity": similarity,
        "text_z_score_over_texts": (similarity - similarity_mean) / similarity_std,
        "text_z_score_over_topics": (similarity - topic_similarity.mean()) / topic_similarity.std(),
        "text_ngram_overlap": compute_ngram_coverage(post.phrases, post.text),
        "text_log_word_count": np.full(len(similarity), np.log1p(len(post.text.split()))),
    }


def _compute_other_tag_features(
    post: EmbeddedPost, image_space_means: Array, sentence_space_means: Array
) -> FeatureColumns:
    """Compare each hashtag with the post's other hashtags.

    Args:
        image_space_means: Shape (tag_count,): each hashtag's mean similarity to the reference topics.
        sentence_space_means: The same, in the sentence encoder's space.
    """
    max_ngram_overlap, _ = aggregate_other_tags(post, _compute_ngram_overlaps(post))
    columns = {
        "log_tag_count": np.full(len(post.phrases), np.log(min(post.own_tag_count, MAX_TAG_COUNT))),
        "tag_relative_position": post.slots / (post.own_tag_count - 1),
        "other_tags_max_ngram_overlap": max_ngram_overlap,
    }
    for space_name, embeddings, means in (
        ("image_space", post.tag_image_embeddings, image_space_means),
        ("sentence_space", post.tag_sentence_embeddings, sentence_space_means),
    ):
        centered_similarities = embeddings @ embeddings.T - (means + means[:, None]) / 2
        maximum, mean = aggregate_other_tags(post, centered_similarities * ~post.shares_script)
        columns[f"other_tags_max_{space_name}_similarity"] = maximum
        columns[f"other_tags_mean_{space_name}_similarity"] = mean
    return columns


def _compute_interaction_features(post: EmbeddedPost, columns: FeatureColumns) -> FeatureColumns:
    """Describe how well the post's other hashtags fit its image and text."""
    interactions = {}
    if "image_similarity" in columns:
        maximum, mean = aggregate_other_tags(post, columns["image_similarity"])
        interactions["other_tags_mean_image_similarity"] = mean
        interactions["image_margin_over_other_tags"] = columns["image_similarity"] - maximum
    if "text_similarity" in columns:
        _, mean = aggregate_other_tags(post, columns["text_similarity"])
        interactions["other_tags_mean_text_similarity"] = mean
    return interactions


def _average_nearest_topics(similarities: Array) -> Array:
    return np.asarray(np.sort(similarities)[:, -NEAREST_TOPIC_COUNT:].mean(1))


def aggregate_other_tags(post: EmbeddedPost, values: Array) -> tuple[Array, Array]:
    """Return, for each hashtag, the maximum and the mean over the other hashtags of `post`.

    Args:
        values: Shape (tag_count,), or for pairwise values (tag_count, own_tag_count or more).
    """
    pairwise_values = np.broadcast_to(values, (len(post.phrases), values.shape[-1]))
    other_values = np.take_along_axis(pairwise_values, post.other_tag_indices, axis=1)
    return other_values.max(1), other_values.mean(1)


def _compute_ngram_overlaps(post: EmbeddedPost) -> Array:
    """Return the overlap coefficients of character n-grams, of shape (tag_count, own_tag_count)."""
    ngram_sets = [_get_tag_ngrams(phrase) for phrase in post.phrases]
    own_sets = ngram_sets[: post.own_tag_count]
    return np.array(
        [[len(first & second) / min(len(first), len(second)) for second in own_sets] for first in ngram_sets]
    )


def _extract_ngrams(text: str) -> frozenset[str]:
    """Return the character n-grams of `text`, ignoring case, spaces and punctuation."""
    characters = regex.sub(r"\W", "", text.lower())
    ngram_count = max(1, len(characters) - NGRAM_LENGTH + 1)
    return frozenset(characters[start : start + NGRAM_LENGTH] for start in range(ngram_count))


@lru_cache(maxsize=256)
def _get_tag_ngrams(phrase: str) -> frozenset[str]:
    return _extract_ngrams(phrase)
