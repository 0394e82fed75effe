"""Find faces at any rotation and at full resolution, at many times the cost of one detector pass."""

import math
from collections.abc import Iterator
from itertools import product

from PIL import Image

from harness.inputs.images import ImageInput
from harness.modeling.face_detection import CONFIDENCE_THRESHOLD, FaceDetector

type Region = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels."""

# A false positive costs less than a missed face, so a detection in an upright image needs only this.
UPRIGHT_MIN_SCORE = 0.1
# Rotated passes multiply the false positives. Their candidates must reach CONFIRMED_SCORE, either
# directly or in a close-up at one of the angle offsets.
CANDIDATE_MIN_SCORE = 0.3
CONFIRMED_SCORE = 0.9
CLOSE_UP_SIZE = 96
CLOSE_UP_ANGLE_OFFSETS = (0, -10, 10, -20, 20, -35, 35)
# The detector tolerates up to about 45 degrees of roll.
OVERVIEW_ANGLES = range(0, 360, 45)
TILE_ANGLES = range(0, 360, 90)
TILE_SIZE = 1024
ZOOM_STEP = 4
# In pixels. The detector finds nearly every face of this size.
MIN_FACE_SIZE = 20
# A face too small for the previous zoom level fits inside the overlap, so some tile holds all of it.
TILE_OVERLAP = round(1.6 * MIN_FACE_SIZE * ZOOM_STEP)


def find_face_regions(image: Image.Image, detector: FaceDetector) -> Iterator[Region]:
    """Search an overview of `image`, then tiles at increasing resolution up to its full size."""
    scale = min(1.0, TILE_SIZE / max(image.size))
    overview = _scale_image(image, scale)
    for x1, y1, x2, y2 in _search_angles(overview, OVERVIEW_ANGLES, UPRIGHT_MIN_SCORE, detector):
        yield x1 / scale, y1 / scale, x2 / scale, y2 / scale
    while scale < 1:
        scale = min(1.0, scale * ZOOM_STEP)
        level = _scale_image(image, scale)
        for left, top in product(get_tile_offsets(level.width), get_tile_offsets(level.height)):
            right = min(level.width, left + TILE_SIZE)
            bottom = min(level.height, top + TILE_SIZE)
            tile = level.crop((left, top, right, bottom))
            for x1, y1, x2, y2 in _search_angles(tile, TILE_ANGLES, CONFIDENCE_THRESHOLD, detector):
                yield (left + x1) / scale, (top + y1) / scale, (left + x2) / scale, (top + y2) / scale


def get_tile_offsets(length: int) -> range:
    """Return the start of each tile along an axis of `length` pixels."""
    return range(0, max(1, length - TILE_OVERLAP), TILE_SIZE - TILE_OVERLAP)


def _scale_image(image: Image.Image, scale: float) -> Image.Image:
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image if size == image.size else image.resize(size, Image.Resampling.BILINEAR)


def _search_angles(
    image: Image.Image, angles: range, upright_min_score: float, detector: FaceDetector
) -> Iterator[Region]:
    """Yield the faces that are detected with `image` rotated by each of `angles`.

    `upright_min_score` applies at angle 0, and at the multiple of 90 degrees with the highest-scoring face.
    """
    detections = {angle: list(_detect_rotated_faces(image, angle, detector)) for angle in angles}
    right_angle_scores = [(score, angle) for angle in TILE_ANGLES for _, score in detections[angle]]
    best_score, best_angle = max(right_angle_scores, default=(0.0, 0))
    upright_angles = {0, best_angle} if best_score >= CONFIRMED_SCORE else {0}
    for angle in angles:
        min_score = upright_min_score if angle in upright_angles else CONFIRMED_SCORE
        for region, score in detections[angle]:
            if score >= min_score or (
                score >= CANDIDATE_MIN_SCORE and _confirm_face(image, region, angle, detector)
            ):
                yield region


def _confirm_face(image: Image.Image, region: Region, angle: int, detector: FaceDetector) -> bool:
    """Return whether a close-up of `region` has a confident detection at its center, near `angle`."""
    x1, y1, x2, y2 = region
    center_x = (x1 + x2) / 2
    center_y = (y1 + y2) / 2
    size = max(x2 - x1, y2 - y1, 1)
    close_up = image.crop((center_x - size, center_y - size, center_x + size, center_y + size))
    close_up = close_up.resize((CLOSE_UP_SIZE, CLOSE_UP_SIZE), Image.Resampling.BILINEAR)
    center = CLOSE_UP_SIZE / 2
    return any(
        score >= CONFIRMED_SCORE and left < center < right and top < center < bottom
        for offset in CLOSE_UP_ANGLE_OFFSETS
        for (left, top, right, bottom), score in _detect_rotated_faces(close_up, angle + offset, detector)
    )


def _detect_rotated_faces(
    image: Image.Image, angle: int, detector: FaceDetector
) -> Iterator[tuple[Region, float]]:
    """Detect in `image` rotated by `angle` degrees, and yield each region in `image` with its score."""
    rotated = image.rotate(angle, Image.Resampling.BILINEAR, expand=True)
    cos = math.cos(math.radians(angle))
    sin = math.sin(math.radians(angle))
    [faces] = detector.detect_faces([ImageInput(rotated)])
    for box, _ in faces:
        offset_x = (box.x1 + box.x2 - rotated.width) / 2
        offset_y = (box.y1 + box.y2 - rotated.height) / 2
        center_x = image.width / 2 + cos * offset_x - sin * offset_y
        center_y = image.height / 2 + sin * offset_x + cos * offset_y
        # The bounding box of the ellipse inscribed in `box`, once rotated back.
        width = box.x2 - box.x1
        height = box.y2 - box.y1
        radius_x = math.hypot(cos * width, sin * height) / 2
        radius_y = math.hypot(sin * width, cos * height) / 2
        yield (center_x - radius_x, center_y - radius_y, center_x + radius_x, center_y + radius_y), box.score
