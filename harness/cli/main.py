"""The entry point of the `modharness` command."""

import os
import sys
import traceback
from collections.abc import Sequence

from harness.cli.exit_codes import ExitCode
from harness.cli.log_handler import log_to_stderr
from harness.cli.parser import create_parser
from harness.errors import HarnessError
from harness.runtime.devices import set_device

DEBUG_VARIABLE = "MODHARNESS_DEBUG"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, which defaults to `sys.argv[1:]`, and return its exit status."""
    args = create_parser().parse_args(argv)
    try:
        with log_to_stderr():
            if getattr(args, "device", None):
                set_device(args.device)
            return int(args.handler(args) or ExitCode.SUCCESS)
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. The redirection stops the flush at exit from failing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitCode.SUCCESS
    except (HarnessError, OSError) as error:
        print(f"modharness: {error}", file=sys.stderr)
        return ExitCode.FAILURE
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except Exception as error:  # Uncaught, it would exit with 1, which is `PARTIAL_FAILURE`.
        if os.environ.get(DEBUG_VARIABLE):
            traceback.print_exc()
        print(f"modharness: unexpected {type(error).__name__}: {error}", file=sys.stderr)
        print(f"Set {DEBUG_VARIABLE}=1 for the traceback.", file=sys.stderr)
        return ExitCode.FAILURE
