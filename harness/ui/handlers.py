"""Run an event's callback as a scheduler job, and convert its errors to a message for the form."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import gradio as gr
from gradio.components import Component

from harness.errors import HarnessError
from harness.runtime.session import is_any_model_provisional
from harness.server.serialization import describe_row_error, make_json_safe
from harness.ui.demo import schedule_event
from harness.ui.field_errors import ErrorPayload, FieldError, find_field, validate_sliders
from harness.ui.progress import forward_log_messages
from harness.utils.preemption import JobCancelledError

PROVISIONAL_MESSAGE = (
    "Some models are still being optimised for this machine. "
    "Scores may change slightly afterwards, and so may a verdict near its threshold."
)
CANCELLED_MESSAGE = "Stopped."


class EventHandler:
    """Calls `callback` with the values of `inputs`.

    A response has the values of `outputs`, and then an `ErrorPayload` or None. After an error, the
    outputs are unchanged.
    """

    def __init__(
        self, callback: Callable[..., Any], inputs: Sequence[Component], outputs: Sequence[Component]
    ) -> None:
        self._callback = callback
        self._inputs = inputs
        self._outputs = outputs
        self._stop_events: dict[str | None, threading.Event] = {}  # By session hash.

    def handle_event(
        self, request: gr.Request, progress: gr.Progress = gr.Progress(track_tqdm=True), *values: Any
    ) -> list[object]:
        """Return the response to one event."""
        try:
            with self._run_job(request, progress):
                result = self._call_callback(values)
            _report_provisional_models()
            return self._create_response(result)
        except (Exception, JobCancelledError) as error:
            return self._create_error_response(error)

    def stream_event(
        self, request: gr.Request, progress: gr.Progress = gr.Progress(track_tqdm=True), *values: Any
    ) -> Iterator[list[object]]:
        """Yield a response for each item of the iterator that `callback` returns.

        Gradio may resume a generator in another thread, so each item is computed in its own job.
        """
        run_job = partial(self._run_job, request, progress)
        try:
            with run_job():
                results = self._call_callback(values)
            while True:
                with run_job():
                    result = next(results, None)
                if result is None:
                    break
                yield self._create_response(result)
            _report_provisional_models()
        except (Exception, JobCancelledError) as error:
            yield self._create_error_response(error)

    def stop_job(self, request: gr.Request) -> None:
        """Cancel the running job of the same browser session."""
        if stop_event := self._stop_events.get(request.session_hash):
            stop_event.set()

    @contextmanager
    def _run_job(self, request: gr.Request, progress: gr.Progress) -> Iterator[None]:
        stop_event = self._stop_events.setdefault(request.session_hash, threading.Event())
        try:
            with forward_log_messages(partial(progress, 0)), schedule_event(stop_event.is_set):
                yield
        finally:
            self._stop_events.pop(request.session_hash, None)

    def _call_callback(self, values: Sequence[Any]) -> Any:
        validate_sliders(self._inputs, values)
        # A lone surrogate that reached the output would make the response unencodable.
        return self._callback(
            *[make_json_safe(value) if isinstance(value, str) else value for value in values]
        )

    def _create_response(self, result: Any) -> list[object]:
        return [result, None] if len(self._outputs) == 1 else [*result, None]

    def _create_error_response(self, error: Exception | JobCancelledError) -> list[object]:
        if isinstance(error, JobCancelledError):
            error = HarnessError(CANCELLED_MESSAGE)
        field = find_field(error, self._inputs)
        cleared_field = field if isinstance(error, FieldError) and error.clears_field else None
        payload = ErrorPayload(
            message=make_json_safe(
                str(error) if isinstance(error, HarnessError) else describe_row_error(error)
            ),
            field_id=field.elem_id if field else None,
        )
        return [*(None if output is cleared_field else gr.skip() for output in self._outputs), payload]


def _report_provisional_models() -> None:
    if is_any_model_provisional():
        gr.Info(PROVISIONAL_MESSAGE)
