"""Suites: named lists of benchmarks, on which models are ranked by their mean score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, harmonic_mean

import numpy as np
import yaml
from pydantic import Field, TypeAdapter, ValidationError

from harness.catalog.card_files import create_validation_error
from harness.catalog.cards import Catalog
from harness.catalog.schema import Name, StrictModel
from harness.errors import HarnessError
from harness.evaluation.leaderboard import LeaderboardEntry, LeaderboardTable, compute_ranks
from harness.evaluation.results import Result, Score, Throughput, create_score

BUILT_IN_SUITES_PATH = Path(__file__).with_name("suites.yaml")
WORKSPACE_SUITES_FILE = "leaderboard/suites.yaml"


class OrdinaryInput(StrictModel):
    """A benchmark of harmless rows that is scored by accuracy, so that its error rate is false positives."""

    benchmark: str
    slices: tuple[str, ...] = ()
    """Disjoint slices to pool. The default is every row."""


class Suite(StrictModel):
    """An entry of suites.yaml."""

    summary: str
    benchmarks: list[str] = Field(min_length=1)
    ordinary_input: OrdinaryInput | None = None
    """Reported next to the mean, and not part of it."""


@dataclass(frozen=True)
class SuiteEntry:
    """A model that has a ranked result on every benchmark of a suite.

    Attributes:
        entries: Its entry on each benchmark, in the suite's order.
        resamples: The mean score on each bootstrap resample.
        false_positive_rate: On the suite's ordinary input, if the model has a result on that.
    """

    model: str
    entries: list[LeaderboardEntry]
    score: Score
    resamples: list[float]
    false_positive_rate: float | None
    rank: int = 0

    @property
    def is_default(self) -> bool:
        """Whether the demo uses the model."""
        return any(entry.is_default for entry in self.entries)

    @property
    def trained_on_source(self) -> bool:
        """Whether the model was trained on the source of any benchmark."""
        return any(entry.result.trained_on_source for entry in self.entries)

    @property
    def training_note(self) -> str | None:
        """The first `LeaderboardEntry.training_note`."""
        return next((entry.training_note for entry in self.entries if entry.training_note), None)

    @property
    def throughput(self) -> Throughput | None:
        """The speed on an equal number of rows from each benchmark, if one device class timed them all."""
        [device_class, *other_classes] = {entry.result.device_class for entry in self.entries}
        rate = round(harmonic_mean([entry.result.rows_per_second or 0 for entry in self.entries]), 1)
        return Throughput(rate, device_class) if rate and not other_classes else None


@dataclass(frozen=True)
class SuiteTable:
    """The ranking of a suite.

    Attributes:
        entries: In descending order of score.
        missing_benchmarks: For each model that is ranked on only part of the suite, the other benchmarks.
    """

    name: str
    suite: Suite
    entries: list[SuiteEntry]
    missing_benchmarks: dict[str, list[str]]


def load_suites(catalog: Catalog) -> dict[str, Suite]:
    """Return the built-in suites and the workspace's, by name.

    Raises:
        HarnessError: The workspace's file is invalid.
    """
    suites: dict[str, Suite] = {}
    for path in (BUILT_IN_SUITES_PATH, catalog.workspace / WORKSPACE_SUITES_FILE):
        if not path.exists():
            continue
        try:
            suites |= TypeAdapter(dict[Name, Suite]).validate_python(yaml.safe_load(path.read_bytes()) or {})
        except ValidationError as error:
            raise create_validation_error(path, error) from error
        except yaml.YAMLError as error:
            raise HarnessError(f"{path} is not valid YAML: {error}") from error
    return suites


def select_suites(catalog: Catalog, names: Sequence[str]) -> dict[str, Suite]:
    """Return the suites among `names`. A benchmark takes precedence over a suite of the same name."""
    suites = load_suites(catalog)
    return {name: suites[name] for name in names if name in suites and name not in catalog.benchmarks}


def expand_suites(catalog: Catalog, names: Sequence[str]) -> list[str]:
    """Return `names` without duplicates, with each suite replaced by its benchmarks and its ordinary input.

    Raises:
        HarnessError: A name is neither a suite nor a benchmark.
    """
    suites = select_suites(catalog, names)
    benchmark_names = []
    for name in names:
        suite = suites.get(name)
        benchmark_names += suite.benchmarks if suite else [name]
        if suite and suite.ordinary_input:
            benchmark_names.append(suite.ordinary_input.benchmark)
    for name in benchmark_names:
        catalog.get_benchmark(name)
    return list(dict.fromkeys(benchmark_names))


def compute_mean_score(results: Sequence[Result]) -> tuple[Score, list[float]]:
    """Return the unweighted mean of the main metrics with its interval, and its bootstrap resamples."""
    resample_count = min(len(result.resamples) for result in results)
    resamples = np.mean([result.resamples[:resample_count] for result in results], axis=0)
    mean_score = fmean(result.main.score for result in results)
    return create_score(
        mean_score, resamples, sum(result.main.items for result in results)
    ), resamples.tolist()


def build_suite_tables(suites: Mapping[str, Suite], tables: Iterable[LeaderboardTable]) -> list[SuiteTable]:
    """Rank each suite whose benchmarks are all in `tables`."""
    ranked_entries = {
        table.benchmark.name: {entry.result.model: entry for entry in table.entries if entry.rank}
        for table in tables
    }
    return [
        _build_suite_table(name, suite, ranked_entries)
        for name, suite in suites.items()
        if set(suite.benchmarks) <= set(ranked_entries)
    ]


def _build_suite_table(
    name: str, suite: Suite, ranked_entries: Mapping[str, Mapping[str, LeaderboardEntry]]
) -> SuiteTable:
    suite_entries = []
    missing_benchmarks = {}
    for model in sorted({model for benchmark in suite.benchmarks for model in ranked_entries[benchmark]}):
        if missing_names := [
            benchmark for benchmark in suite.benchmarks if model not in ranked_entries[benchmark]
        ]:
            missing_benchmarks[model] = missing_names
            continue
        entries = [ranked_entries[benchmark][model] for benchmark in suite.benchmarks]
        score, resamples = compute_mean_score([entry.result for entry in entries])
        false_positive_rate = None
        if suite.ordinary_input and (
            entry := ranked_entries.get(suite.ordinary_input.benchmark, {}).get(model)
        ):
            false_positive_rate = _compute_error_rate(entry.result, suite.ordinary_input.slices)
        suite_entries.append(SuiteEntry(model, entries, score, resamples, false_positive_rate))
    suite_entries.sort(key=lambda entry: (-entry.score.score, not entry.is_default))
    ranks = compute_ranks(suite_entries)
    ranked = [replace(entry, rank=rank) for entry, rank in zip(suite_entries, ranks, strict=True)]
    return SuiteTable(name, suite, ranked, missing_benchmarks)


def _compute_error_rate(result: Result, slice_names: Sequence[str]) -> float | None:
    if result.metric != "accuracy" or not set(slice_names) <= set(result.slices):
        return None
    scores = [result.slices[name] for name in slice_names] or [result.main]
    return round(1 - fmean([score.score for score in scores], [score.items for score in scores]), 4)
