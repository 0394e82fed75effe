"""Separate the watermarks and logos of a Hindi or Bengali image from its own text."""

from collections.abc import Sequence

import numpy as np
import regex

from harness.modeling.ocr_types import OcrWord

INDIC_LETTER_PATTERN = regex.compile(r"(?=\p{L})[\p{Devanagari}\p{Bengali}]")
LATIN_LETTER_PATTERN = regex.compile(r"\p{Latin}")
ADDRESS_PATTERN = regex.compile(r"(?i)[a-z][./](?:com|net|org|in|ly)\b|\bwww\.")

# An image is Indic if its Indic lines have at least this fraction of its characters.
MIN_INDIC_FRACTION = 0.15
MAX_NAME_WORDS = 3
# Heights are relative to the mean height of the Indic lines.
MAX_NAME_HEIGHT = 1.5
MAX_SMALL_PRINT_HEIGHT = 0.7
MAX_INDIC_NAME_HEIGHT = 0.6


def find_watermarks(words_per_line: Sequence[Sequence[OcrWord]], heights: Sequence[int]) -> list[bool]:
    """Return whether each line is a web address, a name or small print beside Indic text.

    An image in Latin script has no watermarks, since its captions are often as short as a name.

    Args:
        words_per_line: The words of each line of one image.
        heights: The height of each line, in pixels.
    """
    texts = [" ".join(word.text for word in words) for words in words_per_line]
    is_indic = [bool(INDIC_LETTER_PATTERN.search(text)) for text in texts]
    indic_lengths = np.multiply(is_indic, [len(text) for text in texts])
    if indic_lengths.sum() <= MIN_INDIC_FRACTION * sum(map(len, texts)):
        return [False] * len(texts)
    text_height = np.average(heights, weights=indic_lengths)
    return [_is_watermark(text, height / text_height) for text, height in zip(texts, heights, strict=True)]


def _is_watermark(text: str, relative_height: float) -> bool:
    indic_letter_count = len(INDIC_LETTER_PATTERN.findall(text))
    if ADDRESS_PATTERN.search(text) and len(LATIN_LETTER_PATTERN.findall(text)) > indic_letter_count:
        return True
    is_name = len(text.split()) <= MAX_NAME_WORDS
    if indic_letter_count:
        return is_name and relative_height <= MAX_INDIC_NAME_HEIGHT
    return relative_height <= (MAX_NAME_HEIGHT if is_name else MAX_SMALL_PRINT_HEIGHT)
