import pytest

from harness.tasks.hashtags.augmentation import LabelledPost, SampleGenerator, SampleType, list_topic_tags
from harness.tasks.hashtags.sources import IMAGE

TAG_PAIRS = [("cubs", "baseball"), ("mets", "baseball"), ("paris", "travel"), ("rome", "travel guide")]


@pytest.fixture
def labelled_posts(create_post):
    return [LabelledPost(create_post(*pair), {0: 1, 1: 1}, "posts", has_caption=True) for pair in TAG_PAIRS]


@pytest.fixture
def list_samples(labelled_posts, references):
    """Return a function that lists the (phrase, sample) pairs of a post, from a new generator."""

    def generate(item):
        generator = SampleGenerator(labelled_posts, list_topic_tags(references))
        variants = generator.generate_samples(item)
        return [(post.phrases[sample.tag_index], sample) for post, samples in variants for sample in samples]

    return generate


def test_generate_samples_is_deterministic(labelled_posts, list_samples):
    assert list_samples(labelled_posts[0]) == list_samples(labelled_posts[0])


def test_negatives_do_not_overlap_own_hashtags(labelled_posts, list_samples):
    samples = list_samples(labelled_posts[3])
    negative_phrases = {phrase for phrase, sample in samples if sample.sample_type != SampleType.MATCH}
    assert negative_phrases
    assert negative_phrases.isdisjoint({"rome", "travel", "travel guide"})


def test_topic_negatives_keep_image(labelled_posts, list_samples):
    samples = [sample for item in labelled_posts for _, sample in list_samples(item)]
    assert {sample.source_mask & IMAGE for sample in samples if sample.sample_type == SampleType.TOPIC} == {
        IMAGE
    }


def test_uncaptioned_photo_gets_caption_but_no_negatives(create_post, list_samples):
    item = LabelledPost(create_post("nike", text=""), {0: 0}, "posts", has_caption=False)
    samples = [sample for _, sample in list_samples(item)]
    assert [(sample.sample_type, sample.source_mask) for sample in samples] == [
        (SampleType.MISMATCH, 1),
        (SampleType.MISMATCH, 3),
    ]
