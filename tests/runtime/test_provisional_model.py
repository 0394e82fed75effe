import pickle
import queue
import threading
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from harness.modeling.text_encoders import SiglipTextEncoder
from harness.runtime import background_conversion, provisional_model, session
from harness.runtime.backbone import Backbone
from harness.runtime.session import ExportSpec, InferenceSession

INPUTS = np.ones((2, 1, 8), np.float32)
TIMEOUT_SECONDS = 60


class DoublingModule(torch.nn.Module):
    def forward(self, values):
        return (2 * values,)


def test_session_answers_in_torch_until_conversion_succeeds(empty_cache, monkeypatch):
    monkeypatch.setenv("MODHARNESS_DEVICE", "cpu")
    monkeypatch.setattr(session, "_converts_in_background", Mock(is_set=lambda: True))
    monkeypatch.setattr(provisional_model, "start_conversion", start_conversion := Mock())
    doubling_session = InferenceSession(
        ExportSpec("test", "1", DoublingModule, lambda: [INPUTS], "none"), "fast"
    )
    assert doubling_session.run(INPUTS)[0] == pytest.approx(2 * INPUTS)
    assert session.is_any_model_provisional()

    _, convert, on_success = start_conversion.call_args.args
    convert()
    on_success()
    assert doubling_session.is_converted()
    assert not session.is_any_model_provisional()
    assert doubling_session.run(INPUTS)[0] == pytest.approx(2 * INPUTS)


def test_text_encoder_spec_is_serializable(tmp_path, runtime):
    spec = SiglipTextEncoder(Backbone(path=tmp_path), runtime)._session.spec
    function = pickle.loads(background_conversion.serialize_function(partial(repr, spec)))
    assert "_fit_reduced_length" in function()


def test_start_conversion_runs_function_in_subprocess(tmp_path):
    has_succeeded = threading.Event()
    background_conversion.start_conversion("test", (tmp_path / "done").touch, has_succeeded.set)
    assert has_succeeded.wait(TIMEOUT_SECONDS)
    assert (tmp_path / "done").exists()


def test_start_conversion_logs_failure(monkeypatch):
    messages = queue.Queue()
    monkeypatch.setattr(
        background_conversion.logger, "warning", lambda text, *values: messages.put(text % values)
    )
    background_conversion.start_conversion("test", partial(int, "x"), pytest.fail)
    assert "ValueError: invalid literal" in messages.get(timeout=TIMEOUT_SECONDS)
