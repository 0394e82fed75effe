"""Recognize, from its embedding, a face that carries too little information to be identified.

An embedder maps blurred, occluded and profile faces, and false detections, to one region of its space. They
are similar to each other there, so without this filter they form a false person and match one another.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from harness.modeling.face_detection import DetectedFace
from harness.types import Array
from harness.utils.arrays import load_array_group, save_array_groups

QUALITY_FILE = "quality.safetensors"


@dataclass(frozen=True)
class QualityFilter:
    """Rejects the embeddings within `min_distance` of `unrecognizable_centroid`."""

    unrecognizable_centroid: Array
    """Shape (embedding_size,)."""
    min_distance: Array
    """A 0-d array."""

    @classmethod
    def fit(cls, embeddings: Array, inverted_embeddings: Array, rejection_rate: float) -> Self:
        """Locate the region from faces that are upside down, which an embedder cannot identify.

        Args:
            embeddings: Shape (face_count, embedding_size), of recognizable faces.
            inverted_embeddings: Shape (inverted_count, embedding_size), of faces from `invert_face`.
            rejection_rate: The fraction of `embeddings` that the filter rejects.
        """
        centroid = inverted_embeddings.mean(0)
        distances = np.linalg.norm(embeddings - centroid, axis=1)
        return cls(centroid, np.array(np.quantile(distances, rejection_rate)))

    @classmethod
    def load(cls, model_directory: Path) -> Self:
        return cls(**load_array_group(model_directory / QUALITY_FILE, "quality"))

    def save(self, model_directory: Path) -> None:
        save_array_groups(model_directory / QUALITY_FILE, quality=self)

    def is_recognizable(self, embedding: Array) -> bool:
        return bool(np.linalg.norm(embedding - self.unrecognizable_centroid) >= self.min_distance)


def invert_face(face: DetectedFace) -> DetectedFace:
    """Return `face` with its landmarks rotated by 180 degrees, so that its aligned crop is upside down."""
    return face._replace(landmarks=2 * face.landmarks.mean(0) - face.landmarks)
