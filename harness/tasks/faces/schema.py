"""Labels and predictions of the face task."""

from typing import NotRequired, TypedDict

from harness.tasks.boxes import BoxLabels
from harness.tasks.protocols import DetectedBox


class FaceLabels(BoxLabels, total=False):
    """The labels of an image, or of a pair of images."""

    same: bool
    """Whether the two images show the same person."""
    pair: list[str]
    """The identity in each of the two images."""
    person: str
    """The gallery name of the central face, or `UNKNOWN_NAME`."""
    people: str
    """The same value as `person`, as the gold cluster of a clustering benchmark."""


class FaceBox(DetectedBox):
    """A detected face. With a gallery, it has the keys below and `clear`, and its `label` is a name.

    The `score` of a named face is its `match`. That of any other face is the detector's.
    """

    match: NotRequired[float | None]
    """The probability that this is the gallery's most similar person, or None if it was not compared."""
    detection_score: NotRequired[float]
    """The probability that the box holds a face."""


class FacePrediction(TypedDict):
    """The faces in the first image of a record."""

    boxes: list[FaceBox]
    person: NotRequired[str | None]
    """With a gallery: the label of the central face, or None if the image has no face."""
    same: NotRequired[float | None]
    """With a second image: the probability that the central faces match, or None if it is unknown."""
