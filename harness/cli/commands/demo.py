"""`modharness demo`: serve the web demo and the HTTP API."""

from argparse import Namespace

from harness.cli.options import Subparsers, add_command, add_precision_option


def register_command(subparsers: Subparsers) -> None:
    """Add `demo` to `subparsers`."""
    parser = add_command(subparsers, "demo", run_demo, "serve the web demo and the HTTP API")
    add_precision_option(parser)
    parser.add_argument("--host", help="the address to bind (default: 127.0.0.1, for local connections only)")
    parser.add_argument("--port", type=int, help="the port to bind (default: the first free port from 7860)")


def run_demo(args: Namespace) -> None:
    """Serve until interrupted."""
    from harness.runtime.session import enable_background_conversion
    from harness.ui.app import build_demo, launch_demo

    demo = build_demo(args.workspace, args.precision)
    enable_background_conversion()
    launch_demo(demo, args.host, args.port)
