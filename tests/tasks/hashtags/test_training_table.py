import pytest

from harness.tasks.hashtags.augmentation import LabelledPost, SampleGenerator, list_topic_tags
from harness.tasks.hashtags.feature_extractor import FeatureExtractor
from harness.tasks.hashtags.training_table import TrainingTable


@pytest.fixture
def table(create_post, references):
    labelled_posts = [
        LabelledPost(create_post(tag), {0: 1}, source, has_caption=True)
        for source in ("first", "second")
        for tag in ("alpha", "beta", "gamma", "delta")
    ]
    generator = SampleGenerator(labelled_posts, list_topic_tags(references))
    return TrainingTable.build(labelled_posts, generator, FeatureExtractor(references, version=2))


def test_compute_weights_applies_dataset_weight(table):
    ratios = table.compute_weights({"first": 2.0}) / table.compute_weights({})
    assert set(zip(table.sources, ratios, strict=True)) == {("first", 2), ("second", 1)}


def test_synthetic_negatives_weigh_less_than_matches(table):
    weights = table.compute_weights({})
    assert 0 < weights[table.labels == 0].sum() < weights[table.labels == 1].sum()
