"""The outputs that the OCR engines share."""

from collections.abc import Sequence
from typing import NamedTuple


class OcrWord(NamedTuple):
    """A recognized word, with a confidence from 0 to 1."""

    text: str
    confidence: float


class OcrResult(NamedTuple):
    """The words of an image in reading order, and the number of detected lines that could not be read.

    `watermark_words` are not among `words`.
    """

    words: list[OcrWord]
    unreadable_line_count: int = 0
    watermark_words: Sequence[OcrWord] = ()


def count_expected_characters(words: Sequence[OcrWord]) -> float:
    """Return the number of characters in `words`, each weighted by the confidence of its word."""
    return sum(len(word.text) * word.confidence for word in words)


def compute_mean_confidence(words: Sequence[OcrWord]) -> float:
    """Return the mean confidence per character, or 0 if `words` is empty."""
    return count_expected_characters(words) / max(1, sum(len(word.text) for word in words))
