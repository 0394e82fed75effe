import numpy as np
import pytest
import torch
import transformers

from harness.modeling.towers import MeanPooledEncoder
from harness.runtime.torch_model import TorchModel
from harness.training.graphed_backward import GraphedBackward

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]


class SquaredOutputLoss(MeanPooledEncoder):
    def forward(self, input_ids, attention_mask):
        return super().forward(input_ids, attention_mask)[0][:, 0].square().mean()


def build_encoder():
    torch.manual_seed(0)
    config = transformers.XLMRobertaConfig(
        vocab_size=50, hidden_size=64, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64
    )
    return transformers.XLMRobertaModel(config)


def generate_batches():
    rng = np.random.default_rng(0)
    for row_count, length in [(1, 8), (3, 16), (4, 16), (1, 24)] * 4:
        attention_mask = np.arange(length) < rng.integers(2, length + 1, (row_count, 1))
        yield [rng.integers(2, 50, (row_count, length)), attention_mask.astype(np.int64)]


def collate_arrays(arrays):
    return dict(zip(("input_ids", "attention_mask"), map(torch.tensor, arrays), strict=True))


def test_graphed_inference_matches_eager(caplog):
    graphed_model, eager_model = (
        TorchModel("test", MeanPooledEncoder(build_encoder()), "cuda:0", True, uses_graphs)
        for uses_graphs in (True, False)
    )
    for inputs in generate_batches():
        assert graphed_model.run(inputs, 1)[0] == pytest.approx(eager_model.run(inputs, 1)[0], abs=0.01)
    assert "without CUDA graphs" not in caplog.text


def test_graphed_gradients_match_eager_under_dropout(caplog):
    graphed_model, eager_model = (SquaredOutputLoss(build_encoder()).cuda().train() for _ in range(2))
    backward = GraphedBackward(graphed_model, collate_arrays)
    for step, inputs in enumerate(generate_batches()):
        torch.manual_seed(step)
        backward(inputs)
        torch.manual_seed(step)
        eager_model.zero_grad()
        eager_model(*(torch.tensor(array).cuda() for array in inputs)).backward()
        for actual, expected in zip(graphed_model.parameters(), eager_model.parameters(), strict=True):
            torch.testing.assert_close(actual.grad, expected.grad, rtol=1e-3, atol=1e-4)
    assert "without CUDA graphs" not in caplog.text
