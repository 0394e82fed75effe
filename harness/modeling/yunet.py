"""Face detection with YuNet (Wu et al. 2023), at several scales and in any of the four orientations.

MTCNN's ONet rescores each candidate. The two networks make different errors, so few objects pass both.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy.special import expit, logit

from harness.inputs.boxes import compute_iou, non_max_suppression, rotate_boxes, rotate_points
from harness.modeling.face_detection import (
    BOX_COLUMNS,
    LANDMARK_COLUMNS,
    LANDMARK_COUNT,
    SCORE_COLUMN,
    FaceDetector,
)
from harness.modeling.mtcnn import MtcnnDetector
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.types import Array

if TYPE_CHECKING:
    from torch import nn

# Written by scripts/convert_yunet.py. The licence is beside the weights.
WEIGHTS_PATH = Path(__file__).with_name("yunet_weights") / "model.safetensors"
WEIGHTS_IDENTITY = "yunet_n dca340aa"
# Increment when a parameter below changes, to invalidate cached detections.
PIPELINE_VERSION = 1
STRIDES = (8, 16, 32)

# An image's size is the square root of its area. YuNet detects faces of about 10 to 300 pixels, so larger
# faces are detected in the overview and the thumbnail. The overview also determines the orientation.
OVERVIEW_SIZE = 320
THUMBNAIL_SIZE = 128
# An image with a confident face under SMALL_FACE_SIZE probably has smaller ones, so it is also upsampled.
SMALL_FACE_SIZE = 16
SMALL_FACE_MIN_SCORE = 0.6
UPSAMPLING_SCALE = 1.4
MAX_UPSAMPLED_SIZE = 2000

MIN_CANDIDATE_SCORE = 0.2
MAX_CANDIDATES = 5000
NMS_THRESHOLD = 0.4
BOX_VOTING_IOU_THRESHOLD = 0.5
# A box that overlaps a better one by this fraction of the smaller area is a part of the same face.
CONTAINMENT_THRESHOLD = 0.7

# A logistic regression on three log-odds: YuNet's, ONet's, and the image's highest from YuNet. It is
# fitted on the validation halves of wider-face and faceless-photos.
CALIBRATION_WEIGHTS = (1.47, 0.76, 0.87)
CALIBRATION_BIAS = -0.05
# ONet needs detail, so its log-odds count from 0 at the first box size to 1 at the second, on a log scale.
ONET_SIZE_RANGE = (16, 64)
PROBABILITY_EPSILON = 1e-4
# An upright face with this score ends the search. Rotated validation images reach it once in 900.
UPRIGHT_EARLY_EXIT_LOG_ODDS = 8.0
# In log-odds: the lead over upright that an orientation needs for a full search, and to be selected.
NOMINATION_MARGIN = 0.1
SELECTION_MARGIN = 1.0
# The negative prior log-odds of a face whose orientation differs from the selected one.
ROTATION_PENALTY = 4.0


class YuNetDetector(FaceDetector):
    """YuNet with calibrated scores and box voting.

    Args:
        upright_only: Skip the search for the orientation, for a caller that rotates the image itself.
    """

    def __init__(self, runtime: RuntimeContext, *, upright_only: bool = False) -> None:
        self._orientation_count = 1 if upright_only else 4
        super().__init__(runtime, f"{WEIGHTS_IDENTITY} {PIPELINE_VERSION} {self._orientation_count}")
        spec = ExportSpec(
            "yunet-face-detector",
            WEIGHTS_IDENTITY,
            _build_network,
            lambda: [np.random.default_rng(0).integers(0, 256, (2, 128, 160, 3), np.uint8)],
            quantization="none",
            dynamic_axes=((1, 2),),
        )
        self._session = InferenceSession(spec, runtime.precision)
        self._mtcnn = MtcnnDetector(runtime)

    def _detect_in_pixels(self, pixels: Array) -> Array:
        overview_scale = min(1.0, OVERVIEW_SIZE / _compute_size(pixels))
        overview = _resize_pixels(pixels, overview_scale)
        overviews = []
        overview_candidates = []
        detections = []
        for turn_count in range(self._orientation_count):
            overviews.append(_rotate_pixels(overview, turn_count))
            overview_candidates.append(self._find_candidates(overviews[-1]))
            overview_detections = self._rescore_candidates(overviews[-1], overview_candidates[-1])
            detections.append(_scale_detections(overview_detections, 1 / overview_scale))
            if detections[0][:, SCORE_COLUMN].max(initial=0) >= UPRIGHT_EARLY_EXIT_LOG_ODDS:
                break
        # The overview misses small faces, so it only nominates one orientation to compete with upright.
        for turn_count in {0, _select_orientation(detections, NOMINATION_MARGIN)}:
            rotated_pixels = _rotate_pixels(pixels, turn_count)
            candidates = [
                _scale_detections(overview_candidates[turn_count], 1 / overview_scale),
                *self._search_other_scales(rotated_pixels, overviews[turn_count]),
            ]
            detections[turn_count] = self._rescore_candidates(rotated_pixels, np.vstack(candidates))

        image_turn_count = _select_orientation(detections, SELECTION_MARGIN)
        for turn_count, turn_detections in enumerate(detections):
            if turn_count != image_turn_count:
                turn_detections[:, SCORE_COLUMN] -= ROTATION_PENALTY
            detections[turn_count] = _undo_rotation(turn_detections, pixels, turn_count)
        return _suppress_contained_boxes(np.vstack(detections))

    def _search_other_scales(self, pixels: Array, overview: Array) -> list[Array]:
        """Return the candidates of each pass but the overview's, in the coordinates of `pixels`."""
        size = _compute_size(pixels)
        candidates = []
        if size > THUMBNAIL_SIZE:
            thumbnail_candidates = self._find_candidates(overview, THUMBNAIL_SIZE / _compute_size(overview))
            candidates.append(_scale_detections(thumbnail_candidates, size / _compute_size(overview)))
        if size > OVERVIEW_SIZE:
            candidates.append(self._find_candidates(pixels))
            if _has_small_face(candidates[-1]) and size * UPSAMPLING_SCALE <= MAX_UPSAMPLED_SIZE:
                candidates.append(self._find_candidates(pixels, UPSAMPLING_SCALE))
        return candidates

    def _find_candidates(self, pixels: Array, scale: float = 1.0) -> Array:
        """Run YuNet on `pixels` resized by `scale`. Return a detection array, before NMS."""
        scaled_pixels = _resize_pixels(pixels, scale)
        height, width = scaled_pixels.shape[:2]
        padding = ((0, -height % STRIDES[-1]), (0, -width % STRIDES[-1]), (0, 0))
        outputs = self._session.run(np.pad(scaled_pixels, padding)[None])
        candidates = np.vstack(
            [_decode_level(output, stride) for [output], stride in zip(outputs, STRIDES, strict=True)]
        )
        # A box that is centered in the padding would have little or no area once it is clipped.
        centers = candidates[:, BOX_COLUMNS].reshape(-1, 2, 2).mean(1)
        is_inside = ((centers > 0) & (centers < (width, height))).all(1)
        return _scale_detections(candidates[is_inside], 1 / scale)

    def _rescore_candidates(self, pixels: Array, candidates: Array) -> Array:
        """Merge overlapping `candidates`. The scores of the result are calibrated log-odds."""
        if not len(candidates):
            return candidates
        detections = _merge_candidates(candidates)
        boxes = detections[:, BOX_COLUMNS]
        box_sizes = (boxes[:, 2:] - boxes[:, :2]).max(1)
        onet_log_odds = np.interp(np.log(box_sizes), np.log(ONET_SIZE_RANGE), (0, 1))
        if (is_rescored := onet_log_odds > 0).any():
            onet_log_odds[is_rescored] *= _compute_log_odds(
                self._mtcnn.score_boxes(pixels, boxes[is_rescored])
            )
        yunet_log_odds = _compute_log_odds(detections[:, SCORE_COLUMN])
        features = [yunet_log_odds, onet_log_odds, np.full_like(yunet_log_odds, yunet_log_odds.max())]
        detections[:, SCORE_COLUMN] = np.dot(CALIBRATION_WEIGHTS, features) + CALIBRATION_BIAS
        return detections


def _build_network() -> nn.Module:
    from safetensors.torch import load_file

    from harness.modeling.yunet_network import YuNet

    network = YuNet()
    network.load_state_dict(load_file(WEIGHTS_PATH))
    return network


def _decode_level(output: Array, stride: int) -> Array:
    """Return the cells of `output`, of shape (16, row_count, column_count), that are candidates."""
    scores = expit(output[0]) * expit(output[1])
    rows, columns = np.nonzero(scores >= MIN_CANDIDATE_SCORE)
    offsets = output[2:, rows, columns].T
    cells = np.column_stack([columns, rows])
    centers = cells + offsets[:, :2]
    half_sizes = np.exp(offsets[:, 2:4]) / 2
    landmarks = np.tile(cells, LANDMARK_COUNT) + offsets[:, 4:]
    coordinates = stride * np.hstack([centers - half_sizes, centers + half_sizes, landmarks])
    return np.column_stack([scores[rows, columns], coordinates])


def _merge_candidates(candidates: Array) -> Array:
    """Apply NMS, and replace each remaining box with the score-weighted mean of those that overlap it."""
    candidates = candidates[np.argsort(-candidates[:, SCORE_COLUMN], kind="stable")[:MAX_CANDIDATES]]
    boxes = candidates[:, BOX_COLUMNS]
    scores = candidates[:, SCORE_COLUMN]
    keep_indices = non_max_suppression(boxes, scores, NMS_THRESHOLD)
    votes = (compute_iou(boxes[keep_indices], boxes) > BOX_VOTING_IOU_THRESHOLD) * np.square(scores)
    return np.column_stack([scores[keep_indices], votes @ candidates[:, 1:] / votes.sum(1, keepdims=True)])


def _suppress_contained_boxes(detections: Array) -> Array:
    """Return the final detections in descending order of score, with log-odds converted to probabilities."""
    keep_indices = non_max_suppression(
        detections[:, BOX_COLUMNS], detections[:, SCORE_COLUMN], CONTAINMENT_THRESHOLD, use_min_area=True
    )
    return np.column_stack([expit(detections[keep_indices, SCORE_COLUMN]), detections[keep_indices, 1:]])


def _select_orientation(detections_by_turn_count: Sequence[Array], margin: float) -> int:
    """Return the number of counterclockwise quarter turns at which the faces have the highest total odds.

    Args:
        detections_by_turn_count: Detection arrays whose scores are log-odds.
        margin: The log-odds by which another orientation must exceed upright.
    """
    evidence = np.log1p([np.exp(rows[:, SCORE_COLUMN]).sum() for rows in detections_by_turn_count])
    evidence[0] += margin
    return int(evidence.argmax())


def _has_small_face(candidates: Array) -> bool:
    x1, y1, x2, y2 = candidates[candidates[:, SCORE_COLUMN] >= SMALL_FACE_MIN_SCORE, BOX_COLUMNS].T
    return bool((np.maximum(x2 - x1, y2 - y1) < SMALL_FACE_SIZE).any())


def _compute_log_odds(probabilities: Array) -> Array:
    return np.asarray(logit(probabilities.clip(PROBABILITY_EPSILON, 1 - PROBABILITY_EPSILON)))


def _compute_size(pixels: Array) -> float:
    return math.sqrt(pixels.shape[0] * pixels.shape[1])


def _resize_pixels(pixels: Array, scale: float) -> Array:
    if scale == 1:
        return pixels
    size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
    return np.asarray(
        cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    )


def _rotate_pixels(pixels: Array, quarter_turns: int) -> Array:
    rotation_codes = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
    return np.asarray(cv2.rotate(pixels, rotation_codes[quarter_turns])) if quarter_turns else pixels


def _scale_detections(detections: Array, scale: float) -> Array:
    return np.column_stack([detections[:, SCORE_COLUMN], detections[:, 1:] * scale])


def _undo_rotation(detections: Array, pixels: Array, quarter_turns: int) -> Array:
    """Map `detections` in `_rotate_pixels(pixels, quarter_turns)` to the coordinates of `pixels`."""
    height, width = pixels.shape[:2]
    rotated_size = (height, width) if quarter_turns % 2 else (width, height)
    boxes = rotate_boxes(detections[:, BOX_COLUMNS], rotated_size, -quarter_turns)
    landmarks = rotate_points(detections[:, LANDMARK_COLUMNS].reshape(-1, 2), rotated_size, -quarter_turns)
    return np.column_stack([detections[:, SCORE_COLUMN], boxes, landmarks.reshape(-1, 2 * LANDMARK_COUNT)])
