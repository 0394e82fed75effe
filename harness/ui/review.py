"""The review panel that feeds and tables of tweets share. The visitor's labels are kept in the browser."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

import gradio as gr
from gradio.components import Component

from harness.errors import InputError
from harness.reports.csv_export import write_csv
from harness.reports.rendering import encode_data_url
from harness.reports.review import Labels
from harness.ui import events, forms

# demo.css hides a column of this class until it contains a review.
SECTION_CLASS = "mh-review-section"


class Download(TypedDict):
    """The argument of `saveFile` in static/review.js."""

    name: str
    url: str


class ReviewPanel:
    """Adds the panel for `render_review`, and binds the buttons that read its labels.

    Attributes:
        state: The session's scored posts, or None. A callback gets it as its first argument.
        panel: Shows the review.
    """

    def __init__(self, element_id: str) -> None:
        self.state = forms.create_session_state(None)
        self.panel = gr.HTML(
            elem_id=element_id, js_on_load=f"watch('value', () => modharness.refreshReview('{element_id}'));"
        )
        self._labels_input = gr.JSON(visible=False)
        self._read_labels_js = (
            f"(state, _, ...values) => [state, modharness.getLabels('{element_id}'), ...values]"
        )

    def bind_button(
        self,
        button: gr.Button,
        callback: Callable[..., object],
        outputs: Sequence[Component],
        inputs: Sequence[Component] = (),
    ) -> Any:
        """On a click, call `callback` with the state, the labels and `inputs`. Return Gradio's event."""

        def call_with_labels(state: object, payload: object, *values: object) -> object:
            if state is None:
                raise InputError("These posts have expired. Submit them again, and your marks will return.")
            return callback(state, _parse_labels(payload), *values)

        all_inputs = [self.state, self._labels_input, *inputs]
        return events.bind_event(
            button.click,
            button,
            call_with_labels,
            all_inputs,
            outputs,
            concurrency_group=events.LONG_JOBS,
            js=self._read_labels_js,
        )

    def add_download_button(self, file_name: str, create_content: Callable[[Any, Labels], bytes]) -> None:
        """Add a button that saves what `create_content` returns for the state and the current labels."""

        def create_download(state: object, labels: Labels) -> Download:
            return {"name": file_name, "url": encode_data_url(create_content(state, labels))}

        download = gr.JSON(visible=False)
        event = self.bind_button(gr.Button(f"Download {file_name}"), create_download, [download])
        # The script returns null, so that a later error does not save this file again.
        save_js = "file => { modharness.saveFile(file); return null; }"
        event.then(None, download, download, js=save_js, api_visibility="private")


def serialize_table(rows: Iterable[Mapping[str, Any]]) -> bytes:
    """Return `rows` as CSV, with the byte order mark that Excel needs to detect UTF-8."""
    buffer = io.StringIO()
    write_csv(rows, buffer)
    return buffer.getvalue().encode("utf-8-sig", errors="replace")


def _parse_labels(payload: object) -> Labels:
    if not isinstance(payload, dict):
        return {}
    return {key: label for key, label in payload.items() if isinstance(label, bool)}
