"""OCR as a method, so that engines can be benchmarked and used as a model's part."""

from collections.abc import Sequence

from harness.inputs.records import Post
from harness.modeling.ocr import OcrEngine, join_words, recognize_images
from harness.modeling.ocr_types import OcrResult
from harness.tasks.base import Method, MethodConfig, MethodContext
from harness.tasks.tweets.schema import OcrPrediction, RecognizedWord, TweetLabels


class OcrConfig(MethodConfig):
    """The settings of `ocr`."""

    engine: OcrEngine = "combined"


class OcrMethod(Method[Post, OcrPrediction, TweetLabels]):
    """Reads the text in a post's first image."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = OcrConfig(**context.settings)

    def predict(self, records: Sequence[Post]) -> list[OcrPrediction]:
        images = [record.image for record in records if record.image]
        results = iter(recognize_images(images, self.context.runtime, self.config.engine))
        return [_build_prediction(next(results) if record.image else OcrResult([])) for record in records]


def _build_prediction(result: OcrResult) -> OcrPrediction:
    words = [*result.words, *result.watermark_words]
    return {
        "picture_text": join_words(result.words),
        "watermark_text": join_words(result.watermark_words),
        "words": [RecognizedWord(text=word.text, confidence=word.confidence) for word in words],
        "unreadable_lines": result.unreadable_line_count,
    }
