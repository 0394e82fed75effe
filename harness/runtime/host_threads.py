"""Decode and preprocess in threads, to keep a GPU supplied with input.

On a CPU these functions are sequential, because the models already use every core.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from harness.runtime import devices

# More threads only contend for the GIL.
MAX_THREADS = 16


def count_available_cores() -> int:
    """Return the number of logical cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def get_thread_count() -> int:
    """Return the number of preprocessing threads. The ranks of a node share its cores."""
    if not devices.uses_gpu():
        return 1
    return max(1, min(MAX_THREADS, count_available_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))


def map_in_threads[T, U](function: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """Apply `function` to `items` in a shared thread pool. `function` must not call `map_in_threads`."""
    thread_count = get_thread_count()
    if min(thread_count, len(items)) <= 1:
        return [function(item) for item in items]
    return list(_get_executor(thread_count, os.getpid()).map(function, items))


def iter_prefetched[T, U](function: Callable[[T], U], items: Iterable[T], depth: int) -> Generator[U]:
    """Yield `function(item)` in order, while threads compute up to `depth` later results."""
    thread_count = min(depth, get_thread_count()) if depth > 1 else 1
    if thread_count <= 1:
        yield from map(function, items)
        return
    executor = ThreadPoolExecutor(thread_count, "prefetch")
    futures: deque[Future[U]] = deque()
    try:
        for item in items:
            futures.append(executor.submit(function, item))
            if len(futures) > depth:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)


@cache
def _get_executor(thread_count: int, process_id: int) -> ThreadPoolExecutor:
    """`process_id` gives a forked process its own pool, because threads do not survive a fork."""
    return ThreadPoolExecutor(thread_count, "preprocess")
