"""The predictions and labels of the hashtag task."""

from typing import Literal, NotRequired, TypedDict

from harness.inputs.records import Post
from harness.tasks.base import Example, Method, TrainingData
from harness.tasks.protocols import DetectedBox, Predictor

type Verdict = Literal["match", "mismatch", "unsure", "no topic"]


class EvidenceBox(DetectedBox):
    """A face or logo that changed a verdict. `picture` is the index of its image in the post."""

    picture: int


class HashtagResult(TypedDict):
    """The prediction for one hashtag.

    Attributes:
        tag: The normalized hashtag, without "#".
        match: The probability that the hashtag fits the post.
        words: The hashtag, segmented into words.
        prior: The log-odds of a match from the hashtag alone. Adding `evidence` gives those of `match`.
        evidence: By source, its contribution to the log-odds, or None if the post lacks the source.
        regions: The similarity of the hashtag to each cell of a grid over the image.
        boxes: The faces or logos behind the `gallery` evidence.
    """

    tag: str
    match: float
    verdict: Verdict
    words: str
    prior: NotRequired[float]
    evidence: NotRequired[dict[str, float | None]]
    regions: NotRequired[list[list[float]]]
    boxes: NotRequired[list[EvidenceBox]]


class HashtagPrediction(TypedDict):
    """The prediction for a post, in the order of `Post.hashtags`."""

    hashtags: list[HashtagResult]


class HashtagLabels(TypedDict, total=False):
    """By normalized hashtag, 1 for a match and 0 for a mismatch."""

    hashtags: dict[str, int]


type HashtagExample = Example[Post, HashtagLabels]
type HashtagTrainingData = TrainingData[Post, HashtagLabels]
type HashtagPredictor = Predictor[Post, HashtagPrediction]
HashtagMethod = Method[Post, HashtagPrediction, HashtagLabels]
