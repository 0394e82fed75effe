"""The predictions and labels of the tweets task."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

type Category = Literal["hate", "profane", "targeted_insult", "threat"]
type AbuseOutput = Category | Literal["derogatory"]
type Verdict = Literal["derogatory", "not derogatory", "unsure"]
type PartType = Literal["text", "picture_text", "caption", "combination", "comment"]
type TweetLabels = Mapping[str, bool | str | list[str]]
"""By output name: a boolean, a class name, or the reference texts. An absent output is unlabelled."""


class TextScores(TypedDict, total=False):
    """The public scores of a text. A model has the keys of its card's `outputs`."""

    hate: float
    profane: float
    targeted_insult: float
    threat: float
    derogatory: float
    """The probability of any category."""
    sentiment: dict[str, float]
    language: str | None
    """None if the text has no words."""


class MemeScores(TypedDict, total=False):
    """The label sets of the meme datasets, which only their benchmarks read."""

    harmeme: float
    multioff: float
    mimosa_target: dict[str, float]


class TextPrediction(TextScores, MemeScores, total=False):
    """The prediction of a classifier, with the label sets of shared tasks."""

    hasoc_1: float
    olid_a: float
    edos_a: float
    umsab: dict[str, float]
    sentimix: dict[str, float]
    sentnob: dict[str, float]
    hasoc_2: dict[str, float]
    hasoc_3: dict[str, float]
    olid_b: dict[str, float]
    blp_type: dict[str, float]


class LanguagePrediction(TypedDict):
    """A text's language, and the text with romanised Hindi or Bengali in its native script."""

    language: str | None
    transliteration: str


class RecognizedWord(TypedDict):
    """A word that OCR read."""

    text: str
    confidence: float


class OcrPrediction(TypedDict):
    """The text in an image. `unreadable_lines` counts the detected lines that could not be read."""

    picture_text: str
    watermark_text: NotRequired[str]
    words: list[RecognizedWord]
    """The words of `picture_text`, followed by those of `watermark_text`."""
    unreadable_lines: NotRequired[int]


class SpanAttribution(TypedDict):
    """A span of words, and the log-odds that it adds to a score."""

    text: str
    effect: float


class PostPart(TypedDict):
    """One of the texts of a post, or its `combination`: an image with the words that accompany it."""

    part: PartType
    text: str
    words: NotRequired[list[RecognizedWord]]
    """Only for `picture_text`."""
    number: NotRequired[int]
    """The 1-based index of a comment."""
    drivers_of: NotRequired[str]
    """`derogatory` or a sentiment: the score that `drivers` explains. Only `explain` adds these two keys."""
    drivers: NotRequired[list[SpanAttribution]]


class ScoredPart(PostPart, TextScores):
    """A part with its scores."""


class PartPrediction(ScoredPart):
    """A scored part with its verdict."""

    verdict: Verdict


class TweetPrediction(TextScores, MemeScores):
    """The prediction for a whole post. Each abuse score is the maximum over the author's parts."""

    verdict: Verdict
    categories: list[str]
    responsible: PartType | None
    """The flagged text with the highest `derogatory` score, or else a flagged `combination`."""
    unreadable_lines: int
    """The number of text lines that OCR detected in the images and could not read."""
    derogatory_comments: list[int]
    unsure_comments: list[int]
    parts: list[PartPrediction]
