"""Load a backbone as a transformers pipeline, for architectures that have no exported inference session."""

from typing import Any

from harness.runtime import devices
from harness.runtime.backbone import Backbone


def load_pipeline(backbone: Backbone, task: str, auto_class: str) -> Any:
    """Return the float32 image pipeline `task`, on a GPU if there is one. `auto_class` loads the model."""
    import transformers

    return transformers.pipeline(
        task,
        backbone.load(auto_class),
        image_processor=str(backbone.get_directory()),
        device=devices.get_device(),
        trust_remote_code=False,
    )
