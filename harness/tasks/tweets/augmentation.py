"""Data augmentation: random changes to a training text that preserve its abuse labels."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence

import regex
from pydantic import Field

from harness.tasks.base import MethodConfig
from harness.tasks.tweets.harmless_emoji import get_harmless_emoji
from harness.tasks.tweets.normalization import detect_language_group, normalize_text
from harness.tasks.tweets.outputs import ABUSE_OUTPUTS
from harness.tasks.tweets.sampling import TrainingRow
from harness.tasks.tweets.schema import TweetLabels

PUNCTUATION_PATTERN = regex.compile(r"[.,!?।:;\"]+")
MAX_CONTEXT_CHARACTERS = 110
MAX_CONTEXT_SENTENCES = 4
MAX_EMOJI_COUNT = 3
MIN_TYPO_TEXT_LENGTH = 8


class AugmentationConfig(MethodConfig):
    """The probability of each augmentation, for each sampled row."""

    romanize: float = Field(default=0, ge=0, le=1)
    """Write Hindi or Bengali script in Latin letters."""
    context: float = Field(default=0, ge=0, le=1)
    """Insert a short text among harmless sentences."""
    emoji: float = Field(default=0, ge=0, le=1)
    """Append harmless emoji."""
    typo: float = Field(default=0, ge=0, le=1)
    """Make one character edit."""
    punctuation: float = Field(default=0, ge=0, le=1)
    """Remove or add punctuation, which would otherwise identify some datasets."""


class TextAugmenter:
    """Augments normalized texts with a seeded random number generator.

    Args:
        config: The probabilities.
        rows: Their short harmless texts are the context sentences.
        romanize: Samples a Latin spelling of a text. None disables romanization.
    """

    def __init__(
        self,
        config: AugmentationConfig,
        rows: Sequence[TrainingRow],
        romanize: Callable[[str, random.Random], str] | None,
    ) -> None:
        self.config = config
        self._romanize = romanize
        self._rng = random.Random(0)
        self._sentences_by_group: dict[str, list[str]] = defaultdict(list)
        if config.context:
            for text, labels in rows:
                if labels.get("derogatory") is False and len(text) <= MAX_CONTEXT_CHARACTERS:
                    self._sentences_by_group[detect_language_group(text)].append(text)

    def augment_rows(self, rows: Sequence[TrainingRow]) -> list[TrainingRow]:
        """Apply `augment_row` to each of `rows`."""
        return [self.augment_row(text, labels) for text, labels in rows]

    def augment_row(self, text: str, labels: TweetLabels) -> TrainingRow:
        """Return an augmented copy of `text`, and the labels that remain valid."""
        if self._rng.random() < self.config.punctuation:
            text = self._toggle_punctuation(text)
        # Context and emoji preserve only the abuse labels: they can change a sentiment.
        if any(name in labels for name in ABUSE_OUTPUTS):
            original_text = text
            if self._rng.random() < self.config.context and len(text) <= MAX_CONTEXT_CHARACTERS:
                text = self._add_context(text)
            if self._rng.random() < self.config.emoji:
                text = self._add_emoji(text)
            if text != original_text:
                labels = {name: value for name, value in labels.items() if name in ABUSE_OUTPUTS}
        if self._romanize and not text.isascii() and self._rng.random() < self.config.romanize:
            text = self._romanize(text, self._rng)
        if self._rng.random() < self.config.typo:
            text = self._add_typo(text)
        return text, labels

    def _toggle_punctuation(self, text: str) -> str:
        stripped = " ".join(PUNCTUATION_PATTERN.sub(" ", text).split())
        if stripped and stripped != text:
            return stripped
        return text + self._rng.choice(".!" if text.isascii() else "।!")

    def _add_context(self, text: str) -> str:
        candidates = self._sentences_by_group[detect_language_group(text)] or [text]
        sentences = self._rng.choices(candidates, k=self._rng.randint(1, MAX_CONTEXT_SENTENCES))
        sentences.insert(self._rng.randint(0, len(sentences)), text)
        return " ".join(
            sentence if PUNCTUATION_PATTERN.match(sentence[-1:]) else f"{sentence}." for sentence in sentences
        )

    def _add_emoji(self, text: str) -> str:
        symbols = self._rng.choices(get_harmless_emoji(), k=self._rng.randint(1, MAX_EMOJI_COUNT))
        return f"{text} {normalize_text(''.join(symbols))}"

    def _add_typo(self, text: str) -> str:
        if len(text) < MIN_TYPO_TEXT_LENGTH:
            return text
        index = self._rng.randrange(1, len(text) - 1)
        suffix = text[index:]
        character_deleted = suffix[1:]
        space_deleted = suffix.replace(" ", "", 1)
        space_inserted = f" {suffix}"
        transposed = suffix[1] + suffix[0] + suffix[2:]
        return text[:index] + self._rng.choice([character_deleted, space_deleted, space_inserted, transposed])
