"""Render Jinja templates with autoescaping, and embed images and files as data URLs."""

import base64
import io
import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from harness.reports.waterfall import build_waterfall

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
STYLESHEET_PATH = TEMPLATE_DIRECTORY / "style.css"
JPEG_QUALITY = 82


def format_probability(probability: float) -> str:
    """Format `probability` as a percentage that never rounds to 0% or 100%, or up to a threshold."""
    if probability < 0.01:
        return "<1%"
    if probability > 0.99:
        return ">99%"
    percentage = round(100 * probability, 6)
    # The built-in thresholds are multiples of 10%, and "50%" would read as reaching one.
    if round(percentage) % 10 == 0 and percentage < round(percentage):
        return f"{math.floor(10 * percentage) / 10}%"
    return f"{percentage:.0f}%"


_environment = Environment(
    loader=FileSystemLoader(TEMPLATE_DIRECTORY),
    autoescape=True,
    extensions=["jinja2.ext.do"],
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters["percent"] = format_probability
_environment.filters["thousands"] = "{:,}".format
_environment.filters["zip"] = zip
_environment.globals["build_waterfall"] = build_waterfall


def render_template(template_name: str, /, **variables: object) -> str:
    """Render `templates/TEMPLATE_NAME.html` as an HTML fragment."""
    return _environment.get_template(f"{template_name}.html").render(**variables)


def render_page(title: str, body_html: str) -> str:
    """Return a self-contained HTML document.

    Args:
        title: The document's title and heading.
        body_html: A fragment from `render_template`. It is not escaped again.
    """
    stylesheet = STYLESHEET_PATH.read_text("utf-8")
    return render_template("page", title=title, body_html=body_html, stylesheet=stylesheet)


def encode_image_url(image: Image.Image, max_size: int, image_format: str = "jpeg") -> str:
    """Return `image` as a data URL, without metadata and at most `max_size` pixels in each dimension."""
    thumbnail = image.copy()
    thumbnail.thumbnail((max_size, max_size))
    thumbnail.info.clear()
    buffer = io.BytesIO()
    thumbnail.save(buffer, image_format, quality=JPEG_QUALITY)
    return encode_data_url(buffer.getvalue(), f"image/{image_format}")


def encode_data_url(content: bytes, media_type: str = "application/octet-stream") -> str:
    """Return `content` as a data URL, so that a page can offer a download that the server does not store."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
