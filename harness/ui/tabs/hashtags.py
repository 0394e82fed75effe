"""The Hashtags tab."""

from dataclasses import dataclass
from functools import partial

import gradio as gr
import numpy as np
from PIL import Image

from harness.inputs.images import ImageInput
from harness.reports.rendering import encode_image_url, render_template
from harness.tasks.hashtags.schema import HashtagResult
from harness.tasks.hashtags.verdicts import MATCH_THRESHOLD, MISMATCH_THRESHOLD
from harness.ui import events, examples, forms
from harness.ui.field_errors import FieldError
from harness.ui.model_pool import ModelPool
from harness.ui.tabs import feed

THUMBNAIL_SIZE = 280
MIN_ASPECT_RATIO = 0.6
MAX_ASPECT_RATIO = 2.0
# The mask fades from `MAX_MASK_ALPHA` to transparent between these percentiles of the similarities.
MASK_PERCENTILES = (50, 97)
MAX_MASK_ALPHA = 190
MASK_EPSILON = 1e-6
TAB_NAME = "hashtags"
CAPTION_LABEL = "Caption"


@dataclass(frozen=True)
class _Thumbnail:
    url: str
    image_size: tuple[int, int]
    aspect_ratio: float


def build_tab(models: ModelPool, gallery_state: gr.State) -> events.BoundForm:
    """Add the forms for one post and for a feed, and the API endpoint `/hashtags`."""
    forms.add_intro(
        "Do the hashtags fit the post?",
        "Each tag is checked against the image, the caption's words and the other tags.",
    )
    with gr.Tab("One post"):
        form = _build_post_tab(models, gallery_state)
    with gr.Tab("A whole feed"):
        feed.build_tab(models, gallery_state)
    return form


def _build_post_tab(models: ModelPool, gallery_state: gr.State) -> events.BoundForm:
    example_buttons = forms.create_example_buttons(examples.load_example_values(TAB_NAME))
    with gr.Row():
        with gr.Column(scale=2):
            fields = {
                "image": forms.create_image_input("Image"),
                "caption": gr.Textbox(
                    label=CAPTION_LABEL, lines=3, placeholder="Golden hour at the pier #sunset #nike"
                ),
            }
            submit_button = gr.Button("Check hashtags", variant="primary")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel("Add an image, a caption with hashtags, or both.")
    render_prediction = partial(_render_prediction, models)
    events.add_api_endpoint("hashtags", fields)
    return events.bind_form(
        submit_button, example_buttons, fields, output_panel, render_prediction, {"gallery": gallery_state}
    )


def _render_prediction(models: ModelPool, values: events.FormValues) -> str:
    model = models.get_gallery_model("hashtags", values["gallery"])
    results: list[HashtagResult] = model.explain(values)["hashtags"]
    if not results:
        raise FieldError(
            CAPTION_LABEL, "There is no hashtag to judge. Add one to the caption, such as #sunset."
        )
    return examples.render_hard_case(TAB_NAME, values, results[0]["verdict"]) + render_template(
        "hashtags",
        model_name=model.card.name,
        results=results,
        unsure_range=(MISMATCH_THRESHOLD, MATCH_THRESHOLD),
        mask_urls=[_encode_mask(result["regions"]) if "regions" in result else None for result in results],
        thumbnail=_create_thumbnail(values["image"]) if values["image"] else None,
    )


def _create_thumbnail(image: ImageInput) -> _Thumbnail:
    pixels = image.decode()
    aspect_ratio = min(MAX_ASPECT_RATIO, max(MIN_ASPECT_RATIO, pixels.width / pixels.height))
    return _Thumbnail(encode_image_url(pixels, THUMBNAIL_SIZE), image.size, aspect_ratio)


def _encode_mask(regions: list[list[float]]) -> str:
    """Return the data URL of a saliency mask, which is transparent where the similarity is highest.

    Args:
        regions: Image-tag similarities of shape (row_count, column_count). The mask has one pixel for
            each, and the browser interpolates it.
    """
    similarities = np.array(regions)
    low, high = np.percentile(similarities, MASK_PERCENTILES)
    saliency = ((similarities - low) / (high - low + MASK_EPSILON)).clip(0, 1)
    alpha = Image.fromarray((MAX_MASK_ALPHA * (1 - saliency)).astype(np.uint8))
    mask = Image.new("LA", alpha.size)
    mask.putalpha(alpha)
    return encode_image_url(mask, THUMBNAIL_SIZE, "png")
