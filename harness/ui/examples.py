"""The tabs' example inputs, and the note on an example that is hard for its model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from harness.reports.rendering import render_template

DATA_DIRECTORY = Path(__file__).with_name("data")


@dataclass(frozen=True)
class FormExample:
    """An entry of data/examples.yaml.

    Attributes:
        values: The form's values by field name. `image` names a sample image.
        expected: Only for a hard case: the answers that count as right.
        note: Only for a hard case: why those answers are right.
    """

    values: Mapping[str, str]
    expected: list[str] | None = None
    note: str = ""


@cache
def load_data(file_name: str) -> Any:
    """Return the content of a YAML file in `DATA_DIRECTORY`."""
    return yaml.safe_load((DATA_DIRECTORY / file_name).read_text("utf-8"))


def load_examples(tab_name: str) -> dict[str, FormExample]:
    """Return the tab's examples by button label."""
    return {label: FormExample(**entry) for label, entry in load_data("examples.yaml")[tab_name].items()}


def load_example_values(tab_name: str) -> dict[str, Mapping[str, str]]:
    """Return the argument of `forms.create_example_buttons` for the tab."""
    return {label: example.values for label, example in load_examples(tab_name).items()}


def render_hard_case(tab_name: str, form_values: Mapping[str, Any], answer: str) -> str:
    """Return a note on whether `answer` is right if `form_values` are those of a hard case, or else ""."""
    values = {name: value for name, value in form_values.items() if value and isinstance(value, str)}
    if form_values.get("image"):
        values["image"] = form_values["image"].name
    for example in load_examples(tab_name).values():
        if example.expected and example.values == values:
            return render_template("hard_case", note=example.note, is_right=answer in example.expected)
    return ""
