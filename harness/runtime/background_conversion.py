"""Convert modules to OpenVINO in low-priority subprocesses, one at a time.

A thread would not do: `torch.export` patches `nn.Module` globally while other threads run models.
"""

import atexit
import io
import logging
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from types import MethodType

import psutil

logger = logging.getLogger(__name__)

LOWEST_PRIORITY = getattr(psutil, "IDLE_PRIORITY_CLASS", 19)

# Each conversion takes gigabytes of memory.
_process_lock = threading.Lock()


def start_conversion(name: str, convert: Callable[[], object], on_success: Callable[[], object]) -> None:
    """Call `convert` in a subprocess, and then `on_success` in a thread. A failure of either is logged."""

    def run_conversion() -> None:
        try:
            _run_in_subprocess(convert)
            on_success()
        except Exception as error:  # The caller keeps its float32 model.
            logger.warning("The %s stays in float32, because its conversion failed: %s", name, error)

    threading.Thread(target=run_conversion, name=f"convert {name}", daemon=True).start()


def serialize_function(function: Callable[[], object]) -> bytes:
    """Pickle `function` with dill, which also supports the lambdas that it may refer to."""
    import dill

    class MethodReferencePickler(dill.Pickler):  # type: ignore[misc]  # dill has no type information.
        """dill copies a method's code, and fails if its annotations name a `TYPE_CHECKING` import."""

        def reducer_override(self, value: object) -> object:
            if isinstance(value, MethodType):
                return getattr, (value.__self__, value.__name__)
            return NotImplemented

    buffer = io.BytesIO()
    MethodReferencePickler(buffer).dump(function)
    return buffer.getvalue()


def _run_in_subprocess(function: Callable[[], object]) -> None:
    payload = serialize_function(function)
    # -P keeps the working directory, which is the user's, out of the import path.
    command = [sys.executable, "-P", "-m", __name__]
    with _process_lock, subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        atexit.register(process.kill)
        try:
            psutil.Process(process.pid).nice(LOWEST_PRIORITY)
            _, error_output = process.communicate(payload)
        finally:
            atexit.unregister(process.kill)
    if process.returncode:
        last_line = error_output.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(f"exit status {process.returncode}. {last_line}")


if __name__ == "__main__":
    pickle.load(sys.stdin.buffer)()  # The input comes only from the parent process.
