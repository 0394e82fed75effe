"""Resolve a request for an evaluation into models and benchmarks, and implement `harness.evaluate`."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.catalog.cards import Catalog
from harness.catalog.external_models import get_or_create_model_card
from harness.catalog.generated_cards import create_card_name
from harness.catalog.models import Model
from harness.catalog.saved_datasets import save_dataset_rows
from harness.catalog.table_datasets import create_dataset_card
from harness.errors import HarnessError
from harness.evaluation.evaluator import evaluate
from harness.evaluation.functions import FunctionInput, evaluate_function
from harness.evaluation.results import Result, Score, StoredItem, save_result
from harness.evaluation.score_table import ScoreTable
from harness.evaluation.suites import compute_mean_score, expand_suites, select_suites

if TYPE_CHECKING:
    from evaluate import EvaluationModule

logger = logging.getLogger(__name__)

DEFAULT_DATA_NAME = "data"


@dataclass(frozen=True, repr=False)
class EvaluationReport:
    """The results of `harness.evaluate`. It displays as a table, and `report["olid-a"]` is a `Result`.

    Attributes:
        results: By benchmark.
        predictions: By benchmark, each item's `id`, `gold`, `decision` and `probability`.
        suite_scores: The mean of each requested suite whose benchmarks were all scored.
    """

    results: dict[str, Result]
    predictions: dict[str, list[StoredItem]]
    suite_scores: dict[str, Score]

    def __getitem__(self, benchmark_name: str) -> Result:
        return self.results[benchmark_name]

    def __repr__(self) -> str:
        return self.to_table().to_markdown()

    def _repr_html_(self) -> str:
        return self.to_table().to_html()

    def to_table(self) -> ScoreTable:
        """Return a row per benchmark, extra metric and suite, for `to_markdown`, `to_latex` or `to_html`."""
        scores = [
            (name, result.model, metric, score)
            for name, result in self.results.items()
            for metric, score in [(result.metric, result.main), *result.extra_metrics.items()]
        ]
        scores += [(name, "", "suite mean", score) for name, score in self.suite_scores.items()]
        rows = [
            [name, model, metric, str(score), f"{score.items:,}"] for name, model, metric, score in scores
        ]
        return ScoreTable("", ["benchmark", "model", "metric", "score (95% interval)", "items"], rows)


def get_benchmark_task(catalog: Catalog, names: Sequence[str]) -> str | None:
    """Return the task of the first benchmark or suite in `names`, if there is one."""
    benchmark_names = expand_suites(catalog, names)
    return catalog.get_benchmark(benchmark_names[0])[0].spec.task if benchmark_names else None


def plan_evaluations(
    model: Model, names: Sequence[str], data_benchmark_names: Sequence[str] = ()
) -> list[tuple[Model, str]]:
    """Return each benchmark to run with the model to run, which for a pipeline without outputs is a part.

    Args:
        names: Benchmarks and suites. The default is every benchmark that applies.
        data_benchmark_names: The benchmarks of `--data`, which like a suite's are run only if they apply.

    Raises:
        HarnessError: The model does not predict the output of a named benchmark, or of any benchmark.
    """
    catalog = model.catalog
    spec = model.card.spec
    models = [model] if spec.outputs else [model.get_part(role) for role in spec.parts]
    requested_names = [*expand_suites(catalog, names), *data_benchmark_names]
    if not requested_names:
        return [(part, name) for part in models for name in catalog.list_benchmarks(part.card.spec)]
    evaluations = []
    skipped_outputs = {}
    for name in requested_names:
        dataset_card, benchmark = catalog.get_benchmark(name)
        matching_models = [
            part
            for part in models
            if part.card.spec.task == dataset_card.spec.task and benchmark.output in part.card.spec.outputs
        ]
        evaluations += [(part, name) for part in matching_models]
        if not matching_models:
            skipped_outputs[name] = benchmark.output
    has_label_mapping = spec.method in ("hub-text-classifier", "hub-image-classifier")
    for name, output in skipped_outputs.items():
        message = f"{name} scores `{output}`, which {model.card.name} does not predict."
        if not evaluations or (name in names and spec.outputs):
            hint = f" Map a label to it with --label {output}=LABEL." if has_label_mapping else ""
            raise HarnessError(message + hint)
        logger.warning("%s It is skipped.", message)
    return evaluations


def compute_suite_scores(
    catalog: Catalog, names: Sequence[str], results: Sequence[Result]
) -> dict[str, Score]:
    """Return the mean score of each suite in `names` that `results` cover."""
    results_by_name = {result.benchmark: result for result in results}
    return {
        name: compute_mean_score([results_by_name[benchmark] for benchmark in suite.benchmarks])[0]
        for name, suite in select_suites(catalog, names).items()
        if set(suite.benchmarks) <= set(results_by_name)
    }


def run_evaluation(
    subject: Callable[[Any], Any] | Model | str,
    names: Sequence[str],
    *,
    data: object,
    data_name: str | None,
    columns: Mapping[str, str] | None,
    task: str,
    limit: int | None,
    metrics: Sequence[str | EvaluationModule],
    input_type: FunctionInput | None,
    batch_size: int | None,
    name: str | None,
    save: bool,
    workspace: str | Path | None,
) -> EvaluationReport:
    """Implement `harness.evaluate`, which documents the arguments."""
    for parameter, value in {"limit": limit, "batch_size": batch_size}.items():
        if value is not None and value < 1:
            raise HarnessError(f"`{parameter}` must be at least 1, not {value}.")
    if input_type not in (None, "text", "record"):
        raise HarnessError(f"`input_type` must be 'text' or 'record', not {input_type!r}.")
    if isinstance(subject, Model) and workspace:
        raise HarnessError("`workspace` is not for a loaded model. Pass it to `harness.load`.")
    metric_modules = _load_metric_modules(metrics)
    catalog = subject.catalog if isinstance(subject, Model) else Catalog(workspace)
    if isinstance(subject, str):
        card = get_or_create_model_card(catalog, subject, task_name=get_benchmark_task(catalog, names))
        subject = Model(card, catalog)
    data_benchmark_names = []
    if data is not None:
        task = subject.card.spec.task if isinstance(subject, Model) else task
        if not isinstance(data, str | Path):
            data_name = data_name or DEFAULT_DATA_NAME
            data = save_dataset_rows(catalog, data, data_name)
        dataset_card = create_dataset_card(catalog, data, task, card_name=data_name, columns=columns)
        data_benchmark_names = [benchmark.name for benchmark in dataset_card.spec.benchmarks]

    runs: Iterator[tuple[Result, list[StoredItem]]]
    if isinstance(subject, Model):
        evaluations = plan_evaluations(subject, names, data_benchmark_names)
        runs = (
            evaluate(model, benchmark_name, limit=limit, metric_modules=metric_modules)
            for model, benchmark_name in evaluations
        )
    else:
        function = subject
        function_name = create_card_name(name or getattr(function, "__name__", type(function).__name__))
        if save and function_name in catalog.models:
            raise HarnessError(f"There is already a model named {function_name}. Choose another `name`.")
        benchmark_names = [*expand_suites(catalog, names), *data_benchmark_names]
        if not benchmark_names:
            raise HarnessError("To evaluate a function, give `benchmarks` or `data`.")
        runs = (
            evaluate_function(
                function,
                catalog,
                benchmark_name,
                name=function_name,
                input_type=input_type,
                batch_size=batch_size,
                limit=limit,
                metric_modules=metric_modules,
            )
            for benchmark_name in benchmark_names
        )

    results = {}
    predictions = {}
    for result, items in runs:
        results[result.benchmark] = result
        predictions[result.benchmark] = items
        if save:
            save_result(result, items, catalog.workspace)
    return EvaluationReport(
        results, predictions, compute_suite_scores(catalog, names, list(results.values()))
    )


def _load_metric_modules(metrics: Sequence[str | EvaluationModule]) -> list[EvaluationModule]:
    """Load each name, and unpack the result of `evaluate.combine`."""
    if isinstance(metrics, Sequence) and not metrics:
        return []
    from evaluate import CombinedEvaluations, EvaluationModule

    from harness.evaluation import modules

    metric_modules = []
    for metric in metrics if isinstance(metrics, list | tuple) else [metrics]:
        if isinstance(metric, CombinedEvaluations):
            metric_modules += metric.evaluation_modules
        elif isinstance(metric, EvaluationModule):
            metric_modules.append(metric)
        elif isinstance(metric, str):
            metric_modules.append(modules.load(metric))
        else:
            raise HarnessError(f"`metrics` takes names and `evaluate` modules, not {type(metric).__name__}.")
    return metric_modules
