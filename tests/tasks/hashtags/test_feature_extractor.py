import random

import numpy as np
import pytest

from harness.tasks.hashtags.feature_extractor import FeatureExtractor

PHRASES = ("black cat 2", "black dog")


@pytest.fixture
def extractor(references):
    return FeatureExtractor(references, version=2)


def compute_column(extractor, post, feature_name):
    return extractor.compute_features(post)[:, extractor.names.index(feature_name)]


@pytest.mark.parametrize(
    ("phrases", "fields"),
    [(PHRASES, {}), (PHRASES, {"has_image": False}), (PHRASES, {"text": ""}), (PHRASES[:1], {})],
    ids=["complete", "no image", "no text", "one tag"],
)
def test_compute_features_fills_only_available_columns(extractor, create_post, phrases, fields):
    post = create_post(*phrases, **fields)
    is_nonzero = extractor.compute_features(post).any(0)
    is_available = extractor.get_feature_mask(np.array(post.source_mask))
    unfilled_names = set(np.array(extractor.names)[is_nonzero != is_available])
    assert unfilled_names <= {"other_tags_max_supported_similarity"}  # It is zero if no tag has support.


@pytest.mark.parametrize(
    ("feature_name", "expected"),
    [
        ("tag_has_digit", [1, 0]),
        ("tag_relative_position", [0, 1]),
        ("text_ngram_overlap", [5 / 6, 2 / 5]),
        ("text_word_coverage", [2 / 3, 1 / 2]),
        ("accounts_ngram_overlap", [5 / 6, 2 / 5]),
    ],
)
def test_compute_features_orders_columns_by_name(extractor, create_post, feature_name, expected):
    assert compute_column(extractor, create_post(*PHRASES), feature_name) == pytest.approx(expected)


def test_version_2_appends_to_features_of_version_1(extractor, references, create_post):
    post = create_post(*PHRASES)
    expected = FeatureExtractor(references, version=1).compute_features(post)
    assert expected.shape[1] == 34
    assert extractor.compute_features(post)[:, :34] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_substitute_has_features_of_post_that_contains_it(extractor, create_post, seed):
    rng = random.Random(seed)
    substitute, *phrases = rng.sample(
        ["cat", "black dog", "sea", "写真", "廃墟", "red car"], rng.randint(2, 6)
    )
    slot = rng.randrange(len(phrases))
    features = extractor.compute_features(create_post(*phrases, substitute, substitute_slots=(slot,)))
    phrases[slot] = substitute
    assert features[-1] == pytest.approx(extractor.compute_features(create_post(*phrases))[slot], abs=1e-5)


@pytest.mark.parametrize("space", ["image", "sentence", "whitened_image", "whitened_sentence"])
def test_tags_in_one_untranslated_script_do_not_support_each_other(extractor, create_post, space):
    column = compute_column(
        extractor, create_post("சமையல்", "கிரிக்கெட்"), f"other_tags_max_{space}_space_similarity"
    )
    assert column.tolist() == [0, 0]
