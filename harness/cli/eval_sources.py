"""The options of `modharness eval` for a model or a dataset that has no card."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.options import add_allow_pickle_option, add_column_option, parse_positive_int
from harness.errors import HarnessError
from harness.tasks.registry import PRETRAINED_TASKS

if TYPE_CHECKING:
    from harness.catalog.cards import Catalog
    from harness.catalog.models import Model

# For each argument, the options that are valid only with it, by their attribute in the namespace.
DEPENDENT_OPTIONS = {
    "--endpoint": {
        "endpoint_model": "--endpoint-model",
        "prompt_path": "--prompt",
        "request_fields": "--request",
    },
    "--data": {
        "column_mapping": "--column",
        "value_mapping": "--value",
        "data_name": "--data-name",
        "data_config": "--data-config",
        "split": "--split",
    },
    "MODEL": {"label_assignments": "--label", "allow_pickle": "--allow-pickle", "task_name": "--task"},
}


def add_source_options(parser: ArgumentParser) -> None:
    """Add the option groups for Hub models, endpoints and the user's data."""

    def add_pair_option(flag: str, destination: str, metavar: str, help_text: str) -> None:
        parser.add_argument(
            flag,
            dest=destination,
            action="append",
            default=[],
            type=_parse_pair,
            metavar=metavar,
            help=help_text,
        )

    parser.add_argument("--name", help="the name of the card that is written for a Hub model or an endpoint")
    add_pair_option(
        "--label",
        "label_assignments",
        "NAME=LABEL",
        "map a Hub model's label, as in hate=LABEL_1; repeatable",
    )
    parser.add_argument(
        "--task",
        dest="task_name",
        choices=PRETRAINED_TASKS,
        help="the task of a Hub detector, CLIP or SigLIP (default: that of --on)",
    )
    add_allow_pickle_option(parser)

    parser.add_argument("--endpoint-model", metavar="NAME", help="the model to request from --endpoint")
    parser.add_argument(
        "--prompt",
        dest="prompt_path",
        type=Path,
        metavar="FILE",
        help="a text file with your policy, as the system message",
    )
    add_pair_option(
        "--request",
        "request_fields",
        "FIELD=JSON",
        "set a request field, as in logprobs=true; null removes it; repeatable",
    )
    parser.add_argument(
        "--max-calls",
        type=parse_positive_int,
        metavar="COUNT",
        help="the limit on requests, with retries (default: 1000)",
    )
    parser.add_argument(
        "--concurrency", type=parse_positive_int, metavar="COUNT", help="the requests in flight (default: 8)"
    )

    parser.add_argument(
        "--data", help="a labelled table or directory, or a Hub dataset as OWNER/NAME[@REVISION]"
    )
    add_column_option(parser)
    add_pair_option(
        "--value", "value_mapping", "VALUE=LABEL", "map a label value of --data, as in 2=yes; repeatable"
    )
    parser.add_argument("--data-name", metavar="NAME", help="the name of the card that is written for --data")
    parser.add_argument("--data-config", metavar="NAME", help="the configuration of a Hub dataset")
    parser.add_argument(
        "--split", help="the split of a Hub or saved dataset (default: test, or else validation)"
    )


def validate_source_options(args: Namespace) -> None:
    """Raise `HarnessError` for an option that would have no effect."""
    given_arguments = {"--endpoint": args.endpoint, "--data": args.data, "MODEL": args.model}
    for argument, options in DEPENDENT_OPTIONS.items():
        for attribute, option in options.items():
            if getattr(args, attribute) and not given_arguments[argument]:
                raise HarnessError(f"{option} is for {argument}, which is not given.")
    if args.endpoint and not args.endpoint_model:
        raise HarnessError("--endpoint needs --endpoint-model NAME.")
    if args.all and (args.data or args.limit or args.name or args.max_calls or args.concurrency):
        raise HarnessError(
            "--data, --limit, --name, --max-calls and --concurrency are for one model, not --all."
        )


def load_model(catalog: Catalog, args: Namespace) -> Model:
    """Return the model to evaluate, after writing its card if it has none."""
    from harness.catalog import external_models
    from harness.catalog.models import Model
    from harness.evaluation.runner import get_benchmark_task
    from harness.inputs.readers.source import read_text
    from harness.tasks.tweets.endpoint import EndpointClassifier

    if args.endpoint:
        card = external_models.create_endpoint_card(
            catalog,
            args.endpoint,
            args.endpoint_model,
            card_name=args.name,
            policy=read_text(args.prompt_path).strip() if args.prompt_path else None,
            request_fields={name: _parse_json_or_text(value) for name, value in args.request_fields},
        )
    else:
        card = external_models.get_or_create_model_card(
            catalog,
            args.model,
            card_name=args.name,
            assignments=args.label_assignments,
            task_name=args.task_name or get_benchmark_task(catalog, args.benchmark_names),
            allow_pickle=args.allow_pickle,
        )
    if args.task_name not in (None, card.spec.task):
        raise HarnessError(f"{card.name} is a model for {card.spec.task}, not for --task {args.task_name}.")
    model = Model(card, catalog, args.precision)
    if card.spec.is_remote:
        client = model.get_method(EndpointClassifier).client
        client.max_calls = args.max_calls or client.max_calls
        client.concurrency = args.concurrency or client.concurrency
    elif args.max_calls or args.concurrency:
        raise HarnessError(f"--max-calls and --concurrency are for an endpoint, and {card.name} is not one.")
    return model


def create_data_benchmarks(model: Model, args: Namespace) -> list[str]:
    """Write the card of `--data` for the task of `model`, and return the names of its benchmarks."""
    from harness.catalog.table_datasets import create_dataset_card

    if not args.data:
        return []
    card = create_dataset_card(
        model.catalog,
        args.data,
        model.card.spec.task,
        card_name=args.data_name,
        columns=dict(args.column_mapping),
        values=dict(args.value_mapping),
        config=args.data_config,
        split=args.split,
    )
    return [benchmark.name for benchmark in card.spec.benchmarks]


def _parse_pair(text: str) -> tuple[str, str]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not (key and value):
        raise ArgumentTypeError(f"'{text}' is not two values joined by =")
    return key, value


def _parse_json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
