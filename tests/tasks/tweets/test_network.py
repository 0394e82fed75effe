import pytest
import torch

from harness.tasks.tweets import outputs
from harness.tasks.tweets.network import MultiTaskModel


def create_logits(log_odds):
    """Return one row of logits in which each category has the given log-odds."""
    return torch.tensor([[logit for value in log_odds for logit in (0.0, value)]])


def compute_category_gradients(labels, log_odds, teacher_logits=None):
    """Return the derivative of the loss with respect to each category's positive logit."""
    logits = create_logits(log_odds).requires_grad_()
    model = MultiTaskModel(lambda input_ids, attention_mask: (logits,), outputs.ABUSE_OUTPUTS)
    targets = torch.from_numpy(outputs.encode_targets([labels], outputs.ABUSE_OUTPUTS))
    model(None, None, targets, teacher_logits).backward()
    return dict(zip(outputs.CATEGORIES, logits.grad[0, 1::2].tolist(), strict=True))


def test_derogatory_label_raises_only_likeliest_category():
    gradients = compute_category_gradients({"derogatory": True}, [-3, -3, -1, -3])
    assert [name for name, gradient in gradients.items() if gradient < 0] == ["targeted_insult"]


def test_row_without_abuse_labels_trains_no_category():
    assert set(compute_category_gradients({}, [1, 2, 3, 4]).values()) == {0}


def test_distillation_moves_unlabelled_heads_towards_teacher():
    gradients = compute_category_gradients({}, [0, 0, 1, 1], teacher_logits=create_logits([3, -3, 1, 1]))
    assert gradients["hate"] < 0
    assert gradients["profane"] > 0
    assert gradients["threat"] == pytest.approx(0, abs=1e-6)


def test_row_with_nan_teacher_logits_has_only_hard_label_gradients():
    labels, log_odds = {"hate": True}, [0, 1, 2, 3]
    gradients = compute_category_gradients(labels, log_odds, torch.full((1, 8), torch.nan))
    assert gradients == pytest.approx(compute_category_gradients(labels, log_odds))
