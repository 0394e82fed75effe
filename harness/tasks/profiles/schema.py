"""Columns, labels and predictions of the profile task."""

from typing import Literal, NamedTuple, TypedDict

from harness.inputs import aliases
from harness.tasks.captioning.schema import CaptionLabels
from harness.tasks.protocols import Caption

type BinaryOutput = Literal["scam", "fake", "brand"]
type ClassifierOutput = BinaryOutput | Literal["sentiment"]


class LabelWords(NamedTuple):
    """The values of a `label` column, or the directory names, that denote the classes of a binary output."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]


# Each column name maps to its aliases.
COUNT_COLUMNS = {
    **aliases.ACCOUNT_COUNTS,
    "likes": ("likes_count", "favourites_count"),
    "media": (),
    "bio_length": (),
    "username_length": (),
    "username_digits": (),
}
FLAG_COLUMNS = {
    "private": ("is_private", "protected"),
    "verified": aliases.ACCOUNT["verified"],
    "has_picture": (),
    "has_link": (),
}
RATE_COLUMNS = ("posts_per_year", "tags_mean", "tags_variance", "mentions_mean", "mentions_variance")

BINARY_LABEL_WORDS: dict[BinaryOutput, LabelWords] = {
    "scam": LabelWords(positive=("scam",), negative=("real",)),
    "fake": LabelWords(positive=("fake",), negative=("real",)),
    "brand": LabelWords(positive=("brand",), negative=("person", "consumer")),
}
SENTIMENTS = ("negative", "neutral", "positive")

REASONS_KEYS: dict[BinaryOutput, Literal["scam_reasons", "fake_reasons", "brand_reasons"]] = {
    "scam": "scam_reasons",
    "fake": "fake_reasons",
    "brand": "brand_reasons",
}
PRIOR_KEYS: dict[BinaryOutput, Literal["scam_prior", "fake_prior", "brand_prior"]] = {
    "scam": "scam_prior",
    "fake": "fake_prior",
    "brand": "brand_prior",
}
NEEDS_KEYS: dict[BinaryOutput, Literal["scam_needs", "fake_needs", "brand_needs"]] = {
    "scam": "scam_needs",
    "fake": "fake_needs",
    "brand": "brand_needs",
}


class ProfileLabels(CaptionLabels, total=False):
    """The labels of a profile. An absent key is unlabelled."""

    scam: bool
    fake: bool
    brand: bool
    sentiment: str


class Reason(TypedDict):
    """The `effect` of an input on a score.

    If the prediction has a prior, the effects are in log-odds, and sum with it to those of the score.
    Otherwise an effect is how much the probability falls when `input` is removed.
    """

    input: str
    effect: float


class ImageContents(TypedDict):
    """The zero-shot category of a profile image, its face count and its OCR text."""

    kind: str
    faces: int
    text: str


class ProfilePrediction(TypedDict, total=False):
    """The outputs of a profile model. A score is None if the profile lacks the inputs for it."""

    captions: list[Caption]
    scam: float | None
    fake: float | None
    brand: float | None
    sentiment: dict[str, float] | None
    # With a score of None: the alternative sets of inputs that would allow a score.
    scam_needs: list[list[str]]
    fake_needs: list[list[str]]
    brand_needs: list[list[str]]
    # Only `explain` returns the remaining keys.
    scam_reasons: list[Reason]
    fake_reasons: list[Reason]
    brand_reasons: list[Reason]
    scam_prior: float
    fake_prior: float
    brand_prior: float
    holds: ImageContents | None
    cues: dict[str, float]
