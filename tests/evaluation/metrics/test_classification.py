import pytest
from sklearn.metrics import f1_score

from harness.errors import HarnessError
from harness.evaluation.metrics import get_metric
from harness.evaluation.metrics.classification import UNSURE
from harness.tasks.base import ItemPrediction


def test_unsure_decision_counts_as_error(compute_metric):
    gold = [1, 1, 0, 0]
    decisions = [1, UNSURE, 0, 0]
    assert compute_metric("accuracy", gold, decisions) == 0.75
    assert compute_metric("macro_f1", gold, decisions) == f1_score(
        gold, decisions, labels=[0, 1], average="macro"
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("precision", 2 / 3),
        ("recall", 2 / 5),
        ("mismatch_precision", 3 / 5),
        ("mismatch_recall", 3 / 4),
        ("macro_precision", (2 / 3 + 3 / 5) / 2),
        ("macro_recall", (2 / 5 + 3 / 4) / 2),
        ("weighted_f1", (5 * 1 / 2 + 4 * 2 / 3) / 9),
        ("false_match", 1 / 4),
        ("false_mismatch", 2 / 5),
        ("unsure", 1 / 9),
    ],
)
def test_decision_metric_matches_hand_computed_value(compute_metric, name, expected):
    gold = [1, 1, 1, 1, 1, 0, 0, 0, 0]
    decisions = [1, 1, 0, 0, UNSURE, 1, 0, 0, 0]
    assert compute_metric(name, gold, decisions) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"), [("auroc", 0.75), ("brier", 0.1875), ("calibration_error", 0.125)]
)
def test_probability_metric_matches_hand_computed_value(compute_metric, name, expected):
    assert compute_metric(name, [0, 0, 1, 1], [0.25, 0.75, 0.75, 0.75]) == pytest.approx(expected)


def test_multiclass_calibration_uses_confidence_in_decision():
    predictions = [ItemPrediction(gold, "a", {"a": 0.8, "b": 0.2}) for gold in "ab"]
    assert get_metric("calibration_error").score_predictions(predictions) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("rerun_row", "stored_row", "is_rejected"),
    [
        ({"decision": 1, "probability": 0.9}, {"decision": 1, "probability": 0.93}, False),
        ({"decision": 1, "probability": 0.51}, {"decision": 0, "probability": 0.49}, False),
        ({"decision": 1, "probability": 0.9}, {"decision": 1, "probability": 0.7}, True),
        ({"decision": 1, "probability": 0.9}, {"decision": 0, "probability": 0.9}, True),
        ({"decision": 1, "probability": None}, {"decision": 0, "probability": None}, True),
    ],
)
def test_compare_runs_allows_only_rounding_error(create_stored_items, rerun_row, stored_row, is_rejected):
    errors = get_metric("accuracy").compare_runs(
        create_stored_items([rerun_row]), create_stored_items([stored_row])
    )
    assert bool(errors) is is_rejected


def test_get_metric_rejects_unknown_name():
    with pytest.raises(HarnessError, match="no metric named 'f2'"):
        get_metric("f2")
