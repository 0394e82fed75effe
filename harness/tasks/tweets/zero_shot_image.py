"""Zero-shot classification of a post's images with CLIP or SigLIP."""

from collections.abc import Sequence

from scipy.special import softmax

from harness.errors import HarnessError
from harness.inputs.records import Post
from harness.modeling.contrastive import AutoContrastiveEncoder
from harness.tasks.base import Method, MethodConfig, MethodContext
from harness.tasks.tweets import outputs
from harness.tasks.tweets.schema import TextPrediction, TweetLabels


class ZeroShotImageConfig(MethodConfig):
    """The settings of `zero-shot-image`."""

    prompts: dict[str, list[str]]
    """By output, a description of each class, in order. A binary output's negative class is first."""
    logit_scale: float = 100
    """Multiplies the cosine similarities. It affects the probabilities, and not the decisions."""


class ZeroShotImageClassifier(Method[Post, TextPrediction, TweetLabels]):
    """Applies a softmax to an image's similarity with each prompt. It does not read the post's text."""

    required_backbones = ("image_text",)

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = ZeroShotImageConfig(**context.settings)
        self._encoder = AutoContrastiveEncoder(context.backbones["image_text"], context.runtime)
        outputs.validate_output_names(context.outputs)
        for name in context.outputs:
            class_count = len(outputs.CLASSES[name])
            if len(self.config.prompts.get(name, ())) != class_count:
                raise HarnessError(f"`settings.prompts.{name}` must be a list of length {class_count}.")

    @property
    def requires_float32(self) -> bool:
        return self._encoder.requires_float32

    def predict(self, records: Sequence[Post]) -> list[TextPrediction]:
        if not all(record.images for record in records):
            raise HarnessError(f"{self.context.model_name} classifies images, and a post has none.")
        embeddings = self._encoder.encode_images([image for record in records for image in record.images])
        probabilities = {}
        for name in self.context.outputs:
            similarities = embeddings @ self._encoder.encode_texts(self.config.prompts[name]).T
            probabilities[name] = softmax(self.config.logit_scale * similarities, axis=1)
        return outputs.merge_windows(probabilities, [len(record.images) for record in records])
