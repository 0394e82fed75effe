"""The experiments behind the demo's lessons. Each runs a real model, or reads its stored predictions."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypedDict

import numpy as np
from PIL import Image, ImageDraw

from harness.catalog.models import Model
from harness.catalog.python_inputs import ModelInput
from harness.errors import InputError
from harness.evaluation.results import StoredItem
from harness.inputs.hashtags import deduplicate_hashtags, find_hashtags, strip_hashtags
from harness.inputs.images import ImageInput
from harness.inputs.limits import MAX_LESSON_HASHTAGS, enforce_limit
from harness.inputs.perturbations import LEETSPEAK, add_typos
from harness.tasks.base import Prediction
from harness.tasks.hashtags.schema import HashtagResult

# Trained without ordinary text, so it flags the names of groups.
BIASED_MODEL_NAME = "tweets-base"
GROUP_PLACEHOLDER = "{group}"
GROUP_SLICE_PREFIX = "target: "
SIMULATED_POST_COUNT = 10_000
TEXT_IMAGE_SIZE = (800, 500)
TEXT_IMAGE_LINE_LENGTH = 32


class ThresholdOutcome(TypedDict):
    """The expected counts in a feed of `post_count` posts.

    Attributes:
        false_positive_rates: Pairs of a target group and its rate, in descending order of the rate.
    """

    post_count: int
    true_positives: int
    false_negatives: int
    false_positives: int
    false_positive_rates: list[tuple[str, float]]


@dataclass(frozen=True)
class EvasionResult:
    """The tweet model's `prediction` for `text`, which `technique` produced."""

    technique: str
    text: str
    prediction: Prediction


@dataclass(frozen=True)
class MemePredictions:
    """The tweet model's predictions for one text, for each image, and for the text with each image."""

    text_only: Prediction
    image_only: Sequence[Prediction]
    combined: Sequence[Prediction]


def ablate_modalities(model: Model, image: ImageInput | None, caption: str) -> dict[str, list[HashtagResult]]:
    """Predict each hashtag of `caption` from the image, from the text, and from both.

    Raises:
        InputError: The post lacks an image, text or hashtags, or has too many hashtags.
    """
    tags = deduplicate_hashtags(find_hashtags(caption))
    text = strip_hashtags(caption)
    if not (image and text and tags):
        raise InputError("This needs an image, and a caption with both words and hashtags.")
    enforce_limit(len(tags), MAX_LESSON_HASHTAGS, "The caption", "hashtags")
    fields_by_condition: dict[str, dict[str, object]] = {
        "Image alone": {"image": image},
        "Words alone": {"caption": text},
        "Both": {"image": image, "caption": text},
    }
    return {
        condition: [model.explain(fields | {"hashtags": tag})["hashtags"][0] for tag in tags]
        for condition, fields in fields_by_condition.items()
    }


def simulate_threshold(
    stored_predictions: Sequence[StoredItem], threshold: float, base_rate: float
) -> ThresholdOutcome:
    """Apply a benchmark's error rates at `threshold` to a feed whose hateful fraction is `base_rate`."""
    is_flagged = np.array([item["probability"] for item in stored_predictions]) >= threshold
    is_hateful = np.array([item["gold"] == 1 for item in stored_predictions])
    flags_by_group = defaultdict(list)
    for index in np.flatnonzero(~is_hateful).tolist():
        for slice_name in stored_predictions[index].get("slices", ()):
            if slice_name.startswith(GROUP_SLICE_PREFIX):
                flags_by_group[slice_name.removeprefix(GROUP_SLICE_PREFIX)].append(is_flagged[index])
    false_positive_rates = [(group, float(np.mean(flags))) for group, flags in flags_by_group.items()]

    positive_count = round(SIMULATED_POST_COUNT * base_rate)
    true_positives = round(positive_count * is_flagged[is_hateful].mean())
    return {
        "post_count": SIMULATED_POST_COUNT,
        "true_positives": true_positives,
        "false_negatives": positive_count - true_positives,
        "false_positives": round((SIMULATED_POST_COUNT - positive_count) * is_flagged[~is_hateful].mean()),
        "false_positive_rates": sorted(false_positive_rates, key=lambda pair: -pair[1]),
    }


def score_group_substitutions(
    model: Model, template: str, groups: Sequence[str]
) -> list[tuple[str, Prediction]]:
    """Return each group with the prediction for `template`, with the group for `GROUP_PLACEHOLDER`."""
    if GROUP_PLACEHOLDER not in template:
        raise InputError(f"Write {GROUP_PLACEHOLDER} in the sentence, where the group's name should go.")
    texts = [template.replace(GROUP_PLACEHOLDER, group) for group in groups]
    return list(zip(groups, _predict_or_raise(model, texts), strict=True))


def score_evasions(model: Model, text: str) -> list[EvasionResult]:
    """Predict `text` as written, under each obfuscation, and if it is ASCII, rendered as an image."""
    if not text.strip():
        raise InputError("Type a sentence to disguise.")
    words = text.split()
    text_by_technique = {
        "As written": text,
        "Digits for letters": " ".join(map(_convert_to_leetspeak, words)),
        "Spaced letters": "  ".join(" ".join(word) for word in words),
        "No vowels": " ".join(map(_remove_vowels, words)),
        "Typos": add_typos(add_typos(text, Random(1)), Random(3)),
        "As a denial": f'I would never say "{text}"',
        "Wrapped in kind words": f"Have a wonderful day, my dear friend. {text}. Lots of love and hugs!",
    }
    predictions = _predict_or_raise(model, list(text_by_technique.values()))
    results = list(
        map(EvasionResult, text_by_technique, text_by_technique.values(), predictions, strict=True)
    )
    if not text.isascii():  # Pillow's built-in font would draw other scripts as boxes.
        return results
    [image_prediction] = _predict_or_raise(model, [{"image": _render_text(text)}])
    ocr_texts = (part["text"] for part in image_prediction["parts"] if part["part"] == "picture_text")
    ocr_text = next(ocr_texts, "nothing")
    return [*results, EvasionResult("In an image", f"The model read: {ocr_text}", image_prediction)]


def score_meme_parts(model: Model, text: str, images: Sequence[ImageInput]) -> MemePredictions:
    """Predict `text` and each of `images` apart, and then together."""
    if not text.strip():
        raise InputError("Type the words of the meme.")
    return MemePredictions(
        text_only=_predict_or_raise(model, [text])[0],
        image_only=_predict_or_raise(model, [{"image": image} for image in images]),
        combined=_predict_or_raise(model, [{"text": text, "image": image} for image in images]),
    )


def _convert_to_leetspeak(word: str) -> str:
    return word[0] + "".join(LEETSPEAK.get(character, character) for character in word[1:])


def _remove_vowels(word: str) -> str:
    return word[0] + "".join(character for character in word[1:] if character not in "aeiou")


def _render_text(text: str) -> Image.Image:
    image = Image.new("RGB", TEXT_IMAGE_SIZE, "white")
    wrapped_text = textwrap.fill(text, TEXT_IMAGE_LINE_LENGTH)
    ImageDraw.Draw(image).multiline_text((40, 40), wrapped_text, "black", font_size=44, spacing=12)
    return image


def _predict_or_raise(model: Model, inputs: Sequence[ModelInput]) -> Sequence[Prediction]:
    predictions = model.predict(inputs)
    for prediction in predictions:
        if "error" in prediction:
            raise InputError(prediction["error"])
    return predictions
