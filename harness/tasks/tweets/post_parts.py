"""Split posts into their parts (text, OCR output, image captions and comments), and score each."""

from collections.abc import Collection, Sequence
from itertools import islice

import regex

from harness.inputs.images import ImageInput
from harness.inputs.records import Post, Profile
from harness.tasks.base import MethodContext
from harness.tasks.protocols import CaptionGenerator, Predictor
from harness.tasks.tweets.language import MIN_SENTENCE_WORDS, UNSUPPORTED
from harness.tasks.tweets.outputs import ABUSE_OUTPUTS
from harness.tasks.tweets.schema import OcrPrediction, PartType, PostPart, ScoredPart, TextScores

AUTHOR_PART_TYPES: tuple[PartType, ...] = ("text", "picture_text", "caption")
# OCR reads a logo or a texture as a few letters of any script, mostly with a lower confidence than this.
MIN_WORD_CONFIDENCE = 0.85
MIN_NON_LATIN_LETTERS = 3
NON_LATIN_LETTER_PATTERN = regex.compile(r"[^\P{L}\p{Latin}]")
WORD_PATTERN = regex.compile(r"(?<![\w@#/.])\p{L}{2,}(?![\w/]|\.\w)")


def score_texts(texts: Sequence[str], context: MethodContext) -> list[TextScores]:
    """Return the public scores that the card's `text` model gives each text. It loads only if needed."""
    if not texts:
        return []
    classifier: Predictor[Post, TextScores] = context.get_part("text", Predictor)
    predictions = classifier.predict([Post(text) for text in texts])
    return [_select_public_scores(prediction) for prediction in predictions]


def recognize_texts(posts: Sequence[Post], context: MethodContext) -> list[list[OcrPrediction]]:
    """Return what the card's `ocr` model reads in each image of each post. It loads only if needed."""
    image_posts = [Post(image=image) for post in posts for image in post.images]
    if not image_posts:
        return [[] for _ in posts]
    ocr_method: Predictor[Post, OcrPrediction] = context.get_part("ocr", Predictor)
    predictions = iter(ocr_method.predict(image_posts))
    return [[next(predictions) for _ in post.images] for post in posts]


def score_parts(
    posts: Sequence[Post],
    context: MethodContext,
    part_types: Collection[str],
    ocr_predictions: Sequence[Sequence[OcrPrediction]] | None = None,
) -> list[list[ScoredPart]]:
    """Return each post's non-empty parts of the given `part_types`, with their scores.

    The order is text, the OCR output of each image, the caption of each image, and comments.

    Args:
        ocr_predictions: The result of `recognize_texts`, if the caller has it.
    """
    if ocr_predictions is None:
        ocr_predictions = (
            recognize_texts(posts, context) if "picture_text" in part_types else [()] * len(posts)
        )
    parts_by_post = _extract_parts(posts, context, part_types, ocr_predictions)
    scores = iter(score_texts([part["text"] for parts in parts_by_post for part in parts], context))
    return [[_clear_fragment_language({**part, **next(scores)}) for part in parts] for parts in parts_by_post]


def _clear_fragment_language(part: ScoredPart) -> ScoredPart:
    """Give OCR output no language, instead of an unsupported one, if it has too few words to identify."""
    if part.get("language") != UNSUPPORTED or not part.get("words"):
        return part
    text = " ".join(word["text"] for word in part["words"] if word["confidence"] >= MIN_WORD_CONFIDENCE)
    is_identifiable = (
        len(set(WORD_PATTERN.findall(text.lower()))) >= MIN_SENTENCE_WORDS
        or len(NON_LATIN_LETTER_PATTERN.findall(part["text"])) >= MIN_NON_LATIN_LETTERS
    )
    return part if is_identifiable else {**part, "language": None}


def _extract_parts(
    posts: Sequence[Post],
    context: MethodContext,
    part_types: Collection[str],
    ocr_predictions: Sequence[Sequence[OcrPrediction]],
) -> list[list[PostPart]]:
    images = [image for post in posts for image in post.images]
    captions = iter(_generate_captions(images, context) if images and "caption" in part_types else ())
    parts_by_post = []
    for post, post_ocr_predictions in zip(posts, ocr_predictions, strict=True):
        parts: list[PostPart] = [{"part": "text", "text": post.text}]
        for prediction in post_ocr_predictions:
            # Watermarks are scored too, so that abuse cannot pass as one.
            text = f"{prediction['picture_text']} {prediction.get('watermark_text', '')}".strip()
            parts.append({"part": "picture_text", "text": text, "words": prediction["words"]})
        parts.extend(islice(captions, len(post.images)))
        for number, comment in enumerate(post.comments, start=1):
            parts.append({"part": "comment", "text": comment, "number": number})
        parts_by_post.append([part for part in parts if part["text"] and part["part"] in part_types])
    return parts_by_post


def _generate_captions(images: Sequence[ImageInput], context: MethodContext) -> list[PostPart]:
    captioner = context.get_part("captioner", CaptionGenerator)
    return [
        {"part": "caption", "text": prediction["captions"][0]["text"] if prediction["captions"] else ""}
        for prediction in captioner.predict([Profile(image) for image in images])
    ]


def _select_public_scores(prediction: TextScores) -> TextScores:
    """Copy `prediction` without the heads of shared tasks."""
    scores: TextScores = {}
    for name in ABUSE_OUTPUTS:
        if name in prediction:
            scores[name] = prediction[name]
    if "sentiment" in prediction:
        scores["sentiment"] = prediction["sentiment"]
    if "language" in prediction:
        scores["language"] = prediction["language"]
    return scores
