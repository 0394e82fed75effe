"""OCR for English, Hindi and Bengali: the choice of engine, and the caching of its results."""

import json
from collections.abc import Sequence
from typing import Literal

import numpy as np
from PIL import Image

from harness.inputs.images import ImageInput
from harness.modeling import ocr_combined, rapidocr_stages, tesseract
from harness.modeling.ocr_types import OcrResult, OcrWord
from harness.runtime.context import RuntimeContext
from harness.types import Array, Precision
from harness.utils.preemption import iter_preemptible

type OcrEngine = Literal["combined", "rapidocr", "tesseract", "tesseract-raw", "none"]

# Increment when the output of an engine or the weights of the line network change, to invalidate the cache.
ENGINE_VERSION = 3
# With a GPU the cores are free, so Tesseract reads some images while RapidOCR reads another.
CONCURRENT_IMAGES = 4


def recognize_images(
    images: Sequence[ImageInput], runtime: RuntimeContext, engine: OcrEngine = "combined"
) -> list[OcrResult]:
    """Return the words of each image, and the number of its lines that could not be read.

    Args:
        images: The images to read.
        runtime: Supplies the feature cache, and the precision of the line network. RapidOCR uses float32.
        engine: "combined" chooses a recognizer per line. No other engine reads rotated text, counts
            unreadable lines or separates watermarks. "tesseract-raw" skips preprocessing.
    """

    def encode_batch(batch: list[ImageInput]) -> list[Array]:
        results = [_run_engine(image.decode(), engine, runtime.precision) for image in batch]
        return [np.array(json.dumps(result)) for result in results]

    namespace = f"ocr {engine} {ENGINE_VERSION} {runtime.precision}"
    features = runtime.feature_cache.get_or_compute(
        namespace, images, encode_batch, batch_size=1, max_concurrency=CONCURRENT_IMAGES
    )
    decoded_features = (json.loads(str(feature)) for feature in features)
    return [
        OcrResult(list(map(OcrWord._make, words)), count, tuple(map(OcrWord._make, watermark_words)))
        for words, count, watermark_words in decoded_features
    ]


def recognize_words(
    images: Sequence[ImageInput], runtime: RuntimeContext, engine: OcrEngine = "combined"
) -> list[list[OcrWord]]:
    """Return the words of each image in reading order, then its watermarks. See `recognize_images`."""
    results = recognize_images(images, runtime, engine)
    return [[*result.words, *result.watermark_words] for result in results]


def join_words(words: Sequence[OcrWord]) -> str:
    """Return the texts of `words`, separated by spaces."""
    return " ".join(word.text for word in words)


def _run_engine(image: Image.Image, engine: OcrEngine, precision: Precision) -> OcrResult:
    if engine == "none":
        return OcrResult([])
    if engine in ("tesseract", "tesseract-raw"):
        return OcrResult(tesseract.recognize_page(image, preprocess=engine == "tesseract"))
    lines = rapidocr_stages.detect_lines(image)
    if engine == "combined":
        return ocr_combined.recognize_lines(lines, precision)
    words = [word for line in iter_preemptible(lines) for word in rapidocr_stages.recognize_line(line.crop)]
    return OcrResult(words)
