"""Object hallucination in captions: CHAIR (Rohrbach et al. 2018), with counts and a wider vocabulary.

An image's objects are those that any of its reference texts names. A mention is hallucinated if its category
is not among them, or if it states more people or animals than any reference does.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from harness.evaluation.metrics.text import References, TextMetric
from harness.types import Array

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# The number of words between a number and its noun, as in "two small brown dogs".
MAX_MODIFIER_COUNT = 3
MAX_PHRASE_LENGTH = 2


class ObjectMention(NamedTuple):
    """A noun in a caption. `quantity` is None for a plural without a number."""

    category: str
    quantity: int | None


class _Noun(NamedTuple):
    category: str
    is_plural: bool


class _Vocabulary(NamedTuple):
    nouns: dict[str, _Noun]
    counted_categories: frozenset[str]
    implying_categories: dict[str, list[str]]


def find_object_mentions(text: str) -> list[ObjectMention]:
    """Return the objects that `text` names, in order."""
    nouns = _load_vocabulary().nouns
    words = re.findall(r"\w+(?:-shirts?)?", text.lower())
    mentions = []
    modifiers: list[str] = []
    index = 0
    while index < len(words):
        phrases = (words[index : index + length] for length in range(MAX_PHRASE_LENGTH, 0, -1))
        phrase = next((phrase for phrase in phrases if " ".join(phrase) in nouns), None)
        if phrase is None:
            modifiers.append(words[index])
            index += 1
            continue
        category, is_plural = nouns[" ".join(phrase)]
        mentions.append(ObjectMention(category, _find_number(modifiers) if is_plural else 1))
        modifiers = []
        index += len(phrase)
    return mentions


def find_hallucinations(caption: str, reference_texts: Sequence[str]) -> list[ObjectMention]:
    """Return the mentions in `caption` that `reference_texts` do not support."""
    vocabulary = _load_vocabulary()
    max_counts: dict[str, float] = {}
    for text in reference_texts:
        for category, quantity in find_object_mentions(text):
            limit = quantity if quantity and category in vocabulary.counted_categories else math.inf
            max_counts[category] = max(max_counts.get(category, 0), limit)
    for category, implying_categories in vocabulary.implying_categories.items():
        if max_counts.keys() & implying_categories:
            max_counts[category] = math.inf
    mentions = find_object_mentions(caption)
    return [mention for mention in mentions if (mention.quantity or 2) > max_counts.get(mention.category, 0)]


def _find_number(modifiers: list[str]) -> int | None:
    """Return the last number among the words that precede a plural noun, if it is a plausible count."""
    for word in reversed(modifiers[-MAX_MODIFIER_COUNT - 1 :]):
        if word == "of":  # In "two photos of dogs", the number does not count the dogs.
            break
        if word in NUMBER_WORDS:
            return NUMBER_WORDS.index(word) + 1
        if re.fullmatch("[1-9]", word):
            return int(word)
    return None


def _pluralize_noun(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search("(s|x|ch|sh)$", noun) else "s")


@cache
def _load_vocabulary() -> _Vocabulary:
    document = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    sections = {
        name: {key: value.split(", ") for key, value in section.items()} for name, section in document.items()
    }
    nouns = {}
    for category, singulars in (sections["counted"] | sections["uncounted"]).items():
        for singular in singulars:
            nouns[singular] = _Noun(category, is_plural=False)
            for plural in [_pluralize_noun(singular), *sections["plurals"].get(singular, ())]:
                nouns.setdefault(plural, _Noun(category, is_plural=True))
    return _Vocabulary(nouns, frozenset(sections["counted"]), sections["implied"])


def _build_mention_table(references: References, predictions: Sequence[str]) -> Array:
    """Return each caption's numbers of hallucinated mentions and of all mentions. Shape (item_count, 2)."""
    rows = [
        [len(find_hallucinations(caption, reference_texts)), len(find_object_mentions(caption))]
        for reference_texts, caption in zip(references, predictions, strict=True)
    ]
    return np.array(rows, float)


def _compute_sentence_chair(table: Array, weights: Array) -> float:
    return float(np.average(table[:, 0] > 0, weights=weights))


def _compute_instance_chair(table: Array, weights: Array) -> float:
    hallucination_count, mention_count = weights @ table
    return float(hallucination_count / mention_count) if mention_count else 0.0


def _compute_grounded_rate(table: Array, weights: Array) -> float:
    return float(np.average((table[:, 0] == 0) & (table[:, 1] > 0), weights=weights))


OBJECT_METRICS = {
    "chair_s": TextMetric(
        "The fraction of captions that name an absent object. Lower is better.",
        _compute_sentence_chair,
        _build_mention_table,
    ),
    "chair_i": TextMetric(
        "The fraction of named objects that are absent. Lower is better.",
        _compute_instance_chair,
        _build_mention_table,
    ),
    "grounded": TextMetric(
        "The fraction of captions that name at least one object, and no absent one.",
        _compute_grounded_rate,
        _build_mention_table,
    ),
}
