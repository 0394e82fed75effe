"""Score a plain Python function on a benchmark."""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from typing import TYPE_CHECKING, Any, Literal

from harness.catalog import datasets
from harness.catalog.cards import Catalog
from harness.errors import HarnessError
from harness.evaluation.evaluator import create_items, create_result
from harness.evaluation.folds import load_scored_examples
from harness.evaluation.results import Result, StoredItem
from harness.evaluation.submitted_values import InvalidValueError, ValueParser
from harness.runtime.hardware import describe_hardware
from harness.utils.progress import track_progress

if TYPE_CHECKING:
    from evaluate import EvaluationModule

type FunctionInput = Literal["text", "record"]

MAX_VALUE_CHARACTERS = 80


def evaluate_function(
    function: Callable[[Any], Any],
    catalog: Catalog,
    benchmark_name: str,
    *,
    name: str,
    input_type: FunctionInput | None = None,
    batch_size: int | None = None,
    limit: int | None = None,
    metric_modules: Sequence[EvaluationModule] = (),
) -> tuple[Result, list[StoredItem]]:
    """Score `function`, and return the result with each item's prediction. See `harness.evaluate`.

    Raises:
        HarnessError: The benchmark is a clustering, or `function` returned an invalid value.
    """
    dataset_card, benchmark = catalog.get_benchmark(benchmark_name)
    if benchmark.clusters:
        raise HarnessError(f"{benchmark_name} scores a clustering. Use `modharness submit --predictions`.")
    dataset = datasets.load_dataset(dataset_card)
    parser = ValueParser.from_benchmark(dataset, benchmark)
    examples = load_scored_examples(dataset, benchmark, limit)
    passes_text = (input_type or parser.task.function_input) == "text"
    inputs = [example.record.text if passes_text else example.record for example in examples]

    values: list[Any] = []
    start_time = time.perf_counter()
    for batch in track_progress(list(batched(inputs, batch_size or 1, strict=False)), name):
        batch_values = function(list(batch)) if batch_size else [function(batch[0])]
        if not hasattr(batch_values, "__len__") or len(batch_values) != len(batch):
            raise HarnessError(
                f"With `batch_size`, {name} must return one value for each of {len(batch)} inputs."
            )
        values.extend(batch_values)
    seconds = time.perf_counter() - start_time

    predictions = []
    for example, value in zip(examples, values, strict=True):
        try:
            gold = example.labels[benchmark.output]
            predictions.append(parser.parse_value(gold, _unwrap_value(value, benchmark.output)))
        except InvalidValueError as error:
            raise HarnessError(
                f"{name} returned {repr(value)[:MAX_VALUE_CHARACTERS]} for row {example.id} "
                f"of {benchmark_name}, which is not a valid `{benchmark.output}`: {error}"
            ) from error
    limit = limit if len(examples) < len(load_scored_examples(dataset, benchmark)) else None
    return create_result(
        dataset,
        benchmark,
        create_items(examples, predictions),
        metric_modules,
        model=name,
        command=f"harness.evaluate({name}, {benchmark_name!r}{f', limit={limit}' if limit else ''})",
        weights={},
        training=None,
        precision="unknown",
        hardware=describe_hardware(),
        rows_per_second=round(len(examples) / seconds, 1),
        limit=limit,
    )


def _unwrap_value(value: Any, output: str) -> Any:
    """Select `output` from a dict of outputs, and convert a NumPy or torch value."""
    if isinstance(value, Mapping) and output in value:
        value = value[output]
    return value.tolist() if hasattr(value, "tolist") else value
