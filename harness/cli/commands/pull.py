"""`modharness pull`: download a model, a dataset or a leaderboard from the Hugging Face Hub."""

from argparse import Namespace

from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.cli.options import Subparsers, add_command, add_precision_option


def register_command(subparsers: Subparsers) -> None:
    """Add `pull` to `subparsers`."""
    parser = add_command(
        subparsers, "pull", run_pull, "download a model, a dataset or a leaderboard from the Hugging Face Hub"
    )
    add_precision_option(parser)
    source_group = parser.add_mutually_exclusive_group(required=True)
    source_group.add_argument(
        "reference", nargs="?", metavar="OWNER/NAME[@REVISION]", help="the repository to download"
    )
    source_group.add_argument(
        "--defaults", action="store_true", help="download and convert the default models, for offline use"
    )
    type_group = parser.add_mutually_exclusive_group()
    type_group.add_argument("--dataset", action="store_true", help="the repository is a dataset")
    type_group.add_argument("--board", action="store_true", help="the repository is a leaderboard")
    parser.add_argument("--name", help="the entry's name in the workspace (default: OWNER--NAME)")


def run_pull(args: Namespace) -> ExitCode:
    """Copy the repository into the workspace, or prefetch the default models into the cache."""
    from harness.catalog.cards import Catalog
    from harness.experiments.lessons import BIASED_MODEL_NAME
    from harness.publishing.pull import prefetch_models, pull_card, pull_leaderboard
    from harness.tasks.registry import PRETRAINED_TASKS

    catalog = Catalog(args.workspace)
    if args.defaults:
        errors = prefetch_models([*PRETRAINED_TASKS, BIASED_MODEL_NAME], catalog, args.precision)
        heading = "All is ready for use offline, except:" if errors else "All is ready for use offline."
        print("\n  ".join([heading, *errors]))
        return get_exit_code(len(errors))
    if args.board:
        directory, pinned_reference = pull_leaderboard(args.reference, catalog)
    else:
        directory, pinned_reference = pull_card(
            args.reference, "datasets" if args.dataset else "models", catalog, args.name
        )
    print(f"Pulled {pinned_reference} into {directory}")
    return ExitCode.SUCCESS
