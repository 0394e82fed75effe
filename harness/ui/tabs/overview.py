"""The first tab: every check of the built-in policy on one post, and the policy's decision."""

from collections.abc import Iterator, Mapping

import gradio as gr

from harness.errors import InputError
from harness.inputs import limits
from harness.moderation.moderator import CheckResult, Moderator
from harness.moderation.policy import load_policy
from harness.reports.rendering import render_template
from harness.ui import events, examples, forms
from harness.ui.field_errors import attribute_errors
from harness.ui.model_pool import ModelPool

TAB_NAME = "overview"
TEXT_LABEL = "The post's text"
# The tabs that templates/overview.html links to, each with its name for the post's text.
TEXT_FIELD_BY_TAB = {"tweets": "text", "hashtags": "caption", "logos": None}
EVENT_NAME_BY_TAB = {name: f"open_{name}" for name in TEXT_FIELD_BY_TAB}
# Gradio accepts a custom event only if its name is in this script, in quotes.
OPEN_TAB_JS = f"""const eventNames = {EVENT_NAME_BY_TAB};
element.addEventListener('click', async event => {{
    const tabName = event.target.closest('a[data-tab]')?.dataset.tab;
    if (!tabName) return;
    event.preventDefault();
    await modharness.openTab(tabName);
    if (tabName in eventNames) trigger(eventNames[tabName]);
}});"""


class OverviewTab:
    """Adds the form when it is created. `link_forms` connects it to the task tabs, once they exist."""

    def __init__(self, models: ModelPool) -> None:
        self._models = models
        self._policy = load_policy()
        forms.add_intro(
            "Should this post stay up?",
            "Give an image, some text in English, Hindi or Bengali, or both. Every check runs on it.",
        )
        example_buttons = forms.create_example_buttons(examples.load_example_values(TAB_NAME))
        with gr.Row():
            with gr.Column(scale=2):
                self._fields = {
                    "text": gr.Textbox(label=TEXT_LABEL, lines=3, placeholder="With any #hashtags"),
                    "image": forms.create_image_input("The post's image"),
                }
                submit_button = gr.Button("Run every check", variant="primary")
            with gr.Column(scale=3):
                self._output_panel = gr.HTML(
                    forms.render_message("Choose an example, or add a post of your own."),
                    js_on_load=OPEN_TAB_JS,
                    elem_classes=["mh-output", "mh-streaming"],
                    min_height=200,
                )
        events.bind_form(submit_button, example_buttons, self._fields, self._output_panel, self._iter_reports)

    def link_forms(self, forms_by_tab: Mapping[str, events.BoundForm]) -> None:
        """Make each link to a task tab copy the post into that tab's form, and submit it."""
        for tab_name, text_field_name in TEXT_FIELD_BY_TAB.items():
            form = forms_by_tab[tab_name]
            expressions = {text_field_name: "text", "image": "image"}
            values = ", ".join(expressions.get(name, "''") for name in form.fields)
            # The browser copies the values, because the server would trust the path of the image.
            copy_event = getattr(self._output_panel, EVENT_NAME_BY_TAB[tab_name])(
                None,
                list(self._fields.values()),
                list(form.fields.values()),
                js=f"(text, image) => [{values}]",
                api_visibility="private",
            )
            form.submit_on(copy_event.then)

    def _iter_reports(self, values: events.FormValues) -> Iterator[str]:
        """Yield the report before any model has run, and again after each."""
        text = (values["text"] or "").strip()
        if not (text or values["image"]):
            raise InputError("Give an image, some text or both.")
        with attribute_errors(TEXT_LABEL):
            limits.enforce_limit(len(text), limits.MAX_TEXT_CHARACTERS, "The text", "characters")
        moderator = self._models.create_moderator(self._policy)
        checks: dict[str, CheckResult] = {}
        yield _render_report(moderator, checks, values)
        for check in moderator.iter_checks(values):
            checks[check.model_alias] = check
            yield _render_report(moderator, checks, values)


def _render_report(moderator: Moderator, checks: Mapping[str, CheckResult], values: events.FormValues) -> str:
    is_complete = len(checks) == len(moderator.models)
    result = list(checks.values())[-1].result if is_complete else None
    report_html = render_template(
        "overview",
        result=result,
        checks=checks,
        rule_names={
            alias: [name for name, rule in moderator.rules.items() if rule.model_alias == alias]
            for alias in moderator.models
        },
        cards={alias: model.card for alias, model in moderator.models.items()},
        has_image=bool(values["image"]),
    )
    return (examples.render_hard_case(TAB_NAME, values, result["decision"]) if result else "") + report_html
