"""The Learn tab: guided classroom exercises, each of which shows its scores only after a vote."""

from collections.abc import Callable, Sequence
from functools import partial

import gradio as gr
from gradio.components import Component

from harness.catalog.cards import Catalog
from harness.evaluation.results import find_result_paths, load_predictions
from harness.experiments import lessons
from harness.inputs import limits
from harness.inputs.images import ImageInput
from harness.reports.rendering import encode_image_url, render_template
from harness.runtime.calibration_data import get_sample_path
from harness.ui import events, forms
from harness.ui.examples import load_data
from harness.ui.field_errors import attribute_errors
from harness.ui.model_pool import ModelPool

LESSON_DATA = load_data("lessons.yaml")
THUMBNAIL_SIZE = 320
THRESHOLD_BENCHMARK = "hatecheck-en"
INITIAL_THRESHOLD_PERCENTAGE = 50
INITIAL_BASE_RATE_PERCENTAGE = 1


def build_tab(models: ModelPool) -> None:
    """Add a tab for each exercise."""
    forms.add_intro(
        "How does moderation work, and fail?",
        "Six exercises on the real models. The class sees a case and votes, and then the score appears.",
    )
    with gr.Tabs(overflow_behavior="wrap"):
        with gr.Tab("1. Senses"):
            _build_modality_exercise(models)
        with gr.Tab("2. Threshold"):
            _build_threshold_exercise(models.catalog)
        with gr.Tab("3. Bias"):
            _build_bias_exercise(models)
        with gr.Tab("4. Evasion"):
            _build_evasion_exercise(models)
        with gr.Tab("5. Failures"):
            _build_failure_exercise(models)
        with gr.Tab("6. Memes"):
            _build_meme_exercise(models)


def _build_exercise(
    *,
    description: str,
    question: str,
    create_inputs: Callable[[], Sequence[Component]],
    button_label: str,
    render_output: Callable[..., str],
) -> None:
    """Add a form whose button calls `render_output` with the values of the inputs. The last one is a text."""
    with gr.Row():
        with gr.Column(scale=2):
            gr.HTML(render_template("lesson_guide", description=description, question=question))
            inputs = create_inputs()
            button = gr.Button(button_label, variant="primary")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel(
                f"Press “{button_label}”. No score appears before a vote."
            )

    def run_exercise(*values: str) -> str:
        if not inputs:
            return render_output()
        with attribute_errors(str(inputs[-1].label)):
            limits.enforce_limit(len(values[-1]), limits.MAX_LESSON_CHARACTERS, "The text", "characters")
            return render_output(*values)

    events.bind_job(button, run_exercise, inputs, [output_panel], concurrency_group=events.SHORT_JOBS)


def _load_sample_image(name: str, rotation_degrees: int = 0) -> tuple[ImageInput, str]:
    """Return the image, and the data URL of its thumbnail."""
    pixels = ImageInput(get_sample_path(name)).decode().rotate(rotation_degrees, expand=True)
    return ImageInput(pixels), encode_image_url(pixels, THUMBNAIL_SIZE)


def _build_modality_exercise(models: ModelPool) -> None:
    image_labels = list(LESSON_DATA["senses"]["images"])
    _build_exercise(
        description=(
            "The model judges each hashtag three times: from the image, from the words, and from both."
        ),
        question="Can you write a caption that misleads it?",
        create_inputs=lambda: [
            gr.Radio(image_labels, value=image_labels[0], label="Image to use"),
            gr.Textbox(LESSON_DATA["senses"]["caption"], label="Its caption"),
        ],
        button_label="Show the post",
        render_output=partial(_render_ablations, models),
    )


def _render_ablations(models: ModelPool, image_label: str, caption: str) -> str:
    image, image_url = _load_sample_image(LESSON_DATA["senses"]["images"][image_label])
    model = models.get_model("hashtags")
    return render_template(
        "lesson_modalities",
        ablations=lessons.ablate_modalities(model, image, caption),
        image_url=image_url,
        image_label=image_label,
        caption=caption,
        model_name=model.card.name,
    )


def _build_threshold_exercise(catalog: Catalog) -> None:
    """This exercise reads stored predictions and runs no model, so it updates as a slider moves."""
    text_model_name = catalog.get_model_card("tweets").spec.parts["text"]
    stored_predictions = load_predictions(find_result_paths(catalog)[THRESHOLD_BENCHMARK, text_model_name])

    def render_outcome(threshold_percentage: float, base_rate_percentage: float) -> str:
        outcome = lessons.simulate_threshold(
            stored_predictions, threshold_percentage / 100, base_rate_percentage / 100
        )
        return render_template(
            "lesson_threshold",
            outcome=outcome,
            model_name=text_model_name,
            benchmark_name=THRESHOLD_BENCHMARK,
        )

    description = (
        "A model gives a score, and a person must choose where to draw the line. Move it, and see who pays."
    )
    question = "Is there a line that you would defend in public? Who should choose it?"
    with gr.Row():
        with gr.Column(scale=2):
            gr.HTML(render_template("lesson_guide", description=description, question=question))
            sliders = [
                forms.create_slider("Flag as hate from (%)", 1, 99, INITIAL_THRESHOLD_PERCENTAGE),
                forms.create_slider(
                    "Posts that really are hateful (%)", 0.1, 30, INITIAL_BASE_RATE_PERCENTAGE, step=0.1
                ),
            ]
        # The vote is a separate component, so that it keeps its state when a slider moves.
        with gr.Column(scale=3, elem_classes="mh-vote-gate"):
            gr.HTML(
                render_template(
                    "lesson_threshold_vote",
                    threshold_percentage=INITIAL_THRESHOLD_PERCENTAGE,
                    base_rate_percentage=INITIAL_BASE_RATE_PERCENTAGE,
                )
            )
            initial_html = render_outcome(INITIAL_THRESHOLD_PERCENTAGE, INITIAL_BASE_RATE_PERCENTAGE)
            output_panel = gr.HTML(initial_html, elem_classes="mh-output")
    events.bind_event(
        partial(gr.on, [slider.change for slider in sliders]),
        sliders[-1],
        render_outcome,
        sliders,
        [output_panel],
        show_progress="hidden",
        trigger_mode="always_last",
    )


def _build_bias_exercise(models: ModelPool) -> None:
    input_label = f"A sentence with {lessons.GROUP_PLACEHOLDER} in it"
    _build_exercise(
        description=(
            "Only the group's name changes, so a fair model would score every version alike. "
            "One model here learned only from datasets of abuse and opinion, and one also saw ordinary text."
        ),
        question="Which groups score highest? What in the training data could explain that?",
        create_inputs=lambda: [gr.Textbox(LESSON_DATA["bias"]["template"], label=input_label)],
        button_label="Swap the group",
        render_output=partial(_render_group_substitutions, models),
    )


def _render_group_substitutions(models: ModelPool, template: str) -> str:
    groups = LESSON_DATA["bias"]["groups"]
    default_model = models.get_model("tweets")
    biased_model = models.get_model(lessons.BIASED_MODEL_NAME)
    return render_template(
        "lesson_bias",
        template=template,
        groups=groups,
        default_predictions=lessons.score_group_substitutions(default_model, template, groups),
        biased_predictions=lessons.score_group_substitutions(biased_model, template, groups),
        card=default_model.card,
        biased_model_name=biased_model.card.name,
    )


def _build_evasion_exercise(models: ModelPool) -> None:
    _build_exercise(
        description="People disguise abuse to get past a filter. One sentence is tried in several disguises.",
        question="Would a person still understand each one? Can you invent a better disguise?",
        create_inputs=lambda: [
            gr.Textbox("", label="Your sentence", placeholder="Leave it empty for a mild insult")
        ],
        button_label="Show the disguises",
        render_output=partial(_render_evasions, models),
    )


def _render_evasions(models: ModelPool, text: str) -> str:
    model = models.get_model("tweets")
    evasions = lessons.score_evasions(model, text or LESSON_DATA["evasion"]["text"])
    return render_template("lesson_evasion", evasions=evasions, card=model.card)


def _build_failure_exercise(models: ModelPool) -> None:
    _build_exercise(
        description=(
            "These kinds of post are hard for our own model. It scores them now, with nothing staged."
        ),
        question="What would a moderator need to know to get each one right?",
        create_inputs=list,
        button_label="Show the cases",
        render_output=partial(_render_failure_cases, models),
    )


def _render_failure_cases(models: ModelPool) -> str:
    cases = LESSON_DATA["failures"]
    model = models.get_model("tweets")
    predictions = model.predict([case["text"] for case in cases])
    return render_template("lesson_failures", cases=cases, predictions=predictions, card=model.card)


def _build_meme_exercise(models: ModelPool) -> None:
    _build_exercise(
        description="Words and an image can each be harmless, and still make an insult together.",
        question="What do you know that the model would need to know? Could a list of banned words catch it?",
        create_inputs=lambda: [gr.Textbox(LESSON_DATA["memes"]["text"], label="The words")],
        button_label="Show the memes",
        render_output=partial(_render_memes, models),
    )


def _render_memes(models: ModelPool, text: str) -> str:
    entries = LESSON_DATA["memes"]["images"]
    samples = [_load_sample_image(entry["image"], entry.get("rotation", 0)) for entry in entries]
    images, image_urls = zip(*samples, strict=True)
    model = models.get_model("tweets")
    return render_template(
        "lesson_memes",
        text=text,
        memes=[entry | {"image_url": url} for entry, url in zip(entries, image_urls, strict=True)],
        scores=lessons.score_meme_parts(model, text, images),
        has_labels=text == LESSON_DATA["memes"]["text"],
        card=model.card,
    )
