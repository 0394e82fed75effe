"""A model that answers in float32 torch until its conversion to OpenVINO is ready."""

import logging
import threading
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from harness.runtime.background_conversion import start_conversion
from harness.runtime.export_spec import ExportSpec
from harness.runtime.openvino_model import OpenVinoModel, cache_conversion
from harness.types import Array, DeviceArray

if TYPE_CHECKING:
    from harness.runtime.torch_model import TorchModel

logger = logging.getLogger(__name__)

# The lazy modules of transformers are not safe to import from two threads.
_import_lock = threading.Lock()


def import_model_libraries() -> None:
    """Import what every float32 backbone needs, which is most of the time to its first output."""
    with _import_lock:
        for name in ("transformers.modeling_utils", "transformers.models.auto.modeling_auto", "peft"):
            import_module(name)


class ProvisionalModel:
    """Starts the conversion of `spec`, and switches to it once it has succeeded."""

    def __init__(self, spec: ExportSpec) -> None:
        with _import_lock:
            from harness.runtime.torch_model import TorchModel

            module = spec.build_module()
        self._spec = spec
        self._model: TorchModel | OpenVinoModel = TorchModel(spec.name, module, "cpu", uses_float16=False)
        logger.info("The %s runs in float32 while it is converted for this processor (once).", spec.name)
        start_conversion(spec.name, partial(cache_conversion, spec), self._load_conversion)

    @property
    def is_converted(self) -> bool:
        """Whether the runs use the conversion."""
        return isinstance(self._model, OpenVinoModel)

    def run(self, inputs: Sequence[Array], output_count: int | None) -> list[Array]:
        """Return the first `output_count` outputs."""
        return self._model.run(inputs, output_count)

    def run_with_cache(
        self, inputs: Sequence[Array], kv_cache: DeviceArray, axis: int
    ) -> tuple[Array, DeviceArray]:
        """See `InferenceSession.run_with_cache`."""
        return self._model.run_with_cache(inputs, kv_cache, axis)

    def _load_conversion(self) -> None:
        self._model = OpenVinoModel(self._spec)
        logger.info("The %s now runs in OpenVINO. Scores may change slightly.", self._spec.name)
