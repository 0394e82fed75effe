"""Binarize the crop of a text line, and classify its script and orientation, with the line network."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image
from scipy.special import expit, softmax

from harness.runtime.session import ExportSpec, InferenceSession
from harness.types import Array, Precision
from harness.utils.hashing import compute_file_hash

if TYPE_CHECKING:
    from torch import nn

SCRIPTS = ("latin", "devanagari", "bengali")
# The classes of a column: no text, each script upright, and each script upside down.
CLASS_COUNT = 1 + 2 * len(SCRIPTS)
WEIGHTS_PATH = Path(__file__).with_name("ocr_line_network.safetensors")

LINE_HEIGHT = 48
COLUMN_WIDTH = 8
MAX_LINE_WIDTH = 4096
# OpenVINO compiles kernels per input shape, so widths are padded to a multiple of this.
WIDTH_MULTIPLE = 64


class LineAnalysis(NamedTuple):
    """The line network's output for one crop.

    Attributes:
        binarized: The fill of the glyphs in black on white, `LINE_HEIGHT` pixels high.
        script_probabilities: Shape (len(SCRIPTS), column_count). The remainder of a column is "no text".
            A column is `COLUMN_WIDTH` pixels wide, so a glyph spans about three.
        upside_down_columns: The expected number of columns whose text is upside down.
    """

    binarized: Image.Image
    script_probabilities: Array
    upside_down_columns: float

    @property
    def text_columns(self) -> float:
        """The expected number of columns that contain text."""
        return float(self.script_probabilities.sum())


def analyze_line(crop: Image.Image, precision: Precision) -> LineAnalysis:
    """Run the line network on `crop`, an RGB image of one horizontal line."""
    width = min(MAX_LINE_WIDTH, max(COLUMN_WIDTH, round(crop.width * LINE_HEIGHT / crop.height)))
    pixels = np.asarray(crop.resize((width, LINE_HEIGHT)))
    pixels = np.pad(pixels, ((0, 0), (0, -width % WIDTH_MULTIPLE), (0, 0)), "edge")
    inputs = np.ascontiguousarray(normalize_pixels(pixels[None]))
    fill_logits, class_logits = _get_session(precision).run(inputs)

    binarized = Image.fromarray((255 * expit(-fill_logits[0, :, :width])).astype(np.uint8))
    probabilities = softmax(class_logits[0, :, : width // COLUMN_WIDTH], axis=0)
    upright, upside_down = np.split(probabilities[1:], 2)
    return LineAnalysis(binarized, upright + upside_down, float(upside_down.sum()))


def normalize_pixels(pixels: Array) -> Array:
    """Convert uint8 pixels of shape (batch, height, width, 3) to the input of the line network."""
    return (pixels.astype(np.float32) / 127.5 - 1).transpose(0, 3, 1, 2)


@cache
def _get_session(precision: Precision) -> InferenceSession:
    sample_shape = (2, 3, LINE_HEIGHT, 2 * WIDTH_MULTIPLE)
    spec = ExportSpec(
        name="OCR line network",
        identity=compute_file_hash(WEIGHTS_PATH),
        build_module=_load_network,
        get_sample_inputs=lambda: [np.random.default_rng(0).uniform(-1, 1, sample_shape).astype(np.float32)],
        quantization="none",
        dynamic_axes=((3,),),
        runs_on_cpu=True,
    )
    return InferenceSession(spec, precision)


def _load_network() -> nn.Module:
    from safetensors.torch import load_file

    from harness.modeling.ocr_line_network import LineNetwork

    network = LineNetwork(LINE_HEIGHT, CLASS_COUNT)
    network.load_state_dict(load_file(WEIGHTS_PATH))
    return network
