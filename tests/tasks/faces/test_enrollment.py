import numpy as np
import pytest

from harness.errors import InputError
from harness.inputs.boxes import Box
from harness.modeling.face_detection import DetectedFace
from harness.tasks.faces.enrollment import select_subject_faces
from harness.tasks.faces.identities import FaceInstance
from harness.tasks.faces.thresholds import FaceThresholds

THRESHOLDS = FaceThresholds.from_published(verification=0.5, identification=0.7)


def create_instance(image_index, identity, face_size=50):
    face = DetectedFace(Box(0, 0, face_size, face_size), np.zeros((5, 2)))
    return FaceInstance(image_index, face, np.eye(2)[identity])


def select_faces(instances):
    return select_subject_faces(instances, THRESHOLDS)


def test_portrait_of_another_person_is_skipped():
    instances = [create_instance(index, identity) for index, identity in enumerate([0, 0, 1, 0])]
    assert sorted(instance.image_index for instance in select_faces(instances)) == [0, 1, 3]


def test_portraits_without_majority_identity_are_rejected():
    with pytest.raises(InputError, match="different people"):
        select_faces([create_instance(0, identity=0), create_instance(1, identity=1)])


def test_clearly_largest_face_of_group_image_is_selected():
    [subject] = select_faces([create_instance(0, identity=0), create_instance(0, identity=1, face_size=80)])
    assert subject.embedding.argmax() == 1


def test_group_image_with_similar_face_sizes_is_rejected():
    with pytest.raises(InputError, match="Several people"):
        select_faces([create_instance(0, identity=0), create_instance(0, identity=1, face_size=60)])


def test_subject_of_dissimilar_photos_with_bystanders_is_selected():
    basis = np.eye(7)
    face = create_instance(0, identity=0).face
    # Each pair of the subject's faces has similarity 0.6, which is between the two thresholds.
    subject = [FaceInstance(index, face, 0.6**0.5 * basis[6] + 0.4**0.5 * basis[index]) for index in range(3)]
    bystanders = [FaceInstance(index, face, basis[3 + index]) for index in range(3)]
    assert set(map(id, select_faces(bystanders + subject))) == set(map(id, subject))


def test_at_most_one_face_per_image_is_selected():
    instances = [create_instance(index, identity=0) for index in (0, 0, 1)]
    assert sorted(instance.image_index for instance in select_faces(instances)) == [0, 1]


def test_images_without_faces_are_rejected():
    with pytest.raises(InputError, match="No clear face"):
        select_faces([])
