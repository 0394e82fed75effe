import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import InputError
from harness.modeling.clustering import compute_similarity
from harness.tasks.faces.thresholds import FaceThresholds

EMBEDDING_SIZE = 16
NOISE_SCALE = 0.4
THRESHOLDS = FaceThresholds.from_published(verification=0.5, identification=0.7)


def test_identification_threshold_rejects_impostors_of_large_gallery():
    rng = np.random.default_rng(0)
    identity_centers = rng.normal(size=(600, EMBEDDING_SIZE))
    identities = np.arange(300)
    genuine_pairs = np.column_stack([identities, identities])
    impostor_pairs = np.column_stack([identities, identities + 300])
    identity_pairs = np.concatenate([genuine_pairs, impostor_pairs])
    embedding_pairs = identity_centers[identity_pairs] + rng.normal(0, NOISE_SCALE, (600, 2, EMBEDDING_SIZE))
    is_same = identity_pairs[:, 0] == identity_pairs[:, 1]
    thresholds = FaceThresholds.fit(embedding_pairs, identity_pairs.astype(str), is_same)

    embedding_scale = np.hypot(1, NOISE_SCALE)
    gallery_embeddings = rng.normal(0, embedding_scale, (50, EMBEDDING_SIZE))
    impostor_embeddings = rng.normal(0, embedding_scale, (3000, EMBEDDING_SIZE))
    max_similarities = compute_similarity(impostor_embeddings, gallery_embeddings).max(1)
    assert (max_similarities >= thresholds.compute_identification_threshold(50)).mean() <= 0.01


def test_fit_rejects_pairs_of_single_class():
    with pytest.raises(InputError, match="true in 3 of 3 pairs"):
        FaceThresholds.fit(np.zeros((3, 2, EMBEDDING_SIZE)), np.full((3, 2), ""), np.ones(3, bool))


@given(similarity=st.floats(-1, 1))
def test_identification_probability_of_single_member_is_verification_probability(similarity):
    [probability] = THRESHOLDS.compute_identification_probabilities(np.array([similarity]))
    assert probability == pytest.approx(THRESHOLDS.compute_match_probability(similarity))


@given(gallery_size=st.integers(1, 1000))
def test_named_face_without_lookalike_has_at_least_even_odds(gallery_size):
    similarities = np.full(gallery_size, -1.0)
    similarities[0] = THRESHOLDS.compute_identification_threshold(gallery_size)
    assert THRESHOLDS.compute_identification_probabilities(similarities)[0] > 0.4999


def test_lookalike_members_share_identification_probability():
    probabilities = THRESHOLDS.compute_identification_probabilities(np.array([1.0, 1.0, 0.0]))
    assert probabilities == pytest.approx([0.5, 0.5, 0], abs=0.001)
