"""`modharness bench`: measure the throughput of the default models against baselines."""

import json
from argparse import Namespace
from contextlib import ExitStack, closing
from functools import cache
from typing import TYPE_CHECKING

from harness.cli.options import Subparsers, add_command, add_precision_option, parse_positive_int
from harness.cli.tables import print_records

if TYPE_CHECKING:
    from harness.perf.results import SpeedResult

# The keys of `perf.workloads.WORKLOADS` and `perf.suites.SPECIAL_BENCHMARKS`, whose modules import torch.
WORKLOAD_NAMES = (
    "hashtags", "tweets", "captions", "flickr-captions", "profiles", "faces", "logos", "audience",
    "audience-photos",
)  # fmt: skip
SPECIAL_BENCHMARK_NAMES = ("encoders", "start-up", "second-head", "fine-tuning", "crowd")
INTERFACES = ("python", "cli", "http", "visitors")
DEFAULT_BATCH_SIZES = (1, 100)
COLUMN_TITLES = {
    "work": "workload",
    "interface": "interface",
    "items": "items",
    "ours_per_second": "items/s",
    "stock_per_second": "baseline/s",
    "ratio": "ratio",
    "peer_per_second": "peer/s",
    "peer_ratio": "ratio",
    "peak_megabytes": "peak MB",
    "float32_difference": "float32 difference",
    "longest_wait": "max latency (s)",
    "cosine": "cosine",
    "stock_cosine": "baseline's cosine",
    "peer": "fastest peer",
    "stock": "baseline",
}


def register_command(subparsers: Subparsers) -> None:
    """Add `bench` to `subparsers`."""
    parser = add_command(
        subparsers, "bench", run_bench, "benchmark the default models against stock and optimized libraries"
    )
    add_precision_option(parser)
    parser.add_argument(
        "--on",
        dest="benchmark_names",
        action="append",
        choices=WORKLOAD_NAMES + SPECIAL_BENCHMARK_NAMES,
        help=f"a benchmark to run; repeatable (default: the first {len(WORKLOAD_NAMES)})",
    )
    parser.add_argument(
        "--through",
        dest="interfaces",
        action="append",
        choices=INTERFACES,
        help="an interface to measure; `visitors` is concurrent HTTP clients; repeatable (default: all)",
    )
    parser.add_argument(
        "--items",
        dest="batch_sizes",
        action="append",
        type=parse_positive_int,
        metavar="COUNT",
        help="the number of inputs per call; repeatable (default: 1 and 100)",
    )
    parser.add_argument(
        "--format",
        choices=("table", "json"),
        default="table",
        help="the output format (default: %(default)s)",
    )


def run_bench(args: Namespace) -> None:
    """Run the selected benchmarks, and print their results with the hardware."""
    from harness.runtime.hardware import describe_hardware

    results = _run_benchmarks(args)
    hardware = describe_hardware()
    if args.format == "json":
        print(json.dumps([{**result, "hardware": hardware} for result in results], indent=1))
    else:
        print_records(results, COLUMN_TITLES)
        print(f"On {hardware}. The times of `cli` include process start-up; the others are after a warm-up.")


def _run_benchmarks(args: Namespace) -> list[SpeedResult]:
    from harness.catalog.cards import Catalog
    from harness.perf.server_process import ServerProcess
    from harness.perf.suites import SPECIAL_BENCHMARKS
    from harness.perf.throughput import benchmark_workload

    catalog = Catalog(args.workspace)
    interfaces = args.interfaces or INTERFACES
    batch_sizes = args.batch_sizes or DEFAULT_BATCH_SIZES
    results: list[SpeedResult] = []
    with ExitStack() as stack:

        @cache
        def get_server() -> ServerProcess:
            return stack.enter_context(closing(ServerProcess(catalog.workspace, args.precision)))

        for name in args.benchmark_names or WORKLOAD_NAMES:
            if name in SPECIAL_BENCHMARKS:
                results += SPECIAL_BENCHMARKS[name](catalog, args.precision)
            else:
                results += benchmark_workload(
                    name, catalog, args.precision, interfaces, batch_sizes, get_server
                )
    return results
