"""The default brand and fake models: gradient boosting stacked on account features and text scores."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from scipy import sparse
from scipy.special import expit

from harness.errors import HarnessError
from harness.inputs.records import Profile
from harness.modeling.ngrams import apply_tfidf, compute_idf, count_ngrams
from harness.modeling.text_encoders import SentenceEncoder
from harness.tasks.base import Method, MethodConfig, MethodContext, TrainingData
from harness.tasks.profiles.features import (
    AccountFeatureExtractor,
    append_log_ratios,
    get_metadata_features,
    select_feature_names,
)
from harness.tasks.profiles.schema import (
    BINARY_LABEL_WORDS,
    NEEDS_KEYS,
    PRIOR_KEYS,
    REASONS_KEYS,
    BinaryOutput,
    ProfileLabels,
    ProfilePrediction,
    Reason,
)
from harness.tasks.profiles.shapley import estimate_shapley_values
from harness.training.config import TrainingSummary
from harness.training.platt_scaling import fit_platt_scaling
from harness.types import Array

TEXT_FIELDS = ("bio", "name", "username")
MIN_TEXTS_PER_CLASS = 10
TEXT_FOLD_COUNT = 5
# Training adds copies of each account with randomly masked features, for robustness to missing input.
MASKED_COPY_COUNT = 4
MASKED_COPY_WEIGHT = 0.25
MAX_REASONS = 4
MIN_REASON_LOG_ODDS = 0.1
# A smaller remainder is the rounding error of the reasons.
MIN_REMAINDER_LOG_ODDS = 0.03
OTHER_INPUTS = "other_inputs"


class AccountStackConfig(MethodConfig):
    """Settings of the `account-stack` method."""

    required_input_sets: list[list[str]]
    """A profile gets a score only if it has every input in at least one of these lists."""


class AccountStackSummary(TrainingSummary, total=False):
    """Adds the names of the trees' inputs, and the cross-validated accuracy."""

    cues: list[str]
    validation_accuracy: float


class TextModel(TypedDict):
    """A logistic regression on the TF-IDF n-grams and the sentence embedding of one text field."""

    idf: Array
    weights: Array
    bias: Array


class AccountStackState(TypedDict):
    """The contents of `model.skops`."""

    feature_names: list[str]
    text_models: dict[str, TextModel]
    trees: Any
    platt: tuple[float, float]
    """The slope and the intercept of Platt scaling."""


class AccountStack(Method[Profile, ProfilePrediction, ProfileLabels]):
    """A stacked binary classifier. It uses the text fields only if the card has a `sentences` backbone."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = AccountStackConfig(**context.settings)
        self.output = _get_binary_output(context.outputs)
        self.feature_extractor = AccountFeatureExtractor(context.runtime)

    @cached_property
    def sentence_encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self.context.backbones["sentences"], self.context.runtime)

    @cached_property
    def state(self) -> AccountStackState:
        """Loaded on first use: importing scikit-learn takes seconds, and image-only input never needs it."""
        from harness.training.estimators import load_estimator

        state: AccountStackState = load_estimator(self.model_directory)
        return state

    def fit(self, data: TrainingData[Profile, ProfileLabels], model_directory: Path) -> AccountStackSummary:
        from harness.training.estimators import create_folds, save_estimator

        examples = [example for example in data.train + data.validation if self.output in example.labels]
        profiles = [example.record for example in examples]
        labels = np.array([example.labels[self.output] for example in examples])
        folds = create_folds(labels)
        feature_names = select_feature_names(profiles)
        columns = [self.feature_extractor.extract_features(profiles, feature_names)]
        text_models = {}
        for field in TEXT_FIELDS if "sentences" in self.context.backbones else ():
            texts, has_text = _collect_texts(profiles, field)
            if np.bincount(labels[has_text], minlength=2).min() >= MIN_TEXTS_PER_CLASS:
                text_scores = np.full(len(profiles), np.nan)
                text_models[field], text_scores[has_text] = self._fit_text_model(texts, labels[has_text])
                columns.append(text_scores[:, None])
        features = np.hstack(columns)

        out_of_fold_scores = np.zeros(len(labels))
        for training_indices, validation_indices in folds.split(features, labels):
            fold_trees = _fit_trees(features[training_indices], labels[training_indices], feature_names)
            validation_inputs = append_log_ratios(features[validation_indices], feature_names)
            out_of_fold_scores[validation_indices] = fold_trees.decision_function(validation_inputs)
        state = AccountStackState(
            feature_names=feature_names,
            text_models=text_models,
            trees=_fit_trees(features, labels, feature_names),
            platt=fit_platt_scaling(out_of_fold_scores, labels),
        )
        save_estimator(state, model_directory)
        accuracy = float(np.mean((out_of_fold_scores > 0) == labels))
        return {"cues": [*feature_names, *text_models], "validation_accuracy": round(accuracy, 4)}

    def load(self, model_directory: Path) -> None:
        self.model_directory = model_directory

    def predict(self, records: Sequence[Profile]) -> list[ProfilePrediction]:
        is_usable = [self._has_required_inputs(profile) for profile in records]
        probabilities = iter(self._predict_probabilities(list(compress(records, is_usable))))
        predictions = []
        for has_inputs in is_usable:
            prediction: ProfilePrediction = {}
            if has_inputs:
                prediction[self.output] = round(next(probabilities), 4)
            else:
                prediction[self.output] = None
                prediction[NEEDS_KEYS[self.output]] = self.config.required_input_sets
            predictions.append(prediction)
        return predictions

    def explain(self, record: Profile) -> ProfilePrediction:
        """Add the prior and the reasons, which sum to the score's log-odds."""
        explanation = self.predict([record])[0].copy()
        explanation[REASONS_KEYS[self.output]] = []
        if self._has_required_inputs(record):
            prior, reasons = self._compute_attributions(record)
            explanation[PRIOR_KEYS[self.output]] = prior
            explanation[REASONS_KEYS[self.output]] = reasons
        return explanation

    def _has_required_inputs(self, profile: Profile) -> bool:
        input_names = set(get_metadata_features(profile))
        input_names.update(field for field in TEXT_FIELDS if _get_text(profile, field))
        return any(input_names.issuperset(required) for required in self.config.required_input_sets)

    def _predict_probabilities(self, profiles: Sequence[Profile]) -> list[float]:
        if not profiles:
            return []
        return list(expit(self._compute_log_odds(self._extract_features(profiles))).tolist())

    def _compute_attributions(self, profile: Profile) -> tuple[float, list[Reason]]:
        """Return the log-odds with every input masked, and the largest Shapley values with the remainder."""
        input_names = [*self.state["feature_names"], *self.state["text_models"]]
        [features] = self._extract_features([profile])
        prior, effects = estimate_shapley_values(self._compute_log_odds, features)
        top_indices = np.argsort(-np.abs(effects))[:MAX_REASONS]
        reasons = [
            Reason(input=input_names[index], effect=round(float(effects[index]), 2))
            for index in top_indices
            if abs(effects[index]) >= MIN_REASON_LOG_ODDS
        ]
        remainder = round(float(effects.sum()) - sum(reason["effect"] for reason in reasons), 2)
        if abs(remainder) >= MIN_REMAINDER_LOG_ODDS:
            reasons.append(Reason(input=OTHER_INPUTS, effect=remainder))
        return round(prior, 2), reasons

    def _extract_features(self, profiles: Sequence[Profile]) -> Array:
        """Return the account features, followed by the log-odds of each text model (NaN without text)."""
        columns = [self.feature_extractor.extract_features(profiles, self.state["feature_names"])]
        for field, text_model in self.state["text_models"].items():
            texts, has_text = _collect_texts(profiles, field)
            text_scores = np.full(len(profiles), np.nan)
            if texts:
                text_features = self._vectorize_texts(texts, text_model["idf"])
                weights = text_model["weights"].astype(np.float32)
                text_scores[has_text] = text_features @ weights + text_model["bias"]
            columns.append(text_scores[:, None])
        return np.hstack(columns)

    def _compute_log_odds(self, features: Array) -> Array:
        slope, intercept = self.state["platt"]
        inputs = append_log_ratios(features, self.state["feature_names"])
        return np.asarray(self.state["trees"].decision_function(inputs) * slope + intercept)

    def _vectorize_texts(self, texts: list[str], idf: Array) -> Any:
        ngram_features = apply_tfidf(count_ngrams([text.lower() for text in texts]), idf)
        sentence_embeddings = sparse.csr_array(self.sentence_encoder.encode_texts(texts))
        return sparse.hstack([ngram_features, sentence_embeddings], format="csr")

    def _fit_text_model(self, texts: list[str], labels: Array) -> tuple[TextModel, Array]:
        """Return the model and its out-of-fold scores, so that the trees do not learn from leaked labels."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import StratifiedKFold, cross_val_predict

        idf = compute_idf(count_ngrams(texts))
        text_features = self._vectorize_texts(texts, idf)
        regression = LogisticRegression(C=4, solver="liblinear", dual=True, tol=0.01, random_state=0)
        folds = StratifiedKFold(TEXT_FOLD_COUNT, shuffle=True, random_state=0)
        scores = cross_val_predict(regression, text_features, labels, cv=folds, method="decision_function")
        regression.fit(text_features, labels)
        weights = regression.coef_[0].astype(np.float16)
        return TextModel(idf=idf, weights=weights, bias=regression.intercept_), scores


def _get_binary_output(outputs: Sequence[str]) -> BinaryOutput:
    for output in BINARY_LABEL_WORDS:
        if output in outputs[:1]:
            return output
    raise HarnessError(
        f"`outputs` must start with one of {', '.join(BINARY_LABEL_WORDS)}, but is {list(outputs)}."
    )


def _get_text(profile: Profile, field: str) -> str:
    return {"bio": profile.text, "name": profile.name, "username": profile.username}[field]


def _collect_texts(profiles: Sequence[Profile], field: str) -> tuple[list[str], Array]:
    """Return the non-empty values of `field`, and the boolean mask of the profiles that have one."""
    texts = [_get_text(profile, field) for profile in profiles]
    return [text for text in texts if text], np.array([bool(text) for text in texts])


def _fit_trees(features: Array, labels: Array, feature_names: list[str]) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    rng = np.random.default_rng(0)
    masked_copies = np.tile(features, (MASKED_COPY_COUNT, 1))
    noise = rng.random(masked_copies.shape)
    mask_rates = rng.random((len(masked_copies), 1))
    masked_copies[noise < mask_rates] = np.nan
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=250,
        max_depth=5,
        max_features=0.4,
        l2_regularization=3,
        early_stopping=False,
        random_state=0,
    )
    return trees.fit(
        append_log_ratios(np.vstack([features, masked_copies]), feature_names),
        np.tile(labels, MASKED_COPY_COUNT + 1),
        sample_weight=np.repeat([1, MASKED_COPY_WEIGHT], [len(features), len(masked_copies)]),
    )
