"""The Profiles tab."""

from collections.abc import Sequence
from functools import partial

import gradio as gr
from gradio.components import Component

from harness.catalog.cards import needs_weights
from harness.catalog.models import Model
from harness.reports.rendering import render_template
from harness.ui import events, examples, forms
from harness.ui.model_pool import ModelPool

TAB_NAME = "profiles"
BRAND_THRESHOLD = 0.5


def build_tab(models: ModelPool) -> None:
    """Add the form and the API endpoint `/profiles`."""
    forms.add_intro(
        "What kind of account is this?",
        "Captions for its image, and how far it looks like a brand or a fake.",
    )
    example_buttons = forms.create_example_buttons(examples.load_example_values(TAB_NAME))
    with gr.Row():
        with gr.Column(scale=2):
            fields = _create_fields()
            submit_button = gr.Button("Check profile", variant="primary")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel("Add a profile image, a bio or the account's counts.")
    render_prediction = partial(_render_prediction, models, _find_scam_models(models))
    events.bind_form(submit_button, example_buttons, fields, output_panel, render_prediction)
    events.add_api_endpoint("profiles", fields)


def _create_fields() -> dict[str, Component]:
    fields: dict[str, Component] = {
        "image": forms.create_image_input("Profile image"),
        "bio": gr.Textbox(label="Bio (optional)", lines=2),
    }
    with gr.Row():
        for name in ("followers", "following", "posts"):
            fields[name] = gr.Textbox(label=name.title(), min_width=80, max_lines=1)
    with gr.Accordion("More about the account", open=False), gr.Row():
        fields["name"] = gr.Textbox(label="Display name", min_width=120, max_lines=1)
        fields["username"] = gr.Textbox(label="Username", min_width=120, max_lines=1)
        fields["private"] = gr.Radio(["yes", "no"], label="Private account")
    return fields


def _find_scam_models(models: ModelPool) -> list[Model]:
    """Return the models that the user has trained on `scam` labels."""
    scam_models = []
    for name, card in models.catalog.models.items():
        if "scam" in card.spec.outputs and not needs_weights(card):
            model = models.get_model(name)
            if model.training_record and model.training_record.get("output") == "scam":
                scam_models.append(model)
    return scam_models


def _render_prediction(models: ModelPool, scam_models: Sequence[Model], values: events.FormValues) -> str:
    profile_model = models.get_model("profiles")
    prediction = profile_model.explain(values)
    scam_predictions = [(model.card, model.explain(values)) for model in scam_models]
    account_type = "brand" if (prediction["brand"] or 0) >= BRAND_THRESHOLD else "person"
    return examples.render_hard_case(TAB_NAME, values, account_type) + render_template(
        "profiles",
        prediction=prediction,
        parts=profile_model.card.spec.parts,
        scam_predictions=scam_predictions,
    )
