import numpy as np
import pytest

from harness.modeling.vectors import l2_normalize
from harness.tasks.base import MethodContext
from harness.tasks.hashtags.embedding import EmbeddedPost
from harness.tasks.hashtags.verdicts import create_result
from harness.tasks.reference_embeddings import ReferenceEmbeddings

EMBEDDING_SIZE = 16
TOPIC_COUNT = 60


class FixedHashtagModel:
    """Returns the same prediction object for every post, so that a test can detect a mutation."""

    def __init__(self, *tags):
        self.prediction = {"hashtags": [create_result(tag, 0.5) for tag in tags]}

    def predict(self, records):
        return [self.prediction for _ in records]

    def explain(self, record):
        return self.prediction


@pytest.fixture
def base_model():
    return FixedHashtagModel("ada", "nike", "sunset")


@pytest.fixture
def create_context(base_model):
    """Return a factory of contexts that have `base_model` and further parts."""

    def create(backbones=(), **parts):
        loaders = {role: lambda part=part: part for role, part in {"base": base_model, **parts}.items()}
        return MethodContext(backbones=dict.fromkeys(backbones), part_loaders=loaders)

    return create


def sample_embeddings(*keys):
    """Return a unit vector for each of `keys`, which seeds it."""
    rows = [np.random.default_rng(list(str(key).encode())).normal(size=EMBEDDING_SIZE) for key in keys]
    return l2_normalize(np.array(rows))


@pytest.fixture
def references():
    image_mean, text_mean = sample_embeddings("image mean", "text mean")
    return ReferenceEmbeddings(
        topic_types=np.arange(TOPIC_COUNT) % 3,
        topic_image_embeddings=sample_embeddings(*range(TOPIC_COUNT)),
        topic_sentence_embeddings=sample_embeddings(*range(-TOPIC_COUNT, 0)),
        image_mean=image_mean,
        image_covariance=np.eye(EMBEDDING_SIZE),
        text_mean=text_mean,
        text_covariance=np.eye(EMBEDDING_SIZE),
    )


@pytest.fixture
def create_post():
    """Return a factory of posts with random embeddings, which are equal for equal phrases."""

    def create(*phrases, text="My black cat", has_image=True, **fields):
        image_embedding, text_embedding = sample_embeddings("image", text)
        return EmbeddedPost(
            phrases=list(phrases),
            text=text,
            tag_image_embeddings=sample_embeddings(*phrases),
            tag_sentence_embeddings=sample_embeddings(*(f"sentence {phrase}" for phrase in phrases)),
            image_embedding=image_embedding if has_image else None,
            text_embedding=text_embedding if text else None,
            accounts="blackcats",
            is_multilingual=True,
            **fields,
        )

    return create
