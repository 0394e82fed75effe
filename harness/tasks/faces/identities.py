"""Cluster the faces in a set of images by identity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.modeling.clustering import (
    cluster_average_linkage,
    compute_elbow_scores,
    evaluate_cluster_counts,
    fit_k_means,
)
from harness.modeling.face_detection import CONFIDENCE_THRESHOLD, DetectedFace
from harness.tasks.faces.thresholds import FaceThresholds
from harness.types import Array

type ClusteringAlgorithm = Literal["linkage", "k-means"]

MIN_CLEAR_FACE_SIZE = 32
# A proxy for yaw: the nose's offset from the midpoint of the eyes, in interocular distances.
MAX_NOSE_OFFSET = 1.0
# The false match rate at which clusters stop merging. On folds 3 and 4 of LFW, 0.0003 to 0.001 score best.
LINKAGE_FALSE_MATCH_RATE = 1e-3
# The best rate on those folds for the embedder `dlib-ensemble`, whose recall at a given rate is higher.
ENSEMBLE_LINKAGE_FALSE_MATCH_RATE = 5e-4
MAX_K_MEANS_CLUSTERS = 80
K_MEANS_TRIAL_COUNT = 25


@dataclass(frozen=True)
class FaceInstance:
    """One face in the image at `image_index`."""

    image_index: int
    face: DetectedFace
    embedding: Array


@dataclass(frozen=True)
class IdentityClusters:
    """The people in a set of images."""

    identities: list[list[FaceInstance]]
    """In descending order of image count. Each person's faces are sorted by distance from their centroid."""
    low_quality_count: int
    """The number of faces that `is_clear_face` or the quality filter rejected."""
    mixed_count: int
    """The number of faces in clusters that were dropped for mixing several people."""


def is_clear_face(face: DetectedFace) -> bool:
    """Return whether `face` is large, confident and frontal enough to be recognized."""
    left_eye, right_eye, nose = face.landmarks[:3]
    eye_axis = right_eye - left_eye
    nose_offset = abs((nose - (left_eye + right_eye) / 2) @ eye_axis) / max(np.square(eye_axis).sum(), 1e-6)
    is_large = face.size >= MIN_CLEAR_FACE_SIZE
    return bool(is_large and face.box.score >= CONFIDENCE_THRESHOLD and nose_offset <= MAX_NOSE_OFFSET)


def count_images(instances: Iterable[FaceInstance]) -> int:
    """Return the number of distinct images that contain `instances`."""
    return len({instance.image_index for instance in instances})


def stack_embeddings(instances: Iterable[FaceInstance]) -> Array:
    """Return the embeddings of `instances`, with shape (instance_count, embedding_size)."""
    return np.array([instance.embedding for instance in instances])


def cluster_identities(
    instances: Sequence[FaceInstance],
    thresholds: FaceThresholds,
    algorithm: ClusteringAlgorithm,
    low_quality_count: int = 0,
    false_match_rate: float = LINKAGE_FALSE_MATCH_RATE,
) -> IdentityClusters:
    """Cluster `instances`, and drop clusters whose mean pairwise similarity fails verification."""
    if not instances:
        return IdentityClusters([], low_quality_count, mixed_count=0)
    embeddings = stack_embeddings(instances)
    if algorithm == "linkage":
        labels = cluster_average_linkage(embeddings, thresholds.compute_threshold(false_match_rate))
    else:
        labels = _cluster_k_means(embeddings)
    identities = []
    mixed_count = 0
    for label in np.unique(labels):
        indices = np.flatnonzero(labels == label)
        squared_distances = np.square(embeddings[indices] - embeddings[indices].mean(0)).sum(1)
        mean_pairwise_similarity = 1 - squared_distances.sum() / max(1, len(indices) - 1)
        if mean_pairwise_similarity < thresholds.verification:
            mixed_count += len(indices)
        else:
            identities.append([instances[index] for index in indices[np.argsort(squared_distances)]])
    identities.sort(key=count_images, reverse=True)
    return IdentityClusters(identities, low_quality_count, mixed_count)


def _cluster_k_means(embeddings: Array) -> Array:
    """Return k-means labels, with k chosen by the elbow method as in the paper."""
    max_cluster_count = min(MAX_K_MEANS_CLUSTERS, len(embeddings))
    cluster_counts = np.unique(np.geomspace(1, max_cluster_count, K_MEANS_TRIAL_COUNT).round()).astype(int)
    elbow_scores = compute_elbow_scores(evaluate_cluster_counts(embeddings, cluster_counts.tolist()))
    return fit_k_means(embeddings, int(cluster_counts[elbow_scores.argmax()]))[0]
