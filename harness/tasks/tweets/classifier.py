"""The tweet classifier: a fine-tuned encoder, optionally ensembled with n-grams, and calibrated."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import emoji
import numpy as np
from safetensors.numpy import load_file, save_file

from harness.errors import InputError
from harness.inputs.records import Post
from harness.modeling.ngrams import NgramModel
from harness.modeling.vectors import l2_normalize
from harness.runtime.tokenization import split_passages
from harness.tasks.base import Example, Method, MethodContext, TrainingData
from harness.tasks.tweets import outputs, sampling
from harness.tasks.tweets.augmentation import AugmentationConfig, TextAugmenter
from harness.tasks.tweets.calibration import apply_calibration, fit_calibration, get_group_indices
from harness.tasks.tweets.encoder import (
    MAX_LENGTH,
    EncoderConfig,
    FineTunedEncoder,
    LabelledTexts,
)
from harness.tasks.tweets.language_identifier import LanguageIdentifier
from harness.tasks.tweets.normalization import normalize_text
from harness.tasks.tweets.sampling import LabelMapping, RowsByDataset, TrainingRow
from harness.tasks.tweets.schema import TextPrediction, TweetLabels
from harness.tasks.tweets.typos import correct_typos
from harness.training.config import TrainingSummary
from harness.types import Array
from harness.utils.preemption import iter_preemptible

CALIBRATION_FILE = "calibration.safetensors"
# Per dataset, the number of validation rows for checkpoint selection and for calibration.
MAX_CHECKPOINT_SELECTION_ROWS = 100
MAX_CALIBRATION_ROWS = 800
# Per dataset, the number of training rows on which the n-gram heads of the categories are fitted.
MAX_NGRAM_CATEGORY_ROWS = 4000


class TweetClassifierConfig(EncoderConfig):
    """The settings of `tweet-classifier`."""

    ngrams: bool = False
    """Ensemble the encoder with a linear model on word and character n-grams."""
    rows: dict[str, int] = {}
    """By dataset, the number of training rows in one epoch of the encoder."""
    calibration_rows: dict[str, int] = {}
    """By dataset, the number of validation rows for calibration, in place of `MAX_CALIBRATION_ROWS`."""
    labels: dict[str, LabelMapping] = {}
    """By dataset, how its labels map to heads."""
    augmentation: AugmentationConfig = AugmentationConfig()
    also_without_emoji: bool = False
    """Score abuse with and without a text's emoji and take the maximum, since emoji can hide it."""
    correct_typos: bool = False
    """Correct English typos of one edit before scoring."""


class _Passages(NamedTuple):
    """The passages of a batch of texts. `counts` and `languages` have one entry per text."""

    normalized_texts: list[str]
    encoder_texts: list[str]
    counts: list[int]
    languages: list[str | None]


class TweetClassifier(Method[Post, TextPrediction, TweetLabels]):
    """Classifies a post's text.

    With the optional part `language`, it predicts `language` and encodes romanised text in its native script.
    """

    uses_training_loop = True
    required_backbones = ("text",)

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = TweetClassifierConfig(**context.settings)
        self.head_names = outputs.get_head_names(context.outputs)
        self.logit_slices = outputs.get_logit_slices(self.head_names)
        self.encoder = FineTunedEncoder(
            context.backbones["text"], context.outputs, self.config, context.runtime
        )
        self.ngram_model: NgramModel | None = None

    def fit(self, data: TrainingData[Post, TweetLabels], model_directory: Path) -> TrainingSummary:
        """Train the encoder and the n-grams, then calibrate their ensemble on validation rows.

        Raises:
            InputError: An output has fewer than two distinct labels in the training rows.
        """
        train_rows = self._group_rows(data.train)
        validation_rows = self._group_rows(data.validation)
        self._validate_labels(sampling.concatenate_rows(train_rows))

        augmenter = self._create_augmenter(train_rows)
        epoch_rows = augmenter.augment_rows(sampling.sample_rows(train_rows, self.config.rows))
        epoch = self._prepare_encoder_inputs(epoch_rows)
        selection_rows = sampling.truncate_datasets(validation_rows, MAX_CHECKPOINT_SELECTION_ROWS)
        selection = self._prepare_encoder_inputs(selection_rows)
        summary = self.encoder.fit(epoch, selection, data.checkpoint_path, model_directory, data.max_steps)

        refinement = self.config.refinement
        targeted_rows = augmenter.augment_rows(self._sample_targeted_rows(train_rows))
        if refinement and targeted_rows:
            summary["refinement"] = self.encoder.refine(
                self._prepare_encoder_inputs(targeted_rows),
                epoch.sample(refinement.replay_rows),
                selection,
                refinement.recipe,
                data.checkpoint_path,
                model_directory,
                data.max_steps,
            )
        self.encoder.load(model_directory)

        if self.config.ngrams:
            self.ngram_model = self._fit_ngrams(train_rows, epoch_rows + targeted_rows)
            self.ngram_model.save(model_directory)

        calibration_rows = sampling.truncate_datasets(
            validation_rows, MAX_CALIBRATION_ROWS, self.config.calibration_rows
        )
        save_file(self._fit_calibration(calibration_rows), model_directory / CALIBRATION_FILE)
        return summary

    def load(self, model_directory: Path) -> None:
        self.encoder.load(model_directory)
        self.ngram_model = NgramModel.load(model_directory) if self.config.ngrams else None
        self.calibration_weights = load_file(model_directory / CALIBRATION_FILE)

    def predict(self, records: Sequence[Post]) -> list[TextPrediction]:
        texts = [record.text for record in records]
        stripped_texts = _remove_emoji(texts) if self.config.also_without_emoji else {}
        predictions = self._predict_texts([*texts, *stripped_texts.values()])
        stripped_predictions = dict(zip(stripped_texts, predictions[len(texts) :], strict=True))
        return [
            _maximize_abuse_scores(prediction, stripped_predictions.get(index, {}))
            for index, prediction in enumerate(predictions[: len(texts)])
        ]

    @property
    def embedding_identity(self) -> str:
        """Identifies the vector space of `encode_texts`: the backbone and the fine-tuned weights."""
        return self.encoder.identity

    def encode_texts(self, texts: Sequence[str]) -> Array:
        """Return the L2-normalized mean of each text's passage embeddings, (text_count, hidden_size)."""
        passages = self._prepare_passages(texts)
        embeddings = l2_normalize(self.encoder.compute_embeddings(passages.encoder_texts))
        return l2_normalize(np.add.reduceat(embeddings, np.cumsum([0, *passages.counts[:-1]])))

    @cached_property
    def _language_identifier(self) -> LanguageIdentifier | None:
        return self.context.get_optional_part("language", LanguageIdentifier)

    def _prepare_passages(self, raw_texts: Sequence[str]) -> _Passages:
        texts = [self._correct_typos(normalize_text(text)) for text in iter_preemptible(raw_texts)]
        languages = [self._detect_language(text) for text in iter_preemptible(texts)]
        passages_by_text = [split_passages(self.encoder.backbone, text, MAX_LENGTH) for text in texts]

        passages = []
        encoder_texts = []
        for text_passages, text_language in zip(passages_by_text, languages, strict=True):
            for passage in iter_preemptible(text_passages):
                language = text_language if len(text_passages) == 1 else self._detect_language(passage)
                passages.append(passage)
                encoder_texts.append(self._transliterate(passage, language))
        passage_counts = [len(text_passages) for text_passages in passages_by_text]
        return _Passages(passages, encoder_texts, passage_counts, languages)

    def _predict_texts(self, raw_texts: list[str]) -> list[TextPrediction]:
        passages, encoder_texts, passage_counts, languages = self._prepare_passages(raw_texts)
        logits = self._compute_logits(passages, encoder_texts)
        group_indices = get_group_indices(passages)
        probabilities = {
            name: apply_calibration(logits[:, :, logit_slice], self.calibration_weights[name][group_indices])
            for name, logit_slice in self.logit_slices.items()
        }
        predictions = outputs.merge_windows(probabilities, passage_counts, self.context.outputs)
        if self._language_identifier is None:
            return predictions
        return [
            {**prediction, "language": language}
            for prediction, language in zip(predictions, languages, strict=True)
        ]

    def _compute_logits(self, ngram_texts: list[str], encoder_texts: list[str]) -> Array:
        """Return shape (text_count, scorer_count, logit_count). Only `encoder_texts` are transliterated."""
        scorer_logits = [self.encoder.compute_logits(encoder_texts)]
        if self.ngram_model:
            scorer_logits.append(self.ngram_model.compute_logits(ngram_texts))
        return np.stack(scorer_logits, axis=1)

    def _correct_typos(self, text: str) -> str:
        return correct_typos(text) if self.config.correct_typos else text

    def _detect_language(self, text: str) -> str | None:
        return self._language_identifier.detect_language(text) if self._language_identifier else None

    def _transliterate(self, text: str, language: str | None) -> str:
        return self._language_identifier.transliterate(text, language) if self._language_identifier else text

    def _group_rows(self, examples: list[Example[Post, TweetLabels]]) -> RowsByDataset:
        """Return the normalized text and the mapped labels of each example that trains an output."""
        rows: list[tuple[str, TrainingRow]] = []
        for example in examples:
            mapping = self.config.labels.get(example.source)
            mapped_labels = mapping.map_labels(example.labels) if mapping else example.labels
            labels = {name: value for name, value in mapped_labels.items() if name in self.context.outputs}
            if labels and example.record.text:
                rows.append((example.source, (normalize_text(example.record.text), labels)))
        return sampling.group_by_dataset(rows)

    def _validate_labels(self, rows: list[TrainingRow]) -> None:
        for name in self.context.outputs:
            distinct_labels = {labels[name] for _, labels in rows if name in labels}
            if len(distinct_labels) < 2:
                raise InputError(
                    f"The training rows need at least two different `{name}` labels, "
                    f"and have {len(distinct_labels)}."
                )

    def _create_augmenter(self, train_rows: RowsByDataset) -> TextAugmenter:
        romanize = self._language_identifier.romanize if self._language_identifier else None
        return TextAugmenter(self.config.augmentation, sampling.concatenate_rows(train_rows), romanize)

    def _sample_targeted_rows(self, train_rows: RowsByDataset) -> list[TrainingRow]:
        row_counts = self.config.refinement.rows if self.config.refinement else {}
        return sampling.sample_rows(train_rows, dict.fromkeys(train_rows, 0) | row_counts)

    def _prepare_encoder_inputs(self, rows: list[TrainingRow]) -> LabelledTexts:
        encoder_texts = {}
        for text in dict.fromkeys(text for text, _ in rows):
            corrected = self._correct_typos(text)
            encoder_texts[text] = self._transliterate(corrected, self._detect_language(corrected))
        targets = outputs.encode_targets([labels for _, labels in rows], self.context.outputs)
        return LabelledTexts([encoder_texts[text] for text, _ in rows], targets)

    def _fit_ngrams(self, train_rows: RowsByDataset, epoch_rows: list[TrainingRow]) -> NgramModel:
        """Fit the categories on `epoch_rows` and a sample of each dataset, and other heads on all rows."""
        category_heads = {name for name in self.head_names if name in outputs.CATEGORIES}
        other_heads = set(self.head_names) - category_heads
        category_rows = epoch_rows + sampling.truncate_datasets(train_rows, MAX_NGRAM_CATEGORY_ROWS)
        category_rows = sampling.impute_category(category_rows, self.context.outputs)
        rows = [
            *sampling.select_labels(category_rows, category_heads),
            *sampling.select_labels(sampling.concatenate_rows(train_rows), other_heads),
        ]
        targets = outputs.encode_targets([labels for _, labels in rows], self.head_names)
        return NgramModel.fit([text for text, _ in rows], targets, outputs.count_classes(self.head_names))

    def _fit_calibration(self, rows: list[TrainingRow]) -> dict[str, Array]:
        texts = [text for text, _ in rows]
        logits = self._compute_logits(texts, self._prepare_encoder_inputs(rows).texts)
        imputed_rows = sampling.impute_category(rows, self.context.outputs)
        targets = outputs.encode_targets([labels for _, labels in imputed_rows], self.head_names)
        return fit_calibration(logits, get_group_indices(texts), targets, self.head_names)


def _remove_emoji(texts: Sequence[str]) -> dict[int, str]:
    """Return, by index, each text that has both emoji and other content, without its emoji."""
    stripped_texts = {}
    for index, text in enumerate(iter_preemptible(texts)):
        stripped = emoji.replace_emoji(text, " ")
        if stripped != text and stripped.strip():
            stripped_texts[index] = stripped
    return stripped_texts


def _maximize_abuse_scores(prediction: TextPrediction, alternative: TextPrediction) -> TextPrediction:
    """Return a copy of `prediction` in which each abuse score is at least that of `alternative`."""
    merged = prediction.copy()
    for name in outputs.ABUSE_OUTPUTS:
        if name in alternative:
            merged[name] = max(prediction[name], alternative[name])
    return merged
