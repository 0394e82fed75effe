"""Select the faces to enroll under one name."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.errors import InputError
from harness.modeling.clustering import cluster_average_linkage, compute_similarity
from harness.tasks.faces.identities import FaceInstance, count_images, stack_embeddings
from harness.tasks.faces.thresholds import FaceThresholds

logger = logging.getLogger(__name__)

# Of two people in equally many images, the subject must have at least this multiple of the other's face area.
MIN_SUBJECT_AREA_RATIO = 2


class _Prominence(NamedTuple):
    """Sorts people by image count, then by the area of their largest face."""

    image_count: int
    face_area: float


def select_subject_faces(instances: Sequence[FaceInstance], thresholds: FaceThresholds) -> list[FaceInstance]:
    """Return the faces of the person who is in the most images, or whose face is clearly the largest.

    The images are given as those of one person, so faces are grouped at the verification threshold. The
    stricter threshold for an album would split a person whose photos differ in age, pose or lighting.

    Args:
        instances: The clear faces of the enrollment images.

    Raises:
        InputError: There is no face, or the subject is ambiguous.
    """
    if not instances:
        raise InputError(
            "No clear face was found. Use photos where the face is large and seen from the front."
        )
    labels = cluster_average_linkage(stack_embeddings(instances), float(thresholds.verification))
    identities = [
        [instances[index] for index in np.flatnonzero(labels == label).tolist()]
        for label in np.unique(labels)
    ]
    subject, *other_identities = sorted(identities, key=_compute_prominence, reverse=True)
    subject_image_count = count_images(subject)
    image_count = count_images(instances)
    if image_count == len(instances) and subject_image_count <= image_count / 2:
        raise InputError(
            "The photos seem to show different people. If they are of one person, add them one at a time."
        )
    if other_identities:
        other_image_count, other_face_area = _compute_prominence(other_identities[0])
        if _compute_prominence(subject) < (other_image_count, MIN_SUBJECT_AREA_RATIO * other_face_area):
            raise InputError("Several people appear equally often. Add a photo of this person alone.")
    if subject_image_count < image_count:
        skipped_count = image_count - subject_image_count
        logger.info("Skipped %d of %d photos, which seem to show someone else.", skipped_count, image_count)
    return _select_one_face_per_image(subject)


def _select_one_face_per_image(instances: Sequence[FaceInstance]) -> list[FaceInstance]:
    """Keep each image's most typical face, since a second face in the same image is another person's."""
    embeddings = stack_embeddings(instances)
    ascending_order = compute_similarity(embeddings, embeddings).sum(1).argsort()
    return list({instances[index].image_index: instances[index] for index in ascending_order}.values())


def _compute_prominence(instances: list[FaceInstance]) -> _Prominence:
    return _Prominence(count_images(instances), max(instance.face.size for instance in instances) ** 2)
