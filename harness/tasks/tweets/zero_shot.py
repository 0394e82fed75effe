"""Zero-shot classification with a natural language inference (NLI) model."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from scipy.special import softmax

from harness.errors import HarnessError
from harness.inputs.records import Post
from harness.runtime.backbone import Backbone
from harness.runtime.calibration_data import SAMPLE_TEXTS
from harness.runtime.session import ExportSpec, InferenceSession
from harness.runtime.tokenization import load_tokenizer, pad_sequences, run_length_bucketed
from harness.tasks.base import Method, MethodConfig, MethodContext
from harness.tasks.tweets import outputs
from harness.tasks.tweets.hub_classifier import list_labels
from harness.tasks.tweets.schema import TextPrediction, TweetLabels
from harness.types import Array

if TYPE_CHECKING:
    from torch import nn

MAX_LENGTH = 512
SAMPLE_HYPOTHESIS = "This text is an example."


class ZeroShotConfig(MethodConfig):
    """The settings of `zero-shot-nli`."""

    hypotheses: dict[str, list[str]]
    """By output, one hypothesis if it is binary, and otherwise one for each class, in order."""


class ZeroShotClassifier(Method[Post, TextPrediction, TweetLabels]):
    """Scores hypotheses as transformers' zero-shot pipeline does.

    A binary output is entailment against contradiction, and the classes of another compete on entailment.
    """

    required_backbones = ("text",)

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = ZeroShotConfig(**context.settings)
        self.backbone = context.backbones["text"]
        outputs.validate_output_names(context.outputs)
        for name in context.outputs:
            expected_count = 1 if outputs.is_binary_output(name) else len(outputs.CLASSES[name])
            if len(set(self.config.hypotheses.get(name, ()))) != expected_count:
                raise HarnessError(f"`settings.hypotheses.{name}` must be a list of length {expected_count}.")

    @property
    def requires_float32(self) -> bool:
        """BART's classifier has data-dependent control flow, and cannot be exported."""
        return bool(self.backbone.load_config().get("is_encoder_decoder"))

    def predict(self, records: Sequence[Post]) -> list[TextPrediction]:
        """Unlike in other models, `derogatory` has its own hypothesis and may be below a category."""
        predictions: list[TextPrediction] = [{} for _ in records]
        for name in self.context.outputs:
            for prediction, scores in zip(predictions, self.predict_output(records, name), strict=True):
                prediction.update(scores)
        return predictions

    def predict_output(self, records: Sequence[Post], output: str) -> list[TextPrediction]:
        """Return predictions that have only `output`, with one forward pass per hypothesis."""
        hypotheses = self.config.hypotheses[output]
        sequences = [
            _tokenize_pair(self.backbone, post.text, hypothesis)
            for post in records
            for hypothesis in hypotheses
        ]
        logits = run_length_bucketed(self._session, sequences, self.backbone.get_pad_token_id(), MAX_LENGTH)
        if outputs.is_binary_output(output):
            class_logits = logits[:, self._label_indices]
        else:
            class_logits = logits[:, self._label_indices[1]].reshape(len(records), -1)
        return [outputs.build_prediction({output: row}) for row in softmax(class_logits, axis=1)]

    @cached_property
    def _label_indices(self) -> list[int]:
        """The indices of contradiction, or of non-entailment in a two-class model, and of entailment."""
        labels = [label.lower() for label in list_labels(self.backbone.load_config())]
        entailment_index = next(
            (index for index, label in enumerate(labels) if label.startswith("entail")), None
        )
        if entailment_index is None:
            raise HarnessError(f"An NLI model needs the label 'entailment', and has {', '.join(labels)}.")
        other_indices = [index for index in range(len(labels)) if index != entailment_index]
        return [min(other_indices, key=lambda index: labels[index] == "neutral"), entailment_index]

    @cached_property
    def _session(self) -> InferenceSession:
        spec = ExportSpec(
            "nli-classifier",
            self.backbone.identity,
            partial(_build_pair_classifier, self.backbone),
            partial(_get_sample_inputs, self.backbone),
            quantization="weights",  # On DeBERTa, quantizing the activations too is no faster.
        )
        return InferenceSession(spec, "float32" if self.requires_float32 else self.context.runtime.precision)


def _tokenize_pair(backbone: Backbone, premise: str, hypothesis: str) -> list[int]:
    """Return the token ids of both texts, with `premise` truncated to fit `MAX_LENGTH`."""
    tokenizer = load_tokenizer(backbone)
    premise_encoding = tokenizer.encode(premise, add_special_tokens=False)
    hypothesis_encoding = tokenizer.encode(hypothesis, add_special_tokens=False)
    special_token_count = tokenizer.num_special_tokens_to_add(is_pair=True)
    premise_encoding.truncate(MAX_LENGTH - len(hypothesis_encoding) - special_token_count)
    return list(tokenizer.post_process(premise_encoding, hypothesis_encoding).ids)


def _build_pair_classifier(backbone: Backbone) -> nn.Module:
    from harness.modeling.towers import PairClassifier

    separator_id = _tokenize_pair(backbone, "", "")[-1]
    return PairClassifier(backbone.load("AutoModelForSequenceClassification"), separator_id)


def _get_sample_inputs(backbone: Backbone) -> Sequence[Array]:
    sequences = [_tokenize_pair(backbone, text, SAMPLE_HYPOTHESIS) for text in SAMPLE_TEXTS]
    return pad_sequences(sequences, backbone.get_pad_token_id())
