"""`modharness moderate`: apply a policy to posts, and stream the decisions as JSON Lines, CSV or Parquet."""

import logging
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

import harness
from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.cli.options import (
    Subparsers,
    add_command,
    add_policy_option,
    add_precision_option,
    add_row_options,
)
from harness.cli.result_output import check_output_path, is_flat_table, is_parquet, write_predictions

if TYPE_CHECKING:
    from harness.inputs.rows import Row
    from harness.moderation.schema import ModerationResult
    from harness.tasks.base import Prediction

logger = logging.getLogger(__name__)

DECISIONS = ("allow", "review", "block")


def register_command(subparsers: Subparsers) -> None:
    """Add `moderate` to `subparsers`."""
    parser = add_command(subparsers, "moderate", run_moderate, "allow, review or block posts under a policy")
    add_precision_option(parser)
    add_row_options(parser)
    add_policy_option(parser)
    parser.add_argument(
        "--print-policy", action="store_true", help="print the built-in policy, to start your own, and exit"
    )


def run_moderate(args: Namespace) -> ExitCode:
    """Write one result per post. The exit status reflects unreadable input, and not the decisions."""
    from harness.cli.input_argument import read_input_argument
    from harness.cli.source_columns import attach_source_columns
    from harness.moderation.policy import DEFAULT_POLICY_PATH
    from harness.utils.progress import track_progress

    if args.print_policy:
        sys.stdout.write(DEFAULT_POLICY_PATH.read_text("utf-8"))
        return ExitCode.SUCCESS
    check_output_path(args.output, Path(args.input))
    moderator = harness.load_moderator(args.policy, precision=args.precision, workspace=args.workspace)
    task = moderator.task.map_columns(dict(args.column_mapping))
    rows = read_input_argument(args.input, task, args.image_directory, args.download_images)
    is_flat = is_flat_table(args.output)
    counts: Counter[str] = Counter()

    def iter_results(rows: Iterator[Row]) -> Iterator[tuple[Prediction, Row]]:
        model_rows, result_rows = tee(rows)
        results = track_progress(moderator.stream(model_rows), "Moderating")
        for result, row in zip(results, result_rows, strict=True):
            counts.update({result["decision"]: 1, "unreadable": int(bool(result["unreadable"]))})
            yield {**(_flatten_result(result) if is_flat else result), **row.notes}, row

    def process_rows(rows: Iterator[Row]) -> Iterator[Prediction]:
        if args.keep_columns:
            return attach_source_columns(iter_results(rows), is_flat)
        return (result for result, _ in iter_results(rows))

    if is_parquet(args.output):
        from harness.cli.sharding import report_parts, write_parts

        run_state = [moderator.get_run_state(), args.keep_columns, args.column_mapping]
        return report_parts(write_parts(rows, process_rows, args.output, run_state))
    write_predictions(process_rows(rows), args.output)
    summary = ", ".join(f"{counts[decision]:,} {decision}" for decision in DECISIONS)
    logger.info(f"{summary}. Posts with unreadable input: {counts['unreadable']:,}.")
    return get_exit_code(counts["unreadable"])


def _flatten_result(result: ModerationResult) -> Prediction:
    """Return one spreadsheet row: lists become text, and `unreadable` becomes the `error` column."""
    evidence = [
        item.get("text") or (item["box"]["label"] if "box" in item else item["source"])
        for rule in result["rules"]
        for item in rule["evidence"]
    ]
    return {
        "id": result["id"],
        "decision": result["decision"],
        "rules": ", ".join(f"{rule['rule']} ({rule['action']})" for rule in result["rules"]),
        "evidence": "\n".join(dict.fromkeys(evidence)),
        "unsure": ", ".join(result["unsure"]),
        "language": result["language"],
        "scores": result["scores"],
        **({"error": " ".join(result["unreadable"])} if result["unreadable"] else {}),
    }
