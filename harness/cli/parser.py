"""Assemble the argument parser from the command modules."""

from argparse import ArgumentParser

from harness import __version__
from harness.cli.commands import (
    audience,
    audit,
    bench,
    board,
    calibrate,
    check,
    collect,
    demo,
    evaluate,
    gallery,
    listing,
    moderate,
    predict,
    pull,
    push,
    serve,
    study,
    submit,
    train,
    verify,
)

# In the order of `--help`.
COMMAND_MODULES = (
    demo, serve, listing, moderate, predict, collect, gallery, audit, audience, study,
    train, calibrate, evaluate, board, submit, verify, push, pull, bench, check,
)  # fmt: skip


def create_parser() -> ArgumentParser:
    """Return the parser of `modharness`. The parsed arguments include `handler`, which runs the command."""
    parser = ArgumentParser("modharness", description="Multimodal social-media moderation.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMAND_MODULES:
        module.register_command(subparsers)
    return parser
