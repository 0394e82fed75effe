import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import HarnessError
from harness.runtime.torch_model import TorchModel


class MemoryLimitedModule(torch.nn.Module):
    def __init__(self, max_rows):
        super().__init__()
        self.max_rows = max_rows
        self.failure_count = 0

    def forward(self, values):
        if len(values) > self.max_rows:
            self.failure_count += 1
            raise torch.OutOfMemoryError
        return 2 * values, -values


class AmplifyingModule(torch.nn.Linear):
    def __init__(self):
        super().__init__(1, 1, bias=False)
        torch.nn.init.constant_(self.weight, 1024)

    def forward(self, values):
        return (super().forward(values),)


@given(row_count=st.integers(1, 40), max_rows=st.integers(1, 40))
def test_run_splits_batch_after_out_of_memory(row_count, max_rows):
    values = np.arange(row_count, dtype=np.float32)[:, None]
    model = TorchModel("test", MemoryLimitedModule(max_rows), "cpu", uses_float16=False)
    [doubled] = model.run([values], output_count=1)
    assert np.array_equal(doubled, 2 * values)


def test_run_remembers_reduced_batch_size():
    module = MemoryLimitedModule(max_rows=4)
    model = TorchModel("test", module, "cpu", uses_float16=False)
    for _ in range(3):
        model.run([np.ones((8, 1), np.float32)], None)
    assert module.failure_count == 1


def test_run_raises_if_single_row_exceeds_memory():
    model = TorchModel("test", MemoryLimitedModule(max_rows=0), "cpu", uses_float16=False)
    with pytest.raises(HarnessError, match="--device cpu"):
        model.run([np.ones((2, 1), np.float32)], None)


def test_run_switches_to_bfloat16_after_overflow(caplog):
    model = TorchModel("test", AmplifyingModule(), "cpu", uses_float16=True)
    [output] = model.run([np.full((1, 1), 1024, np.float32)], None)
    assert output.item() == 1024**2
    assert "overflowed in float16" in caplog.text
