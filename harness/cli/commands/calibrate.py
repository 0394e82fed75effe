"""`modharness calibrate`: set a policy's thresholds from labelled rows."""

import shutil
from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.cli.options import (
    Subparsers,
    add_column_option,
    add_command,
    add_policy_option,
    add_precision_option,
)
from harness.cli.tables import print_table
from harness.errors import HarnessError
from harness.moderation.defaults import DEFAULT_CONFIDENCE, DEFAULT_HELD_OUT_FRACTION

if TYPE_CHECKING:
    from harness.moderation.policy import Policy
    from harness.moderation.threshold_selection import Target

DEFAULT_OUTPUT_PATH = Path("policy.yaml")


def register_command(subparsers: Subparsers) -> None:
    """Add `calibrate` to `subparsers`."""
    parser = add_command(subparsers, "calibrate", run_calibrate, "set a policy's thresholds from your labels")
    add_precision_option(parser)
    parser.add_argument("data", type=Path, help="a table of posts, with a label column for each rule to set")
    targets = parser.add_mutually_exclusive_group(required=True)
    for option, help_text in (
        ("--min-precision", "the highest recall at this precision"),
        ("--min-recall", "the fewest false positives at this recall"),
        ("--max-false-positive-rate", "the highest recall at this false-positive rate"),
    ):
        targets.add_argument(option, type=_parse_fraction, metavar="RATE", help=help_text)
    parser.add_argument(
        "--confidence",
        type=_parse_confidence,
        default=DEFAULT_CONFIDENCE,
        metavar="LEVEL",
        help="the confidence that the target is met; 0 uses the observed rate (default: %(default)s)",
    )
    parser.add_argument(
        "--action",
        choices=("log", "review", "block"),
        default="review",
        help="the threshold to set (default: %(default)s)",
    )
    parser.add_argument(
        "--label",
        dest="label_columns",
        action="append",
        default=[],
        metavar="RULE[=COLUMN]",
        help="a rule to set, and its label column; repeatable (default: each rule that has a column)",
    )
    parser.add_argument("--language", help="use only the rows in this language, and set its thresholds")
    parser.add_argument(
        "--held-out",
        dest="held_out_fraction",
        type=_parse_fraction,
        default=DEFAULT_HELD_OUT_FRACTION,
        metavar="FRACTION",
        help="the fraction of the rows on which the thresholds are measured (default: %(default)s)",
    )
    add_policy_option(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help=f"the policy to write (default: --policy, or {DEFAULT_OUTPUT_PATH})",
    )
    parser.add_argument(
        "--report",
        type=Path,
        default=Path("calibration.html"),
        metavar="FILE",
        help="the HTML report (default: %(default)s)",
    )
    add_column_option(parser)


def run_calibrate(args: Namespace) -> ExitCode:
    """Select and measure a threshold for each labelled rule, and write the policy and the report."""
    from harness.catalog.cards import Catalog
    from harness.cli.outputs import write_text
    from harness.moderation.calibration import RuleCalibration, calibrate_rule, warn_overriding_thresholds
    from harness.moderation.labelled_rows import read_rule_labels, score_labelled_rows
    from harness.moderation.moderator import Moderator
    from harness.moderation.policy import load_policy
    from harness.reports.calibration import create_rate_table, describe_outcome, render_calibration_page

    output_path = _get_output_path(args)
    target = _create_target(args)
    policy = load_policy(args.policy)
    if args.language:  # Validates the language before any row is scored.
        policy.replace_thresholds(next(iter(policy.rules)), {}, args.language)
    moderator = Moderator(policy, Catalog(args.workspace), args.precision)
    rows = list(moderator.task.map_columns(dict(args.column_mapping)).read_rows(args.data))
    label_options = [option.partition("=") for option in args.label_columns]
    columns_by_rule = {rule_name: column or rule_name for rule_name, _, column in label_options}
    labels_by_rule = read_rule_labels(rows, policy.rules, columns_by_rule)
    data_by_rule = score_labelled_rows(moderator, rows, labels_by_rule, args.language)

    outcomes = {}
    calibrated_names = []
    for name, data in data_by_rule.items():
        previous_threshold = getattr(policy.rules[name].get_thresholds(args.language), args.action)
        outcome = outcomes[name] = calibrate_rule(data, target, args.held_out_fraction, previous_threshold)
        print(f"{name}: {args.action}, for {target}")
        if isinstance(outcome, RuleCalibration):
            policy = policy.replace_thresholds(name, {args.action: outcome.threshold}, args.language)
            calibrated_names.append(name)
            print_table(create_rate_table(outcome), indent="  ")
        for note in describe_outcome(outcome, data, target):
            print(f"  {note}")

    write_text(args.report, render_calibration_page(outcomes, data_by_rule, target, args.action))
    print(f"Wrote {args.report}.")
    if calibrated_names:
        warn_overriding_thresholds(policy, calibrated_names, args.action, args.language)
        _write_policy(policy, output_path)
    return get_exit_code(len(outcomes) - len(calibrated_names))


def _get_output_path(args: Namespace) -> Path:
    if args.output is None and args.policy is None and DEFAULT_OUTPUT_PATH.exists():
        raise HarnessError(
            f"{DEFAULT_OUTPUT_PATH} already exists. Update it with --policy {DEFAULT_OUTPUT_PATH}, "
            "or choose another --output."
        )
    output_path: Path = args.output or args.policy or DEFAULT_OUTPUT_PATH
    if output_path.suffix.lower() not in (".yaml", ".yml"):
        raise HarnessError(f"--output must end in .yaml or .yml, but is {output_path}.")
    if args.report.suffix.lower() not in (".html", ".htm"):
        raise HarnessError(f"--report must end in .html, but is {args.report}.")
    return output_path


def _create_target(args: Namespace) -> Target:
    from harness.moderation.threshold_selection import Target

    confidence = args.confidence or None
    if args.min_precision:
        return Target("precision", args.min_precision, confidence)
    if args.min_recall:
        return Target("recall", args.min_recall, confidence)
    return Target("false_positive_rate", args.max_false_positive_rate, confidence)


def _write_policy(policy: Policy, path: Path) -> None:
    """Save `policy`. A file that it replaces is copied first, because YAML comments are not preserved."""
    from harness.moderation.calibration import relocate_policy
    from harness.moderation.policy import save_policy

    backup_note = ""
    if path.exists():
        backup_path = shutil.copyfile(path, path.with_name(f"{path.name}.bak"))
        backup_note = f" The previous version is {backup_path}."
    save_policy(relocate_policy(policy, path.parent), path)
    print(f"Wrote {path}.{backup_note}")


def _parse_fraction(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"'{text}' is not a number between 0 and 1, such as 0.9")


def _parse_confidence(text: str) -> float:
    if text == "0":
        return 0.0
    confidence = _parse_fraction(text)
    if confidence < 0.5:
        raise ArgumentTypeError(f"'{text}' is neither 0 nor at least 0.5")
    return confidence
