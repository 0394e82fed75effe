"""The base class of the face detectors, and their output."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.inputs.boxes import Box
from harness.inputs.images import ImageInput
from harness.runtime.context import RuntimeContext
from harness.types import Array

LANDMARK_COUNT = 5
# The columns of a detection array.
SCORE_COLUMN = 0
BOX_COLUMNS = slice(1, 5)
LANDMARK_COLUMNS = slice(5, 5 + 2 * LANDMARK_COUNT)
# The calibrated score from which a detection counts as a face.
CONFIDENCE_THRESHOLD = 0.5
# With a GPU, the CPU steps of some images overlap with the networks of another.
CONCURRENT_IMAGES = 4


class DetectedFace(NamedTuple):
    """A face, in the pixel coordinates of the full-size image."""

    box: Box
    landmarks: Array
    """Shape (5, 2): the x and y of both eyes, the nose and both mouth corners."""

    @property
    def size(self) -> float:
        """The shorter side of the box, which is the face's width at any multiple of 90 degrees."""
        return min(self.box.x2 - self.box.x1, self.box.y2 - self.box.y1)

    @property
    def roll(self) -> float:
        """The counterclockwise rotation of the image, in degrees, that makes the face upright."""
        eye_dx, eye_dy = self.landmarks[1] - self.landmarks[0]
        return float(np.degrees(np.arctan2(eye_dy, eye_dx)))


class FaceDetector(ABC):
    """A face detector whose scores are calibrated probabilities.

    Args:
        identity: Changes with the networks and the parameters. It is part of the feature cache's key.
    """

    def __init__(self, runtime: RuntimeContext, identity: str) -> None:
        self.runtime = runtime
        self._cache_namespace = f"faces {identity} {runtime.precision_label}"

    def detect_faces(self, images: Sequence[ImageInput]) -> list[list[DetectedFace]]:
        """Return each image's faces in descending order of score, even below `CONFIDENCE_THRESHOLD`."""
        features = self.runtime.feature_cache.get_or_compute(
            self._cache_namespace, images, self._detect_batch, 1, max_concurrency=CONCURRENT_IMAGES
        )
        return [list(map(_parse_detection, detections.tolist())) for detections in features]

    def count_faces(self, images: Sequence[ImageInput]) -> list[int]:
        """Return the number of faces in each image that reach `CONFIDENCE_THRESHOLD`."""
        face_counts = []
        for faces in self.detect_faces(images):
            face_counts.append(sum(face.box.score >= CONFIDENCE_THRESHOLD for face in faces))
        return face_counts

    @abstractmethod
    def _detect_in_pixels(self, pixels: Array) -> Array:
        """Return shape (face_count, 15): the score, x1, y1, x2, y2 and the landmark coordinates.

        Args:
            pixels: uint8 RGB of shape (height, width, 3).
        """

    def _detect_batch(self, images: list[ImageInput]) -> list[Array]:
        [image] = images
        pixels = np.asarray(image.decode())
        height, width = pixels.shape[:2]
        detections = self._detect_in_pixels(pixels)
        detections[:, BOX_COLUMNS] = detections[:, BOX_COLUMNS].clip(0, [width, height, width, height])
        detections[:, 1:] *= image.size[0] / width
        return [detections]


def _parse_detection(row: list[float]) -> DetectedFace:
    score, x1, y1, x2, y2, *landmarks = row
    return DetectedFace(Box(x1, y1, x2, y2, score, "face"), np.reshape(landmarks, (LANDMARK_COUNT, 2)))
