"""The options and argument types that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable
from pathlib import Path

from harness.cli.exit_codes import ExitCode

type Subparsers = _SubParsersAction[ArgumentParser]
type CommandHandler = Callable[[Namespace], ExitCode | None]


def add_command(subparsers: Subparsers, name: str, handler: CommandHandler, summary: str) -> ArgumentParser:
    """Add the command `name` with the option `--workspace`, and return its parser."""
    parser = subparsers.add_parser(name, help=summary, description=summary)
    parser.set_defaults(handler=handler)
    parser.add_argument(
        "--workspace",
        type=Path,
        metavar="DIRECTORY",
        help="the directory of your models, datasets and results (default: the current directory)",
    )
    return parser


def add_precision_option(parser: ArgumentParser) -> None:
    """Add `--precision` and `--device`, for a command that runs models."""
    parser.add_argument(
        "--device",
        help="auto, cpu, cuda, cuda:INDEX or mps (default: $MODHARNESS_DEVICE, or else auto)",
    )
    parser.add_argument(
        "--precision",
        choices=("fast", "float32"),
        default="fast",
        help="float32 is the slower, unquantized reference (default: %(default)s)",
    )


def add_column_option(parser: ArgumentParser) -> None:
    """Add `--column`, which is parsed into `column_mapping`, a list of pairs."""
    parser.add_argument(
        "--column",
        dest="column_mapping",
        action="append",
        default=[],
        type=parse_column_mapping,
        metavar="COLUMN=NAME",
        help="read the task's COLUMN from the table's column NAME, as in text=\"Comment Text\"; repeatable",
    )


def add_row_options(parser: ArgumentParser) -> None:
    """Add the input and output arguments of a command that writes one result per row."""
    parser.add_argument(
        "input",
        nargs="?",
        default="-",
        help="a table, a platform export, an image, a directory or a text (default: -, standard input)",
    )
    add_column_option(parser)
    parser.add_argument("--keep-columns", action="store_true", help="copy the input's columns to the output")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="a .jsonl or .csv file, or a resumable .parquet directory (default: standard output)",
    )
    parser.add_argument(
        "--pictures",
        dest="image_directory",
        type=Path,
        metavar="DIRECTORY",
        help="the directory of the images that posts link to (default: the input's directory)",
    )
    parser.add_argument(
        "--download-pictures",
        dest="download_images",
        action="store_true",
        help="download the linked images that are missing from that directory",
    )


def add_policy_option(parser: ArgumentParser) -> None:
    """Add `--policy`, for a command that moderates posts."""
    parser.add_argument(
        "--policy", type=Path, metavar="FILE", help="a YAML policy file (default: the built-in policy)"
    )


def add_benchmark_option(parser: ArgumentParser, help_text: str) -> None:
    """Add the repeatable `--on`, which is parsed into `benchmark_names`."""
    parser.add_argument(
        "--on", dest="benchmark_names", action="append", default=[], metavar="BENCHMARK", help=help_text
    )


def add_max_steps_option(parser: ArgumentParser) -> None:
    """Add `--max-steps`, for a command that may train."""
    parser.add_argument(
        "--max-steps",
        type=parse_positive_int,
        metavar="COUNT",
        help="limit the number of training steps; the limit is recorded with the result",
    )


def add_allow_pickle_option(parser: ArgumentParser) -> None:
    """Add `--allow-pickle`, for a command that takes a Hub model without a card."""
    parser.add_argument(
        "--allow-pickle",
        action="store_true",
        help="load a Hub model that has only pickled weights, if you trust it",
    )


def add_report_option(parser: ArgumentParser, default_name: str, help_text: str = "the HTML report") -> None:
    """Add `--output`, for a command that writes an HTML report."""
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(default_name),
        metavar="FILE",
        help=f"{help_text} (default: %(default)s)",
    )


def parse_positive_int(text: str) -> int:
    """Parse an integer that is at least 1."""
    try:
        value = int(text)
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not an integer") from None
    if value < 1:
        raise ArgumentTypeError(f"'{text}' is not a positive integer")
    return value


def parse_column_mapping(text: str) -> tuple[str, str]:
    """Parse `COLUMN=NAME` into the task's column and the source column."""
    column, separator, source_name = text.partition("=")
    if not (separator and column.strip()):
        raise ArgumentTypeError(f"'{text}' is not COLUMN=NAME, such as text=\"Comment Text\"")
    return column, source_name
