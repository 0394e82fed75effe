import math
from unittest.mock import Mock

import pytest
import torch
from torch import nn

from harness.errors import HarnessError
from harness.training import loop
from harness.training.config import TrainingConfig
from harness.training.weights import get_trainable_state

EXAMPLES = [(x / 10, 3 * x / 10 + 1) for x in range(-20, 20)]
CONFIG = TrainingConfig(epochs=12, min_steps=0, batch_size=8, learning_rate=0.1)
STEP_COUNT = 60


class RegressionModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(1, 8), nn.Dropout(0.05), nn.Linear(8, 1))

    def forward(self, inputs, targets):
        return (self.layers(inputs)[:, 0] - targets).square().mean()


def collate_examples(examples):
    table = torch.tensor(examples)
    return {"inputs": table[:, :1], "targets": table[:, 1]}


def compute_score(model):
    return -loop.compute_mean_loss(model, [EXAMPLES], collate_examples)


def run_training(
    checkpoint_path, build_model=RegressionModel, collate=collate_examples, validate=compute_score, **options
):
    model, summary = loop.train(build_model, EXAMPLES, collate, validate, CONFIG, checkpoint_path, **options)
    return get_trainable_state(model), summary


def are_weights_equal(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.fixture
def checkpoint_path(tmp_path):
    return tmp_path / "checkpoint.pt"


def test_train_fits_linear_data(checkpoint_path):
    _, summary = run_training(checkpoint_path)
    assert summary["steps"] == STEP_COUNT
    assert summary["validation_score"] > -0.05
    assert "max_steps" not in summary


def test_train_stops_at_max_steps(checkpoint_path):
    _, summary = run_training(checkpoint_path, max_steps=3)
    assert summary["steps"] == 3
    assert summary["max_steps"] == 3


@pytest.mark.parametrize(
    ("scores", "expected_steps", "expected_best_step"),
    [([1, 3, 2, 3, 9, 9], 40, 20), ([1, 0, 2, 1, 3, 2], STEP_COUNT, 50)],
)
def test_train_stops_early_without_improvement(checkpoint_path, scores, expected_steps, expected_best_step):
    config = CONFIG.model_copy(update={"validations": 6, "early_stopping_rounds": 2})
    validate = Mock(side_effect=scores)
    _, summary = loop.train(RegressionModel, EXAMPLES, collate_examples, validate, config, checkpoint_path)
    assert summary["steps"] == expected_steps
    assert summary["examples_seen"] == expected_steps * CONFIG.batch_size
    assert summary["best_step"] == expected_best_step
    assert summary.get("stopped_early", False) == (expected_steps < STEP_COUNT)


def test_resumed_run_equals_uninterrupted_run(tmp_path, checkpoint_path, monkeypatch):
    expected_weights, _ = run_training(tmp_path / "uninterrupted.pt")
    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL_SECONDS", 0)
    batches = []

    def collate_with_interrupt(examples):
        batches.append(examples)
        if len(batches) == 25:
            raise KeyboardInterrupt
        return collate_examples(examples)

    with pytest.raises(KeyboardInterrupt):
        run_training(checkpoint_path, collate=collate_with_interrupt)
    weights, _ = run_training(checkpoint_path, collate=collate_with_interrupt)
    assert len(batches) == STEP_COUNT + 1
    assert are_weights_equal(weights, expected_weights)


def test_train_ignores_checkpoint_in_unsupported_format(checkpoint_path, caplog):
    torch.save({"step": 1}, checkpoint_path)
    run_training(checkpoint_path, max_steps=2)
    assert "restarts at step 0" in caplog.text


def test_train_restores_weights_with_best_validation_score(checkpoint_path):
    scores = iter([0, 5, 1, 2])
    snapshots = []

    def record_weights(model):
        snapshots.append(get_trainable_state(model))
        return next(scores)

    weights, summary = run_training(checkpoint_path, validate=record_weights)
    assert summary["best_step"] == 30
    assert are_weights_equal(weights, snapshots[1])
    assert not are_weights_equal(weights, snapshots[3])


def test_train_raises_on_non_finite_loss(checkpoint_path):
    with pytest.raises(HarnessError, match="diverged at step 0"):
        run_training(checkpoint_path, collate=lambda _: collate_examples([(math.nan, 0.0)]))


def test_train_skips_step_with_non_finite_gradient(checkpoint_path, caplog):
    def build_model():
        model = RegressionModel()
        multipliers = Mock(side_effect=[1, math.nan] + [1] * STEP_COUNT)
        model.layers[0].weight.register_hook(lambda gradient: gradient * multipliers())
        return model

    _, summary = run_training(checkpoint_path, build_model)
    assert "Skipping step 1: the gradient norm is nan." in caplog.messages
    assert summary["validation_score"] > -0.05
