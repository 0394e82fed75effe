import numpy as np
import pytest

from harness.modeling.vectors import l2_normalize
from harness.tasks.captioning.word_detector import WordDetector, compute_word_rates, select_frequent_words

WORDS = ["dog", "cat", "café", "owl"]


def sample_embeddings(rng, word_embeddings, word_indices):
    noise = rng.normal(0, 0.05, (len(word_indices), word_embeddings.shape[1]))
    return l2_normalize(word_embeddings[word_indices] + noise).astype(np.float32)


@pytest.fixture(params=range(3))
def fitted_detector(request):
    """Return a detector whose last word has one training image, and a test image of each word."""
    rng = np.random.default_rng(request.param)
    word_embeddings = l2_normalize(rng.normal(size=(len(WORDS), 32))).astype(np.float32)
    word_indices = [0, 1, 2] * 20 + [3]
    image_embeddings = sample_embeddings(rng, word_embeddings, word_indices)
    targets = np.eye(len(WORDS), dtype=np.float32)[word_indices]
    detector = WordDetector.fit(WORDS, word_embeddings, image_embeddings, targets, l2_weight=5)
    return detector, sample_embeddings(rng, word_embeddings, list(range(len(WORDS))))


def test_fit_detects_frequent_and_rare_words(fitted_detector):
    detector, image_embeddings = fitted_detector
    assert np.array_equal(detector.compute_logits(image_embeddings) > 0, np.eye(len(WORDS)))


def test_save_and_load_preserve_words_and_logits(fitted_detector, tmp_path):
    detector, image_embeddings = fitted_detector
    detector.save(tmp_path / "model.safetensors")
    loaded_detector = WordDetector.load(tmp_path / "model.safetensors")
    assert loaded_detector.words == WORDS
    expected = detector.compute_logits(image_embeddings)
    assert loaded_detector.compute_logits(image_embeddings) == pytest.approx(
        expected, abs=0.01 * float(np.abs(expected).max())
    )


def test_select_frequent_words_weights_images_equally():
    captions_by_image = [["A dog."] * 5, ["A cat."], ["A cat and an owl."]]
    assert select_frequent_words(captions_by_image, 2) == ["cat", "dog"]


def test_compute_word_rates_counts_captions():
    rates = compute_word_rates([["A dog and a dog.", "A cat."], ["An owl."]], ["dog", "owl"])
    assert rates.tolist() == [[0.5, 0], [0, 1]]
