"""Score items, with confidence intervals from a cluster bootstrap over their groups."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from harness.catalog.schema import Benchmark
from harness.evaluation.metrics import Metric, get_metric
from harness.evaluation.results import SCORE_DECIMALS, Score, StoredItem, create_score
from harness.tasks.base import ItemPrediction
from harness.types import Array

if TYPE_CHECKING:
    from evaluate import EvaluationModule

RESAMPLE_COUNT = 1000
# Stored for a resample on which the metric is undefined, such as AUROC with one class.
UNDEFINED_RESAMPLE_SCORE = 0.5


@dataclass(frozen=True)
class ScoredItem:
    """An item's prediction, with the bootstrap group and the slices of its example."""

    id: str
    group: str
    slices: tuple[str, ...]
    prediction: ItemPrediction


@dataclass(frozen=True)
class ScoreReport:
    """The scores of a list of items.

    Attributes:
        slices: The main metric on each slice.
        resamples: The main metric on each resample. Every model gets the same resamples, so they are paired.
        predictions: The items as a result stores them.
    """

    metrics: dict[str, Score]
    slices: dict[str, Score]
    resamples: list[float]
    predictions: list[StoredItem]


def score_items(
    benchmark: Benchmark, items: Sequence[ScoredItem], stored_tables: Mapping[str, Array] | None = None
) -> ScoreReport:
    """Compute each metric of `benchmark`, and the main metric on each slice.

    Args:
        stored_tables: The result of `Metric.load_tables`, which replaces the predictions in `items`.
    """
    weights = sample_bootstrap_weights([item.group for item in items])
    predictions = [item.prediction for item in items]
    tables = {}
    resamples = {}
    metric_scores = {}
    for name in benchmark.metric_names:
        metric = get_metric(name)
        tables[name] = (
            stored_tables[name] if stored_tables else metric.build_table(*metric.get_columns(predictions))
        )
        value = metric.score_table(tables[name])
        resamples[name] = metric.correct_resamples(score_resamples(metric, tables[name], weights), value)
        metric_scores[name] = create_score(value, resamples[name], len(items))

    main_metric = get_metric(benchmark.metric)
    main_resamples = np.nan_to_num(resamples[benchmark.metric], nan=UNDEFINED_RESAMPLE_SCORE)
    return ScoreReport(
        metrics=metric_scores,
        slices=_score_slices(main_metric, items, tables[benchmark.metric], weights),
        resamples=main_resamples.round(SCORE_DECIMALS).tolist(),
        predictions=_serialize_items(main_metric, items, tables),
    )


def score_with_modules(
    benchmark: Benchmark, items: Sequence[ScoredItem], metric_modules: Sequence[EvaluationModule]
) -> dict[str, Score]:
    """Return the scores of `evaluate` modules, with intervals from the resamples of `score_items`."""
    if not metric_modules:
        return {}
    from harness.evaluation.modules import compute_module_scores  # It imports slow libraries.

    weights = sample_bootstrap_weights([item.group for item in items])
    predictions = [item.prediction for item in items]
    scores: dict[str, Score] = {}
    for module in metric_modules:
        scores |= compute_module_scores(module, get_metric(benchmark.metric), predictions, weights)
    return scores


def rescore_stored_items(benchmark: Benchmark, stored_items: Sequence[StoredItem]) -> ScoreReport:
    """Compute the main metric alone, on any subset of a result's predictions."""
    benchmark = benchmark.model_copy(update={"also": []})
    items = []
    for item in stored_items:
        prediction = ItemPrediction(item.get("gold"), item.get("decision"), item.get("probability"))
        items.append(ScoredItem(item["id"], item["group"], (), prediction))
    stored_tables = get_metric(benchmark.metric).load_tables(stored_items, benchmark.metric_names)
    return score_items(benchmark, items, stored_tables)


def sample_bootstrap_weights(groups: Sequence[str]) -> Array:
    """Return how often each item's group is drawn in each resample. Shape (RESAMPLE_COUNT, item_count)."""
    distinct_groups, group_indices = np.unique(groups, return_inverse=True)
    group_count = len(distinct_groups)
    # The stream of the legacy generator is frozen, so results from any NumPy version are paired.
    samples = np.random.RandomState(0).randint(group_count, size=(RESAMPLE_COUNT, group_count))
    return np.array(
        [np.bincount(sample, minlength=group_count).astype(np.int16)[group_indices] for sample in samples]
    )


def score_resamples(metric: Metric, table: Array, weights: Array) -> Array:
    """Score `table` under each row of `weights`, of shape (resample_count, item_count).

    A resample that contains no item scores NaN.
    """
    # A table of decisions has few distinct rows, so merging equal rows makes each score much cheaper.
    distinct_rows, row_indices = np.unique(table, axis=0, return_inverse=True)
    scores = []
    for item_weights in weights:
        row_weights = np.bincount(row_indices, item_weights, len(distinct_rows))
        scores.append(metric.compute_score(distinct_rows, row_weights) if row_weights.any() else np.nan)
    return np.array(scores)


def _score_slices(
    metric: Metric, items: Sequence[ScoredItem], table: Array, weights: Array
) -> dict[str, Score]:
    def score_slice(slice_table: Array, slice_weights: Array) -> Score:
        resample_scores = score_resamples(metric, slice_table, slice_weights)
        return create_score(metric.score_table(slice_table), resample_scores, len(slice_table))

    indices_by_slice = defaultdict(list)
    for index, item in enumerate(items):
        for name in item.slices:
            indices_by_slice[name].append(index)
    scores = {}
    for name, indices in sorted(indices_by_slice.items()):
        scores[name] = score_slice(table[indices], weights[:, indices])
    for name, class_table in metric.split_by_class([item.prediction for item in items], table).items():
        scores[name] = score_slice(class_table, weights)
    return scores


def _serialize_items(
    metric: Metric, items: Sequence[ScoredItem], tables: Mapping[str, Array]
) -> list[StoredItem]:
    stored_items = []
    for index, item in enumerate(items):
        stored_item: StoredItem = {"id": item.id, "group": item.group}
        if item.slices:
            stored_item["slices"] = item.slices
        statistics = {name: table[index] for name, table in tables.items()}
        stored_items.append(stored_item | metric.serialize_item(item.prediction, statistics))
    return stored_items
