from itertools import count, islice

import pytest

from harness.runtime import host_threads


@pytest.fixture(autouse=True)
def four_threads(monkeypatch):
    monkeypatch.setattr(host_threads, "get_thread_count", lambda: 4)


def test_map_in_threads_preserves_order():
    assert host_threads.map_in_threads(str, range(50)) == [str(number) for number in range(50)]


def test_iter_prefetched_reads_at_most_depth_items_ahead():
    numbers = count()
    assert list(islice(host_threads.iter_prefetched(str, numbers, depth=3), 5)) == list("01234")
    assert next(numbers) == 5 + 3


def test_iter_prefetched_raises_at_failing_item():
    results = host_threads.iter_prefetched(int, ["1", "x", "3"], depth=2)
    assert next(results) == 1
    with pytest.raises(ValueError, match="'x'"):
        next(results)
