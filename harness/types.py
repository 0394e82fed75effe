"""Type aliases that every layer shares."""

from typing import Any, Literal

from numpy.typing import NDArray

type Array = NDArray[Any]

type DeviceArray = Any
"""A NumPy array, or a torch tensor on any device. Code may use its `shape` and select rows of it."""

type Precision = Literal["fast", "float32"]
"""`fast` allows reduced-precision inference, such as INT8. `float32` is the reference."""

type JsonObject = dict[str, Any]
"""A JSON object whose keys are defined by a third party."""

type InputType = Literal["text", "image"]
"""What a model can read in a post."""
