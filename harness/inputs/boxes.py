"""Bounding boxes, intersection over union (IoU) and non-maximum suppression (NMS)."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from harness.types import Array

IGNORED_LABEL = "ignored"
"""The label of a ground-truth box that counts as neither a true nor a false positive."""

MIN_DENOMINATOR = 1e-9


class BoxDict(TypedDict):
    """A `Box` as it appears in predictions and labels."""

    x1: float
    y1: float
    x2: float
    y2: float
    score: float
    label: str


class Box(NamedTuple):
    """A bounding box, in pixels of the full-size image after EXIF orientation."""

    x1: float
    y1: float
    x2: float
    y2: float
    score: float = 1.0
    label: str = ""

    def to_dict(self) -> BoxDict:
        """Return the box with its coordinates rounded to one decimal, and its score to four."""
        x1, y1, x2, y2 = (round(float(coordinate), 1) for coordinate in self[:4])
        return BoxDict(x1=x1, y1=y1, x2=x2, y2=y2, score=round(float(self.score), 4), label=self.label)


def get_coordinates(box: Mapping[str, Any]) -> list[float]:
    """Return x1, y1, x2 and y2 of a box that is a dict."""
    return [box["x1"], box["y1"], box["x2"], box["y2"]]


def compute_iou(boxes_a: ArrayLike, boxes_b: ArrayLike, *, use_min_area: bool = False) -> Array:
    """Return the pairwise intersection over union, with shape (a_count, b_count).

    Args:
        boxes_a: Shape (a_count, 4) or (4,), as x1, y1, x2, y2.
        boxes_b: Shape (b_count, 4) or (4,).
        use_min_area: Divide the intersection by the smaller area instead of the union.
    """
    xyxy_a = np.reshape(boxes_a, (-1, 1, 4))
    xyxy_b = np.reshape(boxes_b, (1, -1, 4))
    top_left = np.maximum(xyxy_a[..., :2], xyxy_b[..., :2])
    bottom_right = np.minimum(xyxy_a[..., 2:], xyxy_b[..., 2:])
    intersection = (bottom_right - top_left).clip(0).prod(-1)
    area_a = (xyxy_a[..., 2:] - xyxy_a[..., :2]).prod(-1)
    area_b = (xyxy_b[..., 2:] - xyxy_b[..., :2]).prod(-1)
    denominator = np.minimum(area_a, area_b) if use_min_area else area_a + area_b - intersection
    return np.asarray(intersection / denominator.clip(MIN_DENOMINATOR))


def rotate_points(points: Array, image_size: tuple[int, int], quarter_turns: int) -> Array:
    """Return the coordinates of `points` after their image is rotated counterclockwise.

    Args:
        points: Shape (..., 2), as x and y.
        image_size: The width and height before the rotation.
        quarter_turns: The angle in multiples of 90 degrees. It may be negative.
    """
    width, height = image_size
    for _ in range(quarter_turns % 4):
        points = np.stack([points[..., 1], width - points[..., 0]], -1)
        width, height = height, width
    return points


def rotate_boxes(boxes: Array, image_size: tuple[int, int], quarter_turns: int) -> Array:
    """Apply `rotate_points` to `boxes` of shape (box_count, 4), as x1, y1, x2, y2."""
    corners = rotate_points(boxes.reshape(-1, 2, 2), image_size, quarter_turns)
    return np.sort(corners, axis=1).reshape(-1, 4)


def non_max_suppression(
    boxes: Array, scores: Array, iou_threshold: float, *, use_min_area: bool = False
) -> list[int]:
    """Return the indices that greedy NMS keeps, in descending order of `scores`.

    Args:
        boxes: Shape (box_count, 4), as x1, y1, x2, y2.
        scores: Shape (box_count,).
        iou_threshold: A box is dropped if its IoU with a kept box exceeds this.
        use_min_area: Divide the intersection by the smaller area instead of the union.
    """
    keep_indices = []
    remaining_indices = np.argsort(-scores, kind="stable")
    while len(remaining_indices):
        best_index = remaining_indices[0]
        other_indices = remaining_indices[1:]
        keep_indices.append(int(best_index))
        ious = compute_iou(boxes[best_index], boxes[other_indices], use_min_area=use_min_area)[0]
        remaining_indices = other_indices[ious <= iou_threshold]
    return keep_indices
