"""`modharness check`: run every method on the selected device, and print its timings."""

import json
from argparse import Namespace

from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.cli.options import Subparsers, add_command, add_precision_option
from harness.cli.tables import print_records

COLUMN_TITLES = {
    "method": "method",
    "model": "model",
    "status": "status",
    "training_seconds": "training (s)",
    "first_seconds": "first (s)",
    "warm_seconds": "warm (s)",
    "float32_difference": "float32 difference",
    "reason": "reason",
}


def register_command(subparsers: Subparsers) -> None:
    """Add `check` to `subparsers`."""
    parser = add_command(subparsers, "check", run_check, "run and time every method on this device")
    add_precision_option(parser)
    parser.add_argument("method_ids", nargs="*", metavar="METHOD", help="the methods to run (default: all)")
    parser.add_argument(
        "--format",
        choices=("table", "jsonl"),
        default="table",
        help="jsonl prints each result as soon as it is known (default: %(default)s)",
    )


def run_check(args: Namespace) -> ExitCode:
    """Check the methods. The exit status is 1 if any of them failed."""
    from harness.catalog.cards import Catalog
    from harness.perf.method_check import check_methods
    from harness.runtime.hardware import describe_hardware

    hardware = describe_hardware()
    checks = []
    for check in check_methods(Catalog(args.workspace), args.precision, args.method_ids):
        checks.append(check)
        if args.format == "jsonl":
            print(json.dumps({**check, "hardware": hardware}), flush=True)
    if args.format == "table":
        print_records(checks, COLUMN_TITLES)
        print(f"On {hardware}.")
    return get_exit_code(sum(check["status"] == "failed" for check in checks))
