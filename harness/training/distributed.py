"""Collective operations under `accelerate launch`. In a single process, none of them imports torch.

Data is exchanged through the process group, so the nodes need no shared file system.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from harness.errors import HarnessError
from harness.runtime import devices
from harness.utils.atomic import atomic_write
from harness.utils.progress import track_progress

if TYPE_CHECKING:
    from accelerate import PartialState

# The other processes block while the main process fits a scikit-learn or YOLO model.
PROCESS_GROUP_TIMEOUT = timedelta(days=2)


@cache
def _get_distributed_state() -> PartialState | None:
    """Return the state of the process group, or None if there is only one process."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return None
    from accelerate import PartialState

    return PartialState(cpu=not devices.uses_gpu(), timeout=PROCESS_GROUP_TIMEOUT)


def is_main_process() -> bool:
    """Return whether this process has rank 0 or is the only process."""
    state = _get_distributed_state()
    return state is None or bool(state.is_main_process)


def broadcast_from_main[T](value: T) -> T:
    """Return the main process's `value` in every process."""
    if _get_distributed_state() is None:
        return value
    from accelerate.utils import broadcast_object_list

    main_value: T = broadcast_object_list([value])[0]
    return main_value


def broadcast_directory(directory: Path) -> None:
    """Copy the files under the main process's `directory` into the `directory` of every process."""
    if _get_distributed_state() is None:
        return
    contents: dict[Path, bytes] = {}
    if is_main_process():
        for path in filter(Path.is_file, directory.rglob("*")):
            contents[path.relative_to(directory)] = path.read_bytes()
    for relative_path, content in broadcast_from_main(contents).items():
        path = directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@contextmanager
def atomic_write_on_main(target: Path) -> Iterator[Path]:
    """Like `atomic_write`, but discard what any process other than the main one writes."""
    if is_main_process():
        with atomic_write(target) as temporary_path:
            yield temporary_path
    else:
        with TemporaryDirectory() as temporary_directory:
            yield Path(temporary_directory, target.name)


def distributed_map[T, U](function: Callable[[T], U], items: Sequence[T], description: str) -> list[U]:
    """Shard `items` over the processes, and return all results in order in every process.

    Each item is processed exactly once: shards are not padded to equal length.

    Args:
        function: Its results must be picklable.
        items: The same sequence in every process.
        description: The label of the progress bar.

    Raises:
        HarnessError: `function` raised it in any process.
    """
    state = _get_distributed_state()
    if state is None:
        return [function(item) for item in track_progress(items, description)]
    from accelerate.utils import gather_object

    shard_indices = range(state.process_index, len(items), state.num_processes)
    shard_outcome: dict[int, U] | HarnessError
    try:
        shard_outcome = {
            index: function(items[index]) for index in track_progress(shard_indices, description)
        }
    except HarnessError as error:  # Raising before the gather would deadlock the other processes.
        shard_outcome = error

    results: dict[int, U] = {}
    for outcome in gather_object([shard_outcome]):
        if isinstance(outcome, HarnessError):
            raise outcome
        results.update(outcome)
    return [results[index] for index in range(len(items))]
