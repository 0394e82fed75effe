"""Reference topics and embedding statistics, against which raw cosine similarities are normalized."""

from dataclasses import dataclass, fields
from enum import IntEnum
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.text_encoders import SentenceEncoder
from harness.modeling.word_segmentation import get_word_frequencies
from harness.tasks.topics import TOPICS
from harness.types import Array

NAMED_TOPICS = TOPICS["brands"] + TOPICS["things"]
# The common words are a sample of English by frequency rank, which starts after the function words.
COMMON_WORD_RANKS = range(200, 3000, 4)
MAX_COMMON_WORDS = 500
MIN_VARIANCE = 1e-5


class TopicType(IntEnum):
    """The category of a reference topic. The values are stored in model weights."""

    BRAND = 0
    THING = 1
    WORD = 2


@dataclass(frozen=True)
class ReferenceEmbeddings:
    """Embeddings of the reference topics, and statistics of the training posts' embeddings.

    Only the mean and covariance of the posts are stored, so the weights contain no individual post.

    Attributes:
        topic_types: Shape (topic_count,), of `TopicType` values.
        topic_image_embeddings: Shape (topic_count, image_dim), from the image-text encoder.
        topic_sentence_embeddings: Shape (topic_count, sentence_dim), from the sentence encoder.
        image_mean: Shape (image_dim,).
        image_covariance: Shape (image_dim, image_dim).
        text_mean: Shape (sentence_dim,), over the captions without their hashtags.
        text_covariance: Shape (sentence_dim, sentence_dim).
    """

    topic_types: Array
    topic_image_embeddings: Array
    topic_sentence_embeddings: Array
    image_mean: Array
    image_covariance: Array
    text_mean: Array
    text_covariance: Array

    def astype(self, dtype: DTypeLike) -> Self:
        """Return a copy with every array cast to `dtype`."""
        return type(self)(*(getattr(self, field.name).astype(dtype) for field in fields(self)))


def compute_reference_embeddings(
    image_encoder: ImageTextEncoder,
    sentence_encoder: SentenceEncoder,
    image_embeddings: Array,
    text_embeddings: Array,
) -> ReferenceEmbeddings:
    """Encode the reference topics, and summarize the embeddings of the training posts.

    Args:
        image_embeddings: Shape (image_count, image_dim).
        text_embeddings: Shape (text_count, sentence_dim).
    """
    common_words = _sample_common_words(excluded_words=NAMED_TOPICS)
    topics = NAMED_TOPICS + common_words
    references = ReferenceEmbeddings(
        topic_types=np.repeat(
            [TopicType.BRAND, TopicType.THING, TopicType.WORD],
            [len(TOPICS["brands"]), len(TOPICS["things"]), len(common_words)],
        ),
        topic_image_embeddings=image_encoder.encode_texts(topics),
        topic_sentence_embeddings=sentence_encoder.encode_texts(topics),
        image_mean=image_embeddings.mean(0),
        image_covariance=np.cov(image_embeddings.T),
        text_mean=text_embeddings.mean(0),
        text_covariance=np.cov(text_embeddings.T),
    )
    # The arrays are stored as float16, so training must use the same rounded values as inference.
    return references.astype(np.float16).astype(np.float32)


def compute_similarity_std(vectors: Array, covariance: Array) -> Array:
    """Return the standard deviation of each vector's dot product with a distribution of embeddings.

    Args:
        vectors: Shape (vector_count, dim).
        covariance: Shape (dim, dim), of the distribution.
    """
    variances = ((vectors @ covariance) * vectors).sum(1)
    return np.asarray(np.sqrt(variances.clip(MIN_VARIANCE)))


def _sample_common_words(excluded_words: list[str]) -> list[str]:
    ranks = COMMON_WORD_RANKS
    candidates = islice(get_word_frequencies("en"), ranks.start, ranks.stop, ranks.step)
    return [word for word in candidates if word.isalpha() and word not in excluded_words][:MAX_COMMON_WORDS]
