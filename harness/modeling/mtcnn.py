"""Face detection with MTCNN (Zhang et al. 2016), using the weights that facenet-pytorch ships.

The cascade is optimized for speed: the image pyramid is packed into one atlas, so PNet runs only once.
"""

import json
import math
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal, NamedTuple

import cv2
import numpy as np
from scipy.special import expit, logit

from harness.inputs.boxes import compute_iou, non_max_suppression
from harness.modeling.face_detection import LANDMARK_COUNT, FaceDetector
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.types import Array, Precision

if TYPE_CHECKING:
    from torch import nn

type StageName = Literal["PNet", "RNet", "ONet"]

FACENET_PYTORCH_VERSION = version("facenet-pytorch")
INPUT_SIZES: dict[StageName, int] = {"PNet": 12, "RNet": 24, "ONet": 48}
# The face probability that a candidate needs to pass each stage.
STAGE_THRESHOLDS: dict[StageName, float] = {"PNet": 0.4, "RNet": 0.15, "ONet": 0.15}
PNET_STRIDE = 2

MIN_FACE_SIZE = 20
PYRAMID_SCALE_FACTOR = 0.709
MAX_PROPOSALS = 2000
RNET_NMS_THRESHOLD = 0.7
ONET_NMS_THRESHOLD = 0.6
BOX_VOTING_IOU_THRESHOLD = 0.5

# Input shapes are rounded up to these multiples, because OpenVINO prepares kernels for each new shape.
ATLAS_HEIGHT_MULTIPLE = 64
ATLAS_WIDTH_MULTIPLE = 32
CROP_COUNT_MULTIPLE = 8
CROPS_PER_BATCH = 64

# A logistic regression on the log-odds of RNet and ONet, fitted on the validation half of wider-face.
CALIBRATION_WEIGHTS = (0.83, 0.68)
CALIBRATION_BIAS = -2.43
PROBABILITY_EPSILON = 1e-5


class _PyramidLevel(NamedTuple):
    scale: float
    pixels: Array


class _StageOutput(NamedTuple):
    """The candidates that passed a stage. `input_indices` locates them in the stage's input."""

    boxes: Array
    scores: Array
    landmarks: Array
    input_indices: Array


class MtcnnDetector(FaceDetector):
    """The MTCNN cascade, with calibrated scores and box voting. It detects only upright faces."""

    def __init__(self, runtime: RuntimeContext) -> None:
        parameters = [MIN_FACE_SIZE, [*STAGE_THRESHOLDS.values()], [*CALIBRATION_WEIGHTS, CALIBRATION_BIAS]]
        super().__init__(runtime, json.dumps(parameters))
        self._sessions = {name: _create_stage_session(name, runtime.precision) for name in INPUT_SIZES}

    def score_boxes(self, pixels: Array, boxes: Array) -> Array:
        """Return ONet's face probability for each of `boxes`, of shape (box_count, 4) with box_count > 0."""
        levels = [_PyramidLevel(1.0, pixels), *_build_pyramid(pixels)]
        return self._run_stage_on_squares("ONet", levels, *_get_enclosing_squares(boxes))[-1][:, 1]

    def _detect_in_pixels(self, pixels: Array) -> Array:
        pyramid = _build_pyramid(pixels)
        proposals = self._propose_boxes(pyramid) if pyramid else np.zeros((0, 4))
        levels = [_PyramidLevel(1.0, pixels), *pyramid]
        rnet = self._refine_boxes("RNet", levels, proposals)
        keep_indices = non_max_suppression(rnet.boxes, rnet.scores, RNET_NMS_THRESHOLD)
        onet = self._refine_boxes("ONet", levels, rnet.boxes[keep_indices])

        stage_scores = [rnet.scores[keep_indices][onet.input_indices], onet.scores]
        log_odds = logit(np.clip(stage_scores, PROBABILITY_EPSILON, 1 - PROBABILITY_EPSILON))
        scores = expit(np.dot(CALIBRATION_WEIGHTS, log_odds) + CALIBRATION_BIAS)
        keep_indices = non_max_suppression(onet.boxes, scores, ONET_NMS_THRESHOLD, use_min_area=True)

        # Box voting: the score-weighted mean of overlapping candidates is more accurate than the best one.
        votes = (compute_iou(onet.boxes[keep_indices], onet.boxes) > BOX_VOTING_IOU_THRESHOLD) * scores
        coordinates = votes @ np.hstack([onet.boxes, onet.landmarks]) / votes.sum(1, keepdims=True)
        return np.column_stack([scores[keep_indices], coordinates])

    def _propose_boxes(self, pyramid: Sequence[_PyramidLevel]) -> Array:
        """Return a box for each local maximum of PNet's face probability, in descending order of score."""
        window_size = INPUT_SIZES["PNet"]
        atlas, origins = _pack_atlas(pyramid)
        [offset_map], [class_probabilities] = self._run_stage("PNet", atlas[None])
        boxes = []
        scores = []
        for (top, left), level in zip(origins, pyramid, strict=True):
            first_row = top // PNET_STRIDE
            first_column = left // PNET_STRIDE
            row_count, column_count = (np.array(level.pixels.shape[:2]) - window_size) // PNET_STRIDE + 1
            score_map = class_probabilities[1, first_row:, first_column:][:row_count, :column_count]
            is_local_maximum = score_map == cv2.dilate(score_map, np.ones((3, 3), np.uint8))
            rows, columns = np.nonzero((score_map >= STAGE_THRESHOLDS["PNet"]) & is_local_maximum)
            window_origins = PNET_STRIDE * np.column_stack([columns, rows])
            windows = np.hstack([window_origins, window_origins + window_size])
            offsets = offset_map[:, rows + first_row, columns + first_column].T
            boxes.append((windows + window_size * offsets) / level.scale)
            scores.append(score_map[rows, columns])
        order = np.argsort(-np.concatenate(scores), kind="stable")
        return np.concatenate(boxes)[order[:MAX_PROPOSALS]]

    def _refine_boxes(
        self, stage_name: StageName, levels: Sequence[_PyramidLevel], boxes: Array
    ) -> _StageOutput:
        """Score a square crop around each of `boxes`, and regress the boxes that pass the threshold."""
        box_count = len(boxes)
        if not box_count:
            return _StageOutput(boxes, np.zeros(0), np.zeros((0, 2 * LANDMARK_COUNT)), np.zeros(0, int))
        origins, sizes = _get_enclosing_squares(boxes)
        outputs = self._run_stage_on_squares(stage_name, levels, origins, sizes)
        box_offsets = outputs[0]
        scores = outputs[-1][:, 1]
        if stage_name == "ONet":
            relative_landmarks = outputs[1].reshape(-1, 2, LANDMARK_COUNT).transpose(0, 2, 1)
        else:
            relative_landmarks = np.zeros((box_count, LANDMARK_COUNT, 2))

        refined_boxes = np.hstack([origins, origins + sizes]) + box_offsets * sizes
        landmarks = (origins[:, None] + relative_landmarks * sizes[:, None]).reshape(box_count, -1)
        indices = np.flatnonzero(scores >= STAGE_THRESHOLDS[stage_name])
        return _StageOutput(refined_boxes[indices], scores[indices], landmarks[indices], indices)

    def _run_stage_on_squares(
        self, stage_name: StageName, levels: Sequence[_PyramidLevel], origins: Array, sizes: Array
    ) -> list[Array]:
        crops = _extract_crops(levels, origins, sizes, INPUT_SIZES[stage_name])
        batch_outputs = [
            self._run_stage(stage_name, crops[start : start + CROPS_PER_BATCH])
            for start in range(0, len(crops), CROPS_PER_BATCH)
        ]
        return [np.concatenate(parts)[: len(origins)] for parts in zip(*batch_outputs, strict=True)]

    def _run_stage(self, stage_name: StageName, pixels: Array) -> list[Array]:
        # Flipping the top bit of a uint8 gives `pixel - 128` as an int8.
        return self._sessions[stage_name].run((pixels ^ 128).view(np.int8))


def _create_stage_session(stage_name: StageName, precision: Precision) -> InferenceSession:
    input_size = INPUT_SIZES[stage_name]
    spec = ExportSpec(
        f"face-finder-{stage_name[0]}",
        FACENET_PYTORCH_VERSION,
        partial(_build_stage, stage_name),
        lambda: [np.zeros((2, input_size, input_size, 3), np.int8)],
        quantization="none",
        dynamic_axes=((1, 2) if stage_name == "PNet" else (),),
    )
    return InferenceSession(spec, precision)


def _build_stage(stage_name: StageName) -> nn.Module:
    from harness.modeling.face_networks import MtcnnStage

    return MtcnnStage(stage_name)


def _get_enclosing_squares(boxes: Array) -> tuple[Array, Array]:
    """Return the `origins` and `sizes` that `_extract_crops` takes."""
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True).clip(1)
    return (boxes[:, :2] + boxes[:, 2:] - sizes) / 2, sizes


def _build_pyramid(pixels: Array) -> list[_PyramidLevel]:
    """Return successively smaller images. In the first, a face of `MIN_FACE_SIZE` fills PNet's window."""
    height, width = pixels.shape[:2]
    scale = INPUT_SIZES["PNet"] / MIN_FACE_SIZE
    pyramid = []
    while min(height, width) * scale >= INPUT_SIZES["PNet"]:
        size = (round(width * scale), round(height * scale))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
        pyramid.append(_PyramidLevel(scale, pixels))
        scale *= PYRAMID_SCALE_FACTOR
    return pyramid


def _pack_atlas(pyramid: Sequence[_PyramidLevel]) -> tuple[Array, list[tuple[int, int]]]:
    """Pack the levels into one image by first-fit shelf packing. Also return each level's top and left."""
    max_width = pyramid[0].pixels.shape[1]
    used_width_by_top: dict[int, int] = {}
    used_height = 0
    origins = []
    for level in pyramid:
        height, width = level.pixels.shape[:2]
        fitting_tops = [
            top for top, used_width in used_width_by_top.items() if used_width + width <= max_width
        ]
        if fitting_tops:
            top = fitting_tops[0]
        else:
            top = used_height
            used_height += _round_up(height, PNET_STRIDE)
        left = used_width_by_top.get(top, 0)
        used_width_by_top[top] = left + _round_up(width, PNET_STRIDE)
        origins.append((top, left))

    shape = (_round_up(used_height, ATLAS_HEIGHT_MULTIPLE), _round_up(max_width, ATLAS_WIDTH_MULTIPLE), 3)
    atlas = np.zeros(shape, np.uint8)
    for (top, left), level in zip(origins, pyramid, strict=True):
        height, width = level.pixels.shape[:2]
        atlas[top : top + height, left : left + width] = level.pixels
    return atlas, origins


def _extract_crops(levels: Sequence[_PyramidLevel], origins: Array, sizes: Array, crop_size: int) -> Array:
    """Resample square regions to `crop_size`, and append blank crops up to `CROP_COUNT_MULTIPLE`.

    Args:
        levels: The image at descending scales, starting at 1.
        origins: Shape (box_count, 2): the x and y of each region's top left corner, at scale 1.
        sizes: Shape (box_count, 1): the width of each region, at scale 1.
        crop_size: The width and height of each crop.
    """
    crops = np.zeros((_round_up(len(origins), CROP_COUNT_MULTIPLE), crop_size, crop_size, 3), np.uint8)
    # Sampling from the smallest level that has enough resolution avoids aliasing.
    level_indices = (sizes * [level.scale for level in levels[1:]] >= crop_size).sum(1)
    regions = zip(origins.tolist(), sizes[:, 0].tolist(), level_indices, strict=True)
    for index, ((x, y), size, level_index) in enumerate(regions):
        scale, pixels = levels[level_index]
        step = size * scale / crop_size
        transform = np.array([[step, 0, x * scale + step / 2 - 0.5], [0, step, y * scale + step / 2 - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(pixels, transform, (crop_size, crop_size), crops[index], flags)
    return crops


def _round_up(value: int, multiple: int) -> int:
    return math.ceil(value / multiple) * multiple
