"""Attribute an error to the form field that caused it, so that the page shows its message there."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

import gradio as gr
from gradio.components import Component

from harness.errors import InputError


class FieldError(InputError):
    """An invalid value in the field whose label is `label`.

    Attributes:
        clears_field: Whether the field is emptied. It must then also be an output of the event.
    """

    def __init__(self, label: str, message: str, *, clears_field: bool = False) -> None:
        super().__init__(message)
        self.label = label
        self.clears_field = clears_field


class ErrorPayload(TypedDict):
    """The argument of `showFormError` in static/forms.js. `field_id` is the id of a DOM element."""

    message: str
    field_id: str | None


@contextmanager
def attribute_errors(label: str, *, clears_field: bool = False) -> Iterator[None]:
    """Convert an `InputError` to a `FieldError` for the field whose label is `label`."""
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        raise FieldError(label, str(error), clears_field=clears_field) from error


def find_field(error: Exception, inputs: Sequence[Component]) -> Component | None:
    """Return the one of `inputs` that `error` is attributed to, if any."""
    if not isinstance(error, FieldError):
        return None
    return next((component for component in inputs if component.label == error.label), None)


def validate_sliders(inputs: Sequence[Component], values: Sequence[Any]) -> None:
    """Raise `FieldError` if the number box of a slider among `inputs` is empty or out of range."""
    for component, value in zip(inputs, values, strict=True):
        if isinstance(component, gr.Slider) and not (
            isinstance(value, int | float) and component.minimum <= value <= component.maximum
        ):
            message = f"Enter a number from {component.minimum:g} to {component.maximum:g}."
            raise FieldError(str(component.label), message)
