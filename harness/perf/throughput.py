"""Measure a workload through each interface, interleaved with its baselines."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from harness.catalog.cards import Catalog
from harness.catalog.models import Model
from harness.perf.baselines import Baselines, PredictFunction
from harness.perf.command_line import measure_predict_command
from harness.perf.measurement import compute_max_difference, measure_seconds, track_peak_memory
from harness.perf.results import SpeedResult
from harness.perf.server_process import ServerProcess
from harness.perf.workloads import WORKLOADS, create_warmup_rows, load_input_rows
from harness.runtime.devices import uses_gpu
from harness.types import JsonObject, Precision

logger = logging.getLogger(__name__)

SINGLE_ROW_CALL_COUNT = 15
BATCH_CALL_COUNT = 2
CONCURRENT_CLIENT_COUNT = 8
# A baseline's time is linear in the batch size, so it runs on a prefix of the rows.
MAX_BASELINE_IMAGE_ROWS = 20
MAX_BASELINE_TEXT_ROWS = 96
# A GPU needs large batches to reach its throughput, and many single rows to capture its CUDA graphs.
GPU_ROW_MULTIPLIER = 32
GPU_WARMUP_ROWS = 64
FLOAT32_COMPARISON_ROWS = 4
# The worker threads of the previous runner spin-wait for a moment after it returns.
COOLDOWN_SECONDS = 0.1
REFERENCE_GROUP = "reference"

type RunnerGroups = Mapping[str, Sequence[TimedRunner]]
"""By interface or baseline, the variants to measure."""


@dataclass(frozen=True)
class TimedRunner:
    """One way to predict rows.

    Attributes:
        pid: The process whose memory is reported. None for this process, which also holds the baselines.
        min_rows: A call with fewer rows is not measured, because another variant is faster or identical.
        max_rows: As `min_rows`, for more rows.
    """

    predict: PredictFunction
    clear_cache: Callable[[], None]
    pid: int | None = None
    min_rows: int = 1
    max_rows: float = math.inf

    def accepts_size(self, row_count: int) -> bool:
        """Return whether this variant is measured on calls of `row_count` rows."""
        return self.min_rows <= row_count <= self.max_rows

    def measure_seconds(self, rows: Sequence[JsonObject]) -> float:
        """Return the time to predict `rows` with an empty feature cache."""
        self.clear_cache()
        time.sleep(COOLDOWN_SECONDS)
        return measure_seconds(partial(self.predict, rows))


def measure_interleaved(groups: RunnerGroups, batches: Sequence[Sequence[JsonObject]]) -> dict[str, float]:
    """Return the rows per second of the fastest runner of each non-empty group.

    Every runner gets a batch before any gets the next, because the speed of a shared machine drifts.
    """
    total_seconds = {name: [0.0] * len(runners) for name, runners in groups.items() if runners}
    for batch in batches:
        for name, runners in groups.items():
            for index, runner in enumerate(runners):
                total_seconds[name][index] += runner.measure_seconds(batch)
    row_count = sum(map(len, batches))
    return {name: row_count / min(durations) for name, durations in total_seconds.items()}


def benchmark_workload(
    name: str,
    catalog: Catalog,
    precision: Precision,
    interfaces: Sequence[str],
    batch_sizes: Sequence[int],
    get_server: Callable[[], ServerProcess],
) -> Iterator[SpeedResult]:
    """Yield a result for each batch size and interface.

    Args:
        name: A key of `WORKLOADS`.
        interfaces: Any of `python`, `cli`, `http` and `visitors`, which is concurrent HTTP clients.
        get_server: Returns the server, which it starts on the first call.
    """
    workload = WORKLOADS[name]
    max_baseline_rows = MAX_BASELINE_IMAGE_ROWS if "image" in workload.columns else MAX_BASELINE_TEXT_ROWS
    warmup_row_count = GPU_WARMUP_ROWS if uses_gpu() else max_baseline_rows // 4
    if uses_gpu():
        max_baseline_rows *= GPU_ROW_MULTIPLIER
    measured_row_count = max(*batch_sizes, SINGLE_ROW_CALL_COUNT)
    all_rows = load_input_rows(workload, catalog, measured_row_count + warmup_row_count)
    rows = all_rows[:measured_row_count]
    warmup_rows = all_rows[measured_row_count:]
    warmup_batches = [create_warmup_rows(workload), warmup_rows, *([row] for row in warmup_rows)]

    model = Model(catalog.get_model_card(workload.task_name), catalog, precision)
    baselines = workload.create_baselines(catalog)
    groups = _create_runner_groups(model, baselines, interfaces, get_server)
    for runner in chain.from_iterable(groups.values()):
        for batch in warmup_batches:
            if runner.accepts_size(len(batch)):
                runner.predict(batch)
    float32_difference = _compare_with_float32(model, rows[:FLOAT32_COMPARISON_ROWS])

    rates_by_size: dict[int, dict[str, float]] = {}
    for batch_size in batch_sizes:
        logger.info(f"Measuring {name} at batch size {batch_size:,}.")
        active_groups = {
            group: [runner for runner in runners if runner.accepts_size(batch_size)]
            for group, runners in groups.items()
        }
        if batch_size < CONCURRENT_CLIENT_COUNT:
            active_groups.pop("visitors", None)
        interleaved_size = min(batch_size, max_baseline_rows)
        if interleaved_size not in rates_by_size:
            batches = _create_batches(rows, interleaved_size)
            rates_by_size[interleaved_size] = measure_interleaved(active_groups, batches)
        interleaved_rates = rates_by_size[interleaved_size]
        peer_rates = {group: interleaved_rates[group] for group in baselines.peer_runs}
        peer = max(peer_rates, key=peer_rates.__getitem__, default=None)

        for interface in interfaces:
            if interface == "cli":
                seconds, peak_megabytes = measure_predict_command(
                    workload.task_name, rows[:batch_size], catalog.workspace, precision
                )
                rate = batch_size / seconds
            elif interface in active_groups:
                [runner] = active_groups[interface]
                rate = interleaved_rates[interface]
                with track_peak_memory(runner.pid) as peak_memory:
                    if batch_size > interleaved_size:
                        rate = batch_size / runner.measure_seconds(rows[:batch_size])
                peak_megabytes = peak_memory.megabytes
            else:
                continue
            # A ratio compares rates that were measured interleaved and on the same rows, where there are any.
            comparable_rate = interleaved_rates.get(interface, rate)
            reference_rate, reference_ratio = _compare_rates(
                comparable_rate, interleaved_rates.get(REFERENCE_GROUP)
            )
            peer_rate, peer_ratio = _compare_rates(comparable_rate, peer_rates[peer] if peer else None)
            yield {
                "work": name,
                "interface": interface,
                "items": batch_size,
                "ours_per_second": round(rate, 2),
                "stock_per_second": reference_rate,
                "ratio": reference_ratio,
                "peer": peer,
                "peer_per_second": peer_rate,
                "peer_ratio": peer_ratio,
                "peers": {group: round(value, 2) for group, value in peer_rates.items()},
                "peak_megabytes": peak_megabytes,
                "float32_difference": float32_difference,
                "stock": baselines.description,
            }


def _create_runner_groups(
    model: Model, baselines: Baselines, interfaces: Sequence[str], get_server: Callable[[], ServerProcess]
) -> RunnerGroups:
    """Return the runners of the baselines, and of each interface except `cli`, which cannot be warmed up."""
    groups = {
        interface: [_create_runner(interface, model, get_server)]
        for interface in interfaces
        if interface != "cli"
    }
    for name, variants in {REFERENCE_GROUP: baselines.reference_runs, **baselines.peer_runs}.items():
        groups[name] = [
            TimedRunner(predict, baselines.clear_cache, None, min_rows, max_rows)
            for predict, min_rows, max_rows in variants
        ]
    return groups


def _create_runner(interface: str, model: Model, get_server: Callable[[], ServerProcess]) -> TimedRunner:
    if interface == "python":
        return TimedRunner(model.predict, model.runtime.feature_cache.clear)
    server = get_server()
    task_name = model.card.spec.task
    predict: PredictFunction = partial(server.predict_batch, task_name)
    if interface == "visitors":
        predict = partial(server.predict_concurrently, task_name, client_count=CONCURRENT_CLIENT_COUNT)
    return TimedRunner(predict, server.clear_cache, server.pid)


def _create_batches(rows: Sequence[JsonObject], batch_size: int) -> list[Sequence[JsonObject]]:
    if batch_size == 1:
        return [[row] for row in rows[:SINGLE_ROW_CALL_COUNT]]
    return [rows[:batch_size]] * BATCH_CALL_COUNT


def _compare_with_float32(model: Model, rows: Sequence[JsonObject]) -> float:
    reference_predictions = Model(model.card, model.catalog, "float32").predict(rows)
    return compute_max_difference(model.predict(rows), reference_predictions)


def _compare_rates(rate: float, baseline_rate: float | None) -> tuple[float | None, float | None]:
    """Return `baseline_rate` and the speedup over it, both rounded."""
    if baseline_rate is None:
        return None, None
    return round(baseline_rate, 2), round(rate / baseline_rate, 2)
