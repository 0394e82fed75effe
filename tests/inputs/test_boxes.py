import numpy as np
import pytest

from harness.inputs.boxes import compute_iou, non_max_suppression, rotate_boxes

BOXES = np.array([[0, 0, 10, 10], [0, 0, 5, 5], [20, 20, 30, 30], [1, 0, 10, 10]])


def test_compute_iou_is_pairwise():
    assert compute_iou(BOXES[0], BOXES) == pytest.approx(np.array([[1, 0.25, 0, 0.9]]))


@pytest.mark.parametrize(("use_min_area", "expected"), [(False, [2, 0, 1]), (True, [2, 0])])
def test_non_max_suppression_drops_overlapping_lower_scores(use_min_area, expected):
    scores = np.array([0.8, 0.5, 0.9, 0.7])
    assert non_max_suppression(BOXES, scores, 0.5, use_min_area=use_min_area) == expected


@pytest.mark.parametrize("quarter_turns", range(-3, 5))
def test_rotate_boxes_follows_pixels(quarter_turns):
    mask = np.zeros((30, 50), bool)
    mask[2:9, 5:25] = True
    rows, columns = np.nonzero(np.rot90(mask, quarter_turns))
    expected = [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]]
    assert rotate_boxes(np.array([[5, 2, 25, 9]]), (50, 30), quarter_turns).tolist() == expected
