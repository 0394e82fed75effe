"""Result files: `leaderboard/BENCHMARK/MODEL.json`, and the per-item predictions next to it."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypedDict

import numpy as np
from pydantic import BaseModel, ValidationError, model_validator

from harness.catalog.card_files import create_validation_error
from harness.catalog.cards import Catalog
from harness.errors import HarnessError
from harness.types import Array, JsonObject
from harness.utils.atomic import atomic_write
from harness.utils.formats import check_format_version

RESULT_FORMAT_VERSION = 1
INTERVAL_PERCENTILES = (2.5, 97.5)
SCORE_DECIMALS = 4
UNKNOWN_HARDWARE = "unknown"
REMOTE_HARDWARE = "a remote endpoint"

type Status = Literal["self-reported", "re-scored", "reproduced"]
type StoredItem = dict[str, Any]
"""A line of a predictions file: `id`, `group`, any `slices`, and the keys of `Metric.serialize_item`."""


class DataProvenance(TypedDict, total=False):
    """Identifies the rows that a result scored."""

    sources: list[str]
    """Each source as `owner/name@commit`."""
    hash: str
    """The hash of the scored split."""


class ModelProvenance(TypedDict, total=False):
    """Identifies the model that a result scored."""

    backbones: list[str]
    config: str
    """`Model.config_fingerprint`."""
    fingerprint: str | None
    """`Model.fingerprint`, or None if the scored weights were not kept."""
    recipe: str
    """`Model.recipe_hash`, which version 0.4 stored instead of `config`."""
    hash: str
    """The hash of the weight files, which version 0.4 stored instead of `fingerprint`."""


class Score(BaseModel):
    """A metric's value on `items` items, with its 95% bootstrap interval."""

    score: float
    low: float
    high: float
    items: int

    def __str__(self) -> str:
        return f"{self.score:.3f} ({self.low:.3f} to {self.high:.3f})"


class Throughput(NamedTuple):
    """A speed, and the `Result.device_class` that it was measured on."""

    rows_per_second: float
    device_class: str

    def __str__(self) -> str:
        rate = f"{self.rows_per_second:,.0f}" if self.rows_per_second >= 10 else self.rows_per_second
        return f"{rate} ({self.device_class})"


class Result(BaseModel):
    """The scores of one model on one benchmark, and what is needed to reproduce them."""

    format: int = RESULT_FORMAT_VERSION
    benchmark: str
    model: str
    metric: str
    """The name of the main metric."""
    metrics: dict[str, Score]
    slices: dict[str, Score]
    """The main metric on each slice."""
    extra_metrics: dict[str, Score] = {}
    """The scores of the `evaluate` modules that the caller added. They are neither ranked nor verified."""
    command: str
    date: str
    data: DataProvenance
    dataset_fingerprint: str | None = None
    weights: ModelProvenance
    """Empty for a scored predictions file."""
    training: JsonObject | None
    """The training record of the scored weights."""
    precision: str
    hardware: str
    versions: dict[str, str]
    rows_per_second: float | None
    megabytes: float | None = None
    hub: str | None = None
    """The model's Hub reference, if its card is not in the catalog."""
    drops: dict[str, Score] = {}
    """The degradation of the main metric under each perturbation."""
    trained_on_source: bool = False
    """Whether the model was trained on data from a source of this benchmark."""
    trained_row_count: int = 0
    """Scored rows that were in the input of `train --data`. A result with any is not ranked."""
    limit: int | None = None
    """The size of the sample of rows, if not every row was scored. Such a result is not ranked."""
    failure_counts: dict[str, int] = {}
    """By type, such as `refused`, the answers of an endpoint that were scored as abstentions."""
    status: Status = "reproduced"
    """The harness writes `reproduced` for what it runs. A submission starts as `self-reported`."""
    resamples: list[float]
    """The main metric on each bootstrap resample, for paired tests."""

    @model_validator(mode="after")
    def _validate_main_metric(self) -> Self:
        if self.metric not in self.metrics:
            raise ValueError(f"`metrics` has no entry for the main metric, {self.metric}")
        return self

    @property
    def main(self) -> Score:
        """The score of the main metric."""
        return self.metrics[self.metric]

    @property
    def entry_name(self) -> str:
        """The stem of the result's file. A sample has its own, so that it never replaces a full result."""
        return f"{self.model}@{self.limit}" if self.limit else self.model

    @property
    def device_class(self) -> str:
        """Such as "2-core CPU", "GPU" or "endpoint". Throughputs are comparable only within one class."""
        if match := re.search(r", (\d+) cores\b", self.hardware):
            return f"{match[1]}-core CPU"
        return {UNKNOWN_HARDWARE: "unknown", REMOTE_HARDWARE: "endpoint"}.get(self.hardware, "GPU")

    @property
    def throughput(self) -> Throughput | None:
        """`rows_per_second` with its device class, if the model was timed."""
        return Throughput(self.rows_per_second, self.device_class) if self.rows_per_second else None

    @property
    def failure_note(self) -> str:
        """`failure_counts` as text."""
        return ", ".join(f"{count:,} {failure}" for failure, count in sorted(self.failure_counts.items()))


def create_score(value: float, resample_scores: Array, item_count: int) -> Score:
    """Return `value` with the percentile interval of `resample_scores`."""
    low, high = np.nanpercentile(resample_scores, INTERVAL_PERCENTILES)
    return Score(
        score=round(value, SCORE_DECIMALS),
        low=round(low, SCORE_DECIMALS),
        high=round(high, SCORE_DECIMALS),
        items=item_count,
    )


def save_result(result: Result, predictions: Iterable[StoredItem], workspace: Path) -> Path:
    """Write `result` and `predictions` under `workspace`, and return the path of the result."""
    path = workspace / "leaderboard" / result.benchmark / f"{result.entry_name}.json"
    prediction_lines = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in predictions)
    # One line per field keeps diffs readable.
    field_lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in result.model_dump().items()]
    with atomic_write(path) as result_path, atomic_write(get_predictions_path(path)) as predictions_path:
        predictions_path.write_bytes(gzip.compress(prediction_lines.encode(), mtime=0))
        result_path.write_text("{\n" + ",\n".join(field_lines) + "\n}\n")
    return path


def load_result(path: Path) -> Result:
    """Read the result at `path`.

    Raises:
        HarnessError: The file is unreadable, invalid or in another format.
    """
    try:
        fields = json.loads(path.read_bytes())
        check_format_version(fields.get("format"), RESULT_FORMAT_VERSION, path)
        return Result.model_validate(fields)
    except ValidationError as error:
        raise create_validation_error(path, error) from error
    except (OSError, ValueError, AttributeError) as error:
        raise HarnessError(f"{path} is not a result file: {error}") from error


def load_predictions(result_path: Path) -> list[StoredItem]:
    """Read the predictions of the result at `result_path`.

    Raises:
        HarnessError: The predictions file is missing or corrupt.
    """
    path = get_predictions_path(result_path)
    try:
        return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise HarnessError(f"{path} is missing or corrupt ({error}). Run `modharness eval` again.") from error


def find_result_paths(catalog: Catalog) -> dict[tuple[str, str], Path]:
    """Return the result paths by (benchmark, entry name). The workspace's override the built-in ones."""
    paths = {}
    for root in catalog.roots:
        for path in sorted(root.glob("leaderboard/*/*.json")):
            if path.parent.name in catalog.benchmarks:
                paths[path.parent.name, path.stem] = path
    return paths


def get_predictions_path(result_path: Path) -> Path:
    """Return the path of the predictions file that belongs to `result_path`."""
    return result_path.with_name(f"{result_path.stem}.predictions.jsonl.gz")
