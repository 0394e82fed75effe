"""Run a torch module on the fastest available backend: OpenVINO on a CPU, or torch on a GPU."""

import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import Protocol
from weakref import WeakValueDictionary

from threadpoolctl import ThreadpoolController

from harness.runtime import devices, hardware
from harness.runtime.export_spec import ExportSpec
from harness.runtime.openvino_model import OpenVinoModel, get_conversion_path
from harness.runtime.provisional_model import ProvisionalModel, import_model_libraries
from harness.types import Array, DeviceArray, Precision
from harness.utils.cache import get_cache_path
from harness.utils.preemption import set_yield_handler, yield_control

__all__ = ["ExportSpec", "InferenceSession"]

_converts_in_background = threading.Event()


class InferenceSession:
    """A module that is loaded at its first run.

    Sessions with the same spec name, spec identity and precision share one loaded model, which is freed
    with the last of them. Keep a session for as long as it is needed, because loading takes seconds.
    """

    def __init__(self, spec: ExportSpec, precision: Precision) -> None:
        self.spec = spec
        self.precision = precision
        self._model: _LoadedModel | None = None

    def run(self, *inputs: Array, output_count: int | None = None) -> list[Array]:
        """Return the module's float32 outputs for one batch. The call is thread-safe and a yield point.

        Args:
            inputs: The first axis of each is the batch axis.
            output_count: Return only this many leading outputs, which avoids copying the others.

        Raises:
            HarnessError: The converted model's output differs from the torch module's, or the GPU has too
                little free memory for one row.
        """
        model = self._get_model()
        yield_control()
        return model.run(inputs, output_count)

    def run_with_cache(self, *inputs: Array, kv_cache: DeviceArray, axis: int) -> tuple[Array, DeviceArray]:
        """Run one step of a decoder, whose last input is `kv_cache` and whose second output extends it.

        Returns:
            The first output, and `kv_cache` with the second output appended along `axis`. Under torch, the
            cache stays on the device, because copying it would take longer than the step.
        """
        model = self._get_model()
        yield_control()
        return model.run_with_cache(inputs, kv_cache, axis)

    def start_loading(self) -> None:
        """Compile a cached conversion in a thread, to overlap with other work before the first run."""

        def load_model() -> None:
            with suppress(Exception):  # The first run loads again, and raises the error.
                self._get_model()

        if self._model is None and uses_openvino(self.precision) and get_conversion_path(self.spec).exists():
            threading.Thread(target=load_model, name=f"load {self.spec.name}").start()

    def is_converted(self) -> bool:
        """Load the module, and return whether OpenVINO runs it. Once this is true, it remains so."""
        model = self._get_model()
        return model.is_converted if isinstance(model, ProvisionalModel) else isinstance(model, OpenVinoModel)

    def _get_model(self) -> _LoadedModel:
        if self._model is None:
            self._model = _get_or_load_model(self.spec, self.precision)
        return self._model


def enable_background_conversion() -> None:
    """From now on, run a module that has no cached conversion in float32 while a subprocess converts it.

    Its outputs change slightly when the conversion ends, so this must not be used for training or evaluation.
    """
    _converts_in_background.set()
    if not get_cache_path("converted").exists():
        threading.Thread(target=import_model_libraries, name="import torch", daemon=True).start()


def is_any_model_provisional() -> bool:
    """Return whether a loaded model runs in float32 in place of its pending or failed conversion."""
    models = [reference() for reference in _loaded_models.valuerefs()]
    return any(isinstance(model, ProvisionalModel) and not model.is_converted for model in models)


def uses_openvino(precision: Precision) -> bool:
    """Return whether `precision` selects the OpenVINO backend on this hardware."""
    return precision == "fast" and not devices.uses_gpu()


def describe_precision(precision: Precision) -> str:
    """Return the data type and backend that `precision` selects, such as "int8 (OpenVINO)"."""
    if precision == "float32":
        return "float32"
    if devices.uses_gpu():
        return f"float16 ({devices.get_device_type().upper()})"
    return "int8 (OpenVINO)" if hardware.detect_int8_instructions() else "float32 (OpenVINO)"


def limit_blas_threads(precision: Precision) -> AbstractContextManager[object]:
    """Limit BLAS to one thread under OpenVINO, whose cores idle BLAS threads would occupy by spinning."""
    if not uses_openvino(precision):
        return nullcontext()
    limiter: AbstractContextManager[object] = _get_threadpool_controller().limit(limits=1, user_api="blas")
    return limiter


_get_threadpool_controller = cache(ThreadpoolController)


class _LoadedModel(Protocol):
    def run(self, inputs: Sequence[Array], output_count: int | None) -> list[Array]: ...

    def run_with_cache(
        self, inputs: Sequence[Array], kv_cache: DeviceArray, axis: int
    ) -> tuple[Array, DeviceArray]: ...


_loaded_models: WeakValueDictionary[tuple[str, str, Precision, str], _LoadedModel] = WeakValueDictionary()
_load_lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # `datasets.map` forks, and its workers must not inherit a held lock.
    os.register_at_fork(
        before=_load_lock.acquire, after_in_parent=_load_lock.release, after_in_child=_load_lock.release
    )


def _get_or_load_model(spec: ExportSpec, precision: Precision) -> _LoadedModel:
    device = "cpu" if spec.runs_on_cpu else devices.get_device()
    key = (spec.name, spec.identity, precision, device)
    model = _loaded_models.get(key)
    if model is not None:
        return model
    # A job that is preempted while it holds the lock would block the job that preempts it.
    with set_yield_handler(None), _load_lock:
        model = _loaded_models.get(key)
        if model is None:
            model = _loaded_models[key] = _load_model(spec, precision, device)
        return model


def _load_model(spec: ExportSpec, precision: Precision, device: str) -> _LoadedModel:
    if precision == "fast" and device == "cpu":
        if _converts_in_background.is_set() and not get_conversion_path(spec).exists():
            return ProvisionalModel(spec)
        return OpenVinoModel(spec)
    from harness.runtime.torch_model import TorchModel

    uses_float16 = precision == "fast" and spec.quantization != "none"
    uses_graphs = uses_float16 and devices.uses_cuda_graphs() and spec.is_capturable()
    return TorchModel(spec.name, spec.build_module(), device, uses_float16, uses_graphs)
