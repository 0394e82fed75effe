"""The form components that the tabs share."""

import html
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import gradio as gr

from harness.reports.rendering import render_template

SESSION_TTL_SECONDS = 3000


class ExampleButton(NamedTuple):
    """A button that fills a form with `values`, by field name. An `image` value names a sample image."""

    button: gr.Button
    values: Mapping[str, str]


def add_intro(title: str, description: str) -> None:
    """Add a tab's heading."""
    gr.HTML(render_template("intro", title=title, description=description))


def create_session_state(initial_value: object) -> gr.State:
    """Return state that is private to one browser session, and expires."""
    return gr.State(initial_value, time_to_live=SESSION_TTL_SECONDS)


def create_file_input(
    label: str, help_text: str, file_count: Literal["single", "multiple"] = "multiple"
) -> gr.File:
    """Return an upload component whose value is a list of unvalidated paths, for `resolve_uploads`."""
    file_input = gr.File(
        label=label, file_count=file_count, height=170, elem_classes=["mh-upload", "mh-file-upload"]
    )

    def get_paths(payload: Any) -> list[str]:
        if not payload:
            return []
        return [payload.path] if file_count == "single" else [file.path for file in payload]

    # Gradio's preprocessing would access each file before `resolve_uploads` has validated its path.
    file_input.preprocess = get_paths  # type: ignore[method-assign]
    gr.HTML(f'<p class="mh mh-muted">{html.escape(help_text)}</p>')
    return file_input


def create_image_input(label: str) -> gr.Image:
    """Return an image upload component whose value is the unvalidated path of the original file."""
    image_input = gr.Image(
        label=label,
        type="filepath",
        sources=["upload", "clipboard"],
        height=260,
        buttons=[],
        elem_classes="mh-upload",
    )
    # Gradio's preprocessing decodes the image: it fails without a message, and makes transparency black.
    image_input.preprocess = _get_image_path  # type: ignore[method-assign]
    return image_input


def create_slider(
    label: str, minimum: float, maximum: float, value: float, step: float = 1, info: str | None = None
) -> gr.Slider:
    """Return a slider whose value the event's handler validates."""
    slider = gr.Slider(minimum, maximum, value, step=step, label=label, info=info, buttons=[])
    # For a value out of range, Gradio's preprocessing covers the outputs with an error badge.
    slider.preprocess = lambda payload: payload  # type: ignore[method-assign]
    return slider


def create_job_buttons(start_label: str) -> tuple[gr.Button, gr.Button]:
    """Return a start button and a stop button, in one row."""
    with gr.Row():
        start_button = gr.Button(start_label, variant="primary", scale=3, min_width=140)
        stop_button = gr.Button("Stop", scale=1, min_width=70)
    return start_button, stop_button


def create_example_buttons(examples: Mapping[str, Mapping[str, str]]) -> list[ExampleButton]:
    """Return a row of buttons. `examples` maps each button's label to its form values."""
    with gr.Row(elem_classes="mh-examples"):
        gr.HTML('<span class="mh-muted">Try</span>', elem_classes="mh-examples-label")
        return [
            ExampleButton(gr.Button(label, size="sm", scale=0, min_width=0), values)
            for label, values in examples.items()
        ]


def create_output_panel(placeholder: str) -> gr.HTML:
    """Return the panel for a form's result, which shows `placeholder` until there is one."""
    return gr.HTML(render_message(placeholder), elem_classes="mh-output", min_height=200)


def render_message(text: str) -> str:
    """Return `text` as the HTML of an output panel."""
    return render_template("message", text=text)


def _get_image_path(payload: Any) -> str | None:
    if payload is None:
        return None
    if not payload.path:
        raise gr.Error("Upload the image as a file.", print_exception=False)
    return str(payload.path)
