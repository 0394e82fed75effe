import weakref
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from harness.errors import HarnessError
from harness.runtime.session import ExportSpec, InferenceSession
from harness.utils.preemption import JobCancelledError, set_yield_handler

INPUTS = np.ones((2, 1, 8), np.float32)


class LinearModule(torch.nn.Linear):
    def __init__(self):
        super().__init__(8, 8)

    def forward(self, values):
        return (super().forward(values),)


class IncorrectlyExportedModule(torch.nn.Module):
    def forward(self, values):
        return (-values if torch.compiler.is_exporting() else values + 0,)


@pytest.fixture
def create_spec(request):
    def create(build_module):
        return ExportSpec("test", request.node.name, build_module, lambda: [INPUTS], quantization="none")

    return create


@pytest.fixture
def openvino_backend(empty_cache, monkeypatch):
    monkeypatch.setenv("MODHARNESS_DEVICE", "cpu")


def test_session_builds_module_only_at_first_run(create_spec):
    build_module = Mock(side_effect=LinearModule)
    session = InferenceSession(create_spec(build_module), "float32")
    assert build_module.call_count == 0
    for _ in range(2):
        session.run(INPUTS)
    assert build_module.call_count == 1


def test_sessions_with_equal_specs_share_one_model(create_spec):
    build_module = Mock(side_effect=LinearModule)
    sessions = [InferenceSession(create_spec(build_module), "float32") for _ in range(2)]
    for session in sessions:
        session.run(INPUTS)
    assert build_module.call_count == 1


def test_model_is_freed_with_last_session(create_spec):
    modules = weakref.WeakSet()

    def build_module():
        module = LinearModule()
        modules.add(module)
        return module

    sessions = [InferenceSession(create_spec(build_module), "float32") for _ in range(2)]
    sessions[0].run(INPUTS)
    sessions[1].run(INPUTS)
    sessions.pop(0)
    assert len(modules) == 1
    sessions.pop(0)
    assert len(modules) == 0


def test_run_is_cancellable(create_spec):
    session = InferenceSession(create_spec(LinearModule), "float32")
    with set_yield_handler(Mock(side_effect=JobCancelledError)), pytest.raises(JobCancelledError):
        session.run(INPUTS)


def test_conversion_with_different_output_is_rejected(create_spec, openvino_backend, empty_cache):
    with pytest.raises(HarnessError, match="changed in the conversion"):
        InferenceSession(create_spec(IncorrectlyExportedModule), "fast").run(INPUTS)
    assert not list(empty_cache.rglob("*.xml"))


def test_cached_conversion_loads_without_building_module(create_spec, openvino_backend):
    [expected] = InferenceSession(create_spec(LinearModule), "fast").run(INPUTS)
    [actual] = InferenceSession(create_spec(pytest.fail), "fast").run(INPUTS)
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize(("file_name", "has_manifest"), [("model.xml", True), ("model.bin", False)])
def test_truncated_conversion_is_rebuilt(create_spec, openvino_backend, empty_cache, file_name, has_manifest):
    build_module = Mock(return_value=LinearModule())
    [expected] = InferenceSession(create_spec(build_module), "fast").run(INPUTS)
    [path] = empty_cache.rglob(file_name)
    content = path.read_bytes()
    path.unlink()  # Truncating a memory-mapped file in place is unsafe.
    path.write_bytes(content[: len(content) // 2])
    if not has_manifest:
        next(empty_cache.rglob("*.manifest")).unlink()

    [actual] = InferenceSession(create_spec(build_module), "fast").run(INPUTS)
    assert build_module.call_count == 2
    assert actual == pytest.approx(expected)


@pytest.mark.gpu
@pytest.mark.backbone
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_float16_on_gpu_matches_float32(cat_path):
    import harness

    def predict_matches(precision):
        model = harness.load("hashtags", precision=precision)
        [prediction] = model.predict({"image": cat_path, "caption": "Sleepy #cat #nike"})
        return [hashtag["match"] for hashtag in prediction["hashtags"]]

    assert predict_matches("fast") == pytest.approx(predict_matches("float32"), abs=0.02)
