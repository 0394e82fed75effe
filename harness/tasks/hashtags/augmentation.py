"""Expand labelled hashtags into weighted training samples, by negative sampling and source dropout."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from harness.modeling.vectors import l2_normalize
from harness.tasks.hashtags.embedding import EmbeddedPost
from harness.tasks.hashtags.features import compute_ngram_coverage
from harness.tasks.hashtags.sources import ALL_SOURCES, IMAGE, TEXT
from harness.tasks.reference_embeddings import NAMED_TOPICS, ReferenceEmbeddings
from harness.types import Array

SWAPS_PER_MATCH = 3
NEAR_MISS_CANDIDATES = 20
# A substitute that shares more of its character n-grams with the post may fit it, so it is not a negative.
MAX_SUBSTITUTE_OVERLAP = 0.5
SOURCE_DROPOUT_COUNT = 2


class SampleType(IntEnum):
    """The origin of a sample's hashtag. Every type but `MATCH` is a negative."""

    MATCH = 0
    MISMATCH = 1
    SWAP = 2
    """A matching hashtag of another post in the same dataset."""
    NEAR_MISS = 3
    """As `SWAP`, but similar to the hashtag that it replaces, as one team's name is to another's."""
    TOPIC = 4
    """A reference brand or thing."""


class EmbeddedTag(NamedTuple):
    """One row of the per-hashtag fields of an `EmbeddedPost`."""

    phrase: str
    image_embedding: Array
    sentence_embedding: Array


@dataclass(frozen=True)
class LabelledPost:
    """An embedded training post of the dataset `source`.

    Attributes:
        labels: 1 or 0, by the index of a hashtag in `post.phrases`.
        has_caption: False for a photo that a dataset pairs with a hashtag. Such pairs include their own
            negatives, and their labels say nothing about a post without an image.
    """

    post: EmbeddedPost
    labels: dict[int, int]
    source: str
    has_caption: bool

    def list_matching_tags(self) -> list[EmbeddedTag]:
        """Return the hashtags that are labelled a match."""
        return [_get_tag(self.post, index) for index, label in self.labels.items() if label]


class TrainingSample(NamedTuple):
    """One hashtag of a post, with the sources of evidence that the model may use."""

    tag_index: int
    sample_type: SampleType
    source_mask: int
    is_degraded: bool
    """Whether this is a copy of another sample, with sources dropped or an unrelated caption."""


class SampleGenerator:
    """Draws negative hashtags and unrelated captions from `labelled_posts`, deterministically."""

    def __init__(self, labelled_posts: Sequence[LabelledPost], topics: list[EmbeddedTag]) -> None:
        self._rng = random.Random(0)
        self._topics = topics
        self._captioned_posts = [item.post for item in labelled_posts if item.post.text]
        posts_by_source = defaultdict(list)
        for item in labelled_posts:
            posts_by_source[item.source].append(item)
        self._pools = {source: _TagPool(items) for source, items in posts_by_source.items()}

    def generate_samples(self, item: LabelledPost) -> Iterator[tuple[EmbeddedPost, list[TrainingSample]]]:
        """Yield variants of `item.post`, each with its samples."""
        types = {
            index: SampleType.MATCH if label else SampleType.MISMATCH for index, label in item.labels.items()
        }
        if item.has_caption:
            post, substitute_types = self._add_substitutes(item)
            types |= enumerate(substitute_types, post.own_tag_count)
            yield post, [*_create_samples(types, post.source_mask), *self._drop_sources(post, types)]
            return
        yield item.post, _create_samples(types, item.post.source_mask)
        if self._captioned_posts:  # An unrelated caption must not override a decisive image.
            donor = self._rng.choice(self._captioned_posts)
            post = replace(item.post, text=donor.text, text_embedding=donor.text_embedding)
            yield post, _create_samples(types, item.post.source_mask | TEXT, is_degraded=True)

    def _add_substitutes(self, item: LabelledPost) -> tuple[EmbeddedPost, list[SampleType]]:
        post = item.post
        pool = self._pools[item.source]
        content = " ".join([*post.phrases, post.text])
        substitutes = []
        for slot in (index for index, label in item.labels.items() if label):
            candidates = [(SampleType.SWAP, pool.tags)] * SWAPS_PER_MATCH
            candidates.append((SampleType.NEAR_MISS, pool.find_near_misses(post.phrases[slot])))
            if post.source_mask & IMAGE:
                candidates.append((SampleType.TOPIC, self._topics))
            for sample_type, tags in candidates:
                tag = self._rng.choice(tags) if tags else None
                if tag and compute_ngram_coverage([tag.phrase], content)[0] <= MAX_SUBSTITUTE_OVERLAP:
                    substitutes.append((slot, sample_type, tag))
        tags = [_get_tag(post, index) for index in range(len(post.phrases))]
        phrases, image_embeddings, sentence_embeddings = zip(
            *tags, *(tag for _, _, tag in substitutes), strict=True
        )
        extended_post = replace(
            post,
            phrases=list(phrases),
            tag_image_embeddings=np.array(image_embeddings),
            tag_sentence_embeddings=np.array(sentence_embeddings),
            substitute_slots=tuple(slot for slot, _, _ in substitutes),
        )
        return extended_post, [sample_type for _, sample_type, _ in substitutes]

    def _drop_sources(self, post: EmbeddedPost, types: dict[int, SampleType]) -> Iterator[TrainingSample]:
        """Repeat the samples with subsets of the sources, for posts that lack them and for attribution."""
        subsets = [mask for mask in range(ALL_SOURCES) if mask & post.source_mask == mask != post.source_mask]
        for source_mask in self._rng.sample(subsets, min(SOURCE_DROPOUT_COUNT, len(subsets))):
            for sample in _create_samples(types, source_mask, is_degraded=True):
                # Topics occur only as negatives. Without an image, the model would learn to reject #cat.
                if source_mask & IMAGE or sample.sample_type != SampleType.TOPIC:
                    yield sample


class _TagPool:
    """The matching hashtags of one dataset, in `tags` once per use."""

    def __init__(self, labelled_posts: Sequence[LabelledPost]) -> None:
        self.tags = [tag for item in labelled_posts for tag in item.list_matching_tags()]
        self._distinct_tags = list({tag.phrase: tag for tag in self.tags}.values())
        self._indices = {tag.phrase: index for index, tag in enumerate(self._distinct_tags)}
        self._cooccurring_phrases: dict[str, set[str]] = defaultdict(set)
        for item in labelled_posts:
            for phrase in item.post.phrases:
                self._cooccurring_phrases[phrase].update(item.post.phrases)
        self._near_misses: dict[str, list[EmbeddedTag]] = {}
        if self.tags:
            embeddings = np.array([tag.image_embedding for tag in self._distinct_tags])
            self._embeddings = l2_normalize(embeddings - embeddings.mean(0))

    def find_near_misses(self, phrase: str) -> list[EmbeddedTag]:
        """Return the hashtags most similar to `phrase`, except those that a post uses together with it."""
        if phrase not in self._near_misses:
            similarities = self._embeddings @ self._embeddings[self._indices[phrase]]
            neighbors = (
                self._distinct_tags[index] for index in np.argsort(-similarities)[:NEAR_MISS_CANDIDATES]
            )
            self._near_misses[phrase] = [
                tag for tag in neighbors if tag.phrase not in self._cooccurring_phrases[phrase]
            ]
        return self._near_misses[phrase]


def list_topic_tags(references: ReferenceEmbeddings) -> list[EmbeddedTag]:
    """Return the reference brands and things, which come first in `references`, as hashtags."""
    topics = zip(
        NAMED_TOPICS, references.topic_image_embeddings, references.topic_sentence_embeddings, strict=False
    )
    return [EmbeddedTag(*topic) for topic in topics]


def _get_tag(post: EmbeddedPost, index: int) -> EmbeddedTag:
    return EmbeddedTag(
        post.phrases[index], post.tag_image_embeddings[index], post.tag_sentence_embeddings[index]
    )


def _create_samples(
    types: dict[int, SampleType], source_mask: int, *, is_degraded: bool = False
) -> list[TrainingSample]:
    return [
        TrainingSample(index, sample_type, source_mask, is_degraded) for index, sample_type in types.items()
    ]
