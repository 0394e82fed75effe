"""Classification metrics, of decisions and of probabilities."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn import config_context
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from harness.evaluation.diagnostics import get_bin_indices
from harness.evaluation.metrics.base import (
    BORDERLINE_MARGIN,
    RERUN_TOLERANCE,
    Columns,
    Metric,
    compute_weighted_mean,
    report_mismatches,
)
from harness.evaluation.results import StoredItem
from harness.tasks.base import ItemPrediction
from harness.types import Array, JsonObject

# The class index of an abstention. It never equals a gold class, so it counts as an error.
UNSURE = -1


class ClassificationMetric(Metric):
    """A metric of items that have a gold class, a decision and optionally probabilities."""

    def compare_runs(
        self, rerun_items: Sequence[StoredItem], stored_items: Sequence[StoredItem]
    ) -> list[str]:
        matches = list(map(_is_same_prediction, rerun_items, stored_items, strict=True))
        return report_mismatches(rerun_items, matches)


class DecisionMetric(ClassificationMetric):
    """Reads the gold class index and the predicted class index, which may be `UNSURE`."""

    def get_features(self) -> JsonObject:
        from datasets import Value

        return {"references": Value("int64"), "predictions": Value("int64")}

    def get_columns(self, predictions: Sequence[ItemPrediction]) -> Columns:
        classes = _list_classes(predictions)
        references = [classes.index(item.gold) for item in predictions]
        decisions = [
            UNSURE if item.decision is None else classes.index(item.decision) for item in predictions
        ]
        return references, decisions


class ProbabilityMetric(ClassificationMetric):
    """Reads a binary outcome and its probability.

    For a multiclass output these are whether the decision is correct, and the confidence in it.
    """

    def get_features(self) -> JsonObject:
        from datasets import Value

        return {"references": Value("int64"), "predictions": Value("float64")}

    def get_columns(self, predictions: Sequence[ItemPrediction]) -> Columns:
        probabilities: list[Any] = [item.probability for item in predictions]
        if isinstance(probabilities[0], dict):
            confidences = [max(distribution.values()) for distribution in probabilities]
            return [int(item.gold == item.decision) for item in predictions], confidences
        classes = _list_classes(predictions)
        return [classes.index(item.gold) for item in predictions], probabilities


def compute_false_positive_rate(table: Array, weights: Array) -> float:
    """Score a table of shape (item_count, 2), whose columns are the gold class and the decision."""
    return _compute_confusion_rate(table, weights, gold_class=0)


def _compute_confusion_rate(table: Array, weights: Array, gold_class: int) -> float:
    """Return the fraction of `gold_class` that is predicted as the other class. An abstention is neither."""
    class_weights = weights * (table[:, 0] == gold_class)
    is_confused = table[:, 1] == 1 - gold_class
    return float(np.average(is_confused, weights=class_weights)) if class_weights.any() else np.nan


def _list_classes(predictions: Sequence[ItemPrediction]) -> list[Any]:
    distribution = predictions[0].probability
    if isinstance(distribution, dict):
        return sorted({*distribution, *(item.gold for item in predictions)})
    return [0, 1]


def _list_probabilities(item: StoredItem) -> list[float]:
    probability = item["probability"]
    return list(probability.values()) if isinstance(probability, dict) else [probability or 0]


def _is_same_prediction(rerun_item: StoredItem, stored_item: StoredItem) -> bool:
    probabilities = _list_probabilities(rerun_item)
    if not np.allclose(probabilities, _list_probabilities(stored_item), rtol=0, atol=RERUN_TOLERANCE):
        return False
    is_borderline = abs(max(probabilities) - 0.5) <= BORDERLINE_MARGIN + RERUN_TOLERANCE
    return is_borderline or rerun_item["decision"] == stored_item["decision"]


def _compute_class_score(
    statistic: Literal["precision", "recall", "f1"],
    table: Array,
    weights: Array,
    class_index: int | None = None,
    *,
    weight_by_support: bool = False,
) -> float:
    """Return `statistic` for one class, or by default its average over the gold classes."""
    gold, decisions = table.astype(int).T
    classes = np.unique(gold[weights > 0]) if class_index is None else [class_index]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        precision, recall, f1, support = precision_recall_fscore_support(
            gold, decisions, labels=classes, sample_weight=weights, zero_division=0
        )
    scores = {"precision": precision, "recall": recall, "f1": f1}[statistic]
    return float(np.average(scores, weights=support if weight_by_support else None))


def _compute_auroc(table: Array, weights: Array) -> float:
    outcomes, probabilities = table.T
    if len(np.unique(outcomes[weights > 0])) < 2:
        return np.nan
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return float(roc_auc_score(outcomes, probabilities, sample_weight=weights))


def _compute_calibration_error(table: Array, weights: Array) -> float:
    outcomes, probabilities = table.T
    bin_errors = np.bincount(get_bin_indices(probabilities), weights * (outcomes - probabilities))
    return float(np.abs(bin_errors).sum() / weights.sum())


def _build_squared_error_table(outcomes: Sequence[int], probabilities: Sequence[float]) -> Array:
    return np.array(np.subtract(outcomes, probabilities) ** 2, float)[:, None]


def _build_correctness_table(references: Sequence[int], decisions: Sequence[int]) -> Array:
    return np.array(np.equal(references, decisions), float)[:, None]


def _build_abstention_table(references: Sequence[int], decisions: Sequence[int]) -> Array:
    return np.array(np.equal(decisions, UNSURE), float)[:, None]


CLASSIFICATION_METRICS = {
    "auroc": ProbabilityMetric("Area under the ROC curve.", _compute_auroc),
    "brier": ProbabilityMetric(
        "Mean squared error of the probability.", compute_weighted_mean, _build_squared_error_table
    ),
    "calibration_error": ProbabilityMetric(
        "Expected calibration error, ten bins.", _compute_calibration_error
    ),
    "accuracy": DecisionMetric(
        "Fraction of correct decisions.", compute_weighted_mean, _build_correctness_table
    ),
    "unsure": DecisionMetric(
        "Fraction of items with no decision.", compute_weighted_mean, _build_abstention_table
    ),
    "macro_f1": DecisionMetric("F1, averaged over the classes.", partial(_compute_class_score, "f1")),
    "weighted_f1": DecisionMetric(
        "F1, averaged over the classes in proportion to their size.",
        partial(_compute_class_score, "f1", weight_by_support=True),
    ),
    "macro_precision": DecisionMetric(
        "Precision, averaged over the classes.", partial(_compute_class_score, "precision")
    ),
    "macro_recall": DecisionMetric(
        "Recall, averaged over the classes.", partial(_compute_class_score, "recall")
    ),
    "precision": DecisionMetric(
        "Precision of class 1.", partial(_compute_class_score, "precision", class_index=1)
    ),
    "recall": DecisionMetric("Recall of class 1.", partial(_compute_class_score, "recall", class_index=1)),
    "mismatch_precision": DecisionMetric(
        "Precision of class 0.", partial(_compute_class_score, "precision", class_index=0)
    ),
    "mismatch_recall": DecisionMetric(
        "Recall of class 0.", partial(_compute_class_score, "recall", class_index=0)
    ),
    "false_match": DecisionMetric(
        "Fraction of class 0 that is predicted as class 1.", compute_false_positive_rate
    ),
    "false_mismatch": DecisionMetric(
        "Fraction of class 1 that is predicted as class 0.", partial(_compute_confusion_rate, gold_class=1)
    ),
}
