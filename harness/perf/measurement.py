"""Measure wall-clock time, peak memory, and the deviation of predictions from float32."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

import psutil

MEMORY_POLL_SECONDS = 0.1
# The keys of a prediction whose values are not probabilities.
UNCOMPARED_KEYS = frozenset({"prior", "evidence", "x1", "y1", "x2", "y2"})


@dataclass
class PeakMemory:
    """The highest resident set size that has been sampled, or None before the first sample."""

    megabytes: int | None = None


def measure_seconds(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median wall-clock time of `repeat_count` calls of `function`."""
    durations = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return median(durations)


@contextmanager
def track_peak_memory(pid: int | None) -> Iterator[PeakMemory]:
    """Sample the memory of the process `pid` during the block. With None, nothing is sampled."""
    peak = PeakMemory()
    if pid is None:
        yield peak
        return
    stop_event = threading.Event()

    def poll_memory() -> None:
        with suppress(psutil.Error):  # The process may exit before the block does.
            while True:
                megabytes = round(psutil.Process(pid).memory_info().rss / 1e6)
                peak.megabytes = max(peak.megabytes or 0, megabytes)
                if stop_event.wait(MEMORY_POLL_SECONDS):
                    return

    polling_thread = threading.Thread(target=poll_memory)
    polling_thread.start()
    try:
        yield peak
    finally:
        stop_event.set()
        polling_thread.join()


def compute_max_difference(actual: Any, reference: Any) -> float:
    """Return the largest absolute difference between corresponding probabilities of two predictions.

    Objects that differ in `text`, such as two different captions, are not compared.
    """
    if isinstance(actual, dict) and actual.get("text") == reference.get("text"):
        keys = (actual.keys() & reference.keys()) - UNCOMPARED_KEYS
        return max((compute_max_difference(actual[key], reference[key]) for key in keys), default=0)
    if isinstance(actual, list):
        return max(map(compute_max_difference, actual, reference, strict=False), default=0)
    if isinstance(actual, float) and isinstance(reference, float):
        return round(abs(actual - reference), 4)
    return 0
