from unittest.mock import Mock

import pytest
import torch

from harness.errors import HarnessError
from harness.runtime import batch_sizes, devices


@pytest.fixture
def two_gpus(monkeypatch):
    """Mock two GPUs of compute capability 8.0, and return the mock of `torch.cuda.set_device`."""
    monkeypatch.setenv(devices.DEVICE_VARIABLE, "auto")
    monkeypatch.setattr(devices, "_has_cuda_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90", "sm_120", "compute_120"])
    monkeypatch.setattr(torch.cuda, "set_device", Mock())
    devices._resolve_device.cache_clear()
    yield torch.cuda.set_device
    devices._resolve_device.cache_clear()
    batch_sizes._compute_gpu_batch_tokens.cache_clear()


@pytest.mark.parametrize(("local_rank", "expected_index"), [("0", 0), ("1", 1), ("2", 0)])
def test_each_local_rank_gets_own_gpu(two_gpus, monkeypatch, local_rank, expected_index):
    monkeypatch.setenv("LOCAL_RANK", local_rank)
    assert devices.get_device() == f"cuda:{expected_index}"
    two_gpus.assert_called_once_with(expected_index)


@pytest.mark.parametrize("name", ["cpu", "cuda:1"])
def test_set_device_overrides_auto(two_gpus, name):
    devices.set_device(name)
    assert devices.get_device() == name


@pytest.mark.parametrize(("name", "message"), [("cuda:2", "finds 2 GPUs"), ("gpu", "not 'gpu'")])
def test_set_device_rejects_unusable_device(two_gpus, name, message):
    with pytest.raises(HarnessError, match=message):
        devices.set_device(name)


def test_unsupported_gpu_is_skipped_by_auto_and_rejected_by_name(two_gpus, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (6, 1))
    assert devices.get_device() == "cpu"
    assert "compute capability 6.1" in caplog.text
    with pytest.raises(HarnessError, match=r"at least 7\.5"):
        devices.set_device("cuda")


@pytest.mark.parametrize(("free_gigabytes", "expected_size"), [(0.1, 8), (1.5, 32), (80, 128)])
def test_image_batch_size_follows_free_memory(two_gpus, monkeypatch, free_gigabytes, expected_size):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (int(free_gigabytes * 2**30), 80 * 2**30))
    assert batch_sizes.get_image_batch_size() == expected_size


def test_device_option_rejects_invalid_name(run_cli):
    result = run_cli("predict", "tweets", "hello", "--device", "tpu")
    assert result.returncode == 2
    assert "not 'tpu'" in result.stderr
