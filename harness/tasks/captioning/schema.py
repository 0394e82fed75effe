"""Label and candidate types of the captioners. Their predictions are `protocols.CaptionPrediction`."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

from harness.inputs.images import ImageInput

CAPTION_COUNT = 3


class CaptionLabels(TypedDict, total=False):
    """The reference captions of an image."""

    captions: list[str]


class CaptionedImage(NamedTuple):
    """A training image with its normalized reference captions."""

    image: ImageInput
    captions: list[str]


class CaptionCandidate(NamedTuple):
    """A generated caption with its unnormalized log-score."""

    text: str
    score: float


class SearchOptions(NamedTuple):
    """The options of `BeamSearch`. A captioner that does not use that class ignores them."""

    beam_width: int = CAPTION_COUNT
    diversity_penalty: float = 0.0
    """When pruning, subtracted per token that a hypothesis shares with the most similar better one."""
    compute_guidance: Callable[[int, str], float] | None = None
    """Maps an image's index and a caption, or a prefix of one, to a term of its score. -inf prunes it."""
