"""The default profile model, which merges the predictions of its parts."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from scipy.special import softmax

from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.ocr import join_words, recognize_words
from harness.modeling.yunet import YuNetDetector
from harness.tasks.base import Method
from harness.tasks.profiles.features import get_metadata_features
from harness.tasks.profiles.schema import ImageContents, ProfileLabels, ProfilePrediction
from harness.tasks.protocols import Predictor

CATEGORY_BY_PROMPT = {
    "a photo.": "photo",
    "a photo of a person.": "photo",
    "a photo of an animal.": "photo",
    "a photo of a place.": "photo",
    "a photo of an object.": "photo",
    "a logo.": "logo",
    "a company logo.": "logo",
    "an icon.": "logo",
    "a drawing.": "drawing",
    "a cartoon.": "drawing",
    "an illustration.": "drawing",
    "a painting.": "drawing",
    "a screenshot.": "page",
    "a page of text.": "page",
    "a poster with text.": "page",
}
LOGIT_SCALE = 100


class ProfilePipeline(Method[Profile, ProfilePrediction, ProfileLabels]):
    """Runs every part, by default a captioner, a brand model and a fake model."""

    required_backbones = ("image_text",)

    @cached_property
    def parts(self) -> list[Predictor[Profile, ProfilePrediction]]:
        return [self.context.get_part(role, Predictor) for role in self.context.part_roles]

    @cached_property
    def encoder(self) -> ImageTextEncoder:
        return ImageTextEncoder(self.context.backbones["image_text"], self.context.runtime)

    @cached_property
    def face_detector(self) -> YuNetDetector:
        return YuNetDetector(self.context.runtime)

    def predict(self, records: Sequence[Profile]) -> list[ProfilePrediction]:
        predictions_by_part = [part.predict(records) for part in self.parts]
        return [_merge_predictions(predictions) for predictions in zip(*predictions_by_part, strict=True)]

    def explain(self, record: Profile) -> ProfilePrediction:
        """Merge the parts' explanations, and add the image's contents and the account's features."""
        explanation = _merge_predictions(part.explain(record) for part in self.parts)
        explanation["holds"] = self._describe_image(record.image) if record.image else None
        explanation["cues"] = get_metadata_features(record)
        return explanation

    def _describe_image(self, image: ImageInput) -> ImageContents:
        category = self._classify_image(image)
        [face_count] = self.face_detector.count_faces([image])
        [words] = recognize_words([image], self.context.runtime)
        return {"kind": category, "faces": face_count, "text": join_words(words)}

    def _classify_image(self, image: ImageInput) -> str:
        """Return the category with the highest zero-shot probability, summed over its prompts."""
        prompt_embeddings = self.encoder.encode_texts(list(CATEGORY_BY_PROMPT))
        [image_embedding] = self.encoder.encode_images([image])
        prompt_probabilities = softmax(LOGIT_SCALE * prompt_embeddings @ image_embedding)
        category_probabilities = dict.fromkeys(CATEGORY_BY_PROMPT.values(), 0.0)
        for category, probability in zip(CATEGORY_BY_PROMPT.values(), prompt_probabilities, strict=True):
            category_probabilities[category] += probability
        return max(category_probabilities, key=category_probabilities.__getitem__)


def _merge_predictions(predictions: Iterable[ProfilePrediction]) -> ProfilePrediction:
    merged_prediction: ProfilePrediction = {}
    for prediction in predictions:
        merged_prediction.update(prediction)
    return merged_prediction
