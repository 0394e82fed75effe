"""Run a model on a benchmark, and assemble the result."""

import logging
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import __version__
from harness.catalog import datasets, overlap
from harness.catalog.fingerprints import list_weight_files
from harness.catalog.models import IMAGE_BATCH_SIZE, Model
from harness.catalog.schema import Benchmark
from harness.catalog.training_data import Examples
from harness.errors import HarnessError
from harness.evaluation.bootstrap import ScoredItem, score_items, score_with_modules
from harness.evaluation.folds import Fold, iter_folds, load_scored_examples
from harness.evaluation.provenance import get_provenance, is_refitted, is_trained_on_source
from harness.evaluation.results import REMOTE_HARDWARE, DataProvenance, Result, StoredItem
from harness.runtime.hardware import describe_hardware
from harness.tasks.base import Example, ItemPrediction, Method, Prediction
from harness.tasks.protocols import Clusterer, OutputPredictor, RemoteMethod
from harness.training.distributed import distributed_map

if TYPE_CHECKING:
    from evaluate import EvaluationModule

logger = logging.getLogger(__name__)

EVALUATION_BATCH_SIZE = IMAGE_BATCH_SIZE
RECORDED_LIBRARIES = ("torch", "transformers", "openvino", "scikit-learn")
MAX_LISTED_IDS = 10
# The throughput measurement stops at the first of these two limits.
MAX_TIMED_ROWS = 64
MAX_TIMED_SECONDS = 1.5
TIMED_IMAGE_BATCH_SIZE = 4
TIMED_TEXT_BATCH_SIZE = 32


def evaluate(
    model: Model,
    benchmark_name: str,
    on_fold: Callable[[Fold], object] | None = None,
    *,
    max_steps: int | None = None,
    limit: int | None = None,
    metric_modules: Sequence[EvaluationModule] = (),
) -> tuple[Result, list[StoredItem]]:
    """Score `model` on a benchmark, and return the result with each item's prediction.

    Args:
        on_fold: Called with each fold after it is scored, while its method still has its weights.
        max_steps: An upper limit on the optimizer steps, if the model is refitted.
        limit: Score a fixed sample of this many rows.
        metric_modules: Their scores are the result's `extra_metrics`.

    Raises:
        HarnessError: The model does not predict the benchmark's output.
    """
    spec = model.card.spec
    dataset_card, benchmark = model.catalog.get_benchmark(benchmark_name)
    if dataset_card.spec.task != spec.task or benchmark.output not in spec.outputs:
        raise HarnessError(
            f"{benchmark_name} scores `{benchmark.output}`, which {model.card.name} does not predict."
        )
    dataset = datasets.load_dataset(dataset_card)
    if limit and limit >= len(load_scored_examples(dataset, benchmark)):
        limit = None
    items: list[ScoredItem] = []
    failure_counts: Counter[str] = Counter()
    for fold in iter_folds(model, dataset, benchmark, max_steps=max_steps, limit=limit):
        if isinstance(fold.method, RemoteMethod):
            fold.method.pop_statistics()  # Those of earlier predictions.
        items += predict_items(model, fold.method, fold.examples, benchmark)
        if isinstance(fold.method, RemoteMethod):
            fold_failure_counts, rows_per_second = fold.method.pop_statistics()
            failure_counts.update(fold_failure_counts)
        else:
            rows_per_second = _measure_throughput(model, fold, benchmark)
        training_record = fold.training_record
        precision = "float32" if fold.method.requires_float32 else model.runtime.precision_label
        if on_fold:
            on_fold(fold)

    command = f"modharness eval {model.card.reference or model.card.name} --on {benchmark_name}"
    if model.precision == "float32":
        command += " --precision float32"
    if training_record and training_record.get("max_steps"):
        command += f" --max-steps {training_record['max_steps']}"
    if limit:
        command += f" --limit {limit}"
    return create_result(
        dataset,
        benchmark,
        items,
        metric_modules,
        model=model.card.name,
        command=command,
        weights=get_provenance(model),
        hub=model.card.reference,
        training=training_record,
        precision="unknown" if spec.is_remote else precision,
        hardware=REMOTE_HARDWARE if spec.is_remote else describe_hardware(),
        rows_per_second=rows_per_second,
        megabytes=round(sum(path.stat().st_size for path in _collect_weight_files(model)) / 1e6, 1),
        trained_on_source=spec.refit or is_trained_on_source(model, dataset_card),
        trained_row_count=count_trained_rows(model, dataset, benchmark),
        limit=limit,
        failure_counts=failure_counts,
    )


def predict_items(
    model: Model, method: Method[Any], examples: Examples, benchmark: Benchmark
) -> list[ScoredItem]:
    """Predict `examples` with `method`, a fitted instance of the model's method.

    The batches are sharded across processes, and do not depend on the number of processes.
    """
    output = (
        benchmark.head if benchmark.head and benchmark.head in model.card.spec.outputs else benchmark.output
    )

    def predict_batch(batch: Sequence[Example[Any]]) -> list[list[ItemPrediction]]:
        records = [example.record for example in batch]
        golds = [example.labels[benchmark.output] for example in batch]
        if benchmark.clusters:
            cluster_count = None if benchmark.clusters == "any" else benchmark.clusters
            cluster_indices = _cluster_records(model, method, records, cluster_count)
            return [
                [ItemPrediction(gold, int(index))] for gold, index in zip(golds, cluster_indices, strict=True)
            ]
        return [
            model.task.get_item_predictions(output, gold, prediction)
            for gold, prediction in zip(golds, _predict_output(method, records, output), strict=True)
        ]

    batch_size = len(examples) if benchmark.clusters else EVALUATION_BATCH_SIZE
    batches = list(batched(examples, max(1, batch_size), strict=False))
    with model.runtime.feature_cache.use_disk_store():
        batch_predictions = distributed_map(predict_batch, batches, model.card.name)
    return create_items(examples, (predictions for batch in batch_predictions for predictions in batch))


def create_items(
    examples: Examples, predictions_by_example: Iterable[list[ItemPrediction]]
) -> list[ScoredItem]:
    """Attach each example's id, group and slices to its item predictions."""
    return [
        ScoredItem(format_item_id(example.id, prediction.key), example.group, example.slices, prediction)
        for example, predictions in zip(examples, predictions_by_example, strict=True)
        for prediction in predictions
    ]


def format_item_id(example_id: str, key: str) -> str:
    """Return the id under which a result stores the item `key` of an example."""
    return f"{example_id}#{key}" if key else example_id


def create_result(
    dataset: datasets.Dataset,
    benchmark: Benchmark,
    items: list[ScoredItem],
    metric_modules: Sequence[EvaluationModule] = (),
    **fields: Any,
) -> tuple[Result, list[StoredItem]]:
    """Score `items`. `fields` are the fields of `Result` that describe the model and the run."""
    report = score_items(benchmark, items)
    versions = {library: version(library) for library in RECORDED_LIBRARIES}
    result = Result(
        benchmark=benchmark.name,
        metric=benchmark.metric,
        metrics=report.metrics,
        slices=report.slices,
        extra_metrics=score_with_modules(benchmark, items, metric_modules),
        date=datetime.now(UTC).date().isoformat(),
        data=get_data_provenance(dataset, benchmark),
        dataset_fingerprint=datasets.compute_dataset_fingerprint(dataset.card),
        versions={"moderation-harness": __version__, **versions},
        resamples=report.resamples,
        **fields,
    )
    return result, report.predictions


def get_data_provenance(dataset: datasets.Dataset, benchmark: Benchmark) -> DataProvenance:
    """Return the value of `Result.data`."""
    return {"sources": dataset.card.spec.pinned_sources, "hash": dataset.hashes[benchmark.scored_splits[0]]}


def count_trained_rows(model: Model, dataset: datasets.Dataset, benchmark: Benchmark) -> int:
    """Count the scored rows that were in the `train --data` input of `model` or a part, and warn of any."""
    examples = load_scored_examples(dataset, benchmark)
    row_ids = overlap.find_trained_ids(model, examples, is_refitted=is_refitted(model, benchmark.name))
    if row_ids:
        logger.warning(
            f"{model.card.name} was trained on {len(row_ids):,} of the {len(examples):,} rows of "
            f"{benchmark.name} (ids {', '.join(row_ids[:MAX_LISTED_IDS])}), so its result is not ranked."
        )
    return len(row_ids)


def _predict_output(method: Method[Any], records: Sequence[Any], output: str) -> Sequence[Prediction]:
    return (
        method.predict_output(records, output)
        if isinstance(method, OutputPredictor)
        else method.predict(records)
    )


def _cluster_records(
    model: Model, method: Method[Any], records: Sequence[Any], cluster_count: int | None
) -> list[int]:
    if not isinstance(method, Clusterer):
        raise HarnessError(f"The model {model.card.name} does not cluster.")
    return method.cluster_records(records, cluster_count)


def _collect_weight_files(model: Model) -> set[Path]:
    """Return the weight files of the model, its backbones and its parts."""
    directories = [model.card.directory, *(backbone.get_directory() for backbone in model.backbones.values())]
    paths = {path for directory in directories for path in list_weight_files(directory)}
    for role in model.card.spec.parts:
        paths |= _collect_weight_files(model.get_part(role))
    return paths


def _measure_throughput(model: Model, fold: Fold, benchmark: Benchmark) -> float:
    """Return rows/s after a warm-up. The scored run is not timed, since it uses cached features."""

    def predict_batch(records: list[Any]) -> None:
        if benchmark.clusters:
            _cluster_records(model, fold.method, records, cluster_count=2)
        else:
            _predict_output(fold.method, records, benchmark.output)

    sample = random.Random(0).choices(fold.examples, k=MAX_TIMED_ROWS + 1)
    *timed_records, warm_up_record = [example.record.copy_unloaded() for example in sample]
    predict_batch([warm_up_record])
    model.runtime.feature_cache.clear()

    batch_size = TIMED_IMAGE_BATCH_SIZE if timed_records[0].image else TIMED_TEXT_BATCH_SIZE
    row_count = 0
    start_time = time.perf_counter()
    for batch in batched(timed_records, batch_size, strict=False):
        predict_batch(list(batch))
        row_count += len(batch)
        if time.perf_counter() - start_time > MAX_TIMED_SECONDS:
            break
    return round(row_count / (time.perf_counter() - start_time), 1)
