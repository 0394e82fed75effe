"""RapidOCR's text detector and its recognizer, which supports Latin script but no Indic one."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex
from PIL import Image

from harness.modeling.ocr_types import OcrWord
from harness.modeling.word_segmentation import compute_rarity, segment_words
from harness.types import Array
from harness.utils.preemption import iter_preemptible

MAX_DETECTION_PIXELS = 640 * 640
MIN_DETECTION_SIZE = 16
MIN_LINE_CONFIDENCE = 0.6
# RapidOCR rotates a crop counterclockwise if its height is at least this multiple of its width.
VERTICAL_ASPECT_RATIO = 1.5

# An uppercase word is segmented if it is rarer than the first value, and its parts less rare than the second.
CONCATENATION_RARITY_THRESHOLD = 0.8
SEGMENTED_RARITY_THRESHOLD = 0.55
UPPERCASE_WORD_PATTERN = regex.compile(r"(?<![\w#@])[A-Z]{4,}(?!\w)")

_rapidocr_lock = threading.Lock()


class DetectedLine(NamedTuple):
    """A line of text that the detector found.

    Attributes:
        box: Shape (4, 2): the x and y of its corners in the image, clockwise from the top left.
        crop: Its RGB pixels, with the line horizontal and possibly upside down.
        is_vertical: The crop was rotated by 90 degrees counterclockwise.
        score: The detector's mean probability of text in the box.
    """

    box: Array
    crop: Image.Image
    is_vertical: bool
    score: float = 1.0


def detect_lines(image: Image.Image) -> list[DetectedLine]:
    """Detect lines at reduced resolution, and crop them at full resolution, from top to bottom."""
    from rapidocr.utils.process_img import get_rotate_crop_image

    scale = min(1.0, (MAX_DETECTION_PIXELS / (image.width * image.height)) ** 0.5)
    if min(image.size) * scale < MIN_DETECTION_SIZE:
        return []
    detection_image = image.resize((round(image.width * scale), round(image.height * scale)))
    pixels = np.asarray(image)
    lines = []
    for detected_box, score in iter_preemptible(_detect_boxes(detection_image)):
        box = np.array(detected_box / scale, np.float32)
        side_lengths = np.linalg.norm(box - np.roll(box, -1, axis=0), axis=1).astype(int)
        is_vertical = bool(side_lengths[1::2].max() >= VERTICAL_ASPECT_RATIO * side_lengths[::2].max())
        crop = Image.fromarray(get_rotate_crop_image(pixels, box))
        lines.append(DetectedLine(box, crop, is_vertical, score))
    return lines


def recognize_line(crop: Image.Image) -> list[OcrWord]:
    """Return the words in an upright RGB `crop`, each with the line's confidence, or none if that is low."""
    from rapidocr.ch_ppocr_rec import TextRecInput

    with _rapidocr_lock:
        recognition = _load_rapidocr()._load_rec_model()(TextRecInput(img=[np.asarray(crop)[..., ::-1]]))
    confidence = float(recognition.scores[0])
    if confidence < MIN_LINE_CONFIDENCE:
        return []
    text = UPPERCASE_WORD_PATTERN.sub(_restore_spaces, recognition.txts[0])
    return [OcrWord(word, round(confidence, 2)) for word in text.split()]


def sort_reading_order(lines: Sequence[DetectedLine], quarter_turns: int) -> list[int]:
    """Return the indices of `lines` by row and column, after rotating the image counterclockwise."""
    if quarter_turns == 0:
        return list(range(len(lines)))
    boxes = np.array([line.box for line in lines])
    for _ in range(quarter_turns):
        boxes = np.stack([boxes[..., 1], -boxes[..., 0]], axis=-1)
    center_x, center_y = boxes.mean(axis=1).T
    heights = np.ptp(boxes[..., 1], axis=1)
    indices = np.argsort(center_y)
    starts_row = np.diff(center_y[indices], prepend=-np.inf) > heights[indices] / 2
    return [int(index) for index in indices[np.lexsort((center_x[indices], np.cumsum(starts_row)))]]


def _detect_boxes(image: Image.Image) -> list[tuple[Array, float]]:
    """Return each box with its score. Calling the detector would sort its boxes but not their scores."""
    with _rapidocr_lock:
        detector = _load_rapidocr()._load_det_model()
        probabilities = detector.session(detector.get_preprocess()(np.asarray(image)[..., ::-1]))
        boxes, scores = detector.postprocess_op(probabilities, (image.height, image.width))
    score_by_box = {box.tobytes(): float(score) for box, score in zip(boxes, scores, strict=True)}
    return [(box, score_by_box[box.tobytes()]) for box in detector.sorted_boxes(boxes)]


@cache
def _load_rapidocr() -> Any:
    from rapidocr import EngineType, RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Det.engine_type": EngineType.OPENVINO,
            "Cls.engine_type": EngineType.OPENVINO,
            "Rec.engine_type": EngineType.OPENVINO,
            "Det.limit_side_len": 32,
            "Rec.rec_batch_num": 1,
        }
    )


def _restore_spaces(match: regex.Match[str]) -> str:
    """Segment tightly set capitals, common in memes, whose spaces OCR misses: "NOBODYWANTSTHIS"."""
    word = match[0].lower()
    phrase = segment_words(word)
    is_concatenation = (
        compute_rarity(word) > CONCATENATION_RARITY_THRESHOLD
        and compute_rarity(phrase) < SEGMENTED_RARITY_THRESHOLD
    )
    return phrase.upper() if is_concatenation else match[0]
