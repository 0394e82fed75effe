"""`modharness audit`: score every post of a feed against one hashtag."""

import json
import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.cli.models import load_task_model
from harness.cli.options import (
    Subparsers,
    add_column_option,
    add_command,
    add_precision_option,
    add_report_option,
)
from harness.cli.result_output import is_multiprocess
from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.analysis.audit import AuditEntry, HashtagAuditor
    from harness.inputs.rows import Row

logger = logging.getLogger(__name__)

JOURNAL_SUFFIX = ".partial.jsonl"


def register_command(subparsers: Subparsers) -> None:
    """Add `audit` to `subparsers`."""
    parser = add_command(
        subparsers, "audit", run_audit, "score every post of a feed against one hashtag, and write a report"
    )
    add_precision_option(parser)
    parser.add_argument(
        "input", type=Path, help="an Instaloader directory, a directory of images, or a table"
    )
    parser.add_argument("--hashtag", required=True, help="the hashtag to score the posts against")
    parser.add_argument(
        "--include-untagged", action="store_true", help="also score the posts that do not carry the hashtag"
    )
    add_report_option(parser, "report.html", "the HTML report; a .csv table is written beside it")
    parser.add_argument("--model", help="a hashtag model's name or directory (default: the task's default)")
    parser.add_argument(
        "--gallery", type=Path, metavar="FILE", help="a gallery that adds evidence from faces and logos"
    )
    add_column_option(parser)


def run_audit(args: Namespace) -> ExitCode:
    """Write the report and its table. An interrupted audit resumes from its journal."""
    from harness.analysis.audit import HashtagAuditor, parse_target_hashtag
    from harness.analysis.audit_outputs import check_table_replaceable
    from harness.cli.outputs import check_report_path
    from harness.utils.atomic import lock_for_update
    from harness.utils.progress import track_progress

    report_path: Path = args.output
    check_report_path(report_path)
    hashtag = parse_target_hashtag(args.hashtag)
    table_path = report_path.with_suffix(".csv")
    if table_path.resolve() == args.input.resolve():
        raise HarnessError(
            f"The audit's table would replace the input, {table_path}. Choose another --output."
        )
    check_table_replaceable(table_path, report_path)

    model = load_task_model(args, "hashtags")
    auditor = HashtagAuditor(model, hashtag, include_untagged=args.include_untagged)
    if is_multiprocess():
        entries = _audit_in_parts(auditor, args.input, report_path.with_suffix(".parquet"))
        if entries is None:
            return ExitCode.SUCCESS
        with lock_for_update(report_path):  # Several processes may finish at once.
            return _report_entries(auditor, entries, report_path)
    rows = list(model.task.read_rows(args.input))
    entry_stream = auditor.audit_with_journal(rows, report_path.with_suffix(JOURNAL_SUFFIX))
    return _report_entries(auditor, list(track_progress(entry_stream, "Auditing", len(rows))), report_path)


def _audit_in_parts(
    auditor: HashtagAuditor, input_path: Path, parts_directory: Path
) -> list[AuditEntry] | None:
    """Audit this process's parts. Return the entries of all parts, or None if some are still missing."""
    from harness.cli.sharding import write_parts
    from harness.reports.parquet_parts import read_column

    def process_rows(rows: Iterator[Row]) -> Iterator[dict[str, object]]:
        # The flat columns are for other programs, and `entry` keeps the types that the report needs.
        return ({**entry, "entry": json.dumps(entry, default=str)} for entry in auditor.iter_entries(rows))

    rows = auditor.model.task.read_rows(input_path)
    paths = write_parts(rows, process_rows, parts_directory, auditor.get_run_state())
    return None if paths is None else list(map(json.loads, read_column(paths, "entry")))


def _report_entries(auditor: HashtagAuditor, entries: list[AuditEntry], report_path: Path) -> ExitCode:
    """Write the report and its table, delete the journal, and print the totals."""
    from harness.reports.audit import create_audit_report

    hashtag = auditor.hashtag
    table_path = report_path.with_suffix(".csv")
    journal_path = report_path.with_suffix(JOURNAL_SUFFIX)
    report = create_audit_report(entries, hashtag, auditor.model.card.name)
    summary = report.summary
    if summary["skipped_count"] and not summary["post_count"]:
        journal_path.unlink(missing_ok=True)
        raise HarnessError(
            f"None of the {summary['skipped_count']:,} readable posts carries #{hashtag}, so nothing was "
            "written. Add --include-untagged to score them anyway."
        )
    if not summary["post_count"] and report_path.exists():
        errors = [entry["error"] for entry in entries if "error" in entry]
        cause = f" The first error: {errors[0]}" if errors else ""
        raise HarnessError(f"No post could be read, so {report_path} was not replaced.{cause}")
    _write_outputs(report.render_page(), entries, report_path, table_path)
    journal_path.unlink(missing_ok=True)

    mismatch_count = summary["verdict_counts"]["mismatch"]
    headline = f"{mismatch_count:,} of {summary['post_count']:,} posts do not fit #{hashtag}."
    if summary["verdict_counts"]["no topic"]:
        headline = f"#{hashtag} names no subject, so no post was judged."
    print(f"{headline} Wrote {report_path} and {table_path}.")
    if summary["skipped_count"]:
        logger.info(
            f"{summary['skipped_count']:,} posts do not carry #{hashtag} and were not counted; "
            "--include-untagged scores them."
        )
    if summary["error_count"]:
        logger.info(f"{summary['error_count']:,} posts could not be read; see `error` in the table.")
    return get_exit_code(summary["error_count"])


def _write_outputs(page: str, entries: Sequence[AuditEntry], report_path: Path, table_path: Path) -> None:
    """Write the table, and the report with the table's checksum, by which a later run detects edits."""
    from harness.analysis.audit_outputs import check_table_replaceable, format_table_checksum, iter_table_rows
    from harness.cli.outputs import open_table_output, write_text
    from harness.reports.csv_export import write_csv
    from harness.utils.atomic import atomic_write

    check_table_replaceable(table_path, report_path)  # The table may have been edited during the audit.
    with atomic_write(table_path) as temporary_table_path:
        with open_table_output(temporary_table_path) as file:
            write_csv(iter_table_rows(entries), file)
        write_text(report_path, f"{page}\n{format_table_checksum(temporary_table_path)}\n")
