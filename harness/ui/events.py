"""Bind Gradio events to callbacks. An error is shown beside the form, and leaves the outputs unchanged."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from inspect import isgeneratorfunction
from typing import Any, NoReturn, TypedDict

import gradio as gr
from gradio.components import Component

from harness.errors import HarnessError, InputError
from harness.inputs import limits
from harness.inputs.images import ImageInput
from harness.inputs.token_count import enforce_token_limit
from harness.runtime.calibration_data import get_sample_path
from harness.server.serialization import describe_row_error, make_json_safe
from harness.types import JsonObject
from harness.ui.demo import get_current_demo, schedule_event
from harness.ui.field_errors import FieldError, attribute_errors
from harness.ui.forms import ExampleButton
from harness.ui.handlers import CANCELLED_MESSAGE, EventHandler
from harness.utils.preemption import JobCancelledError

type FormValues = dict[str, Any]
"""A form's values by field name, which are a model's input. `image` is an `ImageInput` or None."""

type Trigger = Callable[..., Any]
"""An event listener of Gradio, such as `button.click` or `event.then`."""


class ConcurrencyGroup(TypedDict):
    """The options of a Gradio event listener that limit how many of its events have a thread."""

    concurrency_id: str
    concurrency_limit: int


# An event waits in Gradio's queue for one of its 40 threads, and then in the scheduler.
SHORT_JOBS = ConcurrencyGroup(concurrency_id="short", concurrency_limit=24)
LONG_JOBS = ConcurrencyGroup(concurrency_id="long", concurrency_limit=4)


@dataclass(frozen=True)
class BoundForm:
    """A form's components by field name, and a function that submits the form at a `Trigger`."""

    fields: Mapping[str, Component]
    submit_on: Callable[[Trigger], object]


def bind_form(
    submit_button: gr.Button,
    examples: Sequence[ExampleButton],
    fields: Mapping[str, Component],
    output_panel: gr.HTML,
    render_output: Callable[[FormValues], str | Iterator[str]],
    extra_fields: Mapping[str, Component] | None = None,
) -> BoundForm:
    """Show the result of `render_output` when the form is submitted or an example is chosen.

    Args:
        submit_button: Submits the form.
        examples: Each fills `fields` and submits the form.
        fields: The form's components by field name, including `image`.
        output_panel: Shows the result.
        render_output: Returns HTML for the values of `fields` and `extra_fields`. If it is a generator
            function, the panel shows each item in turn.
        extra_fields: Components that the examples do not change, such as session state.
    """
    all_fields = {**fields, **(extra_fields or {})}

    def submit_form(*values: Any) -> object:
        with _attribute_errors_by_name(fields):
            return render_output(_parse_form(all_fields, values))

    submit_on = partial(
        bind_event,
        anchor=submit_button,
        callback=submit_form,
        inputs=list(all_fields.values()),
        outputs=[output_panel],
        is_streaming=isgeneratorfunction(render_output),
    )
    _scroll_to_output_on(submit_button.click, *(example.button.click for example in examples))
    submit_on(submit_button.click)
    for example in examples:
        values = _get_example_values(example, fields)
        # Gradio expects a bare value, not a list, from a handler that has one output.
        get_values = partial(deepcopy, values if len(values) > 1 else values[0])
        fill_event = example.button.click(
            get_values, None, list(fields.values()), show_progress="hidden", api_visibility="private"
        )
        submit_on(fill_event.then)
    return BoundForm(fields, submit_on)


def bind_action(
    button: gr.Button,
    callback: Callable[..., object],
    inputs: Sequence[Component],
    outputs: Sequence[Component],
) -> None:
    """Run `callback` on a click, without scrolling to an output panel."""
    bind_event(button.click, button, callback, inputs, outputs)


def bind_job(
    start_button: gr.Button,
    callback: Callable[..., object],
    inputs: Sequence[Component],
    outputs: Sequence[Component],
    *,
    stop_button: gr.Button | None = None,
    concurrency_group: ConcurrencyGroup = LONG_JOBS,
    js: str | None = None,
) -> None:
    """Run `callback` on a click, and scroll to the output panel. The arguments are those of `bind_event`."""
    _scroll_to_output_on(start_button.click)
    bind_event(
        start_button.click,
        start_button,
        callback,
        inputs,
        outputs,
        stop_button=stop_button,
        concurrency_group=concurrency_group,
        js=js,
    )


def bind_event(
    trigger: Trigger,
    anchor: Component,
    callback: Callable[..., object],
    inputs: Sequence[Component],
    outputs: Sequence[Component],
    *,
    stop_button: gr.Button | None = None,
    concurrency_group: ConcurrencyGroup = SHORT_JOBS,
    is_streaming: bool = False,
    **listener_options: Any,
) -> Any:
    """Run `callback` as a scheduler job at `trigger`, and return Gradio's event.

    Args:
        trigger: Starts the job.
        anchor: An error is shown below this component, unless it is a `FieldError` for one of `inputs`.
        callback: Takes the values of `inputs`, and returns those of `outputs`.
        inputs: The components to read.
        outputs: The components to update. The first HTML component shows progress.
        stop_button: Cancels the job of the same browser session.
        concurrency_group: The limit on concurrent jobs that this one counts against.
        is_streaming: Whether `callback` returns an iterator over the values of `outputs`.
        listener_options: Passed to `trigger`.
    """
    handler = EventHandler(callback, inputs, outputs)
    error_payload = gr.JSON(visible=False)
    panels = [output for output in outputs if isinstance(output, gr.HTML)]
    for component in (anchor, *inputs):  # static/forms.js finds them by id.
        component.elem_id = component.elem_id or f"mh-component-{component._id}"
    # The browser runs a trigger's listeners in order, and waits for each.
    clear_errors_js = f"() => modharness.showFormError('{anchor.elem_id}', null)"
    trigger(None, js=clear_errors_js, api_visibility="private")
    event = trigger(
        handler.stream_event if is_streaming else handler.handle_event,
        list(inputs),
        [*outputs, error_payload],
        show_progress_on=panels[:1] or None,
        api_visibility="private",
        **concurrency_group,
        **listener_options,
    )
    show_error_js = f"error => modharness.showFormError('{anchor.elem_id}', error)"
    event.then(None, error_payload, js=show_error_js, api_visibility="private")
    if stop_button:
        stop_button.click(handler.stop_job, api_visibility="private")
    return event


def add_api_endpoint(task_name: str, fields: Mapping[str, Component]) -> None:
    """Expose the task's default model as the Gradio endpoint `/TASK_NAME`, with `fields` as parameters."""

    def predict(*values: Any) -> JsonObject:
        try:
            with schedule_event():
                model = get_current_demo().models.get_model(task_name)
                [prediction] = model.predict(_parse_form(fields, values))
                return dict(make_json_safe(prediction))
        except InputError as error:
            return {"id": 1, "error": str(error)}
        except HarnessError as error:
            _raise_client_error(error)
        except JobCancelledError:
            _raise_client_error(HarnessError(CANCELLED_MESSAGE))
        except Exception as error:
            return {"id": 1, "error": describe_row_error(error)}

    hidden_button = gr.Button(visible=False)
    hidden_button.click(
        predict, list(fields.values()), gr.JSON(visible=False), api_name=task_name, **SHORT_JOBS
    )


def _scroll_to_output_on(*triggers: Any) -> None:
    gr.on(list(triggers), None, js="() => modharness.scrollToOutput()", api_visibility="private")


def _parse_form(fields: Mapping[str, Component], values: Sequence[Any]) -> FormValues:
    """Return `values` by field name, with the image's path validated and its pixels decoded."""
    enforce_token_limit(values, limits.MAX_REQUEST_TOKENS, "The request")
    form_values = dict(zip(fields, values, strict=True))
    if form_values["image"]:
        with attribute_errors(str(fields["image"].label)):
            image_path = get_current_demo().upload_store.resolve_upload(form_values["image"])
            form_values["image"] = ImageInput(image_path).preload()
    return form_values


@contextmanager
def _attribute_errors_by_name(fields: Mapping[str, Component]) -> Iterator[None]:
    """Attribute an `InputError` to the field that its message names in backticks, as the parsers do."""
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        for name, component in fields.items():
            if f"`{name}`" in str(error):
                raise FieldError(str(component.label), str(error)) from error
        raise


def _get_example_values(example: ExampleButton, fields: Mapping[str, Component]) -> list[str | None]:
    values = dict(example.values)
    if "image" in values:
        values["image"] = str(get_sample_path(values["image"]))
    return [values.get(name) for name in fields]


def _raise_client_error(error: HarnessError) -> NoReturn:
    # Gradio's clients may render the message as HTML.
    raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from error
