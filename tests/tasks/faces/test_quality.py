import numpy as np
import pytest

from harness.inputs.boxes import Box
from harness.modeling.face_detection import DetectedFace
from harness.tasks.faces.quality import QualityFilter, invert_face


def test_saved_filter_rejects_unrecognizable_region_and_requested_fraction(tmp_path):
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(1000, 32))
    inverted_embeddings = rng.normal(0.2, 0.3, (50, 32))
    QualityFilter.fit(embeddings, inverted_embeddings, rejection_rate=0.01).save(tmp_path)
    quality_filter = QualityFilter.load(tmp_path)
    assert not any(map(quality_filter.is_recognizable, inverted_embeddings))
    assert sum(map(quality_filter.is_recognizable, embeddings)) == 990


def test_invert_face_rolls_by_half_turn():
    face = DetectedFace(Box(0, 0, 9, 9), np.array([[2, 2], [7, 3], [4, 5], [3, 7], [6, 7]]))
    assert abs(invert_face(face).roll - face.roll) == pytest.approx(180)
