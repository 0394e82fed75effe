"""The Tweets tab."""

from functools import partial

import gradio as gr

from harness.reports.rendering import render_template
from harness.ui import events, examples, forms
from harness.ui.model_pool import ModelPool
from harness.ui.tabs import tweet_table

TAB_NAME = "tweets"


def build_tab(models: ModelPool) -> events.BoundForm:
    """Add the forms for one post and for a table, and the API endpoint `/tweets`."""
    forms.add_intro(
        "Is the post derogatory?",
        "Its text and its image are scored apart and together, in English, Hindi or Bengali.",
    )
    with gr.Tab("One post"):
        form = _build_post_tab(models)
    with gr.Tab("A whole table"):
        tweet_table.build_tab(models)
    return form


def _build_post_tab(models: ModelPool) -> events.BoundForm:
    example_buttons = forms.create_example_buttons(examples.load_example_values(TAB_NAME))
    with gr.Row():
        with gr.Column(scale=2):
            fields = {
                "text": gr.Textbox(label="Text", lines=3, placeholder="What the author wrote"),
                "image": forms.create_image_input("Image (optional)"),
                "comments": gr.Textbox(
                    label="Comments (optional)", lines=2, placeholder="One comment on each line"
                ),
            }
            submit_button = gr.Button("Check post", variant="primary")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel("Type a post, or add an image with text in it.")
    events.add_api_endpoint("tweets", fields)
    render_prediction = partial(_render_prediction, models)
    return events.bind_form(submit_button, example_buttons, fields, output_panel, render_prediction)


def _render_prediction(models: ModelPool, values: events.FormValues) -> str:
    model = models.get_model("tweets")
    prediction = model.explain(values)
    return examples.render_hard_case(TAB_NAME, values, prediction["verdict"]) + render_template(
        "tweets", prediction=prediction, card=model.card, has_image=bool(values["image"])
    )
