import numpy as np
import pytest

import harness
from harness.modeling.image_encoders import ImageTextEncoder

EMBEDDING_SIZE = 768


@pytest.fixture(autouse=True)
def stub_encoder(monkeypatch):
    """Replace the backbone, since `fit` only stores the mean of its outputs."""

    def encode(self, items):
        return np.ones((len(items), EMBEDDING_SIZE), np.float32)

    monkeypatch.setattr(ImageTextEncoder, "image_size", 16)
    monkeypatch.setattr(ImageTextEncoder, "encode_images", encode)
    monkeypatch.setattr(ImageTextEncoder, "encode_texts", encode)


def test_new_brand_is_appended_to_brands_of_base(run_cli, dot_directory):
    result = run_cli("train", "logos-fashion", "--data", dot_directory, "--name", "mine")
    assert result.returncode == 0, result.stderr
    model = harness.load("mine")
    base = model.get_part("base").method
    assert model.method.brands == [*base.brands, "dot"]
    assert np.array_equal(model.method.detector.prototypes.embeddings[:-1], base.prototypes.embeddings)


def test_data_without_new_brand_is_rejected(run_cli, dot_directory):
    (dot_directory / "classes.txt").write_text("Helly-Hansen\n")
    assert "No box has a new brand" in run_cli("train", "logos-fashion", "--data", dot_directory).stderr


def test_default_model_has_31_brands():
    assert len(set(harness.load("logos").method.brands)) == 31
