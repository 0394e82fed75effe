"""Detection of images with nothing in them, for which a generator would invent a subject."""

import colorsys

import numpy as np
from PIL import Image

from harness.inputs.images import ImageInput
from harness.types import Array

GRID_SIZE = 64
# Both are in 8-bit levels. They allow for JPEG artifacts and sensor noise, but not for faint text.
MAX_CELL_DEVIATION = 6
MAX_NOISE_DEVIATION = 6
MAX_BLACK_VALUE = 0.14
MIN_WHITE_VALUE = 0.88
MAX_GRAY_SATURATION = 0.13
MAX_BROWN_VALUE = 0.65
MAX_PINK_SATURATION = 0.45
# The hue in degrees at which each color ends.
HUE_LIMITS = (
    (15, "red"),
    (45, "orange"),
    (70, "yellow"),
    (170, "green"),
    (255, "blue"),
    (305, "purple"),
    (345, "pink"),
    (360, "red"),
)


def describe_blank_image(image: ImageInput) -> str | None:
    """Return the caption of an image that is one color or a linear gradient, and None for any other."""
    pixels = image.decode()
    grid_shape = (GRID_SIZE, GRID_SIZE)
    cell_means = np.asarray(pixels.resize(grid_shape, Image.Resampling.BOX), float).reshape(-1, 3)
    coordinates = np.c_[np.ones(GRID_SIZE**2), np.indices(grid_shape).reshape(2, -1).T]
    gradient = coordinates @ np.linalg.lstsq(coordinates, cell_means)[0]
    if np.abs(cell_means - gradient).max() > MAX_CELL_DEVIATION:
        return None
    # A fine texture averages out within a cell, so single pixels are compared too.
    samples = np.asarray(pixels.resize(grid_shape, Image.Resampling.NEAREST), float).reshape(-1, 3)
    if (samples - gradient).std() > MAX_NOISE_DEVIATION:
        return None
    color_names = dict.fromkeys(map(_get_color_name, gradient[[0, GRID_SIZE - 1, -GRID_SIZE, -1]]))
    if len(color_names) > 1:
        return "A blank image with a color gradient."
    return f"A blank {next(iter(color_names))} image."


def _get_color_name(rgb: Array) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb.clip(0, 255).round() / 255)
    if value <= MAX_BLACK_VALUE:
        return "black"
    if saturation <= MAX_GRAY_SATURATION:
        return "white" if value >= MIN_WHITE_VALUE else "gray"
    name = next(name for limit, name in HUE_LIMITS if hue * 360 <= limit)
    if name == "orange" and value <= MAX_BROWN_VALUE:
        return "brown"
    return "pink" if name == "red" and saturation <= MAX_PINK_SATURATION else name
