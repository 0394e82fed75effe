import numpy as np
import pytest

from harness.tasks.tweets.meme_features import FeatureScaler, MemeInputs
from harness.tasks.tweets.meme_training import _sample_confounders, fit_verdict_head

ROW_COUNT = 600


def compute_verdict_logits(embeddings, labels, sources, false_positive_rates, zero_shot_direction=None):
    inputs = MemeInputs(embeddings, np.zeros((ROW_COUNT, 0)), [""] * ROW_COUNT)
    scaler = FeatureScaler.fit(inputs)
    head = fit_verdict_head(inputs, scaler, labels, sources, 1.0, false_positive_rates, zero_shot_direction)
    return (scaler.transform_dense(embeddings, inputs.log_odds) @ head.weights + head.bias)[:, 1]


def test_fit_verdict_head_ignores_base_rate_of_source():
    is_first_source = np.arange(ROW_COUNT) % 2
    labels = (np.random.default_rng(0).random(ROW_COUNT) < 0.1 + 0.8 * is_first_source).astype(int)
    logits = compute_verdict_logits(is_first_source[:, None] * 1.0, labels, [*map(str, is_first_source)], {})
    assert np.ptp(logits) < 0.05


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_fit_verdict_head_meets_false_positive_rate(rate):
    labels = np.arange(ROW_COUNT) % 2
    embeddings = np.random.default_rng(0).normal(labels)[:, None]
    logits = compute_verdict_logits(embeddings, labels, ["memes"] * ROW_COUNT, {"memes": rate})
    assert np.mean(logits[labels == 0] >= 0) == pytest.approx(rate, abs=0.03)


def test_fit_verdict_head_regularizes_zero_shot_direction_less():
    labels = np.arange(ROW_COUNT) % 2
    embeddings = np.random.default_rng(0).normal(scale=0.1, size=(ROW_COUNT, 20))
    embeddings[:, 0] = 0.002 * labels
    arguments = (embeddings, labels, ["memes"] * ROW_COUNT, {})
    assert np.mean((compute_verdict_logits(*arguments) > 0) == labels) < 0.7
    assert np.all(compute_verdict_logits(*arguments, np.eye(20)[0])[labels == 1] > 0)


def test_sample_confounders_gives_words_of_harmless_meme_to_derogatory_memes_and_photos():
    labels = np.array([1, 0, 0, -1])
    assert _sample_confounders(labels, ["memes", "memes", "photos", "photos"]) == {0: 1, 2: 1}
