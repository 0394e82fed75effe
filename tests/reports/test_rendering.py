import base64
import io

import pytest
from PIL import Image

from harness.reports.rendering import encode_image_url, format_probability, render_page, render_template


@pytest.mark.parametrize(("probability", "expected"), [(0.004, "<1%"), (0.5, "50%"), (0.996, ">99%")])
def test_format_probability_never_rounds_to_certainty(probability, expected):
    assert format_probability(probability) == expected


@pytest.mark.parametrize(
    ("probability", "expected"), [(0.4996, "49.9%"), (0.896, "89.6%"), (0.486, "49%"), (0.7, "70%")]
)
def test_format_probability_never_rounds_up_to_threshold(probability, expected):
    assert format_probability(probability) == expected


def test_page_escapes_values_once():
    page_html = render_page("<i>title", render_template("message", text="<b>text"))
    assert "<title>&lt;i&gt;title" in page_html
    assert ">&lt;b&gt;text</div>" in page_html


def test_image_url_is_downscaled_without_metadata():
    image = Image.new("RGB", (400, 200))
    image.info["comment"] = b"private"
    content = base64.b64decode(encode_image_url(image, 100).removeprefix("data:image/jpeg;base64,"))
    assert Image.open(io.BytesIO(content)).size == (100, 50)
    assert b"private" not in content
