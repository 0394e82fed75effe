"""Rank stored results with paired bootstrap tests. Nothing here runs a model or reads a dataset."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from harness.catalog.cards import Card, Catalog, needs_weights
from harness.catalog.models import Model
from harness.catalog.schema import Benchmark, DatasetSpec, ModelSpec
from harness.errors import HarnessError
from harness.evaluation.provenance import is_stale
from harness.evaluation.results import Result, find_result_paths, load_result
from harness.tasks.registry import TASKS
from harness.types import JsonObject

logger = logging.getLogger(__name__)

SIGNIFICANCE_LEVEL = 0.05
OTHER_DATA_REASON = "other data"
# The fields of a result that a row repeats unchanged.
ROW_FIELDS = {
    "rows_per_second",
    "precision",
    "hardware",
    "command",
    "status",
    "trained_on_source",
    "trained_row_count",
    "megabytes",
    "drops",
    "limit",
    "failure_counts",
}


@dataclass(frozen=True)
class LeaderboardEntry:
    """A result with its rank.

    Attributes:
        rank: Starts at 1. Results that a paired test cannot separate have the same rank.
        is_default: Whether the demo uses the model.
        summary: The summary in the model's card, or "" if the catalog has no such card.
        unranked_reason: Why `rank` is None, as a short label.
        training_note: How the training fell short of the model's recipe, if it did.
    """

    result: Result
    rank: int | None
    is_default: bool
    summary: str
    result_path: Path
    unranked_reason: str | None = None
    training_note: str | None = None

    @property
    def notes(self) -> list[str]:
        """The caveats to show next to the score."""
        return [note for note in (self.training_note, self.result.failure_note) if note]

    def to_row(self) -> JsonObject:
        """Return the entry as `modharness board --format json` writes it."""
        result = self.result
        return {
            "benchmark": result.benchmark,
            "model": result.model,
            "metric": result.metric,
            **result.main.model_dump(),
            "default": self.is_default,
            "rank": self.rank,
            "unranked_reason": self.unranked_reason,
            "training_note": self.training_note,
            "device_class": result.device_class,
            "metrics": {name: score.model_dump() for name, score in result.metrics.items()},
            "slices": {name: score.model_dump() for name, score in result.slices.items()},
            **result.model_dump(include=ROW_FIELDS),
        }


@dataclass(frozen=True)
class LeaderboardTable:
    """The results on one benchmark.

    Attributes:
        entries: The ranked entries and then the unranked ones, each in descending order of score.
        not_run: For each applicable model without a result, the command that produces one.
    """

    task: str
    benchmark: Benchmark
    languages: list[str]
    modalities: list[str]
    entries: list[LeaderboardEntry]
    not_run: dict[str, str]


class Resampled(Protocol):
    """A score on each bootstrap resample."""

    @property
    def resamples(self) -> list[float]: ...


def compute_p_value(first: Resampled, second: Resampled) -> float:
    """Return the two-sided p-value of a paired bootstrap test. Both results must score the same rows."""
    pairs = list(zip(first.resamples, second.resamples, strict=True))
    lower_tail_count = sum(first_score <= second_score for first_score, second_score in pairs)
    upper_tail_count = sum(first_score >= second_score for first_score, second_score in pairs)
    return min(1.0, 2 * min(lower_tail_count, upper_tail_count) / len(pairs))


def compute_ranks(results: Sequence[Resampled]) -> list[int]:
    """Rank `results`, which are in descending order of score.

    A result shares the preceding rank unless the best result of that rank is significantly better.
    """
    ranks = []
    rank = 1
    for position, result in enumerate(results, 1):
        if position > 1 and compute_p_value(results[rank - 1], result) < SIGNIFICANCE_LEVEL:
            rank = position
        ranks.append(rank)
    return ranks


def build_tables(catalog: Catalog) -> list[LeaderboardTable]:
    """Return a table for each benchmark, ordered by task. An invalid result is skipped with a warning."""
    results_by_benchmark: dict[str, dict[Path, Result]] = defaultdict(dict)
    for (benchmark_name, _), path in find_result_paths(catalog).items():
        try:
            results_by_benchmark[benchmark_name][path] = load_result(path)
        except HarnessError as error:
            logger.warning("skipping a result. %s", error)
    # One instance per model, so that each fingerprint is computed once.
    models = {name: Model(card, catalog) for name, card in catalog.models.items()}
    cards_by_benchmark = defaultdict(list)
    for card in catalog.models.values():
        for benchmark_name in catalog.list_benchmarks(card.spec):
            cards_by_benchmark[benchmark_name].append(card)

    tables = []
    for benchmark_name, (dataset_card, benchmark) in catalog.benchmarks.items():
        spec = dataset_card.spec
        entries = _build_entries(catalog, dataset_card, results_by_benchmark[benchmark_name], models)
        scored_models = {entry.result.entry_name for entry in entries}
        commands = {
            card.name: _format_command(card, benchmark)
            for card in cards_by_benchmark[benchmark_name]
            if card.name not in scored_models and not (card.spec.refit and spec.is_test_only)
        }
        tables.append(
            LeaderboardTable(spec.task, benchmark, spec.languages, list(spec.modalities), entries, commands)
        )
    return sorted(tables, key=lambda table: list(TASKS).index(table.task))


def _build_entries(
    catalog: Catalog,
    dataset_card: Card[DatasetSpec],
    results: Mapping[Path, Result],
    models: Mapping[str, Model],
) -> list[LeaderboardEntry]:
    dataset_spec = dataset_card.spec
    # The parts of a task's default model represent it only where it has no result of its own.
    task_default = catalog.default_model_by_task.get(dataset_spec.task, "")
    has_default_result = any(result.entry_name == task_default for result in results.values())
    default_names = {task_default} if has_default_result else catalog.default_model_names
    paths = sorted(
        results, key=lambda path: (-results[path].main.score, results[path].model not in default_names)
    )

    unranked_reasons = {
        path: _get_unranked_reason(results[path], dataset_spec, models.get(results[path].model))
        for path in paths
    }
    # The paired test needs every ranked result to score the same rows, so the majority's rows decide.
    pairing_keys = {path: _get_pairing_key(results[path]) for path in paths if not unranked_reasons[path]}
    key_counts = Counter(pairing_keys.values())
    for path, key in pairing_keys.items():
        if key != max(key_counts, key=key_counts.__getitem__):
            unranked_reasons[path] = OTHER_DATA_REASON
    ranked_paths = [path for path in paths if not unranked_reasons[path]]
    ranks = dict(zip(ranked_paths, compute_ranks([results[path] for path in ranked_paths]), strict=True))

    entries = []
    for path in sorted(paths, key=lambda path: path not in ranks):
        result = results[path]
        spec = models[result.model].card.spec if result.model in models else None
        summary = spec.summary if spec else ""
        training_note = _describe_reduced_training(result, spec, dataset_card.name)
        is_default = result.model in default_names
        entries.append(
            LeaderboardEntry(
                result, ranks.get(path), is_default, summary, path, unranked_reasons[path], training_note
            )
        )
    return entries


def _describe_reduced_training(result: Result, spec: ModelSpec | None, dataset_name: str) -> str | None:
    """A limit on only some of a card's datasets weights them, unless it is on the scored `dataset_name`."""
    record = result.training or {}
    if record.get("max_steps"):
        return f"reduced training: at most {record['max_steps']:,} steps"
    if spec is None or "training_rows" not in record:
        return None
    if spec.refit:
        is_reduced = record["training_rows"] + record.get("validation_rows", 0) == spec.refit_limit
    else:
        is_reduced = bool(spec.train) and all(entry.limit for entry in spec.train)
    if is_reduced:
        return f"reduced training: {record['training_rows']:,} rows"
    limits = {entry.dataset: entry.limit for entry in spec.train if not spec.refit}
    limit = limits.get(dataset_name)
    return f"reduced training: at most {limit:,} rows of {dataset_name}" if limit else None


def _get_pairing_key(result: Result) -> tuple[str | None, int]:
    return result.data.get("hash"), len(result.resamples)


def _get_unranked_reason(result: Result, dataset_spec: DatasetSpec, model: Model | None) -> str | None:
    if result.trained_row_count:
        return "trained on test rows"
    if result.limit:
        return "sample"
    if result.status != "reproduced":
        return result.status
    if result.data.get("sources") != dataset_spec.pinned_sources:
        return OTHER_DATA_REASON
    try:
        # A result with `hub` names its model by commit, so a local card of the same name is irrelevant.
        return "stale" if model and not result.hub and is_stale(result, model) else None
    except (HarnessError, OSError) as error:
        logger.warning("the result of %s on %s cannot be checked. %s", result.model, result.benchmark, error)
        return "unchecked"


def _format_command(card: Card[ModelSpec], benchmark: Benchmark) -> str:
    eval_command = f"modharness eval {card.name} --on {benchmark.name}"
    if needs_weights(card) and not (card.spec.refit or benchmark.folds):
        return f"modharness train {card.name} && {eval_command}"
    return eval_command
