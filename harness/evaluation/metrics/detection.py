"""Object detection metrics. Average precision follows COCO, at a single IoU threshold."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from harness.evaluation.metrics.base import BORDERLINE_MARGIN, Metric, report_mismatches
from harness.evaluation.metrics.classification import compute_false_positive_rate
from harness.evaluation.results import StoredItem
from harness.inputs.boxes import IGNORED_LABEL, BoxDict, compute_iou, get_coordinates
from harness.inputs.perturbations import GEOMETRIC_PERTURBATIONS
from harness.tasks.base import ItemPrediction
from harness.types import Array, JsonObject

type Boxes = Sequence[BoxDict]

IOU_THRESHOLD = 0.5
RECALL_LEVELS = np.linspace(0, 1, 101)
# A table entry is (match type, class index, score).
ENTRY_SIZE = 3
# A rerun must find each confident box again, with more than this IoU.
RERUN_IOU_THRESHOLD = 0.7
MIN_CONFIDENT_SCORE = 0.3
MAX_SCORE_THRESHOLD = 0.5


class MatchType(IntEnum):
    """Whether a table entry is a gold box, a matched detection or an unmatched one."""

    PADDING = 0
    FALSE_POSITIVE = 1
    TRUE_POSITIVE = 2
    GOLD = 3


class DetectionMetric(Metric):
    """Reads the gold boxes and the detected boxes of each image."""

    excluded_perturbations = tuple(GEOMETRIC_PERTURBATIONS)

    def get_features(self) -> JsonObject:
        from datasets import List, Value

        box = dict.fromkeys(("x1", "y1", "x2", "y2", "score"), Value("float64")) | {"label": Value("string")}
        return {"references": List(box), "predictions": List(box)}

    def compare_runs(
        self, rerun_items: Sequence[StoredItem], stored_items: Sequence[StoredItem]
    ) -> list[str]:
        # The lowest score estimates the model's threshold. A box near it may appear in only one run.
        score_threshold = min((box["score"] for item in rerun_items for box in item["decision"]), default=0)
        min_score = max(MIN_CONFIDENT_SCORE, min(score_threshold, MAX_SCORE_THRESHOLD) + BORDERLINE_MARGIN)
        matches = [
            _contains_confident_boxes(rerun_item["decision"], stored_item["decision"], min_score)
            and _contains_confident_boxes(stored_item["decision"], rerun_item["decision"], min_score)
            for rerun_item, stored_item in zip(rerun_items, stored_items, strict=True)
        ]
        return report_mismatches(rerun_items, matches)


class AveragePrecisionMetric(DetectionMetric):
    """A detection metric over the table of `build_match_table`, which is also reported for each class."""

    def split_by_class(self, predictions: Sequence[ItemPrediction], table: Array) -> dict[str, Array]:
        labels = _list_labels([item.gold for item in predictions])
        if len(labels) < 2:
            return {}
        entries = table.reshape(len(table), -1, ENTRY_SIZE)
        class_indices = entries[..., 1:2]
        return {
            label: (entries * (class_indices == class_index)).reshape(table.shape)
            for class_index, label in enumerate(labels)
        }


def build_match_table(references: Sequence[Boxes], predictions: Sequence[Boxes]) -> Array:
    """Return an entry for each gold box and each detection.

    Returns:
        Shape (image_count, max_entry_count * ENTRY_SIZE), padded with zeros.
    """
    labels = _list_labels(references)
    entries_by_image = [
        _match_boxes(gold_boxes, detections, labels)
        for gold_boxes, detections in zip(references, predictions, strict=True)
    ]
    max_entry_count = max(1, *map(len, entries_by_image))
    table = np.zeros((len(entries_by_image), max_entry_count, ENTRY_SIZE))
    for row, entries in zip(table, entries_by_image, strict=True):
        row[: len(entries)] = np.reshape(entries, (-1, ENTRY_SIZE))
    return table.reshape(len(table), -1)


def compute_mean_average_precision(table: Array, weights: Array) -> float:
    """Return the 101-point interpolated average precision, averaged over the gold classes."""
    entries = table.reshape(len(table), -1, ENTRY_SIZE)
    image_indices, entry_indices = np.nonzero(entries[..., 0] * weights[:, None])
    match_types, class_indices, scores = entries[image_indices, entry_indices].T
    entry_weights = weights[image_indices]
    is_gold = match_types == MatchType.GOLD.value
    is_true_positive = match_types == MatchType.TRUE_POSITIVE.value

    average_precisions = []
    for class_index in np.unique(class_indices[is_gold]):
        is_in_class = class_indices == class_index
        detection_indices = np.flatnonzero(is_in_class & ~is_gold)
        order = detection_indices[np.argsort(-scores[detection_indices], kind="stable")]
        true_positives = np.cumsum(entry_weights[order] * is_true_positive[order])
        precision = true_positives / np.cumsum(entry_weights[order])
        recall = true_positives / entry_weights[is_in_class & is_gold].sum()
        interpolated_precision = np.maximum.accumulate(precision[::-1])[::-1]
        # A recall level that is never reached has precision 0.
        precision_by_level = np.r_[interpolated_precision, 0][np.searchsorted(recall, RECALL_LEVELS)]
        average_precisions.append(precision_by_level.mean())
    return float(np.mean(average_precisions)) if average_precisions else np.nan


def _list_labels(references: Sequence[Boxes]) -> list[str]:
    return sorted({box["label"] for boxes in references for box in boxes} - {IGNORED_LABEL})


def _match_boxes(gold_boxes: Boxes, detections: Boxes, labels: list[str]) -> list[tuple[int, int, float]]:
    """Match greedily in descending order of score. A detection on an ignored box gets no entry."""
    entries: list[tuple[int, int, float]] = [
        (MatchType.GOLD, labels.index(box["label"]), 0.0)
        for box in gold_boxes
        if box["label"] != IGNORED_LABEL
    ]
    detections = sorted((box for box in detections if box["label"] in labels), key=lambda box: -box["score"])
    iou_matrix = compute_iou(list(map(get_coordinates, detections)), list(map(get_coordinates, gold_boxes)))
    unmatched_labels = np.array([box["label"] for box in gold_boxes], object)
    for box, ious in zip(detections, iou_matrix, strict=True):
        candidate_ious = ious * (unmatched_labels == box["label"])
        if candidate_ious.max(initial=0) >= IOU_THRESHOLD:
            unmatched_labels[candidate_ious.argmax()] = None
            entries.append((MatchType.TRUE_POSITIVE, labels.index(box["label"]), box["score"]))
        elif ious[unmatched_labels == IGNORED_LABEL].max(initial=0) < IOU_THRESHOLD:
            entries.append((MatchType.FALSE_POSITIVE, labels.index(box["label"]), box["score"]))
    return entries


def _build_presence_table(references: Sequence[Boxes], predictions: Sequence[Boxes]) -> Array:
    """Return shape (image_count, 2): whether the image has a gold box, and whether it has a detection."""
    pairs = zip(references, predictions, strict=True)
    return np.array([[bool(gold_boxes), bool(detections)] for gold_boxes, detections in pairs], float)


def _compute_specificity(table: Array, weights: Array) -> float:
    return 1 - compute_false_positive_rate(table, weights)


def _contains_confident_boxes(boxes: Boxes, expected_boxes: Boxes, min_score: float) -> bool:
    for expected in expected_boxes:
        if expected["score"] < min_score:
            continue
        candidates = [get_coordinates(box) for box in boxes if box["label"] == expected["label"]]
        if not (compute_iou([get_coordinates(expected)], candidates) > RERUN_IOU_THRESHOLD).any():
            return False
    return True


DETECTION_METRICS = {
    "map50": AveragePrecisionMetric(
        "Mean average precision at IoU 0.5.", compute_mean_average_precision, build_match_table
    ),
    "specificity": DetectionMetric(
        "Fraction of images without a gold box that have no detection.",
        _compute_specificity,
        _build_presence_table,
    ),
    "false_alarm": DetectionMetric(
        "Fraction of images without a gold box that have a detection.",
        compute_false_positive_rate,
        _build_presence_table,
    ),
}
