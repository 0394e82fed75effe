"""Suggest hashtags for a post, among those that several accounts use."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from harness.inputs import limits
from harness.inputs.records import Post
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.text_encoders import SentenceEncoder
from harness.modeling.vectors import l2_normalize
from harness.modeling.word_segmentation import segment_words
from harness.tasks.audience.names import NameClassifier
from harness.tasks.audience.schema import AudienceLabels, SuggestionPrediction
from harness.tasks.audience.text import get_plain_text, tokenize_words
from harness.tasks.base import Method, MethodConfig, MethodContext, TrainingData
from harness.tasks.protocols import ReferenceProvider
from harness.tasks.reference_embeddings import ReferenceEmbeddings, TopicType
from harness.training.config import TrainingSummary
from harness.types import Array

COUNTS_FILE = "hashtags.json"
MIN_ACCOUNTS_PER_HASHTAG = 3
MAX_CANDIDATES = 600
MAX_SUGGESTIONS = 5


def count_hashtag_accounts(account_hashtags: Iterable[tuple[str, Iterable[str]]]) -> Counter[str]:
    """Return the number of distinct accounts that use each hashtag, given an (account, hashtags) per post."""
    hashtags_by_account: dict[str, set[str]] = defaultdict(set)
    for account, hashtags in account_hashtags:
        hashtags_by_account[account].update(hashtags)
    return Counter(hashtag for hashtags in hashtags_by_account.values() for hashtag in sorted(hashtags))


def select_candidates(account_counts: Counter[str]) -> dict[str, int]:
    """Return the counts of the most used hashtags that have at least `MIN_ACCOUNTS_PER_HASHTAG` accounts."""
    return {
        hashtag: count
        for hashtag, count in account_counts.most_common(MAX_CANDIDATES)
        if count >= MIN_ACCOUNTS_PER_HASHTAG and len(hashtag) <= limits.MAX_HASHTAG_CHARACTERS
    }


class FrequentHashtagSuggester(Method[Post, SuggestionPrediction, AudienceLabels]):
    """Suggests the hashtags that most training accounts use, whatever the post."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.account_counts: dict[str, int] = {}

    def fit(self, data: TrainingData[Post, AudienceLabels], model_directory: Path) -> TrainingSummary:
        account_counts = count_hashtag_accounts(
            (example.group, example.labels.get("suggested_hashtags", ()))
            for example in data.train + data.validation
        )
        (model_directory / COUNTS_FILE).write_text(json.dumps(select_candidates(account_counts)))
        return {}

    def load(self, model_directory: Path) -> None:
        counts_path = model_directory / COUNTS_FILE
        if counts_path.exists():  # The built-in cards have none: `eval` and an audience supply the counts.
            self.account_counts = json.loads(counts_path.read_bytes())

    def predict(self, records: Sequence[Post]) -> list[SuggestionPrediction]:
        suggestions = self.suggest_hashtags(records, self.account_counts)
        return [{"suggested_hashtags": hashtags} for hashtags in suggestions]

    def suggest_hashtags(self, posts: Sequence[Post], frequencies: Mapping[str, float]) -> list[list[str]]:
        """Return up to `MAX_SUGGESTIONS` keys of `frequencies` for each post, best first.

        Args:
            posts: Each has an image, a caption or both.
            frequencies: How much each candidate hashtag is used, as a positive number on any scale.
        """
        if not frequencies:
            return [[] for _ in posts]
        hashtags = list(frequencies)
        scores = self._score_hashtags(posts, hashtags) + np.log(list(frequencies.values()))
        rankings = np.argsort(-scores, kind="stable")[:, :MAX_SUGGESTIONS]
        return [
            [hashtags[index] for index in ranking if np.isfinite(post_scores[index])]
            for ranking, post_scores in zip(rankings, scores, strict=True)
        ]

    def _score_hashtags(self, posts: Sequence[Post], hashtags: Sequence[str]) -> Array:
        """Return log likelihoods of shape (post_count, hashtag_count). -inf excludes a hashtag."""
        return np.zeros((len(posts), len(hashtags)))


class EmbeddingSuggesterConfig(MethodConfig):
    """The settings of `EmbeddingHashtagSuggester`.

    Attributes:
        image_scale: Converts an image's cosine similarity to a logit. `text_scale` does so for a caption.
        min_image_support: The lowest log-odds, against all the reference things together, at which an image
            supports a hashtag. `min_text_support` is the same for a caption.
        min_fallback_support: If an image supports no hashtag, its best one is suggested from this support.
        min_name_support: The support at which an image is evidence for an organization or an event.
        mention_support: The support of a hashtag whose words are in the caption.
        max_name_probability: Above it, a hashtag is a name.
        min_visible_name_probability: Below it, a name is suggested only if the caption has it.
    """

    image_scale: float = 80.0
    text_scale: float = 20.0
    min_image_support: float = -3.0
    min_fallback_support: float = -5.5
    min_name_support: float = 1.0
    min_text_support: float = -3.0
    mention_support: float = 0.0
    max_name_probability: float = 0.3
    min_visible_name_probability: float = 0.6


class EmbeddingHashtagSuggester(FrequentHashtagSuggester):
    """Ranks the hashtags that a post supports by Bayes' rule, with their frequencies as the prior.

    A hashtag's similarity to the post is compared with that of a few hundred everyday things from the part
    `hashtags`, so that the nearest candidate is not suggested when another thing describes the post better.
    """

    required_backbones = ("image_text", "sentences")

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = EmbeddingSuggesterConfig(**context.settings)
        self.image_encoder = ImageTextEncoder(context.backbones["image_text"], context.runtime)
        self.sentence_encoder = SentenceEncoder(context.backbones["sentences"], context.runtime)
        self.name_classifier = NameClassifier(self.sentence_encoder)

    @cached_property
    def _references(self) -> ReferenceEmbeddings:
        return self.context.get_part("hashtags", ReferenceProvider).references

    def _score_hashtags(self, posts: Sequence[Post], hashtags: Sequence[str]) -> Array:
        phrases = [segment_words(hashtag) for hashtag in hashtags]
        probabilities = self.name_classifier.predict_probabilities(phrases)
        is_generic = probabilities.name <= self.config.max_name_probability
        is_visible_name = ~is_generic & (
            probabilities.visible_name >= self.config.min_visible_name_probability
        )
        texts = [get_plain_text(post) for post in posts]
        image_support = self._compute_image_support(posts, phrases, is_generic | is_visible_name)
        text_support = self._compute_text_support(texts, phrases, is_generic)
        min_image_support = np.where(is_generic, self.config.min_image_support, self.config.min_name_support)
        scores = np.maximum(
            _apply_threshold(image_support, min_image_support),
            _apply_threshold(text_support, self.config.min_text_support),
        )
        generic_support = np.where(is_generic, image_support, -np.inf)
        fallback_threshold = generic_support.max(1, keepdims=True).clip(self.config.min_fallback_support)
        is_unsupported = np.isneginf(scores).all(1, keepdims=True)
        scores = np.where(is_unsupported, _apply_threshold(generic_support, fallback_threshold), scores)
        word_sequences = [f" {' '.join(tokenize_words(text))} " for text in texts]
        is_mentioned = [[f" {phrase} " in sequence for phrase in phrases] for sequence in word_sequences]
        return np.where(is_mentioned, scores.clip(self.config.mention_support), scores)

    def _compute_image_support(self, posts: Sequence[Post], phrases: list[str], is_eligible: Array) -> Array:
        """Return shape (post_count, phrase_count), with -inf for a missing image or an ineligible phrase."""
        support = np.full((len(posts), len(phrases)), -np.inf)
        images = [post.image for post in posts if post.image]
        if images and is_eligible.any():
            references = self._references
            embeddings = self.image_encoder.encode_images(images) - references.image_mean
            support[np.ix_([post.image is not None for post in posts], is_eligible)] = _compute_support(
                self.config.image_scale * embeddings,
                self.image_encoder.encode_texts(list(compress(phrases, is_eligible))),
                references.topic_image_embeddings[references.topic_types == TopicType.THING],
            )
        return support

    def _compute_text_support(self, texts: Sequence[str], phrases: list[str], is_eligible: Array) -> Array:
        support = np.full((len(texts), len(phrases)), -np.inf)
        if any(texts) and is_eligible.any():
            references = self._references
            embeddings = self.sentence_encoder.encode_texts([text for text in texts if text])
            support[np.ix_([bool(text) for text in texts], is_eligible)] = _compute_support(
                self.config.text_scale * l2_normalize(embeddings - references.text_mean),
                self.sentence_encoder.encode_texts(list(compress(phrases, is_eligible))),
                references.topic_sentence_embeddings[references.topic_types == TopicType.THING],
            )
        return support


def _compute_support(post_vectors: Array, hashtag_embeddings: Array, reference_embeddings: Array) -> Array:
    """Return each hashtag's log-odds against all the references together."""
    log_normalizers = logsumexp(post_vectors @ reference_embeddings.T, axis=1, keepdims=True)
    return np.asarray(post_vectors @ hashtag_embeddings.T - log_normalizers)


def _apply_threshold(support: Array, min_support: Array | float) -> Array:
    return np.where(support >= min_support, support, -np.inf)
