"""Detect hashtags that name a place, a person, an event or an organization, and so need stronger evidence."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from harness.modeling.text_encoders import SentenceEncoder
from harness.modeling.word_segmentation import compute_rarity
from harness.runtime.tokenization import load_tokenizer
from harness.tasks.linear_model import LinearModel
from harness.types import Array

EXAMPLES_PATH = Path(__file__).with_name("name_examples.yaml")
# A place is often mistaken for one that looks alike, and only a gallery may identify a person.
VISIBLE_NAME_GROUPS = ("organizations", "events")
INVERSE_REGULARIZATION = 10
# A token's negative log probability is about the log of its frequency rank plus this (Zipf's law).
TOKEN_COST_OFFSET = 2.5
CAPITALIZATION_SCALE = 4


class NameProbabilities(NamedTuple):
    """Each has shape (phrase_count,).

    Attributes:
        name: The probability that the phrase is a name.
        visible_name: If it is, the probability that a photo can show it, by a logo, a kit or a sign.
    """

    name: Array
    visible_name: Array


class NameClassifier:
    """Logistic regressions on a phrase's sentence embedding, its rarity and its usual capitalization.

    They are fitted on first use, to the few hundred examples in `EXAMPLES_PATH`, which keep their own labels.
    Their names include advertising disclosures and personal attributes, which a photo cannot verify.
    """

    def __init__(self, sentence_encoder: SentenceEncoder) -> None:
        self.sentence_encoder = sentence_encoder

    def predict_probabilities(self, phrases: Sequence[str]) -> NameProbabilities:
        """Classify each phrase, which is a hashtag segmented into lowercase words."""
        features = self._compute_features(phrases)
        columns = []
        for labels, linear_model in self._classifiers:
            # The segmentation of a hashtag may differ from the spacing of its example.
            known_labels = {phrase.replace(" ", ""): label for phrase, label in labels.items()}
            probabilities = zip(phrases, linear_model.predict_probabilities(features), strict=True)
            column = [known_labels.get(phrase.replace(" ", ""), value) for phrase, value in probabilities]
            columns.append(np.array(column, float))
        return NameProbabilities(*columns)

    @cached_property
    def _classifiers(self) -> list[tuple[dict[str, bool], LinearModel]]:
        """The training labels and the regression of each field of `NameProbabilities`."""
        from sklearn.linear_model import LogisticRegression

        name_groups = _load_examples()
        features = dict(zip(name_groups, self._compute_features(list(name_groups)), strict=True))
        classifiers = []
        for labels in (
            {phrase: group is not None for phrase, group in name_groups.items()},
            {phrase: group in VISIBLE_NAME_GROUPS for phrase, group in name_groups.items() if group},
        ):
            regression = LogisticRegression(C=INVERSE_REGULARIZATION, max_iter=1000)
            regression.fit([features[phrase] for phrase in labels], list(labels.values()))
            classifiers.append((labels, LinearModel(regression.coef_[0], regression.intercept_)))
        return classifiers

    def _compute_features(self, phrases: Sequence[str]) -> Array:
        lexical_features = [
            (compute_rarity(phrase), max(map(self._score_capitalization, phrase.split())))
            for phrase in phrases
        ]
        return np.hstack([self.sentence_encoder.encode_texts(phrases), lexical_features])

    def _score_capitalization(self, word: str) -> float:
        """Return a value in [-1, 1] that is positive if `word` is usually capitalized, as "Kenya" is."""
        log_ratio = self._estimate_word_cost(word) - self._estimate_word_cost(word.capitalize())
        return math.tanh(log_ratio / CAPITALIZATION_SCALE)

    def _estimate_word_cost(self, word: str) -> float:
        """Return a negative log probability. A SentencePiece vocabulary is sorted by descending frequency."""
        encoding = load_tokenizer(self.sentence_encoder.backbone).encode(word, add_special_tokens=False)
        return sum(math.log1p(token_id) + TOKEN_COST_OFFSET for token_id in encoding.ids)


@cache
def _load_examples() -> dict[str, str | None]:
    """Return the group of each example phrase that is a name, and None for the others."""
    groups_by_class = yaml.safe_load(EXAMPLES_PATH.read_text(encoding="utf-8"))
    return {
        phrase: group if class_name == "names" else None
        for class_name, groups in groups_by_class.items()
        for group, phrases in groups.items()
        for phrase in phrases.split(", ")
    }
