"""Decontamination: remove training examples whose text or image occurs in a test split."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import regex

from harness.catalog import datasets
from harness.catalog.cards import Catalog
from harness.inputs.hashtags import URL_PATTERN
from harness.tasks.base import Example

# A retweet prefix, mentions, URL placeholders, escaped ampersands, punctuation and whitespace.
IGNORED_TEXT_PATTERN = regex.compile(r"^rt\b|@\w+|\burl\b|&amp;|\W")


def get_content_keys(example: Example[Any]) -> list[str]:
    """Return the keys that identify duplicates of `example`: its normalized text and its image's digest.

    Normalization ignores case, punctuation, URLs and mentions.
    """
    text = unicodedata.normalize("NFKC", example.record.text).lower()
    text = IGNORED_TEXT_PATTERN.sub("", URL_PATTERN.sub(" ", text))
    keys = [text] if text else []
    if example.record.image:
        keys.append(example.record.image.digest)
    return keys


def collect_content_keys(examples: Iterable[Example[Any]]) -> set[str]:
    """Return the union of the content keys of `examples`."""
    return {key for example in examples for key in get_content_keys(example)}


def decontaminate(examples: Iterable[Example[Any]], excluded_keys: set[str]) -> list[Example[Any]]:
    """Return the `examples` that have no content key in `excluded_keys`."""
    return [example for example in examples if excluded_keys.isdisjoint(get_content_keys(example))]


def collect_test_keys(catalog: Catalog, task_name: str, *, needs_images: bool = True) -> set[str]:
    """Return the content keys in the test split of every benchmark of a task.

    Args:
        needs_images: If False, the datasets of only images are skipped, which avoids downloading them.
    """
    keys: set[str] = set()
    for card in catalog.datasets.values():
        is_needed = needs_images or card.spec.modalities != ["picture"]
        if card.spec.task == task_name and card.spec.benchmarks and is_needed:
            keys |= collect_content_keys(datasets.load_dataset(card).load_examples("test"))
    return keys
