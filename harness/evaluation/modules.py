"""The bridge to `evaluate`: our metrics as its modules, and any of its modules on our benchmarks."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import datasets
import evaluate
import numpy as np

from harness.errors import HarnessError
from harness.evaluation.metrics import Metric, get_metric
from harness.evaluation.metrics.classification import ClassificationMetric
from harness.evaluation.results import Score, create_score
from harness.tasks.base import ItemPrediction
from harness.types import Array

# A module writes an Arrow table in each call, so it gets fewer resamples than a built-in metric.
MODULE_RESAMPLE_COUNT = 200
PROBABILITY_COLUMN = "prediction_scores"


class MetricModule(evaluate.Metric):  # type: ignore[misc]  # `evaluate` has no type annotations.
    """A ModHarness metric, whose name is `config_name`."""

    def _info(self) -> evaluate.MetricInfo:
        metric = get_metric(self.config_name)
        features = datasets.Features(metric.get_features())
        return evaluate.MetricInfo(description=metric.description, citation="", features=features)

    def _compute(self, *, references: list[Any], predictions: list[Any]) -> dict[str, float]:
        metric = get_metric(self.config_name)
        return {self.config_name: metric.score_table(metric.build_table(references, predictions))}


def load(name: str) -> MetricModule:
    """Return the metric `name`, as in `load("auroc").compute(references=[0, 1], predictions=[0.2, 0.9])`.

    Unlike `evaluate.load`, this downloads and runs no script.

    Raises:
        HarnessError: There is no such metric.
    """
    return MetricModule(config_name=name, keep_in_memory=True, experiment_id=uuid4().hex)


def compute_module_scores(
    module: evaluate.EvaluationModule,
    main_metric: Metric,
    predictions: Sequence[ItemPrediction],
    weights: Array,
) -> dict[str, Score]:
    """Return each number that `module` computes, with its bootstrap interval.

    Args:
        main_metric: The benchmark's metric, whose family determines the columns that `module` gets.
        weights: How often each resample draws each item. Shape (resample_count, item_count).

    Raises:
        HarnessError: `module` does not accept the benchmark's predictions.
    """
    columns = _get_module_columns(module, main_metric, predictions)

    def compute_values(indices: Array) -> dict[str, float]:
        sampled_columns = {name: [column[index] for index in indices] for name, column in columns.items()}
        values = module.compute(**sampled_columns)
        return {
            name: float(value) for name, value in values.items() if isinstance(value, int | float | np.number)
        }

    item_indices = np.arange(len(predictions))
    try:
        values = compute_values(item_indices)
    except Exception as error:  # A module is third-party code, and may raise anything.
        reason = " ".join(str(error).split())[:300]
        raise HarnessError(f"The metric {module.name} cannot score these predictions: {reason}") from error
    resamples = []
    for item_weights in weights[:MODULE_RESAMPLE_COUNT]:
        try:
            resamples.append(compute_values(np.repeat(item_indices, item_weights)))
        except ValueError:  # The metric is undefined on this resample, as AUROC is with one class.
            resamples.append({})
    return {
        name: create_score(value, np.array([row.get(name, np.nan) for row in resamples]), len(predictions))
        for name, value in values.items()
    }


def _get_module_columns(
    module: evaluate.EvaluationModule, main_metric: Metric, predictions: Sequence[ItemPrediction]
) -> dict[str, list[Any]]:
    """A classification gives class indices, or probabilities to a module that asks for them."""
    features = module.features[0] if isinstance(module.features, list) else module.features
    prediction_column = PROBABILITY_COLUMN if PROBABILITY_COLUMN in features else "predictions"
    if isinstance(module, MetricModule):
        metric = get_metric(module.config_name)
    elif isinstance(main_metric, ClassificationMetric):
        is_probability = "float" in getattr(features.get(prediction_column), "dtype", "")
        metric = get_metric("auroc" if is_probability else "accuracy")
    else:
        metric = main_metric
    references, predicted_values = metric.get_columns(predictions)
    return {"references": references, prediction_column: predicted_values}
