"""The rows that `modharness bench` prints."""

from typing import Required, TypedDict


class SpeedResult(TypedDict, total=False):
    """One measurement. The keys are those of `bench --format json`.

    Attributes:
        work: The name of the workload.
        items: The number of inputs per call.
        stock: Describes the reference baseline, whose throughput is `stock_per_second`.
        ratio: The speedup over the reference baseline.
        peer: The fastest optimized baseline. `peer_ratio` is the speedup over its `peer_per_second`.
        peers: The throughput of every optimized baseline.
        peak_megabytes: The peak resident memory, if the model ran in a process of its own.
        float32_difference: The largest absolute difference between a probability and its float32 value.
        cosine: The mean cosine similarity of an encoder's outputs with their float32 values.
        longest_wait: The maximum request latency, in seconds.
    """

    work: Required[str]
    interface: Required[str]
    items: Required[int]
    ours_per_second: Required[float]
    stock: str
    stock_per_second: float | None
    ratio: float | None
    peer: str | None
    peer_per_second: float | None
    peer_ratio: float | None
    peers: dict[str, float]
    peak_megabytes: int | None
    float32_difference: float
    cosine: float
    stock_cosine: float
    longest_wait: float
    validation_auroc: float
    stock_validation_auroc: float


def create_comparison(
    name: str,
    item_count: int,
    seconds: float,
    baseline_seconds: float,
    baseline_description: str,
    interface: str = "python",
) -> SpeedResult:
    """Return the result of processing `item_count` items in `seconds`, against a baseline's time."""
    return {
        "work": name,
        "interface": interface,
        "items": item_count,
        "ours_per_second": round(item_count / seconds, 2),
        "stock_per_second": round(item_count / baseline_seconds, 2),
        "ratio": round(baseline_seconds / seconds, 2),
        "stock": baseline_description,
    }
